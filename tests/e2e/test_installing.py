"""What a newcomer runs first."""

import os
import pty
import subprocess
import sys

import pytest

from imgspider.config.arguments import Arguments
from tests.support.pictures import page
from tests.support.runs import ENVIRONMENT, ROOT, Run, command, crawl_command


@pytest.mark.slow
def test_the_demo_prefers_the_storys_picture_to_the_declared_logo(tmp_path):
    environment = ENVIRONMENT | {"SCRAPY_SETTINGS_MODULE": "imgspider.settings", "IMGSPIDER_ALLOW_NETWORKS": ""}
    done = subprocess.run(
        [sys.executable, ROOT / "scripts" / "demo.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0 and "Three days on the high ridge" in done.stderr
    run = Run(tmp_path / "output")
    assert (
        run.preview()["thumbnail_url"].endswith("/dawn.jpg") and run.image("/dawn-small.jpg")["status"] == "duplicate"
    )


def test_a_terminal_gets_a_live_progress_line(web, tmp_path):
    screen, terminal = pty.openpty()
    urls = [web.put(f"/{number}", page()) for number in range(4)]
    subprocess.run(
        crawl_command(tmp_path, urls, DOWNLOAD_DELAY=0.3),
        cwd=ROOT,
        env=ENVIRONMENT,
        stderr=terminal,
        check=True,
        timeout=60,
    )
    shown = os.read(screen, 65536).decode()
    os.close(screen), os.close(terminal)
    assert "pages/s\r" in shown and "4 of 4 previews ok" in shown


def test_the_crawl_commands_help_lists_every_argument():
    said = command("crawl", "--help").stdout
    assert all(f"\n  {name} " in said for name in Arguments.model_fields) and "imgspider crawl -a url=" in said
