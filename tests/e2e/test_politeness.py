"""robots.txt, pauses, limits and opt-outs. Times are only ever checked from below."""

import itertools
import json
import threading
import time

import pytest

from tests.support.pictures import images, links, page, photo
from tests.support.runs import crawl


def test_robots_txt_is_obeyed_on_page_and_image_hosts(web, other_web, tmp_path):
    web.put(
        "/robots.txt", "\ufeffUser-agent: *\nDisallow: /\n\nUser-agent: imgspider\nDisallow: /private", "text/plain"
    )
    other_web.put("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    urls = [
        web.put("/open", page(body=images(other_web.image("/a.jpg", photo(1))))),
        web.put("/private", page()),
        web.redirect("/in", "/private"),
    ]
    run = crawl(tmp_path, urls)
    assert [run.preview(url)["reason"] for url in urls] == [None, "robots", "robots"]
    assert run.image("/a.jpg")["reason"] == "robots"
    assert sorted(web.paths) == ["/in", "/open"] and other_web.paths == []
    assert len(web.asked("/robots.txt")) == 1
    assert crawl(tmp_path / "2", urls[1], ROBOTSTXT_OBEY=False).preview()["status"] == "ok"


def test_a_robots_txt_that_fails_with_5xx_forbids_everything(web, tmp_path):
    web.put("/robots.txt", status=500)
    assert crawl(tmp_path, web.put("/", page())).preview()["reason"] == "robots"
    assert web.paths == []


def test_crawl_delay_spaces_pages_and_images(web, tmp_path):
    web.put("/robots.txt", "User-agent: *\nCrawl-delay: 0.5", "text/plain")
    web.put("/", page(body=images("/1.jpg", "/2.jpg") + links("/a", "/b")))
    crawl(tmp_path, web.origin, depth=1, IMGSPIDER_LINK_TIMEOUT=1.5)
    times = [seen.at for seen in web.requests if seen.path in web.paths]
    assert len(times) == 5 and times[-1] - times[0] > 1.6


def test_retry_after_rests_one_host_while_others_go_on(web, other_web, tmp_path):
    def limited(request):
        first = len(web.asked("/limited")) == 1
        request.reply(page(), status=429 if first else 200, headers={"Retry-After": "3"})

    def flaky(request):
        request.reply(page(), status=503 if len(other_web.asked("/flaky")) == 1 else 200)

    urls = [
        web.on("/limited", limited),
        web.put("/next", page()),
        other_web.on("/flaky", flaky),
        other_web.origin + "/gone",
    ]
    run = crawl(tmp_path, urls, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert [run.preview(url)["http_status"] for url in urls] == [200, 200, 200, 404]
    refused, *later = (seen for seen in web.requests if seen.path != "/robots.txt")
    assert min(seen.at for seen in later) - refused.at >= 2.9
    assert other_web.requests[-1].at < later[0].at
    assert len(other_web.asked("/gone")) == 1


def test_a_pause_longer_than_the_limit_is_a_failure_and_not_a_wait(web, tmp_path):
    urls = [web.put(f"/{number}", status=429, headers={"Retry-After": "86400"}) for number in range(3)]
    run = crawl(tmp_path, urls, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert [record["http_status"] for record in run.previews] == [429] * 3
    assert len(web.paths) == 1


@pytest.mark.parametrize("limit", ["CONCURRENT_REQUESTS_PER_DOMAIN", "CONCURRENT_REQUESTS"])
def test_images_count_against_the_limits_on_requests_at_once(web, tmp_path, limit):
    changes = []

    def slow(request):
        changes.append(1)
        time.sleep(0.1)
        changes.append(-1)
        request.reply(status=404)

    crawl(
        tmp_path,
        web.put("/", page(body=images(*(web.on(f"/{number}.jpg", slow) for number in range(12))))),
        **{limit: 3},
    )
    assert len(changes) == 24 and max(itertools.accumulate(changes)) <= 3


def test_a_host_that_hangs_holds_up_no_other(web, other_web, tmp_path):
    others_done = threading.Event()
    web.fallback = lambda request: request.reply(
        page("Released") if request.path == "/robots.txt" or others_done.wait(15) else ""
    )
    other_web.fallback = lambda request: (request.reply(page()), len(other_web.paths) == 100 and others_done.set())
    run = crawl(tmp_path, [f"{site.origin}/{number}" for site in (web, other_web) for number in range(100)])
    assert sum(record["title"] == "Released" for record in run.previews) == 100


def test_opt_outs_are_honoured_before_the_download_where_they_can_be_known(web, other_web, tmp_path):
    def showing(name, head="", headers=None, host=web, image_headers=None):
        image = host.image(f"/{name}.jpg", photo(name), headers=image_headers)
        return web.put(f"/{name}", page(body=images(image), head=head), headers=headers)

    rules = [{"location": "/tdm-free*", "tdm-reservation": 0}, {"location": "/tdm-", "tdm-reservation": 1}]
    web.put("/.well-known/tdmrep.json", json.dumps(rules), "application/json")
    known_before = [
        showing("meta", '<meta name="ROBOTS" content="index, NoAI">'),
        showing("named", '<meta name="imgspider" content="noimageindex">'),
        showing("header", headers={"X-Robots-Tag": "max-image-preview:large, noimageai"}),
        showing("reserved", '<meta name="tdm-reservation" content="1">', {"TDM-Reservation": "0"}),
        showing("tdm-page", host=other_web),
    ]
    known_after = [showing("image-header", image_headers={"X-Robots-Tag": "noai"})]
    allowed = [
        showing("other-bot", headers={"X-Robots-Tag": "otherbot: noindex, noai"}),
        showing("tdm-free"),
        showing("tdm-lifted", headers={"TDM-Reservation": "0"}, host=other_web),
    ]
    run = crawl(tmp_path, known_before + known_after + allowed)
    for url in known_before + known_after + allowed:
        path = "/" + url.rpartition("/")[2] + ".jpg"
        assert run.image(path)["reason"] == (None if url in allowed else "opted_out"), url
        assert len(web.asked(path) + other_web.asked(path)) == (url not in known_before), url
        assert bool(run.preview(url)["thumbnail_path"]) == (url in allowed), url
    assert {
        record["status"] for record in crawl(tmp_path / "2", known_before + known_after, IMGSPIDER_OPT_OUTS="").images
    } == {"ok"}
    assert crawl(tmp_path / "3", known_before[0], images="best").preview()["thumbnail_path"]


def test_words_in_the_user_agent_are_not_the_robots_name(web, tmp_path):
    web.put(
        "/robots.txt", "User-agent: *\nDisallow: /\n\nUser-agent: preview\nUser-agent: ours\nAllow: /", "text/plain"
    )
    url = web.put("/", page())
    assert crawl(tmp_path / "1", url).preview()["reason"] == "robots"
    assert crawl(tmp_path / "2", url, USER_AGENT="Mozilla/5.0 (compatible; Ours/2.0)").preview()["status"] == "ok"


def test_waiting_for_a_sites_rules_is_not_on_the_links_clock(web, other_web, tmp_path):
    web.put("/robots.txt", "User-agent: *\nCrawl-delay: 2.5", "text/plain")
    web.put("/.well-known/tdmrep.json", '[{"location": "/reserved", "tdm-reservation": 1}]', "application/json")
    urls = [
        web.put(f"/{name}", page(body=images(other_web.image(f"/{name}.jpg", photo(name)))))
        for name in ("free", "reserved")
    ]
    run = crawl(tmp_path, urls, IMGSPIDER_LINK_TIMEOUT=2)
    assert (run.image("/free.jpg")["status"], run.image("/reserved.jpg")["reason"]) == ("ok", "opted_out")


def test_an_opted_out_picture_is_not_stored_by_way_of_another_page_or_a_direct_link(web, tmp_path):
    shared = images(web.image("/shared.jpg", photo(1)))
    web.put("/second", page(body=shared))
    first = web.put("/", page(body=shared + links("/second"), head="<meta name=robots content=noai>"))
    run = crawl(tmp_path, [first, web.image("/direct.jpg", photo(2), headers={"X-Robots-Tag": "noai"})], depth=1)
    assert [record["reason"] for record in run.images] == ["opted_out"] * 2 and len(run.previews) == 3
    assert not list((run.output / "images").rglob("*.jpg"))
