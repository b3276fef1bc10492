"""Cards of pages with pictures of every kind, on hosts that behave as real ones do."""

import base64
import contextlib
import json
from urllib.parse import quote

import pytest

from tests.support import files
from tests.support.pictures import PROSE, STORY, chart, emblem, encode, images, page, photo, thing, wave, wordmark
from tests.support.runs import crawl
from tests.support.web import Web

H1 = "<h1>Boats return</h1>"
SIGNED = "/signed.jpg?s=a|b^c&t={1}"
TWEET = '<blockquote><p>The harbour is open.<br>Come!</p>&mdash; Ann Lee (@ann) <a href="https://a.example/1">May 3</a></blockquote><script src="https://a.example/w.js"></script>'


def inline(data, format="png"):
    return f'<img src="data:image/{format};base64,{base64.encodebytes(data).decode()}">'


def only_if(is_welcome, body, otherwise=None):
    return lambda request: (
        request.reply(body) if is_welcome(request) else request.reply(otherwise or "", status=200 if otherwise else 403)
    )


@pytest.fixture(scope="module")
def cards(tmp_path_factory):
    """Each page has a site of its own, so that none is compared with the others."""
    with Web() as web:
        for name, data in {
            "own.jpg": photo("own", (900, 600), grain=20),
            "shoe.jpg": encode(thing()),
            "emblem.png": emblem(),
            "name.png": encode(wordmark(), "PNG"),
            "wide.png": encode(chart([10, 40, 35, 80]).resize((1600, 400)), "PNG"),
            "band.png": encode(wave(), "PNG"),
            "me.jpg": photo("me", (400, 400)),
            "img/social-card.jpg": photo("card", (1200, 630)),
            "themed.svg": files.svg('<rect width="300" height="100" fill="var(--of-the-page)"/>'),
        }.items():
            web.put(f"/{name}", data)
        here, own = web.origin, f"<article>{H1}{PROSE}{images(web.origin + '/own.jpg')}{PROSE}</article>"
        web.on("/shy.jpg", only_if(lambda request: not request.headers["Referer"], photo("shy")))
        web.on("/signed.jpg", only_if(lambda request: request.path == SIGNED, photo("signed")))
        web.on(
            "/viewer.jpg", only_if(lambda request: "html" not in request.headers["Accept"], photo(1), page("Viewer"))
        )
        web.put("/target", page("The target"))
        web.put("/post.json", json.dumps({"type": "rich", "html": TWEET}), "application/json")
        form = "<form action=/check><img src=/captcha.png><input name=captcha><button>Дальше</button></form>"
        web.put("/check", page("Ой!", form, og_image="/own.jpg"))
        web.put("/contact", page("Write to us", form.replace("<button>", "<textarea></textarea><button>")))
        pages = {
            "shoe": page(body=own, og_image=f"{here}/shoe.jpg"),
            "product": page(body=own, og_image=f"{here}/shoe.jpg", og_type="product"),
            "emblem": page(body=own, og_image=f"{here}/emblem.png"),
            "wordmark": page(body=H1, og_image=f"{here}/name.png", twitter_card="summary_large_image"),
            "chart": page(body=H1, og_image=f"{here}/wide.png"),
            "inline": page(body=H1 + inline(encode(chart([10, 40, 35, 80]), "PNG"))),
            "blur": page(body=H1 + inline(photo(1, (40, 30), quality=100), "jpeg")),
            "wave": page(body=images(f"{here}/band.png") + H1 + PROSE),
            "avatar": page(
                body=f"{H1}{STORY}<aside><div class=author><img itemprop=image src={here}/me.jpg></div></aside>"
            ),
            "sidebar": page(
                body=f"<article>{H1}{STORY}</article><aside><a href=/other>{images(here + '/own.jpg')}</a></aside>"
            ),
            "generic": page(body=own, og_image=f"{here}/img/social-card.jpg"),
            "promoted": page(
                body=f"{H1}{PROSE}<div class=promotedlink><span>Promoted</span><a href=/x>{images(here + '/own.jpg')}</a></div>"
            ),
            "glued": page(og_image=f"https://site.example{here}/own.jpg"),
            "glued-with-slash": page(og_image=f"{here}/{here}/own.jpg"),
            "named": page(head=f"<meta name=image content={here}/own.jpg>", twitter_card="summary"),
            "shy": page(body=f"{H1}<img src={here}/shy.jpg referrerpolicy=no-referrer>"),
            "shy-page": page(head="<meta name=referrer content=no-referrer>", og_image=f"{here}/shy.jpg"),
            "signed": page(og_image=here + SIGNED),
            "unfaithful": page(body=own, og_image=f"{here}/themed.svg"),
            "tweet": page("", head=f"<link rel=alternate type=application/json+oembed href={here}/post.json>"),
            "leaving": page(
                "Notice", f"<h1>You are leaving our site</h1><a href=/>Back</a> <a href={here}/target>Go on</a>"
            ),
            f"out?to={quote(here + '/target')}": page("Hinweis", f"<a href={here}/target>Weiter</a>"),
            "links": page("My links", f"<h1>My links</h1><a href={here}/target>A good page</a>"),
        }
        with contextlib.ExitStack() as sites:
            links = [sites.enter_context(Web()).put(f"/p/{name}", body) for name, body in pages.items()]
            links += [here + SIGNED, f"{here}/viewer.jpg", web.redirect("/to-signed", SIGNED)]
            links += [web.redirect("/walled", "/check"), web.redirect("/to-contact", "/contact")]
            return crawl(tmp_path_factory.mktemp("cards"), links, images="best")


@pytest.mark.parametrize(
    ("link", "picture"),
    [
        *((link, "shoe.jpg") for link in ("shoe", "product")),
        *((link, "own.jpg") for link in ("emblem", "generic", "glued", "glued-with-slash", "named", "unfaithful")),
        *((link, "shy.jpg") for link in ("shy", "shy-page")),
        *((link, SIGNED[1:]) for link in ("signed", "to-signed", SIGNED[1:])),
        ("viewer.jpg", "viewer.jpg"),
    ],
)
def test_the_thumbnail(cards, link, picture):
    record = cards.preview(f"/{link}")
    assert record["thumbnail_url"].split("/", 3)[3] == picture
    assert record["thumbnail_kind"] == "photo" and len(record["thumbnail_focus"]) == 2


@pytest.mark.parametrize("link", ["blur", "wave", "avatar", "sidebar", "promoted"])
def test_no_thumbnail_is_better_than_one_that_is_not_the_pages_own(cards, link):
    record = cards.preview(f"/{link}")
    assert [record[name] for name in ("status", "thumbnail_path", "thumbnail_kind", "layout")] == [
        "ok",
        None,
        None,
        None,
    ]


@pytest.mark.parametrize(
    ("link", "fields"),
    [
        ("wordmark", {"thumbnail_kind": "logo", "layout": "small"}),
        ("emblem", {"layout": "large"}),
        ("named", {"layout": "small"}),
        ("inline", {"thumbnail_url": None, "thumbnail_width": 640, "thumbnail_kind": "chart"}),
        ("tweet", {"description": "The harbour is open. Come!", "author": "Ann Lee", "embed_html": None}),
        ("walled", {"reason": "bot_wall"}),
        ("to-contact", {"title": "Write to us"}),
        ("leaving", {"title": "The target"}),
        ("target", {"title": "The target"}),
        ("links", {"title": "My links"}),
    ],
)
def test_the_card(cards, link, fields):
    record = cards.preview(f"/{link}")
    assert {name: record[name] for name in fields} == fields


@pytest.mark.parametrize(("link", "size"), [("wordmark", (400, 67)), ("chart", (400, 100)), ("inline", (400, 300))])
def test_words_and_charts_are_whole(cards, link, size):
    assert cards.thumbnail(f"/{link}").size == size


def test_a_harvest_shows_a_data_picture_and_gives_kinds_to_those_with_an_address(web, tmp_path):
    body = H1 + inline(photo(1, (900, 600)), "jpeg") + images(web.put("/a.png", encode(chart([9, 40, 35]), "PNG")))
    run = crawl(tmp_path, web.put("/a", page(body=body)))
    assert (run.preview()["thumbnail_url"], run.thumbnail().size) == (None, (400, 267))
    assert [(each["url"], each["picture_kind"]) for each in run.images] == [(web.origin + "/a.png", "chart")]


@pytest.mark.parametrize("mode", ["best", "all"])
def test_what_a_site_repeats_gives_way_on_every_inner_page_of_a_crawl(web, tmp_path, mode):
    shared = {"og_title": "The sea", "og_description": "The sea, its boats, oars and sails", "og_image": "/coast.jpg"}
    web.image("/coast.jpg", photo("coast", (1200, 630)))
    links = [web.put("/", page("The sea", "<h1>Welcome</h1>" + PROSE, **shared))]
    for name in ("boats", "oars", "sails"):
        own = images(web.image(f"/{name}.jpg", photo(name))) * (name != "sails")
        body = f"<article><h1>On {name}</h1><p>This is all that there is to say about {name}.</p>{own}</article>"
        links.append(web.put(f"/{name}", page("The sea", body, **shared)))
    run = crawl(tmp_path, links, images=mode)
    shown = {each["url"]: (each["title"], each["description"], each["thumbnail_url"]) for each in run.previews}
    assert [shown[link] for link in links] == [
        ("The sea", shared["og_description"], f"{web.origin}/coast.jpg"),
        ("On boats", "This is all that there is to say about boats.", f"{web.origin}/boats.jpg"),
        ("On oars", "This is all that there is to say about oars.", f"{web.origin}/oars.jpg"),
        ("On sails", "This is all that there is to say about sails.", f"{web.origin}/coast.jpg"),
    ]


def test_the_parts_of_one_story_keep_its_description(web, tmp_path):
    part = page("Boats return", H1 + PROSE, og_description="Why the boats are back")
    run = crawl(tmp_path, [web.put(f"/story/{number}", part) for number in range(3)], images="none")
    assert {each["description"] for each in run.previews} == {"Why the boats are back"}
