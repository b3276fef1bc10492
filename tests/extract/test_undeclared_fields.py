"""Fields of pages that declare nothing."""

import pytest

from imgspider.extract import extract
from tests.support.pictures import PROSE

ARTICLE = '<meta property="og:type" content="article">'
OWNER = '<script type="application/ld+json">{"@type": "Article", "publisher": {"name": "Big Media"}}</script>'
SENTENCE = (
    "The harbour reopened on Monday after a winter of repairs, and the first boats were out by dawn, said the port."
)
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
        ("/a", "<meta property=og:site_name content=Forums>", None),
        ("/a", OWNER + "<title>Boats - HarbourRopeWorks</title>", "HarbourRopeWorks"),
        ("/a", OWNER + "<title>Boats</title>", "Big Media"),
    ],
)
def test_the_sites_name(path, html, name):
    assert extract(html, "https://harbourropeworks.example" + path).site_name == name


@pytest.mark.parametrize(
    ("path", "html", "author"),
    [
        ("/a", "<h1>Boats</h1><p><b class=author>Ann Lee</b><b class=author>Bo Kim</b>", "Ann Lee, Bo Kim"),
        ("/a", "<div><h1>Soup</h1><p class=byline>Recipe by Ann Lee</div>", "Ann Lee"),
        ("/a", "<div><h1>Boats</h1><div class=teaser><span class=author>Ann Lee</span></div></div>", "Ann Lee"),
        ("/a", ARTICLE + "<h1>Boats</h1><p><a href=/user/ann/>ann</a> <a href=/user/bo/>bo</a>", None),
        ("/post/12", "<article><h1>Boats</h1><p><a href=/user/login>Log in</a>", None),
        ("/a", "<meta property=og:type content=music.song><title>Stand by Me</title>", None),
        ("/a", "<meta property=og:type content=music.song><title>Tides, by Ann Lee</title>", "Ann Lee"),
        ("/ann/status/12", "<title>Thoughts on Rust: a review</title>", None),
        ("/post/12", "<div><h1>Boats?</h1><a href=/c/sea>sea</a> <a href=/u/ann>ann</a></div>", "ann"),
        ("/threads/12", "<div class=post><a href=/members/1>AL</a><a href=/members/1>Ann Lee</a></div>", "Ann Lee"),
        ("/ann/status/12", '<meta property=og:title content="Ann Lee (@ann) on Chirp">', "Ann Lee"),
        ("/a", "<h1>Boote</h1><p>Geschrieben von Ann Lee", "Ann Lee"),
        ("/a", "<h1>Join</h1><p>By clicking here you agree", None),
        ("/a", "<h1>Boats</h1><p>Author of two books", None),
        ("/a", "<h1>Boats</h1><table><tr><th>Author<th>Last Message</table>", None),
        ("/a", "<h1>Cart</h1><div class=authorize>Card Processing</div>", None),
        ("/a", ARTICLE + "<meta name=author content='Pixel Works GmbH, Bonn'><h1>Boats</h1>", None),
        ("/a", ARTICLE + "<meta name=author content='Bo Kim'><h1>Boats</h1><p class=byline>By Ann Lee", "Ann Lee"),
        ("/a", ARTICLE + "<meta name=author content='Bo Kim'><h1>Boats</h1>", "Bo Kim"),
        ("/a", "<meta name=author content='Bo Kim'><h1>Contact</h1>", None),
        ("/a", ARTICLE + "<h1>Boats</h1><div class=post-footer><a rel=author href=/p>Ann Lee</a></div>", "Ann Lee"),
        ("/a", f"<meta name=author content='Bo Kim'><h1>Boats</h1>{f'{SENTENCE}<br>' * 3}", "Bo Kim"),
        ("/a", ARTICLE + "<meta name=author content='Bo Kim'><h1>Boats</h1><i class=quote-author>Ann Lee", "Bo Kim"),
        ("/a", ARTICLE + "<meta name=author content='Bo Kim (Pixel Works GmbH)'><h1>Boats</h1>", "Bo Kim"),
        ("/a", "<meta name=citation_author content='Kim AG'><h1>Boats</h1>", "Kim AG"),
        ("/a", "<h1>Boats</h1><a rel=author href=/o>Oleh Petrenko</a>", "Oleh Petrenko"),
        ("/a", "<h1>Perahu</h1><p>Oleh Budi Santoso", "Budi Santoso"),
        ("/a", "<h1>Bateaux</h1><p><b>Auteur</b> : <i>Ann Lee</i>", "Ann Lee"),
        ("/a", "<h1>Boats</h1><p>Posted by annlee", "annlee"),
        ("/a", "<article class=h-entry><a class='p-author h-card' href=/>Ann Lee</a><p>At sea.</article>", "Ann Lee"),
        ("/viewtopic.php?t=12", "<h1>Boats?</h1><table><tr><td><b class=postauthor>ann_82</b></table>", "ann_82"),
    ],
)
def test_the_author(path, html, author):
    assert extract(html, "https://site.example" + path).author == author


@pytest.mark.parametrize(
    ("times", "seconds"),
    [
        ("Total Time: 1 hour hr 20 minutes mins Serves 4", 4800),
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


@pytest.mark.parametrize(
    ("path", "html", "day"),
    [
        ("/a", f"<h1>Boats</h1><p>3 May 2021</p>{PROSE}", "2021-05-03"),
        ("/2021/05/boats/", f"<h1>Boats</h1>{PROSE}<div id=comments><i>Bo said on 28 May 2021</i></div>", None),
        ("/a", f"<div id=header>Monday, 3 May 2021</div><h1>Boats</h1>{PROSE}", None),
        ("/a", "<h1>Tickets</h1><select><option class=date>3 May 2021</select>", None),
        ("/a", "<h1>Tickets</h1>" + "<label>A field</label>" * 15 + "<p>3 May 2021", None),
    ],
)
def test_the_date(path, html, day):
    assert extract(html, "https://site.example" + path).published_at == day


@pytest.mark.parametrize(
    ("path", "html", "title"),
    [
        (
            "/watch?v=1",
            "<meta property=og:type content=video.other><title>The Gulls - Home</title>",
            "The Gulls - Home",
        ),
        ("/a", "<title>Search -</title>", "Search"),
        ("/", "<title>The Chess League - Inicio</title>", "The Chess League"),
        (
            "/boats-return-to-the-harbour",
            "<h1>Newsletter</h1><h2>Boats return to the harbour</h2>",
            "Boats return to the harbour",
        ),
    ],
)
def test_the_title(path, html, title):
    assert extract(html, "https://site.example" + path).title == title


def test_a_site_may_be_named_as_pages_often_are():
    assert extract("<meta property=og:site_name content=NEWS>", "https://www.news.example/a").site_name == "NEWS"


def test_a_review_that_gives_a_price_is_no_product():
    html = f"<h1>A mug</h1><p class=byline>By Ann Lee<p><b>Price:</b> $12{f'<p>{SENTENCE}' * 6}<button>Buy now</button>"
    page = extract(html, "https://site.example/a-mug")
    assert (page.author, page.price) == ("Ann Lee", None)
