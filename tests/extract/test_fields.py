import json
from datetime import date, timedelta

import pytest

from imgspider.extract import extract
from imgspider.extract.fields.dates import parse_date
from imgspider.extract.fields.names import people_in
from tests.support.pictures import PROSE, page

URL = "https://www.harbourtimes.example/news/boats"


def linked(data):
    return f'<script type="application/ld+json">{data if isinstance(data, str) else json.dumps(data)}</script>'


def field(name, *arguments, url=URL, **options):
    return getattr(extract(page(*arguments, **options), url), name)


@pytest.mark.parametrize(
    ("given", "title"),
    [
        ({"title": "Tab", "og_title": "First", "twitter_title": "Second", "body": "<h1>Other</h1>"}, "First"),
        ({"title": "Boats return | Harbour Times"}, "Boats return"),
        ({"title": "The Daily - Boats return", "og_site_name": "The Daily"}, "Boats return"),
        ({"title": "Boats return | Local | Other Name", "body": "<h1>Boats return</h1>"}, "Boats return"),
        ({"og_title": "Opinion: Boats return", "body": "<h1>Boats return</h1>"}, "Boats return"),
        ({"title": "Boats - and why they float"}, "Boats - and why they float"),
        ({"title": "船が戻る｜港新聞", "og_site_name": "港新聞"}, "船が戻る"),
        ({"title": "Harbour Times", "body": "<h1>Boats return</h1>"}, "Boats return"),
        (
            {"title": "Harbour Times", "body": "<h1>Latest</h1>", "url": "https://harbourtimes.example/"},
            "Harbour Times",
        ),
        ({"og_title": "Tom &amp;amp; Jerry&#10; use vector&lt;int&gt;"}, "Tom & Jerry use vector<int>"),
        ({"title": "", "body": "<svg><title>Icon</title></svg>"}, None),
        ({"title": "Tab", "head": '<META NAME="Title" CONTENT="Named">'}, "Named"),
        ({"title": "Contact | Acme", "body": "<h1><a href=/>Acme</a></h1><h2>Write to us</h2>"}, "Contact"),
        ({"title": "Leaks - Bike Forum", "body": "<h1>Bike Forum</h1><h2>Leaks</h2>"}, "Leaks"),
        ({"title": "Home | Acme", "body": "<h1>Smile</h1>", "url": "https://a.example/"}, "Acme"),
        ({"title": "word " * 200}, "word " * 58 + "word…"),
    ],
)
def test_the_title(given, title):
    assert field("title", **given) == title


@pytest.mark.parametrize(
    ("given", "description"),
    [
        ({"og_description": "&lt;p&gt;One&lt;/p&gt;&lt;p&gt;two&lt;/p&gt;"}, "One two"),
        ({"og_description": "A page", "head": "<meta name=description content=Real>"}, "Real"),
        (
            {"body": f"<nav><p>{'Menu ' * 30}</p></nav><div class=cookie-bar><p>{'Hm ' * 40}</p></div>{PROSE}"},
            PROSE[3:-4],
        ),
        ({"body": "<div>Hi</div>"}, None),
    ],
)
def test_the_description(given, description):
    assert field("description", **given) == description


GRAPH = {
    "@graph": [
        {"@type": "WebPage", "name": "Tab"},
        {"@type": ["NewsArticle"], "headline": "Boats", "datePublished": "2024-03-01T08:00:00.5+01:00", "inLanguage": "de_at",
         "author": [{"@id": "#a"}, "Bob Ross, Senior Editor", {"name": "The Daily"}], "publisher": {"@id": "#p"}, "image": {"@id": "#i"}},
        {"@id": "#a", "@type": "Person", "name": "Ada Lovelace"},
        {"@id": "#p", "@type": "Organization", "name": "The Daily"},
        {"@id": "#i", "@type": "ImageObject", "url": "/a.jpg", "license": "https://licence.example/"},
    ]
}  # fmt: skip


def test_a_json_ld_graph_is_read_and_a_broken_block_costs_only_itself():
    sloppy = "//<![CDATA[\n" + json.dumps(GRAPH)[:-1] + ",}\n//]]>"
    found = extract(
        page(head=linked("{broken") + linked("[" * 100_000) + linked([None, 1, {"@type": 7}]) + linked(sloppy)),
        URL,
        all_images=True,
    )
    assert (found.title, found.author, found.site_name) == ("Boats", "Ada Lovelace, Bob Ross", "The Daily")
    assert (found.published_at, found.language) == ("2024-03-01T08:00:00+01:00", "de-AT")
    assert [(each.url, each.license) for each in found.candidates] == [
        ("https://www.harbourtimes.example/a.jpg", "https://licence.example/")
    ]
    assert found.sources["title"] == "json-ld headline"


def test_a_product_in_microdata_is_not_confused_with_its_reviews():
    body = """<div itemscope itemtype="https://schema.org/Product"><h1 itemprop="name">Oak oar</h1>
        <div itemprop="review" itemscope><b itemprop="author">Angry Customer</b><meta itemprop="datePublished" content="2020-01-02">
        <i itemprop="description">Bad</i></div><span itemprop="description">Two metres long.</span></div>"""
    found = extract(page("Oak oar - Shop", body), URL)
    assert (found.title, found.description, found.author, found.published_at) == (
        "Oak oar",
        "Two metres long.",
        None,
        None,
    )


@pytest.mark.parametrize(
    ("body", "author"),
    [
        (
            '<p class="byline">By <a href="/author/a">Ada Lovelace</a> and <a href="/author/b">Bob Ross</a>, 3 May</p>',
            "Ada Lovelace, Bob Ross",
        ),
        ('<div class="author"><b>Ada\n Lovelace</b><i>Chief Correspondent</i></div>', "Ada Lovelace"),
        ("<div><span>By</span><span>Ada Lovelace</span><span>5 min read</span></div>", "Ada Lovelace"),
        ('<div class="comments"><b class="author">Angry Reader</b></div>', None),
        ('<p class="byline">Harbour Times</p>', None),
        ("<p>Posted on 3 May 2021 by Ada Lovelace</p>", "Ada Lovelace"),
        ('<p class="byline">김민수 기자</p>', "김민수"),
        ("<p>By the time that the boats returned, it was dark.</p>", None),
    ],
)
def test_the_visible_byline(body, author):
    assert (
        field("author", body=f"<article><h1>A page</h1>{body}{PROSE}</article>", og_site_name="Harbour Times") == author
    )


@pytest.mark.parametrize(
    ("byline", "names"),
    [
        ("By Ada Lovelace for The Daily | Updated today", ["Ada Lovelace"]),
        ("Von Jan van der Berg und Eva Roth (dpa)", ["Jan van der Berg", "Eva Roth"]),
        ("Sammy Davis, Jr., ada@a.example", ["Sammy Davis Jr."]),
        ("https://social.example/ada", []),
    ],
)
def test_names_in_a_byline(byline, names):
    assert people_in(byline) == names


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("Posted on March 3rd, 2021 by Ada", None, "2021-03-03"),
        ("3. März 2021, 14:00 Uhr", None, "2021-03-03"),
        ("2021年3月3日", None, "2021-03-03"),
        ("Wed, 03 Mar 2021 10:00:00 GMT", None, "2021-03-03T10:00:00+00:00"),
        ("1614765600000", None, "2021-03-03T10:00:00+00:00"),
        ("01/02/2024", "en-US", "2024-01-02"),
        ("01/02/2024", "fr", "2024-02-01"),
        ("01/02/2024", None, None),
        ("0001-01-01T00:00:00Z", None, None),
        ("2021-13-45", None, None),
    ],
)
def test_dates(text, language, expected):
    assert parse_date(text, language) == expected


def test_the_date_comes_from_visible_text_or_the_address_but_not_from_a_list_of_other_posts():
    assert (
        field(
            "published_at",
            body="<h1>A page</h1><span class=date-updated>9 May 2022</span><span class=date>3 May 2021</span>",
        )
        == "2021-05-03"
    )
    assert field("published_at", url="https://a.example/2021/05/03/boats") == "2021-05-03"
    posts = "".join(f"<li><a href=/{day}>Post</a><time>{day} May 2021</time></li>" for day in range(1, 9))
    assert field("published_at", body=f"<h1>A page</h1><ul>{posts}</ul>") is None


def test_the_largest_icon_and_a_sane_canonical():
    icons = '<link rel="shortcut icon" href="/16.ico"><link rel=icon sizes="32x32 512x512" href="/512.png"><link rel=apple-touch-icon href="/180.png">'
    assert field("icon_url", head=icons) == "https://www.harbourtimes.example/512.png"
    assert (
        field(
            "canonical_url",
            head=f'<link rel=canonical href="/{"x" * 100_000}"><link rel=canonical href="javascript:x">',
        )
        is None
    )


def test_mangled_markup_is_read_as_a_browser_reads_it():
    html = b"<!DOCTYP html PUBLIC><HTML LANG=EN-gb><p><b><TITLE>Boats</TITLE><META PROPERTY=og:image CONTENT=/a.jpg><BASE HREF=//cdn.example/>"
    found = extract(html, URL)
    assert (found.title, found.language, found.candidates[0].url) == ("Boats", "en-GB", "https://cdn.example/a.jpg")


@pytest.mark.parametrize("encoding", ["shift_jis", "euc-jp", "utf-16", "utf-8-sig"])
def test_saved_html_in_another_encoding(encoding):
    title = "港に船が戻ってきました。今日はいい天気ですね"
    assert extract(page(title).encode(encoding), URL).title == title


def test_a_page_that_is_cut_at_any_byte_can_be_read():
    html = page(
        "Boats", '<img src="a.jpg" srcset="b.jpg 2x">', linked({"@type": "Article"}), og_type="article"
    ).encode()
    assert {extract(html[:length], URL).title for length in range(html.index(b"</title>") + 8, len(html))} == {"Boats"}


@pytest.mark.parametrize(
    "given",
    [
        {"body": "<h1>A page</h1><div id=reviews><b class=author>Karen Moss</b><time>2 April 2023</time></div>"},
        {"body": "<h1>A page</h1><b class=author>Karen Moss</b><time>2 April 2023</time>", "og_type": "product"},
        {
            "body": "<h1>A page</h1><article><h3><a href=/n>News</a></h3><p class=byline>By Sue Hall</p><time>3 May 2021</time></article>"
        },
        {"body": f"<h1>A page</h1><p>Get it by {date.today() + timedelta(5)}</p><p>Joined: 10 January 2009</p>"},
    ],
)
def test_no_author_or_date_is_taken_from_a_review_a_teaser_or_an_offer(given):
    assert (field("author", **given), field("published_at", **given)) == (None, None)


def test_xhtml_may_close_a_script_in_its_own_tag():
    assert (
        extract(b'<html><script src="a.js"/><title>Boats</title></html>', URL, "application/xhtml+xml").title == "Boats"
    )
