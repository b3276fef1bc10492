"""Titles and descriptions, where a page's sources disagree."""

import pytest

from imgspider.extract import extract
from tests.extract.test_fields import linked
from tests.support.pictures import PROSE, STORY, page

OPENING, H1 = PROSE[3:-4], "<h1>Boats return</h1>"
SLOGAN = "Thoughts on compilers, databases and typography"


def card(*arguments, path="/2024/a", **options):
    return extract(page(*arguments, **options), "https://site.example" + path)


@pytest.mark.parametrize(
    "before",
    [
        "<blockquote><p>A ship in harbour is safe, but that is not what ships are built for.</p><p><cite>A proverb</cite></p></blockquote>",
        "<div class=epigraph><p>A ship in harbour is safe, but that is not what ships are built for.</p></div>",
        "<p>“A ship in harbour is safe, but that is not what ships are built for.” — John Shedd</p>",
        "<p>Update, August 2014: the second pier has opened too, and there is more about it below.</p>",
        "<p><b>Edit 2:</b> several readers have pointed out that the pier was never closed at all.</p>",
        "<p><em>I wrote this in a hurry and in a bad mood, and some of it no longer holds true.</em></p>",
        "<p>(Ann is a retired pilot who writes about the sea for this and several other papers.)</p>",
        "<p>This post was originally published on another blog, and is repeated with permission.</p>",
        "<p>Posted by Ann Lee and Bo Kim on September 24, 2023 in the category of the sea</p>",
        "<p>Author(s): Ann Lee, Bo Kim, Cy Ray and several others who wish not to be named</p>",
        "<div class=footnotes><p>1. The word harbour is used loosely here, for the port and its piers.</p></div>",
    ],
)
def test_the_opening_is_the_first_real_paragraph(before):
    assert card(body=H1 + before + PROSE).description == OPENING


def test_the_opening_need_not_be_where_the_most_text_is():
    later = (
        f"<div><div>{'<p>A later part goes on at great length about something else that came up.</p>' * 9}</div></div>"
    )
    assert card(body=H1 + PROSE + later).description == OPENING


def test_a_note_in_the_margin_and_a_line_break_do_not_run_into_the_opening():
    body = "<p>The harbour reopened<span class=sidenote>For a day.</span> on Monday<br>after a winter of repairs.</p>"
    assert card(body=H1 + body).description == "The harbour reopened on Monday after a winter of repairs."


def test_a_page_that_is_all_quotation_is_described_by_it():
    assert card(body=f"{H1}<blockquote>{PROSE}</blockquote>").description == OPENING


@pytest.mark.parametrize(
    "given",
    [
        {"og_description": "Author(s): Ann Lee."},
        {"og_description": "By Ann Lee"},
        {"og_description": "'Eating matters.' - A. Cook"},
        {"og_description": SLOGAN, "head": linked({"@type": "WebSite", "description": SLOGAN})},
        {"og_description": SLOGAN, "body": f"<header><p>{SLOGAN}</p></header>{H1}{PROSE}"},
        {"og_description": SLOGAN, "title": f"Boats return | {SLOGAN}"},
        {"og_description": SLOGAN, "body": H1 + PROSE + STORY},
    ],
)
def test_a_slogan_or_a_byline_gives_way_to_the_opening(given):
    assert card(**{"body": H1 + PROSE} | given).description == OPENING


@pytest.mark.parametrize(
    ("description", "given"),
    [
        (SLOGAN, {"path": "/", "body": H1 + STORY}),
        (SLOGAN, {"body": f"{H1}<h2>{SLOGAN}</h2>{STORY}"}),
        (SLOGAN, {"body": H1}),
        ("Why the fishermen waited so long for their harbour", {"body": H1 + STORY}),
        ("By spring the harbour was full again", {"body": H1 + PROSE}),
    ],
)
def test_a_description_stands_on_a_home_page_where_it_fits_and_where_there_is_no_other(description, given):
    assert card(og_description=description, **given).description == description


@pytest.mark.parametrize(
    ("given", "title"),
    [
        ({"title": "Boats, part two: sails and rigging", "og_title": "All about boats", "body": "<h1>Boats, part two: sails and rigging</h1>"}, "Boats, part two: sails and rigging"),
        ({"title": "How sails work", "og_title": "A guide to boats", "body": "<h1>2 How sails work</h1>"}, "How sails work"),
        ({"title": "Boats return today", "og_title": "Why boats return", "body": "<h1>Boats return today</h1>"}, "Why boats return"),
        ({"title": "Tidy Blog - A Theme", "body": H1 + STORY}, "Boats return"),
        ({"title": "Seaside Museum", "body": H1, "path": "/boats"}, "Boats return"),
        ({"title": "Fishermen and their harbour", "body": "<h1>Welcome</h1>" + STORY}, "Fishermen and their harbour"),
        ({"title": "Le maire : « Le port est ouvert »"}, "Le maire : « Le port est ouvert »"),
        ({"title": "« Le port est ouvert » | Site"}, "« Le port est ouvert »"),
        ({"title": "Boats return »"}, "Boats return"),
        ({"og_title": "Boats return to the harbour | City News"}, "Boats return to the harbour"),
        ({"title": "Boats return to the harbour | City News - The Daily", "og_site_name": "The Daily"}, "Boats return to the harbour"),
        ({"og_title": "겨울 수리를 마친 항구에 배가 돌아왔다ㅣ항구일보"}, "겨울 수리를 마친 항구에 배가 돌아왔다"),
        ({"og_title": "Boats Return (Published 2016)", "body": "<h1>The Fleet Is Back</h1>"}, "Boats Return"),
        ({"og_title": "Boats Return (2016)"}, "Boats Return (2016)"),
        ({"title": "Harbour - Wiki", "head": linked({"@type": "Article", "name": "Harbour", "headline": "harbour or port that shelters ships"}), "body": "<h1>Harbour</h1>"}, "Harbour"),
        ({"title": "Harbour - Wiki", "head": linked({"@type": "Article", "name": "Harbour", "headline": "sheltered water"})}, "Harbour"),
        *(({"title": word, "body": H1}, "Boats return") for word in ("Cargando...", "Wird geladen …", "Загрузка", "読み込み中", "加载中")),
        ({"body": "<h1><ruby>港<rp>(</rp><rt>みなと</rt><rp>)</rp></ruby>に<ruby>船<rt>ふね</ruby>が戻る</h1>", "title": ""}, "港に船が戻る"),
    ],
)  # fmt: skip
def test_the_title(given, title):
    assert card(**given).title == title


@pytest.mark.parametrize(
    ("given", "author"),
    [
        ({"head": "<meta name=author content='ByAnn Lee'>"}, "Ann Lee"),
        ({"body": "<a rel=author href=/a><span>By</span><span>Ann Lee</span></a>"}, "Ann Lee"),
        ({"head": "<meta name=author content='Byron Lee'>"}, "Byron Lee"),
        ({"body": "<a rel=author href=/a>Ann Lee<span>Get author RSS feed</span></a>"}, "Ann Lee"),
        ({"body": "<p class=byline>By Ann Lee Get author RSS feed</p>"}, "Ann Lee"),
        ({"body": "<p class=byline>NEW YORK</p>"}, None),
        ({"head": linked({"@type": "Article", "author": {"name": "Berlin"}})}, None),
        ({"body": "<p class=byline>By Ann Lee, Hong Kong</p>"}, "Ann Lee"),
        ({"body": "<p class=byline>By Sofia</p>"}, "Sofia"),
    ],
)
def test_the_author_is_a_name_alone(given, author):
    assert card(**given | {"body": f"<div>{H1}{given.get('body', '')}{PROSE * 3}</div>"}).author == author


@pytest.mark.parametrize("alt", ["Logo of Acme", "Logo de Acme", "Acme logo"])
def test_a_logos_alt_text_names_the_site(alt):
    assert extract(page(body=f'<img src=a.png alt="{alt}">'), "https://acme.example/a").site_name == "Acme"
