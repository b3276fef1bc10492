"""Users' middlewares, pipelines and subclasses, in this project."""

import json
import signal

import pytest

from tests.support.pictures import images, links, page, photo
from tests.support.runs import Run, crawl, crawl_command, read_lines, run_forked, start_crawl, wait_for
from tests.support.sites import build_site
from tests.support.web import Web

MINE = "tests.support.user_components."
COMPONENTS = {
    "SPIDER_MIDDLEWARES": json.dumps({MINE + "EditingSpiderMiddleware": 500}),
    "DOWNLOADER_MIDDLEWARES": json.dumps({MINE + "EditingDownloaderMiddleware": 500}),
    "ITEM_PIPELINES": json.dumps({MINE + "EditingPipeline": 950}),
}
PAGES = "dropped as-dict adds raises dropped-late fails-late refused swapped answered broken old unlinked forbidden"


@pytest.fixture(scope="module")
def edited(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edited")
    with Web() as web:
        web.put("/robots.txt", "User-agent: *\nDisallow: /forbidden", "text/plain")
        for name in (*PAGES.split(), "new", "swapped-for-this"):
            own = web.image(f"/{name}-photo.jpg".replace("/refused", "/r"), photo(name))
            web.put(f"/{name}", page(name, images(own) + links("/child") * (name == "dropped")))
        web.put("/child", page("child"))
        for name in ("dropped", "added", "refused"):
            web.image(f"/{name}.jpg", photo(name + " picture"))
        home = web.put(
            "/", page("home", images("/adds-photo.jpg", "/dropped.jpg", "/refused.jpg") + links(*PAGES.split()))
        )
        done = run_forked(crawl_command(folder, home, depth=2, options=["-O", folder / "feed.jsonl"], **COMPONENTS))
    assert done.returncode == 1, done.stderr  # a pipeline fails on one item
    return Run(folder / "output", stderr=done.stderr), web, read_lines(folder / "feed.jsonl")


def test_every_page_that_no_component_removed_has_one_record(edited):
    expected = {"", "child", "new", *PAGES.split()} - {"dropped", "dropped-late", "fails-late", "old", "unlinked"}
    assert sorted(record["url"].rpartition("/")[2] for record in edited[0].previews) == sorted(expected)
    summary = edited[0].summary
    assert (summary["finish_reason"], summary["items_dropped"], summary["item_errors"]) == ("finished", 1, 1)


def test_a_dropped_preview_leaves_its_images_and_a_dropped_image_is_not_fetched(edited):
    result, web, _ = edited
    assert result.image("/dropped-photo.jpg")["path"] and not web.asked("/dropped.jpg")


def test_added_and_replaced_items_get_their_files(edited):
    result = edited[0]
    assert result.image("/added.jpg")["path"] and result.thumbnail("/as-dict") and result.thumbnail("/adds")
    assert all(record["path"] for record in result.images if record["status"] == "ok")


def test_added_fields_reach_the_files_and_the_feeds(edited):
    result, _, feed = edited
    assert {record["mine"] for record in (*result.previews, *result.images, *feed)} == {"1.50"}
    assert {"note": "not a record", "mine": "1.50"} in feed


def test_changed_requests_are_sent_as_changed(edited):
    result, web, _ = edited
    assert web.asked("/new")[0].headers["X-Mine"] == "yes" and not web.asked("/old") + web.asked("/unlinked")
    assert (result.preview("/swapped")["title"], result.preview("/answered")["title"]) == (
        "swapped-for-this",
        "From the middleware",
    )


def test_a_refusal_and_a_components_own_fault_are_records(edited):
    result = edited[0]
    assert result.preview("/refused")["reason"] == result.image("/refused.jpg")["reason"] == "ignored"
    assert "not today" in result.preview("/refused")["detail"]
    assert result.preview("/raises")["reason"] == result.preview("/broken")["reason"] == "internal"


def test_a_users_downloader_middlewares_are_added_to_ours(edited):
    assert edited[0].preview("/forbidden")["reason"] == "robots"


@pytest.mark.slow
def test_a_crawl_with_users_components_survives_being_killed(web, tmp_path):
    pages, pictures = build_site(web, 60)
    job = {"depth": 9, "JOBDIR": tmp_path / "job", "DOWNLOAD_DELAY": 0.01, **COMPONENTS}
    for goal in (50, 120):
        process = start_crawl(tmp_path, pages[0], **job)
        wait_for(lambda: len(web.requests) >= goal)  # noqa: B023
        process.send_signal(signal.SIGKILL), process.communicate()
    result = crawl(tmp_path, pages[0], **job)
    assert sorted(record["url"] for record in result.previews) == sorted(pages)
    assert sorted(record["url"] for record in result.images) == sorted(pictures)
    assert all(seen.headers["X-Mine"] for url in pages[1:] for seen in web.asked(url.removeprefix(web.origin)))


def test_a_subclass_reads_the_response_and_makes_requests_of_its_own(web, tmp_path):
    web.put("/api", json.dumps({"padding": "x" * 100_000, "stock": 3}), "application/json")
    url = web.put("/", page(body="<h1>Boats</h1><p data-api=/api>", og_image=web.image("/a.jpg", photo(1))))
    night = {"start_urls": url, "label": "mine", "SPIDER_MODULES": MINE[:-1], "IMGSPIDER_STATE": tmp_path / "state"}
    for folder, status in ((tmp_path / "1", 200), (tmp_path / "2", 304)):
        result = crawl(folder, spider="subclass", options=["-O", folder / "feed.jsonl"], **night)
        preview = result.preview()
        assert (preview["heading"], preview["label"], preview["http_status"]) == ("Boats", "mine", status)
        others = [item for item in read_lines(folder / "feed.jsonl") if "type" not in item]
        assert sorted(item.get("lambda", item)["stock"] for item in others) == [3, 3] and result.thumbnail()


def test_a_requests_priority_cookies_and_meta_are_honoured(web, tmp_path):
    web.put("/robots.txt", "User-agent: *\nDisallow: /forbidden", "text/plain")
    for name in ("low", "high", "forbidden"):
        web.put(f"/{name}", page(name))
    web.put("/cookie", page(og_image=web.image("/a.jpg", photo(1))))
    web.put("/busy", status=500), web.redirect("/moved", "/high"), web.on("/slow", lambda request: request.hang())
    web.redirect("/away", f"http://localhost:{web.port}/high")
    result = crawl(tmp_path, spider="own_requests", origin=web.origin, SPIDER_MODULES=MINE[:-1], CONCURRENT_REQUESTS=1)
    assert (web.paths[0], web.paths[-1], len(web.asked("/busy")), len(web.asked("/high"))) == ("/high", "/low", 1, 1)
    assert web.asked("/cookie")[0].headers["Cookie"] == web.asked("/a.jpg")[0].headers["Cookie"] == "session=abc"
    assert {name: result.preview(name)["reason"] for name in ("/away", "/forbidden", "/slow")} == {
        "/away": "ignored",
        "/forbidden": None,
        "/slow": "timeout",
    }
    assert result.preview("/moved")["http_status"] == 302


@pytest.mark.parametrize(
    "setting, component", [("SPIDER_MIDDLEWARES", "FailsAfterThePreview"), ("ITEM_PIPELINES", "DatabaseDown")]
)
def test_what_a_failing_component_cost_is_reported_and_done_on_resume(web, tmp_path, setting, component):
    pages, pictures = build_site(web, 4)
    job = {"depth": 9, "JOBDIR": tmp_path / "job"}
    for _ in range(2):
        done = run_forked(crawl_command(tmp_path, pages[0], **job, **{setting: json.dumps({MINE + component: 950})}))
        assert done.returncode == 1 and "the same command does" in Run(tmp_path / "output").summary["error"]
    result = crawl(tmp_path, pages[0], **job)
    assert sorted(record["url"] for record in (*result.previews, *result.images)) == sorted([*pages, *pictures])


def test_a_sitemap_that_fails_for_now_is_counted_and_read_on_resume(web, tmp_path):
    web.put("/sitemap.xml", status=503), web.put("/listed", page("listed"))
    home, job = web.put("/", page()), {"depth": 1, "sitemaps": True, "JOBDIR": tmp_path / "job", "RETRY_TIMES": 0}
    first = crawl(tmp_path, home, **job)
    assert first.summary["sitemaps_failed"] == 1 and "sitemap.xml could not be read" in first.stderr
    web.put("/sitemap.xml", f"<urlset><url><loc>{web.origin}/listed</loc></url></urlset>", "text/xml")
    assert crawl(tmp_path, home, **job).preview("/listed")["title"] == "listed"


def test_other_addons_odd_fields_and_a_length_limit_lose_no_record(web, canary, tmp_path):
    urls = [web.put("/", page()), canary.origin, web.origin + "/" + "x" * 50]
    mine = {"ADDONS": json.dumps({MINE + "NoAddon": 1}), "ITEM_PIPELINES": json.dumps({MINE + "AwkwardFields": 950})}
    result = crawl(tmp_path, urls, URLLENGTH_LIMIT=50, **mine)
    assert {record["reason"] for record in result.previews} == {None, "blocked_address", "invalid_url"}
    assert {record["long"] for record in result.previews} == {2**70} and canary.connections == 0


def test_a_users_keys_and_items_that_look_like_ours_are_left_alone(web, tmp_path):
    web.put("/" + "x" * 10, page())
    feed = tmp_path / "feed.jsonl"
    crawl(tmp_path, spider="common_keys", origin=web.origin, SPIDER_MODULES=MINE[:-1], options=["-O", feed])
    assert [item.get("status") or item["kept"] for item in read_lines(feed)] == ["in stock", ["row", "here"]]
    assert not web.asked("/stock")


def test_a_users_meta_may_have_any_name(web, tmp_path):
    web.put("/", page("Boats", og_image=web.image("/a.jpg", photo(1))))
    card = crawl(tmp_path, spider="own_meta", origin=web.origin, SPIDER_MODULES=MINE[:-1]).preview()
    assert (card["title"], card["kept"], card["thumbnail_url"]) == ("Boats", True, web.origin + "/a.jpg")
