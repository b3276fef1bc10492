"""Store one sample of each format, for later releases to open.

python -m tests.formats.samples tests/formats/v2     when a format's version rises; older folders never change
"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.support.pictures import PROSE, images, links, page, photo
from tests.support.runs import crawl
from tests.support.service import Service
from tests.support.web import Web

# Stored addresses outlive any port that a test gets, so the site is reached through a proxy and this is never dialled.
SITE = "http://127.0.0.1:9"
PAGES = [f"{SITE}/p{number}" for number in range(4)]


def build_site(web):
    for number, url in enumerate(PAGES):
        web.image(f"{SITE}/{number}.jpg", photo(number, (240, 180)))
        web.put(url, page(f"Café {number}", images(f"/{number}.jpg") + PROSE + links(*PAGES)))


def write(target, work):
    with Web() as web:
        build_site(web)
        # The budget leaves half of the job undone.
        memory = {"JOBDIR": work / "job", "IMGSPIDER_STATE": work / "state.sqlite3", "IMGSPIDER_PROXY": web.origin}
        crawl(work, PAGES[0], depth=2, max_pages=2, order="breadth", IMGSPIDER_OUTPUT=work / "harvest", **memory)
        for_ever = {"IMGSPIDER_SERVE_CACHE_SECONDS": 10**10, "IMGSPIDER_PROXY": web.origin}
        with Service(work, IMGSPIDER_OUTPUT=work / "service", **for_ever) as service:
            link = {"url": PAGES[0], "title": "Edited", "image_url": f"{SITE}/0.jpg"}
            assert service.call("POST", "/links", link).status == 201
    shutil.copytree(work, target)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(Path(sys.argv[1]), Path(folder))
