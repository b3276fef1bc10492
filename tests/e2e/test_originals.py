"""Originals that a page does not link to, and the copies that are not kept beside them."""

import json

import pytest
from PIL import ImageDraw, ImageOps

from tests.support.pictures import chart, encode, images, links, page, photo, scene
from tests.support.runs import crawl

COUNT = 12
LARGE = (900, 600)


def kept(run):
    return sorted(record["url"].split("/", 3)[3] for record in run.images if record["status"] == "ok")


def square(seed, side=150):
    return encode(ImageOps.fit(scene(seed, LARGE), (side, side)))


@pytest.mark.parametrize(
    ("small", "large", "markup"),
    [
        ("up/p{}-300x200.jpg", "up/p{}.jpg", '<img src="/{small}">'),
        ("images/thumb/a/ab/P{0}.jpg/300px-P{0}.jpg", "images/a/ab/P{}.jpg", '<img src="/{small}">'),
        ("cdn/p{}.jpg?v=2&width=300", "cdn/p{}.jpg?v=2", '<img src="/{small}">'),
        ("s/{}.jpg", "o/{}.jpg", '<img src="/{small}" data-old-hires="/{large}">'),
        ("s/{}.jpg", "o/{}.jpg", '<img src="/{small}" data-zoom-image="/{large}">'),
        ("s/{}.jpg", "o/{}.jpg", '<a href="/{small}" data-big="/{large}"><img src="/{small}"></a>'),
    ],
)
def test_a_guessed_original_is_kept_once_it_has_been_compared(web, tmp_path, small, large, markup):
    for number in range(COUNT):
        web.image("/" + small.format(number), photo(number, (300, 200)))
        web.image("/" + large.format(number), photo(number, LARGE))
    body = "".join(markup.format(small=small.format(number), large=large.format(number)) for number in range(COUNT))
    run = crawl(tmp_path, web.put("/", page(body=body)))
    assert kept(run) == sorted(large.format(number) for number in range(COUNT))
    originals = {record["id"] for record in run.images if record["status"] == "ok"}
    assert {record["duplicate_of"] for record in run.images if record["status"] == "duplicate"} == originals
    assert all(record["sha256"] for record in run.images)
    assert len(web.paths) == len(set(web.paths))


@pytest.mark.parametrize("answer", [None, photo("another", LARGE), "the same size"], ids=["404", "other", "same"])
def test_a_guess_that_does_not_pay_is_given_up_and_what_was_shown_is_kept(web, tmp_path, answer):
    shown = [f"p{number}-300x200.jpg" for number in range(COUNT)]
    for number, name in enumerate(shown):
        web.image("/" + name, photo(number, (300, 200)))
        if answer:
            web.image(f"/p{number}.jpg", answer if isinstance(answer, bytes) else photo(number, (300, 200)))
    run = crawl(tmp_path, web.put("/", page(body=images(*shown))))
    assert kept(run) == sorted(shown) and len(run.images) == COUNT
    assert len(web.paths) - 1 - COUNT <= 6


def test_the_next_night_reports_the_originals_again_with_no_download(web, tmp_path):
    web.image("/a-150x150.jpg", square(1)), web.image("/a.jpg", photo(1, LARGE))
    url = web.put("/", page(body=images("/a-150x150.jpg")))
    options = {"IMGSPIDER_STATE": tmp_path / "state", "IMAGES_STORE": tmp_path / "store"}
    first, second = (crawl(tmp_path / night, url, **options) for night in "12")
    assert [record["status"] for record in first.images + second.images] == ["ok", "duplicate", *["unchanged"] * 2]
    assert [bool(seen.sent) for path in ("/a.jpg", "/a-150x150.jpg") for seen in web.asked(path)] == [True, False] * 2


def test_cuts_of_a_photo_are_its_duplicates_and_look_alikes_are_not(web, tmp_path):
    def product(colour, left=400):
        ImageDraw.Draw(picture := scene(3, LARGE)).rectangle((left, 200, left + 150, 400), colour)
        return picture

    apart = {
        "photo": scene(1, LARGE),
        "tall": scene(2, (600, 900)),
        "red": product("red"),
        "blue": product("blue"),
        "burst": product("red", 425),
        "chart": chart([10, 50, 30, 80]),
        "chart-2": chart([10, 50, 36, 80]).resize((640, 400)),
    }
    cuts = {
        "square": ("photo", ImageOps.fit(apart["photo"], (200, 200))),
        "cover": ("tall", ImageOps.fit(apart["tall"], (280, 210))),
        "bars": ("photo", ImageOps.pad(apart["photo"], (800, 800), color="white")),
        "blue-square": ("blue", ImageOps.fit(apart["blue"], (200, 200))),
    }
    files = apart | {name: picture for name, (_, picture) in cuts.items()}
    urls = {name: web.image(f"/{name}.jpg", encode(picture)) for name, picture in files.items()}
    run = crawl(tmp_path, web.put("/", page(body=images(*urls.values()))))
    assert kept(run) == sorted(f"{name}.jpg" for name in apart)
    assert not any(run.image(f"/{name}.jpg")["duplicate_of"] for name in apart)
    for name, (whole, _) in cuts.items():
        assert run.image(f"/{name}.jpg")["duplicate_of"] == run.image(f"/{whole}.jpg")["id"]


def test_a_cover_that_came_first_is_replaced_by_its_photo(web, tmp_path):
    web.put("/album", page(body=images(web.image("/photo.jpg", photo(1, LARGE)))))
    run = crawl(tmp_path, web.put("/", page(body=images(web.image("/c.jpg", square(1))) + links("/album"))), depth=1)
    assert run.image("/c.jpg")["duplicate_of"] == run.image("/photo.jpg")["id"]


def test_what_a_wide_light_screen_shows_and_what_a_script_lists(web, tmp_path):
    web.fallback = lambda request: request.reply(photo(request.path), "image/jpeg")
    body = (
        '<picture><source media="(max-width:600px)" srcset=m.jpg><source media="(prefers-color-scheme: dark)" '
        "srcset=dark.jpg><img src=d.jpg></picture><script>var data = [{image: './m/1.jpg', thumb: './t/1.jpg', "
        'big: "./o/1.jpg", title: "One"}, {sizes: {small: {url: "t\\/2.jpg"}, full: {url: "o\\/2.jpg"}}, icon: "/i/x.png"}]</script>'
    )
    run = crawl(tmp_path, web.put("/", page(body=body)))
    assert sorted(web.paths) == ["/", "/d.jpg", "/o/1.jpg", "/o/2.jpg"] and run.image("/o/1.jpg")["caption"] == "One"


DRAW = "const draw = (at, n) => at.append(Object.assign(new Image(600, 400), {src: `/p/${n}.jpg`}));"
GALLERIES = {
    "data": "<div id=gallery></div><script>fetch('/data').then(r => r.json()).then(d => draw(gallery, 0))</script>",
    "button": "<div id=g></div><button onclick='more()'>Load more</button><script>let n = 0;"
    "const more = () => { for (const _ of 'ab') draw(g, n++); if (n == 6) document.querySelector('button').remove() };"
    "more()</script>",
    "scroll": "<div class=masonry id=g></div><script>let n = 0; for (const _ of 'abc') { draw(g, n++);"
    "g.lastChild.style.display = 'block' } onscroll = () => n < 6 && g.append(document.createElement('br'), "
    "draw(g, n++) ?? '')</script>",
    "shadow": "<photo-wall id=g></photo-wall><link rel=stylesheet href=/s.css><div class=hero>&nbsp;</div>"
    "<script>const root = g.attachShadow({mode: 'open'}); for (let n = 1; n < 6; n++) draw(root, n)</script>",
}


@pytest.mark.parametrize("name", GALLERIES)
def test_a_gallery_that_a_script_draws_is_noticed_and_each_picture_comes_once(chromium, web, tmp_path, name):
    web.put(
        "/data", json.dumps([{"img": [f"p/{n}.jpg", [9, 9]], "thumb": f"t/{n}.jpg"} for n in range(6)]), "text/json"
    )
    web.put("/s.css", ".hero { background: url(p/0.jpg) }", "text/css")
    pictures = [web.image(f"/p/{number}.jpg", photo(number)).split("/", 3)[3] for number in range(6)]
    run = crawl(tmp_path, web.put("/", page(body=f"<h1>Holiday</h1><script>{DRAW}</script>{GALLERIES[name]}")))
    assert kept(run) == pictures == sorted(path[1:] for path in web.paths if path.endswith(".jpg"))
