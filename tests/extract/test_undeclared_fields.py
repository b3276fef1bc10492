"""Fields of pages that declare nothing."""

import pytest

from imgspider.extract import extract

ARTICLE = '<meta property="og:type" content="article">'
CARD = "<h1>Soup</h1><ul class=recipe-ingredients><li>Fish</ul><ol class=recipe-instructions><li>Boil</ol>"


@pytest.mark.parametrize(
    ("path", "html", "name"),
    [
        ("/a", "<title>Boats | Harbour Rope Works | Knots + Lines</title>", "Harbour Rope Works"),
        ("/a", "<title>Boats</title><p>See harbourropeworks.example. We are Harbour Ropeworks.", "Harbour Ropeworks"),
        ("/guides/a", "<title>Boats | Guide</title><h1>Boats</h1><p>© HarbourRopeWorks", "HarbourRopeWorks"),
        ("/a", "<title>Harbour Rope 8 mm, blue, by the metre</title>", "Harbour Rope"),
        ("/how_to_splice_a_line", "<title>How to splice a line - Knot Wiki</title><h1>Knot Wiki</h1>", "Knot Wiki"),
        ("/a", "<title>Boats</title><p>The harbour rope works closed.", None),
    ],
)
def test_the_sites_name(path, html, name):
    assert extract(html, "https://harbourropeworks.example" + path).site_name == name


@pytest.mark.parametrize(
    ("path", "html", "author"),
    [
        ("/a", '<meta name=twitter:label1 content="Written by"><meta name=twitter:data1 content="Ann Lee">', "Ann Lee"),
        ("/a", "<h1>Boats</h1><p><b class=author>Ann Lee</b><b class=author>Bo Kim</b>", "Ann Lee, Bo Kim"),
        ("/a", "<div><h1>Soup</h1><p class=byline>Recipe by Ann Lee</div>", "Ann Lee"),
        ("/a", "<div><h1>Boats</h1><div class=teaser><span class=author>Ann Lee</span></div></div>", "Ann Lee"),
        ("/a", ARTICLE + "<h1>Boats</h1><p><a href=/user/ann/>ann</a>", "ann"),
        ("/a", ARTICLE + "<h1>Boats</h1><p><a href=/user/ann/>ann</a> <a href=/user/bo/>bo</a>", None),
        ("/post/12", "<article><h1>Boats</h1><p><a href=/user/login>Log in</a>", None),
        ("/a", "<meta property=og:type content=music.song><title>Stand by Me</title>", None),
        ("/a", "<meta property=og:type content=music.song><title>Tides, by Ann Lee</title>", "Ann Lee"),
        ("/ann/status/12", "<title>Thoughts on Rust: a review</title>", None),
        ("/post/12", "<div><h1>Boats?</h1><a href=/c/sea>sea</a> <a href=/u/ann>ann</a></div>", "ann"),
        ("/threads/12", "<div class=post><a href=/members/1>AL</a><a href=/members/1>Ann Lee</a></div>", "Ann Lee"),
        ("/ann/status/12", '<meta property=og:title content="Ann Lee (@ann) on Chirp">', "Ann Lee"),
    ],
)
def test_the_author(path, html, author):
    assert extract(html, "https://site.example" + path).author == author


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        ("Total Time: 1 hour hr 20 minutes mins Serves 4", 4800),
        ("Prep 5min Cook time: 25 min", 1800),
        ("Tiempo total: 1 hora y 30 minutos", 5400),
        ("Prep 5 min", None),
    ],
)
def test_a_recipe_card_and_its_time(times, seconds):
    page = extract(f"{ARTICLE}{CARD}<p>{times}", "https://site.example/soup")
    assert (page.page_type, page.duration) == ("recipe", seconds)


def test_the_bodys_pictures_are_left_out_only_behind_a_good_declared_one():
    html = "<meta property=og:image content=/{}.jpg><h1>Boats</h1><img src=/boats.jpg alt=Boats><img src=/other.jpg>"
    good, logo = (extract(html.format(name), "https://site.example/a", fallbacks=False) for name in ("boats", "logo"))
    assert ([each.alt for each in good.candidates], good.has_fallbacks) == (["Boats"], False)
    assert len(logo.candidates) == 3 and logo.has_fallbacks
