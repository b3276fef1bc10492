"""The main job, through the real command."""

import hashlib
import json

import pytest
from PIL import Image

from tests.support.pictures import PROSE, emblem, encode, images, lettering, page, photo, scene
from tests.support.runs import command, crawl
from tests.support.web import Web


def test_a_good_og_image_costs_one_page_request_and_one_image_request(web, tmp_path):
    web.image("/lead.jpg", photo(1, (1200, 800)))
    url = web.put("/post", page("T", images("/a.jpg", "/b.jpg"), og_title="Boats", og_image="/lead.jpg"))
    run = crawl(tmp_path, url, images="best")
    preview = run.preview()
    assert web.paths == ["/post", "/lead.jpg"]
    assert (preview["title"], preview["thumbnail_url"]) == ("Boats", web.origin + "/lead.jpg")
    assert (preview["thumbnail_width"], preview["thumbnail_height"]) == (1200, 800)
    assert run.thumbnail().size == (400, 267)
    assert len(preview["thumbnail_placeholder"]) == 28
    assert run.images == []
    assert web.asked("/lead.jpg")[0].headers["Referer"] == url
    assert web.asked("/post")[0].headers["User-Agent"].startswith("imgspider/")


def test_images_none_names_a_thumbnail_without_asking_for_it(web, tmp_path):
    preview = crawl(tmp_path, web.put("/", page(og_image="/lead.jpg")), images="none").preview()
    assert web.paths == ["/"]
    assert (preview["thumbnail_url"], preview["thumbnail_width"]) == (web.origin + "/lead.jpg", None)


@pytest.fixture(scope="module")
def choices(tmp_path_factory):
    with Web() as web, Web() as cdn:
        web.image("/own.jpg", photo("own", (900, 600)))
        web.image("/tiny.png", photo("tiny", (32, 32), "PNG"))
        web.image("/little.png", photo("icon", (144, 144), "PNG"))
        web.image("/site-logo.png", photo("named logo"))
        web.image("/brand.png", photo("brand"))
        web.image("/mark7.png", emblem())
        web.image("/card.png", lettering("Ten things about harbours", "that nobody tells you", "by Ada Lovelace"))
        web.image("/tall.jpg", photo("tall", (400, 6000)))
        web.image("/blank.jpg", encode(Image.new("RGB", (800, 600), "grey")))
        web.image("/cut.jpg", photo("cut", grain=40)[:9000])
        web.image("/sprite.png", photo("sprite", (1200, 900), "PNG"))
        web.put("/403.jpg", status=403)
        web.on("/slow.jpg", lambda request: request.hang())
        web.redirect("/moved.jpg", cdn.image("/real.jpg", photo("cdn")))
        web.redirect("/old", "/news/2024/new")
        web.put("/news/2024/new", page(og_image="../pic.jpg"))
        web.image("/news/pic.jpg", photo("relative"))
        story = f"<article><h1>A page</h1>{images('/own.jpg')}{PROSE}</article>"
        publisher = {"@type": "Article", "publisher": {"name": "Harbour", "logo": {"url": "/brand.png"}}}
        declared = (
            "404.jpg 403.jpg slow.jpg tiny.png little.png site-logo.png mark7.png blank.jpg cut.jpg card.png moved.jpg"
        )
        urls = [web.put(f"/declares-{name}", page(body=story, og_image=f"/{name}")) for name in declared.split()]
        urls += [
            web.put("/publisher", page(body=story, head=f'<script type="application/ld+json">{json.dumps(publisher)}</script>', og_image="/brand.png")),
            web.put("/several", page(head='<meta property="og:image" content="data:,"><meta property="og:image" content="/404.jpg"><meta property="og:image" content="/own.jpg">')),
            web.put("/only-logo", page(og_image="/site-logo.png")),
            web.put("/only-tall", page(body=images("/tall.jpg"))),
            web.put("/only-sprite", page(body=images("/sprite.png"))),
            web.put("/sprite-first", page(body=images("/sprite.png", "/own.jpg"))),
            web.put("/nothing", page(body=images("/tiny.png"))),
            web.put("/no-scheme", page(og_image=web.origin.removeprefix("http:") + "/own.jpg")),
            web.origin + "/old",
        ]  # fmt: skip
        yield crawl(tmp_path_factory.mktemp("choices"), urls, images="best", DOWNLOAD_TIMEOUT=3)


@pytest.mark.parametrize(
    ("link", "why"),
    [
        ("declares-404.jpg", "404"),
        ("declares-403.jpg", "403"),
        ("declares-slow.jpg", "timeout"),
        ("declares-tiny.png", "too_small"),
        ("declares-little.png", "icon-sized"),
        ("declares-site-logo.png", "logo, by its name"),
        ("declares-mark7.png", "by its pixels"),
        ("declares-blank.jpg", "blank"),
        ("declares-cut.jpg", "corrupt"),
        ("publisher", "logo"),
        ("several", "404"),
        ("sprite-first", "sprite, counts a tenth"),
    ],
)
def test_a_poor_picture_gives_way_and_the_candidates_say_why(choices, link, why):
    preview = choices.preview(link)
    assert (preview["status"], preview["title"]) == ("ok", "A page")
    assert preview["thumbnail_url"].endswith("/own.jpg")
    assert preview["candidates"][0]["url"] == preview["thumbnail_url"]
    assert why in preview["candidates"][1]["why"]


@pytest.mark.parametrize(
    ("link", "winner"),
    [
        ("declares-card.png", "/card.png"),
        ("declares-moved.jpg", "/moved.jpg"),
        ("only-logo", "/site-logo.png"),
        ("only-sprite", "/sprite.png"),
        ("no-scheme", "/own.jpg"),
        ("/old", "/news/pic.jpg"),
    ],
)
def test_the_winner_is_downloaded(choices, link, winner):
    assert choices.preview(link)["thumbnail_url"].endswith(winner)
    assert max(choices.thumbnail(link).size) == 400


def test_a_very_tall_picture_gets_a_thumbnail_of_sane_shape(choices):
    assert choices.thumbnail("only-tall").size == (200, 400)


def test_a_page_with_no_usable_picture_is_still_ok(choices):
    preview = choices.preview("nothing")
    assert (preview["status"], preview["thumbnail_url"], preview["thumbnail_path"]) == ("ok", None, None)


@pytest.mark.parametrize("ranges", [True, False])
def test_body_pictures_are_sized_from_their_first_bytes_and_only_the_winner_is_whole(web, tmp_path, ranges):
    files = {"/banner.jpg": (3000, 300), "/small.jpg": (150, 100), "/lead.jpg": (1200, 800), "/later.jpg": (1600, 1200)}
    for path, size in files.items():
        web.image(path, photo(path, size, grain=60), ranges=ranges)
    preview = crawl(tmp_path, web.put("/", page(body=images(*files))), images="best").preview()
    assert preview["thumbnail_url"].endswith("/lead.jpg")
    assert "bad_aspect" in preview["candidates"][-1]["why"]
    assert [seen.path for seen in web.requests if seen.path in files and not seen.headers["Range"]] == [
        "/lead.jpg"
    ] * ranges


def test_every_image_gets_a_record_and_originals_are_kept_byte_for_byte(web, tmp_path):
    formats = {
        "JPEG": "jpeg",
        "PNG": "png",
        "GIF": "gif",
        "WEBP": "webp",
        "AVIF": "avif",
        "BMP": "bmp",
        "TIFF": "tiff",
        "ICO": "ico",
    }
    files = {f"/{name}.dat": photo(name, (256, 256), name) for name in formats}
    files |= {"/a/same.jpg": photo("a"), "/b/same.jpg": photo("b")}
    refused = {
        "/dot.jpg": (photo(1, (70, 70)), "rejected", "too_small"),
        "/strip.jpg": (photo(2, (900, 200)), "rejected", "bad_aspect"),
        "/icons-sprite.png": (photo(3), "rejected", "sprite"),
        "/page.jpg": (page().encode(), "rejected", "not_image"),
        "/white.jpg": (encode(Image.new("RGB", (500, 500), "white")), "rejected", "placeholder"),
        "/cut.jpg": (photo(4, grain=40)[:9000], "failed", "corrupt"),
    }
    for path, data in (files | {path: case[0] for path, case in refused.items()}).items():
        web.put(path, data, "text/plain")
    run = crawl(tmp_path, web.put("/", page(body=images(*files, *refused, "/gone.jpg"), og_image="/a/same.jpg")))
    for path, data in files.items():
        record = run.image(path)
        assert (record["status"], record["sha256"]) == ("ok", hashlib.sha256(data).hexdigest())
        assert (run.output / "images" / record["path"]).read_bytes() == data
        assert record["sha256"] in record["path"]
    assert [run.image(f"/{name}.dat")["format"] for name in formats] == list(formats.values())
    assert {path: (run.image(path)["status"], run.image(path)["reason"]) for path in refused} == {
        path: case[1:] for path, case in refused.items()
    }
    assert (run.image("/gone.jpg")["reason"], run.image("/gone.jpg")["http_status"]) == ("http_error", 404)
    assert len(web.paths) == len(set(web.paths))
    assert len([path for path in (run.output / "images" / "full").rglob("*") if path.is_file()]) == len(files)
    assert sorted(path.name for path in (run.output / "images").iterdir()) == ["full", "thumbs"]
    assert "bad_aspect" in run.stderr and "previews.jsonl" in run.stderr


def test_a_large_unwanted_image_is_not_downloaded_whole(web, tmp_path):
    head = photo(1, (6000, 600))
    web.on("/banner.jpg", lambda request: request.stream(head, bytes(65536), "image/jpeg"))
    run = crawl(tmp_path, web.put("/", page(body=images("/banner.jpg"))))
    assert run.image("/banner.jpg")["reason"] == "bad_aspect"
    assert run.summary["bytes_downloaded"] < 500_000


def test_filters_follow_the_arguments(web, tmp_path):
    for name, size in {"wide": (900, 200), "narrow": (150, 400), "late": (300, 300)}.items():
        web.image(f"/{name}.jpg", photo(name, size))
    run = crawl(
        tmp_path,
        web.put("/", page(body=images("/wide.jpg", "/narrow.jpg", "/late.jpg"))),
        max_aspect=5,
        min_side=160,
        max_images=2,
    )
    assert [(record["status"], record["reason"]) for record in run.images] == [("ok", None), ("rejected", "too_small")]


def test_thumbnail_sizes_and_cropping_are_settings(web, tmp_path):
    url = web.image("/a.jpg", photo(1, (1200, 600)))
    run = crawl(
        tmp_path, url, IMAGES_THUMBS='{"square": [100, 100], "big": [600, 200]}', IMGSPIDER_THUMBNAIL_CROP="true"
    )
    assert run.thumbnail().size == (100, 100)
    with Image.open(run.output / "images" / run.preview()["thumbnail_path"].replace("square", "big")) as big:
        assert big.size == (600, 200)


def test_the_classic_rule(web, tmp_path):
    for name, size in {
        "wide": (1600, 900),
        "sprite": (1000, 1000),
        "fair": (400, 300),
        "edge": (450, 300),
        "dot": (70, 70),
    }.items():
        web.image(f"/{name}.jpg", encode(scene(name, size)))
    body = images("/wide.jpg", "/sprite.jpg", "/fair.jpg", "/edge.jpg", "/dot.jpg")
    urls = [
        web.put("/largest", page(body=body, twitter_image="/fair.jpg")),
        web.put("/sprite-wins", page(body=images("/sprite.jpg", "/dot.jpg"))),
        web.put("/none", page(body=images("/wide.jpg", "/dot.jpg"))),
        web.put(
            "/dead-og",
            page(body=body, head='<link rel="image_src" href="/fair.jpg"><meta name="og:image" content="/dead.jpg">'),
        ),
        web.put("/image-src", page(body=body, head='<link rel="image_src" href="/dot.jpg">')),
        web.origin + "/wide.jpg",
    ]
    for mode in ("best", "all"):
        run = crawl(tmp_path / mode, urls, picker="reddit", images=mode)
        winners = [(run.preview(url)["thumbnail_url"] or "/").rpartition("/")[2] for url in urls]
        assert winners == ["edge.jpg", "sprite.jpg", "", "dead.jpg", "dot.jpg", "wide.jpg"]
        assert run.thumbnail("/largest").size == (400, 267)


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"url": "x.test", "dpeth": 1}, "Did you mean depth?"),
        ({"url": "x.test", "depth": -1}, "depth='-1'"),
        ({"urls_file": "/no/such/file"}, "/no/such/file"),
        ({}, "-a url="),
        ({"url": "x.test", "options": ["-a", "url=y.test"]}, "given twice"),
        ({"url": "x.test", "options": ["-s", "depth=2"]}, "-a depth="),
        ({"url": "x.test", "ROBOTSTXT_OBEY": "maybe"}, "ROBOTSTXT_OBEY"),
        ({"url": "x.test", "RETRY_TIMES": "many"}, "RETRY_TIMES"),
        ({"url": "x.test", "LOG_LEVEL": "loud"}, "LOG_LEVEL"),
        ({"url": "x.test", "IMGSPIDER_PROXY": "me:se/cret@proxy:3128"}, "IMGSPIDER_PROXY='proxy:3128'"),
        ({"url": "x.test", "IMAGES_STORE": "nosuch://me:secret@host/"}, "IMAGES_STORE=nosuch://host/"),
        ({"url": "x.test", "IMGSPIDER_ALLOW_NETWORKS": "lan"}, "IMGSPIDER_ALLOW_NETWORKS"),
        ({"url": "x.test", "IMAGES_STORE": "nosuch://bucket"}, "IMAGES_STORE"),
        ({"url": "x.test", "IMGSPIDER_OUTPUT": "/dev/null/output"}, "/dev/null/output"),
        ({"url": "x.test", "TWISTED_DNS_RESOLVER": "scrapy.resolver.CachingHostnameResolver"}, "address guard"),
    ],
)
def test_a_bad_argument_or_setting_is_one_line(web, tmp_path, given, named):
    given = given | {"url": web.origin} if "url" in given else given
    (line,) = crawl(tmp_path, status=2, **given).stderr.splitlines()
    assert named in line
    assert web.connections == 0


def test_links_can_come_from_stdin(web, tmp_path):
    run = crawl(tmp_path, urls_file="-", process={"input": web.put("/", page("Piped")) + "\n"})
    assert run.preview()["title"] == "Piped"


def test_the_installed_command_prints_json_or_an_explanation_from_any_folder(web, tmp_path):
    web.image("/own.jpg", photo(1))
    url = web.put("/", page("Tab title", images("/own.jpg"), og_title="Boats", og_image="/dead.jpg"))
    done = command(url, cwd=tmp_path)
    assert (json.loads(done.stdout)["title"], done.stderr) == ("Boats", "")
    lines = [" ".join(line.split()) for line in command(url, "--explain", cwd=tmp_path).stdout.splitlines()]
    assert "title og:title Boats" in lines
    assert any(line.startswith("won") and line.endswith("/own.jpg") for line in lines)
    assert "og:image: http_error: The server answered 404 Not Found" in lines
    assert json.loads(command(web.origin + "/gone", cwd=tmp_path, status=1).stdout)["reason"] == "http_error"
    assert len(command(url, "-a", "colour=red", cwd=tmp_path, status=2).stderr.splitlines()) == 1


def test_the_body_is_read_once_a_declared_picture_is_dead(web, tmp_path):
    body = "<h1>Boats</h1>" + images(web.image("/shown.jpg", photo(2)))
    urls = [web.put(f"/{name}", page(body=body, og_image=f"/{name}.jpg")) for name in ("good", "dead")]
    web.image("/good.jpg", photo(1))
    result = crawl(tmp_path, urls, images="best")
    assert [each["url"] for each in result.preview("/good")["candidates"]] == [web.origin + "/good.jpg"]
    assert result.preview("/dead")["thumbnail_url"] == web.origin + "/shown.jpg"
