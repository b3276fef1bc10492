"""Crawls that read archives."""

import io
import json
import zipfile

import pytest

import imgspider
from tests.conftest import program
from tests.support.archives import JPEG, archive, capture
from tests.support.pictures import PROSE, images, links, page, photo
from tests.support.results import differences, result_of
from tests.support.runs import crawl, run, start_crawl, wait_for
from tests.support.s3 import s3_server
from tests.support.web import Web

GONE = "http://127.0.0.1:9"


@pytest.mark.slow
def test_wgets_archive_gives_the_records_and_the_export_of_a_live_crawl(tmp_path):
    with Web() as web:
        web.put(
            "/", page("Home", links("/old", "/b c") + images("/1.jpg") + PROSE, '<link rel=stylesheet href="/s.css">')
        )
        web.redirect("/old", "/new")
        web.put("/new", page("New", images("/2.jpg", "/lost.jpg") + '<div class="hero"></div>'))
        web.put("/b%20c", page("Spaced", f"<figure>{images('/1.jpg')}<figcaption>The quay</figcaption></figure>"))
        web.put("/s.css", "p { color: red }", "text/css")
        for number in (1, 2):
            web.image(f"/{number}.jpg", photo(number))
        run([program("wget"), "-q", "-r", "-p", "--warc-file=site", web.origin], cwd=tmp_path)
        live = crawl(tmp_path / "live", web.origin, depth=2)
    replayed = crawl(tmp_path / "replayed", web.origin, depth=2, archive=tmp_path / "site.warc.gz")
    assert len(live.previews) == len(live.images) == 3
    assert not differences(result_of(replayed.output), result_of(live.output))


def test_every_saved_page_is_a_seed_and_no_connection_is_opened(tmp_path, web):
    archive(
        tmp_path / "saved" / "a.warc.gz",
        capture(f"{web.origin}/a", page("A", images("/1.jpg", "/lost.jpg")), day=2),
        capture(f"{web.origin}/b", page("B", PROSE)),
    )
    archive(tmp_path / "saved" / "b.warc.gz", capture(f"{web.origin}/1.jpg", photo(1), JPEG, day=3))
    (tmp_path / "saved" / "index.cdxj").write_text("no archive")
    done = crawl(tmp_path, archive=tmp_path / "saved")
    assert sorted(each["title"] for each in done.previews) == ["A", "B"] and not web.connections
    assert (done.preview("/a")["fetched_at"], done.image("/1.jpg")["fetched_at"][:10]) == (
        "2020-03-02T12:00:00+00:00",
        "2020-03-03",
    )
    assert (done.image("/1.jpg")["status"], done.image("/lost.jpg")["reason"]) == ("ok", "not_archived")


def test_allow_and_deny_choose_among_saved_pages(tmp_path):
    pages = (capture(f"{GONE}/{path}", page(path, PROSE)) for path in ("blog/a", "blog/tag/a", "shop/a"))
    done = crawl(tmp_path, archive=archive(tmp_path / "a.warc.gz", *pages), allow="/blog/", deny="/tag/")
    assert [each["title"] for each in done.previews] == ["blog/a"]


def test_nothing_waits_for_a_saved_sites_delays(tmp_path):
    saved = archive(
        tmp_path / "a.warc.gz",
        capture(f"{GONE}/robots.txt", "User-agent: *\nCrawl-delay: 9999", "text/plain"),
        capture(f"{GONE}/", page("Home", links("/busy", "/a") + PROSE)),
        capture(f"{GONE}/busy", status=429, headers={"Retry-After": "500"}),
        capture(f"{GONE}/a", page("A", links("/b") + PROSE)),
        capture(f"{GONE}/b", page("B", PROSE)),
    )
    done = crawl(tmp_path, GONE, depth=3, archive=saved, DOWNLOAD_DELAY=9999)
    assert (done.preview("/b")["title"], done.preview("/busy")["http_status"]) == ("B", 429)


def test_saved_opt_outs_apply(tmp_path):
    names = ("page", "header", "tdm", "robots", "free")
    saved = archive(
        tmp_path / "a.warc.gz",
        capture(f"{GONE}/", page("Home", images(*(f"/{name}.jpg" for name in names[1:])))),
        capture(f"{GONE}/mine", page("Mine", images("/page.jpg"), '<meta name="robots" content="noai">')),
        capture(f"{GONE}/robots.txt", "User-agent: *\nDisallow: /robots.jpg", "text/plain"),
        capture(f"{GONE}/.well-known/tdmrep.json", json.dumps([{"location": "/tdm*", "tdm-reservation": 1}])),
        *(
            capture(
                f"{GONE}/{name}.jpg", photo(name), JPEG, headers={"X-Robots-Tag": "noai"} if name == "header" else {}
            )
            for name in names
        ),
    )
    done = crawl(tmp_path, archive=saved)
    assert [done.image(f"/{name}.jpg")["reason"] for name in names] == [*["opted_out"] * 3, "robots", None]


def test_missing_pictures_are_fetched_under_todays_rules(tmp_path, web, canary):
    shown = [web.image(f"/{name}.jpg", photo(name)) for name in ("free", "forbidden", "reserved")]
    web.put("/robots.txt", "User-agent: *\nDisallow: /forbidden", "text/plain")
    web.put("/.well-known/tdmrep.json", json.dumps([{"location": "/reserved*", "tdm-reservation": 1}]))
    saved = archive(
        tmp_path / "a.warc.gz",
        capture(f"{GONE}/", page("Its site is gone", images(*shown, f"{canary.origin}/inside.jpg"))),
        capture(f"{web.origin}/robots.txt", "User-agent: *\nDisallow: /free", "text/plain"),
    )
    done = crawl(tmp_path, archive=saved, missing="fetch", RETRY_TIMES=0)
    reasons = [done.image(f"/{name}.jpg")["reason"] for name in ("free", "forbidden", "reserved", "inside")]
    assert reasons == [None, "robots", "opted_out", "blocked_address"]
    assert web.paths == ["/free.jpg"] and not canary.connections


def test_a_saved_pages_site_may_have_opted_out_since(tmp_path, web, other_web):
    web.put("/robots.txt", "User-agent: *\nContent-Signal: ai-train=no", "text/plain")
    saved = capture(f"{web.origin}/", page("Then", images(other_web.image("/1.jpg", photo(1)))))
    done = crawl(tmp_path, archive=archive(tmp_path / "a.warc.gz", saved), missing="fetch")
    assert done.image("/1.jpg")["reason"] == "opted_out" and not other_web.paths


def test_what_an_archive_lacked_is_not_held_against_a_later_crawl(tmp_path, web):
    url, state = web.put("/", html := page("Home", images(web.image("/1.jpg", photo(1))))), tmp_path / "state"
    crawl(tmp_path / "saved", archive=archive(tmp_path / "a.warc.gz", capture(url, html)), IMGSPIDER_STATE=state)
    assert crawl(tmp_path / "live", url, IMGSPIDER_STATE=state).image("/1.jpg")["status"] == "ok"


def test_a_damaged_record_costs_only_itself_and_the_exit_status(tmp_path):
    first, second, third = (capture(f"{GONE}/{name}", page(name, PROSE)) for name in "abc")
    done = crawl(tmp_path, archive=archive(tmp_path / "a.warc.gz", first, second[:-40], third), status=1)
    assert sorted(each["title"] for each in done.previews) == ["a", "c"]
    assert f"a.warc.gz has a damaged record at byte {len(first)}" in done.stderr


@pytest.mark.parametrize(
    ("record", "status", "words"),
    [
        (capture(GONE, "words", "text/plain", type="conversion"), 2, "is a WET file"),
        (capture(f"{GONE}/1.jpg", photo(1), JPEG), 1, "holds no web page"),
    ],
    ids=["text", "pictures"],
)
def test_an_archive_without_pages_says_so(tmp_path, record, status, words):
    assert words in crawl(tmp_path, archive=archive(tmp_path / "a.gz", record), status=status).stderr


def test_a_killed_run_resumes(tmp_path, web):
    web.on("/4.jpg", lambda request: request.hang())
    pages = [capture(f"{web.origin}/{number}", page(f"No. {number}", images(f"/{number}.jpg"))) for number in range(6)]
    web.fallback = lambda request: request.reply(photo(request.path), JPEG, 200 if ".jpg" in request.path else 404)
    given = {"archive": archive(tmp_path / "a.warc.gz", *pages), "missing": "fetch", "JOBDIR": tmp_path / "job"}
    first, written = start_crawl(tmp_path, **given), tmp_path / "output" / "previews.jsonl"
    wait_for(lambda: web.asked("/4.jpg") and written.exists() and written.read_bytes().count(b"\n") == 5)
    first.kill(), first.communicate()
    del web.routes["/4.jpg"]
    done = crawl(tmp_path, **given)
    assert len(done.previews) == 6 and [each["status"] for each in done.images] == ["ok"] * 6


def test_a_previewer_takes_an_archive(tmp_path):
    saved = archive(
        tmp_path / "a.warc.gz",
        capture("https://example.com/", page("Saved", PROSE, og_image="/1.jpg")),
        capture("https://example.com/1.jpg", photo(1), JPEG),
    )
    with imgspider.Previewer(archive=saved) as previewer:
        found, lost = previewer.preview_many(["example.com", "example.com/other"])
    assert (found.title, found.thumbnail_width, lost.reason) == ("Saved", 640, "not_archived")


@pytest.mark.slow
def test_archives_are_read_in_s3(tmp_path):
    with zipfile.ZipFile(package := io.BytesIO(), "w") as packed:
        packed.writestr("archive/data.warc.gz", capture(f"{GONE}/1.jpg", photo(1), JPEG))
    with s3_server() as (client, settings):
        client.put_object(Bucket="bucket", Key="crawl/a.warc.gz", Body=capture(GONE, page("Home", images("/1.jpg"))))
        client.put_object(Bucket="bucket", Key="crawl/b.wacz", Body=package.getvalue())
        assert crawl(tmp_path, archive="s3://bucket/crawl/*", **settings).image("/1.jpg")["status"] == "ok"
