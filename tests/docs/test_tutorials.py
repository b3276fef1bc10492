"""The tutorials and the README's examples, typed into a shell, print what they show."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_tab
from tests.support.runs import ENVIRONMENT, ROOT

STEP = re.compile(r"```sh\n((?:(?!```).)*)```(?:\s*```text\n(.*?)```)?", re.DOTALL)
STARTS_THE_DEMO = "```sh\nscripts/demo\n```\n\n```text\nThe demo site is at http://127.0.0.1:8080/ …\n```\n"


class Terminal:
    """One shell, in a folder that looks like a clone. The documents' ports are changed for free ones."""

    def __init__(self, folder):
        with ExitStack() as stack:
            listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(3)]
            self.ports = dict(zip(("8080", "8000", "8001"), (each.getsockname()[1] for each in listeners), strict=True))
        (folder / ".venv").symlink_to(ROOT / ".venv")
        self.screen = folder / "screen"
        environment = {name: value for name, value in ENVIRONMENT.items() if name != "IMGSPIDER_ALLOW_NETWORKS"}
        environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
        with self.screen.open("w") as screen:
            self.shell = subprocess.Popen(
                ["bash"], stdin=subprocess.PIPE, stdout=screen, stderr=screen, cwd=folder, env=environment, text=True,
                start_new_session=True,
            )  # fmt: skip

    def local(self, text):
        return re.sub(r"\b(8080|8000|8001)\b", lambda port: str(self.ports[port[0]]), text)

    def type(self, command, shown):
        if command == "scripts/demo\n":
            command = f"{ROOT}/scripts/demo 8080 &\n"
        start = self.screen.stat().st_size
        self.shell.stdin.write(f"{self.local(command)}echo '<prompt>'\n")
        self.shell.stdin.flush()
        # "…" stands for anything, and a table's columns are as wide as its port is long.
        lines = [" ".join(line.split()) for line in self.local(shown).splitlines()]
        wanted = [".*".join(map(re.escape, line.split("…"))) for line in lines]
        deadline = time.monotonic() + 60
        while True:
            printed = re.sub(" +", " ", self.screen.read_bytes()[start:].decode(errors="replace"))
            missing = [line for line in wanted if not re.search(line, printed)]
            is_back = "<prompt>" in printed
            if is_back and not missing:
                return
            has_ended = is_back and not command.endswith("&\n")
            assert not has_ended and time.monotonic() < deadline, f"{command}did not print {missing}, but:\n{printed}"
            time.sleep(0.05)


@contextmanager
def following(text, folder):
    terminal = Terminal(folder)
    try:
        steps = STEP.findall(text)
        assert len(steps) > 2
        for command, shown in steps:
            terminal.type(command, shown)
        yield terminal
    finally:
        os.killpg(terminal.shell.pid, signal.SIGTERM)
        terminal.shell.communicate()


def test_from_a_link_to_a_card(chromium, tmp_path):
    with following((ROOT / "docs/tutorial-cards.md").read_text(), tmp_path) as terminal, open_tab(chromium) as tab:
        tab.goto(terminal.local("http://127.0.0.1:8001/"))
        card = tab.locator("imgspider-card")
        expect(card.get_by_text("Three days on the high ridge")).to_be_visible(timeout=30_000)
        expect(card.locator("img[src*='/thumbnails/']").first).not_to_have_js_property("naturalWidth", 0)
        assert tab.problems == [] and (tmp_path / "ridge.jpg").read_bytes().startswith(b"\xff\xd8")


@pytest.mark.slow
def test_from_a_site_to_a_training_set(tmp_path):
    with following((ROOT / "docs/tutorial-dataset.md").read_text(), tmp_path):
        assert len(list(tmp_path.glob("dataset/**/*.jpg"))) == 4 and list(tmp_path.glob("shards/**/*.tar"))


@pytest.mark.slow
def test_the_examples_in_the_readme(tmp_path):
    examples = (ROOT / "README.md").read_text().partition("## From a link to a card")[2]
    with following(STARTS_THE_DEMO + examples, tmp_path):
        assert (tmp_path / "output" / "report.html").exists()
