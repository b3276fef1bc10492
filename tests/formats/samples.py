"""Store one sample of each format, for later releases to open.

python -m tests.formats.samples tests/formats/v4     when a format's version rises; older folders never change
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests.support import models
from tests.support.pictures import PROSE, encode, images, lettering, links, page, photo, wordmark
from tests.support.redis_server import Redis
from tests.support.runs import command, crawl, exported, start_crawl, wait_for
from tests.support.service import Service
from tests.support.web import Web

# Stored addresses outlive any port that a test gets, so the site is reached through a proxy and this is never dialled.
SITE = "http://127.0.0.1:9"
PAGES = [f"{SITE}/p{number}" for number in range(4)]
SPLIT = ("--split", "train=0.5,test=0.5")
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
        memory["options"] = ["-o", work / "feed.jsonl"]
        crawl(work, PAGES[0], depth=2, max_pages=2, order="breadth", IMGSPIDER_OUTPUT=work / "harvest", **memory)
        write_disputed_harvest(web, work)
        write_documents(web, work)
        for_ever = {"IMGSPIDER_SERVE_CACHE_SECONDS": 10**10, "IMGSPIDER_PROXY": web.origin}
        with Service(work, IMGSPIDER_OUTPUT=work / "service", **for_ever) as service:
            link = {"url": PAGES[0], "title": "Edited", "image_url": f"{SITE}/0.jpg"}
            assert service.call("POST", "/links", link).status == 201
    write_shared_crawl(work)
    shutil.copytree(work, target, ignore=shutil.ignore_patterns("feed.jsonl", "output"))


def write_disputed_harvest(web, work):
    """Its pages disagree about their pictures. It is annotated and split, and one picture has been forgotten."""
    for name in ("refused", "reserved", "free", "large", "forgotten"):
        web.image(f"{SITE}/{name}.jpg", photo(name, (240, 180)))
    web.image(f"{SITE}/logo.png", encode(wordmark().resize((300, 105)), "PNG"))
    licence = '<footer><a rel=license href="https://creativecommons.org/licenses/by/4.0/">CC BY</a></footer>'
    shown = images("/refused.jpg", "/reserved.jpg", "/free.jpg", "/forgotten.jpg", "/busy.jpg", "/private.jpg")
    shown += '<img src="/small.jpg" srcset="/large.jpg 2x"><nav><img src="/logo.png"></nav>'
    pages = {
        "index": page("Index", shown + PROSE + licence),
        "noai": page("Mine", images("/refused.jpg", "/unseen.jpg"), '<meta name="robots" content="noai">'),
        "second": page(
            "Second", f"<figure>{images('/reserved.jpg')}<figcaption>All rights reserved</figcaption></figure>"
        ),
    }
    for language in ("en", "de", "fr", "ja"):
        web.image(diagram := f"{SITE}/{language}/diagram.png", lettering("Tides", size=(300, 200)))
        pages[language] = page(language, f"<figure>{images(diagram)}<figcaption>The tides</figcaption></figure>")
    for name, body in pages.items():
        web.put(f"{SITE}/{name}", body)
    web.put(f"{SITE}/robots.txt", "User-agent: *\nDisallow: /private", "text/plain")
    web.put(f"{SITE}/busy.jpg", status=503)
    web.image(f"{SITE}/removed.jpg", photo("removed", (240, 180)))
    web.redirect(f"{SITE}/dead.jpg", "/removed.jpg")
    rows = [f"{SITE}/{name}" for name in (*pages, "dead.jpg")]
    with tempfile.TemporaryDirectory() as folder:
        settings = {"IMGSPIDER_PROXY": web.origin, "CONCURRENT_REQUESTS": 1, "RETRY_TIMES": 0}
        output = crawl(Path(folder), rows, IMGSPIDER_OUTPUT=work / "disputed", **settings).output
        command("forget", output, "--url", f"{SITE}/forgotten.jpg", "--yes")
        sides = {row["url"]: row["split"] for row in exported(output, options=SPLIT)}
        (work / "splits.json").write_text(json.dumps(sides, indent=1, sort_keys=True) + "\n")
        command("annotate", output, "--model", models.image_text_model(Path(folder, "model")), environment={})
    for export in work.glob("tmp*"):
        shutil.rmtree(export)
    del web.routes[f"{SITE}/robots.txt"]


def write_documents(web, work):
    figure = f"<figure>{images('/0.jpg')}<figcaption>The quay at dawn</figcaption></figure>"
    web.put(f"{SITE}/story", page("Story", f"<article><h1>Story</h1>{figure}{PROSE}</article>"))
    with tempfile.TemporaryDirectory() as folder:
        settings = {"IMGSPIDER_PROXY": web.origin, "IMGSPIDER_OUTPUT": work / "documents"}
        crawl(Path(folder), f"{SITE}/story", documents=True, **settings)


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
