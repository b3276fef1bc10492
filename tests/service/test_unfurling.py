"""From a message to previews, for callers with their own tokens and their own forms."""

import io
import threading

import pytest
from PIL import Image

from tests.support.pictures import encode, lettering, page, photo, thing
from tests.support.runs import wait_for
from tests.support.service import Service

READS, WRITES = {"Authorization": "Bearer reader"}, {"Authorization": "Bearer writer"}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    tokens = {"IMGSPIDER_SERVE_TOKEN": "writer", "IMGSPIDER_SERVE_READ_TOKEN": "reader"}
    with Service(tmp_path_factory.mktemp("unfurling"), IMGSPIDER_SERVE_DEADLINE=4, **tokens) as running:
        yield running


def unfurl(service, text):
    return service.call("POST", "/unfurl", {"text": text}, READS).json["links"]


def picture_at(service, href, **query):
    return Image.open(io.BytesIO(service.get(href, **query).body))


def test_a_message_gives_its_links_in_order_and_each_is_fetched_once(service, web, canary):
    first, second = web.put("/a", page("Boats")), web.put("/b", page("Ships"))
    text = f"😀 ({first}), [this]({second}) `{web.origin}/code` {canary.origin} and {first}."
    found = unfurl(service, text)
    assert [text[each["start"] : each["end"]] for each in found] == [first, second, canary.origin, first]
    assert [each["preview"]["title"] or each["preview"]["reason"] for each in found] == [
        "Boats",
        "Ships",
        "blocked_address",
        "Boats",
    ]
    assert len(web.asked("/a")) == 1 and not (web.asked("/code") or canary.requests)


def test_the_links_and_the_text_are_bounded(service, web):
    assert len(unfurl(service, " ".join(web.put(f"/{number}", page()) for number in range(25)))) == 20
    assert not web.asked("/20") and unfurl(service, "") == []
    assert [
        service.call("POST", "/unfurl", body, READS).status for body in ({"text": "a" * 100_001}, {"text": 1}, {})
    ] == [400] * 3


def test_pending_says_to_ask_again(service, web):
    release = threading.Event()
    url = web.put(
        "/",
        page("Boats", og_image=web.on("/a.jpg", lambda asked: (release.wait(30), asked.reply(photo(1), "image/jpeg")))),
    )
    (early,) = (each["preview"] for each in unfurl(service, url))
    release.set()
    assert (early["title"], early["pending"], early["thumbnail_href"]) == ("Boats", True, None)
    assert wait_for(lambda: not (late := unfurl(service, url)[0]["preview"])["pending"] and late)["thumbnail_href"]


def test_a_read_token_can_change_nothing(service, web):
    url = web.put("/", page("Boats"))
    saved = service.call("POST", "/links", {"url": url}, WRITES).json
    assert unfurl(service, url)[0]["preview"]["title"] == "Boats"
    web.put("/", page("Changed"))
    allowed = set()
    for path, item in service.document["paths"].items():
        for method, operation in item.items():
            target = path.format(id=saved["id"], name="icon.svg", path="none", token="reader")
            body = {"url": url, "urls": [url], "text": url, "title": "Mine"} if method in ("post", "patch") else None
            if operation.get("security") != []:
                assert service.call(method.upper(), target, body, READS, url=url, refresh=1).status == 403
                allowed |= (
                    {(method, path)}
                    if service.call(method.upper(), target, body, READS, url=url).status != 403
                    else set()
                )
    reads = {("get", path + ending) for path in ("/oembed", "/summaly") for ending in ("", "/{token}")}
    assert allowed == reads | {("get", "/preview"), ("post", "/previews"), ("post", "/unfurl")}
    assert service.call("GET", "/links", headers=WRITES).json["links"] == [saved]
    assert unfurl(service, url)[0]["preview"]["title"] == "Boats"


def test_cover_fills_the_box_around_the_focus_and_cuts_no_word(service, web):
    aside = unfurl(service, web.image("/a.png", encode(thing((1500, 500), (0.85, 0.5)), "PNG")))[0]["preview"][
        "thumbnail_href"
    ]
    square = picture_at(service, aside, width=200, height=200, fit="cover")
    assert square.size == (200, 200) and sum(square.getpixel((100, 100))) < 600
    words = unfurl(service, web.image("/b.png", lettering("A headline that runs right across it", "and a second line")))
    padded = picture_at(service, words[0]["preview"]["thumbnail_href"], width=300, height=300, fit="cover").convert("L")
    left, _, right, _ = padded.point(lambda value: 255 * (value > 128)).getbbox()
    assert 0 < left < right < 300
    for query in (
        {"fit": "fill", "width": 9, "height": 9},
        {"fit": "cover", "width": 9},
        {"fit": "cover", "width": 9, "height": 9000},
    ):
        assert service.get(aside, **query).status == 400


def test_misskey_gets_a_summary(service, web):
    head = '<meta name="rating" content="adult">'
    picture = web.image("/a.jpg", photo(1, (1200, 600)))
    url = web.put(
        "/",
        page("Boats", head=head, og_image=picture, og_video="https://player.example/?a=1&amp;b=2", og_site_name="Port"),
    )
    summary = service.get("/summaly/reader", url=url, lang="ja-JP", followRedirects="true").json
    assert [summary[name] for name in ("url", "title", "sitename", "thumbnail", "sensitive")] == [
        url,
        "Boats",
        "Port",
        picture,
        True,
    ]
    assert summary["player"]["url"] == "https://player.example/?a=1&b=2"
    assert web.asked("/")[0].headers["Accept-Language"].lower().startswith("ja")
    assert [service.get(f"/summaly/{token}", url=url + "gone").status for token in ("reader", "wrong")] == [404, 401]


def test_synapse_gets_the_description_as_text_and_a_full_size_picture(service, web):
    url = web.put(
        "/",
        page(
            "Boats",
            og_description="1 &lt; 2 &amp; the boats are back",
            og_image=web.image("/a.jpg", photo(1, (2400, 1260))),
        ),
    )
    reply = service.call("GET", "/oembed/reader", headers={"User-Agent": "Synapse (bot)"}, url=url).json
    assert (reply["type"], reply["html"]) == ("rich", "<p>1 &lt; 2 &amp; the boats are back</p>")
    assert picture_at(service, reply["thumbnail_url"].partition("?")[0], width=1200).size == (1200, 630)
    assert (reply["thumbnail_width"], reply["thumbnail_height"]) == (1200, 630)
    assert service.get("/oembed/reader", url=url).json["type"] == "link"


@pytest.mark.slow
def test_with_no_composer_and_a_new_rule(web, tmp_path):
    url = web.put("/", page("Boats", "<b>Ships</b>"))
    for text, title in (("", "Boats"), ('["127.0.0.1"]\ntitle = "b"', "Ships")):
        (tmp_path / "rules.toml").write_text(text)
        with Service(tmp_path, IMGSPIDER_SERVE_COMPOSER="false", IMGSPIDER_SITE_RULES="rules.toml") as service:
            assert [service.get("/preview", url=url).json["title"] for _ in range(2)] == [title] * 2
            assert [service.send("GET", path).status for path in ("/", "/links", "/static/api.js", "/card.js")] == [
                404,
                404,
                404,
                200,
            ]
            assert "/links" not in service.document["paths"]
    assert len(web.asked("/")) == 2 and not (tmp_path / "output/links.sqlite3").exists()
