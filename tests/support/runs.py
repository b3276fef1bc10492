"""Run the real commands, and read what they leave."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import jsonschema
from PIL import Image

from tests.support.forked import Forked
from tests.support.pictures import photo
from tests.support.web import Web

ROOT = Path(__file__).parents[2]
# Nothing of the caller's may send a test elsewhere or change its result.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.lower().endswith("_proxy") and (not name.startswith("IMGSPIDER_") or name == "IMGSPIDER_CHROMIUM")
} | {"IMGSPIDER_ALLOW_NETWORKS": "127.0.0.1/32", "PYTHONPATH": str(ROOT)}


@cache
def validator(record_type):
    schema = json.loads((ROOT / "imgspider" / "schemas" / f"{record_type}.json").read_text())
    return jsonschema.Draft202012Validator(schema)


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []


def read_records(path):
    """Every record that any test reads is checked against its schema."""
    records = read_lines(path)
    for record in records:
        validator(record["type"]).validate(record)
    return records


@dataclass
class Run:
    output: Path
    status: int = 0
    stderr: str = ""

    @cached_property
    def previews(self):
        return read_records(self.output / "previews.jsonl")

    @cached_property
    def images(self):
        return read_records(self.output / "images.jsonl")

    @property
    def summary(self):
        return json.loads((self.output / "summary.json").read_text())

    def preview(self, ending=""):
        (found,) = (record for record in self.previews if record["url"].endswith(ending))
        return found

    def image(self, ending):
        (found,) = (record for record in self.images if record["url"].endswith(ending))
        return found

    def thumbnail(self, ending=""):
        with Image.open(self.output / "images" / self.preview(ending)["thumbnail_path"]) as picture:
            return picture.copy()


def crawl_command(folder, links=None, options=(), spider="preview", **given):
    """Upper-case names are settings, the others spider arguments."""
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(links, str):
        given["url"] = links
    elif links is not None:
        given["urls_file"] = folder / "links.txt"
        given["urls_file"].write_text("\n".join(links), "utf-8")
    command = [sys.executable, "-m", "scrapy", "crawl", spider, *map(str, options)]
    for name, value in ({"IMGSPIDER_OUTPUT": folder / "output"} | given).items():
        command += ["-s" if name.isupper() else "-a", f"{name}={value}"]
    return command


def run(command, cwd=ROOT, environment=None, **options):
    environment = ENVIRONMENT | (environment or {})
    return subprocess.run(
        list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True, timeout=150, **options
    )


def run_forked(command, cwd=ROOT, environment=None):
    process = Forked(command, cwd, ENVIRONMENT | (environment or {}))
    outputs = process.communicate()
    return subprocess.CompletedProcess(command, process.returncode, *outputs)


def copy_checkout(target):
    shutil.copytree(ROOT / "imgspider", target / "imgspider")
    for name in ("setup.py", "pyproject.toml", "requirements.txt", "README.md", "scrapy.cfg"):
        shutil.copy(ROOT / name, target)


def crawl(folder, links=None, *, status=0, environment=None, process=None, **given):
    """It gets an interpreter of its own for options of the `process`, or for variables that are read as one starts."""
    line = crawl_command(folder, links, **given)
    if process or any(name.startswith(("PYTHON", "LD_")) for name in environment or ()):
        done = run(line, environment=environment, **(process or {}))
    else:
        done = run_forked(line, environment=environment)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return Run(Path(given.get("IMGSPIDER_OUTPUT", folder / "output")), done.returncode, done.stderr)


def start_crawl(folder, links=None, **given):
    return Forked(crawl_command(folder, links, **given), ROOT, ENVIRONMENT)


def command(*arguments, cwd=None, status=0, **options):
    line = [sys.executable, "-m", "imgspider", *arguments]
    done = run(line, cwd=cwd, **options) if options or arguments[:1] == ("cluster",) else run_forked(line, cwd)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def reporting_memory(folder):
    """An environment in which a crawl leaves its own peak memory, in kB, in `folder / "peak"`. Linux only."""
    (folder / "sitecustomize.py").write_text(
        "import atexit, pathlib, re\n"
        "peak = lambda: re.search(r'VmHWM:\\s*(\\d+)', pathlib.Path('/proc/self/status').read_text())[1]\n"
        f"atexit.register(lambda: pathlib.Path({str(folder / 'peak')!r}).write_text(peak()))\n"
    )
    return {"PYTHONPATH": f"{folder}:{ROOT}"}


def peak_memory(folder):
    return int((folder / "peak").read_text())


@cache
def usual_memory():
    """The peak of a crawl of one small picture, in kB. It differs between systems, so tests compare with it."""
    with Web() as web, tempfile.TemporaryDirectory() as name:
        crawl(folder := Path(name), web.image("/a.jpg", photo(1)), environment=reporting_memory(folder))
        return peak_memory(folder)


def exported(*outputs, options=(), status=0):
    """The rows of a new image folder, each with its file as `data`."""
    target = Path(tempfile.mkdtemp(dir=outputs[0].parent), "export")
    command("export", *outputs, "--format", "imagefolder", "--to", target, *options, status=status)
    listed = ((file.parent, row) for file in sorted(target.rglob("metadata.jsonl")) for row in read_lines(file))
    return [row | {"data": (folder / row["file_name"]).read_bytes()} for folder, row in listed]


@contextmanager
def serving(command, port, cwd=ROOT, environment=None):
    """Another program's server, from when it listens."""
    line, environment = list(map(str, command)), ENVIRONMENT | (environment or {})
    with subprocess.Popen(line, cwd=cwd, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            wait_for(lambda: server.poll() is not None or is_listening(port))
            assert server.poll() is None, f"{line[0]} did not start"
            yield server
        finally:
            server.terminate()
