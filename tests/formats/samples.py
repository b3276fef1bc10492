"""Store one sample of each format, for later releases to open.

python -m tests.formats.samples tests/formats/v2     when a format's version rises; older folders never change
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.support.pictures import PROSE, images, links, page, photo
from tests.support.redis_server import Redis
from tests.support.runs import crawl, start_crawl, wait_for
from tests.support.service import Service
from tests.support.web import Web

# Stored addresses outlive any port that a test gets, so the site is reached through a proxy and this is never dialled.
SITE = "http://127.0.0.1:9"
PAGES = [f"{SITE}/p{number}" for number in range(4)]
SHARED = {"depth": 2, "max_aspect": 4, "deny": r"\.pdf$", "IMGSPIDER_LEASE_SECONDS": 2}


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
    write_shared_crawl(work)
    shutil.copytree(work, target)


def write_shared_crawl(work):
    """A worker is killed while its last two pages hang."""
    with Web() as web, tempfile.TemporaryDirectory() as folder:
        redis = Redis("redis-server", folder)
        build_site(web)
        for url in PAGES[2:]:
            web.on(url, lambda request: request.hang())
        worker = start_crawl(work / "shared", PAGES[0], REDIS_URL=redis.url, IMGSPIDER_PROXY=web.origin, **SHARED)
        written = work / "shared" / "output" / "previews.jsonl"
        wait_for(lambda: written.exists() and written.read_bytes().count(b"\n") == 2)
        wait_for(lambda: redis.client.zcard(redis.client.keys("*:leases")[0]) == 2)
        worker.kill(), worker.communicate()
        keys = {
            key.decode(): redis.client.dump(key).hex() for key in redis.client.keys("*") if redis.client.ttl(key) < 0
        }
        (work / "shared" / "redis.json").write_text(json.dumps(keys, indent=1, sort_keys=True) + "\n")
        redis.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(Path(sys.argv[1]), Path(folder))
