"""Lists of pictures: the short way, the decoder processes, and the width of the crawl."""

import json
import os
import signal
import subprocess
import threading
from contextlib import ExitStack

import pytest

from tests.support.pictures import images, page, photo
from tests.support.runs import Run, crawl, peak_memory, reporting_memory, start_crawl, usual_memory, wait_for
from tests.support.web import Web

MINE = "tests.support.user_components."


def comparable(records):
    varying = ("crawl_id", "fetched_at")
    return sorted(json.dumps({key: each[key] for key in each if key not in varying}) for each in records)


def test_the_short_way_gives_the_same_records_and_keeps_every_check(web, canary, tmp_path):
    web.put("/robots.txt", "User-agent: *\nDisallow: /private", "text/plain")
    web.on("/refusing.jpg", lambda asked: asked.reply(photo("r"), "image/jpeg", headers={"X-Robots-Tag": "noimageai"}))
    web.redirect("/moved.jpg", web.image("/target.jpg", photo("target")))
    urls = [web.image(f"/{name}.jpg", photo(name)) for name in ("a", "private", "refused")]
    urls += [web.image("/tiny.jpg", photo("t", (20, 20))), web.image("/cut.jpg", photo("cut")[:3000]), "no link"]
    urls += [f"{web.origin}/{name}.jpg" for name in ("refusing", "moved", "gone")] + [canary.origin + "/a.jpg"]
    mine = {"DOWNLOADER_MIDDLEWARES": json.dumps({MINE + "EditingDownloaderMiddleware": 500})}
    mine["ITEM_PIPELINES"] = json.dumps({MINE + "EditingPipeline": 950})
    short, long = (crawl(tmp_path / way, urls, expect=way, **mine) for way in ("images", "pages"))
    assert comparable(short.previews) == comparable(long.previews) and len(short.previews) == len(urls)
    assert comparable(short.images) == comparable(long.images) and canary.connections == 0
    reasons = {each["reason"] for each in short.previews + short.images}
    assert reasons >= {None, "robots", "opted_out", "blocked_address", "too_small", "corrupt", "http_error"}


@pytest.mark.parametrize(
    ("expect", "named", "unnamed"),
    [("auto", "not_image", None), ("images", "not_image", "not_image"), ("pages", None, None)],
)
def test_what_is_no_picture(web, tmp_path, expect, named, unnamed):
    notice = page("Our shop", images(web.image("/advert.jpg", photo("advert"))))
    urls = [web.image(f"/{number}.jpg", photo(number)) for number in range(9)]
    result = crawl(tmp_path, [*urls, web.put("/dead.jpg", notice), web.put("/story", page("Story"))], expect=expect)
    assert (result.preview("/dead.jpg")["reason"], result.preview("/story")["reason"]) == (named, unnamed)
    assert len(result.images) == 9 + (expect == "pages") and ("expect=images" in result.stderr) == (expect == "auto")


def test_a_users_spider_middleware_still_sees_pictures(web, tmp_path):
    urls = [web.image(f"/{name}.jpg", photo(name)) for name in ("dropped", "kept")]
    mine = json.dumps({MINE + "EditingSpiderMiddleware": 500})
    assert [each["url"] for each in crawl(tmp_path, urls, expect="images", SPIDER_MIDDLEWARES=mine).images] == urls[1:]


@pytest.mark.slow
def test_a_rows_file_leaves_memory_when_the_row_is_done(web, tmp_path):
    heavy = photo(1, (120, 90)) + bytes(2_000_000)
    urls = [web.image(f"/{number}.jpg", heavy) for number in range(150)]
    result = crawl(tmp_path, urls, environment=reporting_memory(tmp_path))
    assert len(result.images) == len(urls)
    assert (peak_memory(tmp_path) - usual_memory()) * 1024 < len(urls) * len(heavy) / 5


def decoders(process):
    found = subprocess.run(["pgrep", "-P", str(process.pid), "-f", "decoder_child"], capture_output=True, text=True)
    return [int(pid) for pid in found.stdout.split()]


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_killed_decoder_and_a_stopped_crawl_lose_no_row(web, tmp_path, stop):
    urls = [web.image(f"/{number}.jpg", photo(number, (120, 90))) for number in range(450)]
    options = {"JOBDIR": tmp_path / "job", "DOWNLOAD_DELAY": 0.005, "RANDOMIZE_DOWNLOAD_DELAY": False}
    process = start_crawl(tmp_path, urls, **options)
    wait_for(lambda: decoders(process) and len(web.requests) > 200)
    os.kill(decoders(process)[0], signal.SIGKILL)
    wait_for(lambda: len(web.requests) > 300)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    crawl(tmp_path, urls, JOBDIR=tmp_path / "job")
    result = Run(tmp_path / "output")
    for records in (result.previews, result.images):
        assert sorted((each["url"], each["status"]) for each in records) == sorted((url, "ok") for url in urls)


@pytest.mark.slow
def test_slow_hosts_keep_hundreds_of_requests_open_each_within_its_limit(tmp_path):
    release = threading.Event()
    with ExitStack() as stack:
        hosts = [stack.enter_context(Web()) for _ in range(30)]
        for host in hosts:
            host.fallback = lambda asked: (release.wait(60), asked.reply(status=404))
        urls = [f"{host.origin}/{number}.jpg" for host in hosts for number in range(10)]
        process = start_crawl(tmp_path, urls, ROBOTSTXT_OBEY=False)
        try:
            wait_for(lambda: sum(len(host.requests) for host in hosts) >= 240)
            assert {len(host.requests) for host in hosts} == {8}
        finally:
            release.set(), process.communicate()
    assert len(Run(tmp_path / "output").previews) == 300
