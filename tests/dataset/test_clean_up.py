"""What a command leaves, and says, when it is stopped or lacks something."""

import resource
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.observed import Observed, seen
from tests.support.pictures import images, page, photo
from tests.support.runs import ENVIRONMENT, command, crawl, crawl_command, wait_for


def terminated(line, temporary, is_under_way, then=lambda: None):
    temporary.mkdir()
    with subprocess.Popen(
        map(str, line), env=ENVIRONMENT | {"TMPDIR": str(temporary)}, stderr=subprocess.PIPE
    ) as process:
        wait_for(is_under_way)
        process.send_signal(signal.SIGTERM)
        then()
        return process.communicate(timeout=60)[1].decode(), process.returncode


def test_sigterm_during_an_export_leaves_nothing(web, tmp_path):
    output = crawl(tmp_path, [web.image(f"/{at}.jpg", photo(at)) for at in range(40)]).output
    line = [sys.executable, "-m", "imgspider", "export", output, "--format", "imagefolder", "--to", tmp_path / "to/set"]
    line += ["--resize", 4000]
    said, status = terminated(line, tmp_path / "tmp", lambda: list(tmp_path.glob("to/.partial-*/*/*")))
    assert (status, "Traceback" in said) == (143, False)
    assert [*(tmp_path / "to").iterdir(), *(tmp_path / "tmp").iterdir()] == []


def test_sigterm_during_screenshots_leaves_nothing(chromium, web, tmp_path):
    slow = web.on("/slow.js", lambda request: request.hang())
    urls = [web.put(f"/{at}", page("Bare", f'<p>Words</p><script src="{slow}"></script>')) for at in range(6)]
    with tempfile.TemporaryDirectory() as folder:  # Chromium's user must reach it, and its sockets need a short path
        Path(folder).chmod(0o755)
        line = crawl_command(tmp_path, urls, images="best", screenshot="fallback", IMGSPIDER_RENDER_TIMEOUT=60)
        assert terminated(line, Path(folder, "tmp"), lambda: web.asked("/slow.js"), web.closing.set)[1] == 143
        assert list(Path(folder, "tmp").iterdir()) == []


def test_a_temporary_folder_with_no_room_is_named_in_one_line(tmp_path):
    run = Observed(tmp_path / "output")
    for number in range(3000):
        run.page(f"/p{number}", seen(f"/{number}")).file(f"/{number}")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    options = "--previews", "--format", "parquet", "--to", tmp_path / "all.parquet"
    assert len(command("export", run.write(), *options, status=1, preexec_fn=no_room).stderr.splitlines()) <= 2
    assert not (tmp_path / "all.parquet").exists()


def test_a_report_needs_its_folder_but_not_every_thumbnail(web, tmp_path):
    (line,) = command("report", tmp_path / "nowhere", status=2).stderr.splitlines()
    assert "nowhere is no output folder" in line
    run = crawl(tmp_path, web.put("/", page(body=images(*(web.image(f"/{at}.jpg", photo(at)) for at in range(3))))))
    (run.output / "images" / min(each["thumbnail_path"] for each in run.images)).unlink()
    assert "missing" in command("report", run.output).stderr and (run.output / "report.html").is_file()


def test_a_state_drops_what_it_has_long_not_seen_and_keeps_its_takedowns(web, tmp_path):
    def night(name, *paths):
        url = web.put(f"/{name}", page(body=images(*(web.image(path, photo(path)) for path in paths))))
        return crawl(tmp_path / name, url, IMGSPIDER_STATE=state, IMAGES_STORE=tmp_path / "store")

    state, tables = tmp_path / "state", ("looks", "pages", "pictures")
    command("forget", night("1", "/a.jpg", "/b.jpg").output, "--url", web.origin + "/b.jpg", "--state", state, "--yes")
    with closing(sqlite3.connect(state)) as database, database:
        for table in tables[:2]:
            database.execute(f"UPDATE {table} SET seen = seen - 400 * 86400")
    night("2", "/c.jpg")
    with closing(sqlite3.connect(state)) as database:
        assert [database.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in tables] == [1, 1, 1]
    assert night("3", "/b.jpg").image("/b.jpg")["reason"] == "opted_out"
