"""No page stalls the others, and the worst that can come at once fits the memory that the manual states."""

import gzip
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from tests.support import files
from tests.support.heavy_pages import BODIES, heavy_page
from tests.support.pictures import encode, images, page, photo
from tests.support.runs import ENVIRONMENT, ROOT, Run, crawl, crawl_command, usual_memory

pytestmark = pytest.mark.slow


def megabytes_with_children(pid, parent_command=None):
    folder = Path(f"/proc/{pid}")
    try:
        # Until it has started its own program, a child shows its parent's memory.
        if (command := (folder / "cmdline").read_bytes()) == parent_command:
            return 0
        own = int((folder / "statm").read_text().split()[1]) * 4096 / 1e6
        children = [each for task in (folder / "task").iterdir() for each in (task / "children").read_text().split()]
    except OSError:
        return 0
    return own + sum(megabytes_with_children(child, command) for child in children)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_sixty_four_worst_cases_leave_memory_and_time_for_ordinary_links(web, tmp_path):
    bomb, huge = (
        gzip.compress(photo(1) + bytes(30_000_000), 1),
        encode(Image.new("RGB", (8600, 5800), "teal"), "PNG", compress_level=1),
    )
    heavy = [web.put(f"/{name}{copy}", heavy_page(name)) for name in BODIES for copy in "ab"]
    worst = [web.image(f"/bomb{number}", bomb, headers={"Content-Encoding": "gzip"}) for number in range(32)]
    worst += [web.image(f"/huge{number}", huge) for number in range(8)]
    worst += [web.put(f"/pdf{number}", files.pdf()) for number in range(8)]
    ordinary = [
        web.put(f"/plain{number}", page("Plain", og_image=web.image("/a.jpg", photo(2)))) for number in range(8)
    ]
    peak, settings = 0, {"CONCURRENT_REQUESTS_PER_DOMAIN": 72, "CONCURRENT_REQUESTS": 72, "DOWNLOAD_TIMEOUT": 45}
    line = crawl_command(tmp_path, [*worst, *heavy, *ordinary], images="best", max_images=1, render="never", **settings)
    with subprocess.Popen(line, cwd=ROOT, env=ENVIRONMENT) as process:  # a fork's memory would not all be counted
        give_up = time.monotonic() + 150
        while process.poll() is None:
            if time.monotonic() > give_up:
                process.kill()
            peak = max(peak, megabytes_with_children(process.pid))
            time.sleep(0.02)
    records = {record["url"]: record for record in Run(tmp_path / "output").previews}
    assert process.returncode == 0 and len(records) == 72 and peak * 1000 < 5 * usual_memory()
    assert all(records[url]["thumbnail_path"] for url in (*ordinary, *worst[:32]))
    assert {records[url]["title"] for url in heavy} == {"From the head"} and records[heavy[0]]["truncated"]


def test_our_own_work_is_not_on_a_links_clock(web, tmp_path):
    web.fallback = lambda request: request.reply(photo(request.path, (90, 60)), "image/jpeg")
    url = web.put("/", page(body=images(*(f"/{number}.jpg" for number in range(900)))))
    run = crawl(tmp_path, url, max_images=900, IMGSPIDER_LINK_TIMEOUT=2, CONCURRENT_REQUESTS_PER_DOMAIN=2)
    assert run.summary["images"]["ok"] == 900
