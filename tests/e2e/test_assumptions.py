"""Where the absence of an answer must not be read as done, allowed or written."""

import resource
import shutil
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from scrapy.http import Response

from imgspider.extract.site_files.opt_outs import directives
from imgspider.middlewares.retry import _retry_after
from imgspider.storage.database import _is_on_network_folder
from imgspider.storage.state import CrawlState
from tests.support.pictures import images, links, page, photo
from tests.support.runs import ROOT, Run, crawl, crawl_command, run, start_crawl, wait_for
from tests.support.web import Web

TDM = "/.well-known/tdmrep.json"


def test_a_redis_that_loses_the_crawl_or_would_evict_it(web, redis, tmp_path):
    web.fallback = lambda request: (
        time.sleep(0.05),
        request.reply(page(body=links(request.path + "a", request.path + "b"))),
    )
    with start_crawl(tmp_path, web.origin, depth=9, REDIS_URL=redis.url) as process:
        wait_for(lambda: len(web.requests) > 10)
        redis.client.flushall()
        assert "shared state is gone" in process.communicate()[1] and process.returncode == 1
    redis.client.config_set("maxmemory-policy", "allkeys-lru")
    assert "noeviction" in crawl(tmp_path, web.origin, REDIS_URL=redis.url, status=2).stderr


def test_robots_txt_that_is_busy_or_names_us_loosely(tmp_path):
    rules = {
        "busy": ({"status": 429, "headers": {"Retry-After": "0"}}, "robots"),
        "with a version": ({"body": "User-agent: imgspider/0.1.0\nDisallow: /"}, "robots"),
        "a prefix": ({"body": "User-agent: img\nDisallow: /"}, None),
    }
    with ExitStack() as stack:
        sites = [stack.enter_context(Web()) for _ in rules]
        for site, (reply, _) in zip(sites, rules.values(), strict=True):
            site.put("/robots.txt", content_type="text/plain", **reply)
        run = crawl(tmp_path, urls := [site.put("/", page()) for site in sites], RETRY_TIMES=0)
    assert [run.preview(url)["reason"] for url in urls] == [reason for _, reason in rules.values()]


@pytest.mark.slow
def test_a_reservation_that_cannot_be_read_or_comes_later_and_a_store_that_is_lost(web, other_web, tmp_path):
    url = web.put("/", page(body=images(other_web.image("/a.jpg", photo(1)))))

    def night(name):
        options = {"IMGSPIDER_STATE": tmp_path / "state", "IMAGES_STORE": tmp_path / "store", "RETRY_TIMES": 0}
        (record,) = crawl(tmp_path / name, url, **options).images
        return record["status"], record["reason"]

    web.put(TDM, status=503)
    assert night("1") == ("failed", "http_error") and not other_web.paths
    web.put(TDM, status=404)
    assert night("2") == ("ok", None)
    shutil.rmtree(tmp_path / "store")
    assert night("3") == ("ok", None)
    other_web.put(TDM, '[{"location": "/", "tdm-reservation": 1}]')
    assert night("4") == ("rejected", "opted_out")


def test_a_value_is_no_directive():
    assert directives(["max-image-preview: none, noai"], "imgspider") - {""} == {"noai"}


def test_a_date_with_no_zone_is_gmt(monkeypatch):
    monkeypatch.setenv("TZ", "JST-9"), time.tzset()
    try:
        moment = time.asctime(time.gmtime(time.time() + 600))
        assert 500 < _retry_after(Response("http://a/", headers={"Retry-After": moment})) <= 600
    finally:
        monkeypatch.undo(), time.tzset()


def test_a_bad_argument_is_in_the_log(tmp_path):
    crawl(tmp_path, "example.com", depth="deep", LOG_FILE=tmp_path / "log", status=2)
    assert "depth='deep'" in (tmp_path / "log").read_text()


@pytest.mark.slow
def test_two_nights_on_sqlite_as_old_as_debian_11(web, tmp_path):
    if not (library := ROOT / ".venv" / "old-sqlite" / "lib" / "libsqlite3.so.0").exists():
        pytest.skip(".ci/run installs SQLite 3.34 where it finds micromamba")
    # Python's module names functions that this library lacks, and that nothing here calls.
    (tmp_path / "sitecustomize.py").write_text("import os, sys\nsys.setdlopenflags(os.RTLD_LAZY)\n")
    old = {"LD_PRELOAD": str(library), "PYTHONPATH": f"{tmp_path}:{ROOT}"}
    assert (
        "3.34" in run([sys.executable, "-c", "import sqlite3; print(sqlite3.sqlite_version)"], environment=old).stdout
    )
    home = web.put("/", page(body=images(web.image("/a.jpg", photo(1))) + links(web.put("/b", page("B")))))
    for night in (tmp_path / "1", tmp_path / "2"):
        result = crawl(night, home, depth=1, environment=old, JOBDIR=night / "job", IMGSPIDER_STATE=tmp_path / "state")
        assert result.summary["previews"]["failed"] == 0 and result.preview("/b")
    assert [each["status"] for each in Run(tmp_path / "1" / "output").images] == ["ok"]


def test_sqlite_on_a_network_folder_and_opened_at_once(tmp_path):
    (mounts := tmp_path / "mounts").write_text("/dev/sda / ext4 rw 0 0\nhost:/x /mnt/my\\040share nfs4 rw 0 0\n")
    assert [_is_on_network_folder(tmp_path / name, mounts) for name in ("/mnt/my share/a/b", "/mnt/b")] == [True, False]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: CrawlState(tmp_path / str(number // 4), 1).close(), range(120)))


def test_no_acl_is_sent_unasked(web, tmp_path):
    web.fallback = lambda request: request.reply(status=404)
    with Web() as bucket:
        bucket.fallback = lambda request: (request.rfile.read(int(request.headers["Content-Length"])), request.reply())
        account = {"AWS_ENDPOINT_URL": bucket.origin, "AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b"}
        crawl(tmp_path, web.image("/a.jpg", photo(1)), IMAGES_STORE="s3://bucket/", **account)
    assert [seen.headers["x-amz-acl"] for seen in bucket.requests] == [None, None]


def test_a_resume_on_a_full_disk_is_one_line(web, tmp_path):
    crawl(tmp_path, web.put("/", page()), JOBDIR=tmp_path / "job")
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}
    done = run(crawl_command(tmp_path, web.origin + "/more", JOBDIR=tmp_path / "job", IMGSPIDER_SUMMARY=False), **full)
    assert done.returncode and len(done.stderr.splitlines()) == 1, done.stderr


def test_a_page_that_many_links_redirect_to_is_fetched_once(web, tmp_path):
    web.put("/login", page("Target"))
    run = crawl(
        tmp_path, web.put("/", page(body=links(*(web.redirect(f"/{n}", "/login") for n in range(20))))), depth=1
    )
    assert [record["title"] for record in run.previews].count("Target") == 20 and len(web.asked("/login")) == 1


@pytest.mark.parametrize("render", ["never", pytest.param("always", marks=pytest.mark.slow)])
def test_a_cookie_goes_only_where_a_browser_sends_it_and_is_stored_nowhere(web, tmp_path, render):
    lines = [
        "#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\ts3cret",
        "127.0.0.1\tFALSE\t/members\tFALSE\t0\tdeeper\t1",
        "127.0.0.1\tFALSE\t/\tFALSE\t1000\texpired\t1",
        ".example.com\tTRUE\t/\tFALSE\t0\tforeign\t1",
    ]
    (tmp_path / "cookies.txt").write_text("\ufeff# Netscape HTTP Cookie File\r\n" + "\r\n".join(lines))
    (
        web.image("/a.jpg", photo(1)),
        web.redirect("/away.jpg", web.origin.replace("127.0.0.1", "localhost") + "/a.jpg?out"),
    )
    options = {"COOKIES_DEBUG": True, "LOG_LEVEL": "DEBUG", "IMGSPIDER_STATE": tmp_path / "state", "render": render}
    url = web.put("/members-only", page(body=images("/a.jpg", "/away.jpg")))
    done = crawl(tmp_path, url, cookies=tmp_path / "cookies.txt", **options)
    assert done.preview()["rendered"] == (render == "always")
    assert {seen.headers["Cookie"] for path in ("/members-only", "/a.jpg") for seen in web.asked(path)} == {
        "session=s3cret"
    }
    assert [seen.headers["Cookie"] for seen in web.asked("/a.jpg?out")] == [None]
    assert "s3cret" not in done.stderr + str(done.previews + done.images)
    assert not sqlite3.connect(tmp_path / "state").execute("SELECT * FROM pages").fetchall()
