"""What a page is, and the fields that follow from that."""

import json

import pytest

from imgspider.extract import extract
from imgspider.extract.fields.duration import parse_duration
from imgspider.extract.fields.money import find_money
from tests.support.pictures import PROSE, page


def read(path="/kettle", host="shop.example", **given):
    return extract(page(**given), f"https://{host}{path}")


def linked(*nodes):
    return f'<script type="application/ld+json">{json.dumps(nodes)}</script>'


def product(name="Blue Kettle", **offer):
    return {"@type": "Product", "name": name, "offers": {"priceCurrency": "EUR", **offer}}


HEADING, BUY = "<h1>Blue Kettle</h1>", "<button>Add to basket</button>"
CARDS = "".join(f"<li><a href=/p{n}><img src={n}.jpg></a><span class=price>${n}.00</span></li>" for n in range(1, 9))
BYLINE = '<p class=byline>By <a rel=author href=/a>Jane Roe</a> <time datetime="2024-03-05">5 March</time></p>'


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"path": "/"}, "home"),
        ({"path": "/en-gb/", "og_type": "article"}, "home"),
        ({"path": "/", "body": HEADING + linked(product(price=5))}, "product"),
        ({"path": "/docs"}, None),
        ({"og_type": "article", "head": linked({"@type": "Article"}, {"@type": "Recipe", "name": "Soup"})}, "recipe"),
        (
            {"body": "<h1>Tested</h1>" + linked({"@type": "NewsArticle"}, {"@type": "VideoObject"}, product())},
            "article",
        ),
        ({"body": "<h1>Kettles</h1>" + linked(*(product(f"Model {n}", price=n) for n in range(5)))}, "listing"),
        ({"body": f"<h1>Kettles</h1><ul>{CARDS}</ul>"}, "listing"),
        ({"path": "/threads/leaks.12/"}, "discussion"),
        ({"path": "/@jane/1093284723"}, "post"),
        ({"path": "/@jane"}, "profile"),
        ({"path": "/user/forgot_password"}, None),
        ({"path": "/forums/index.php"}, "listing"),
        ({"og_type": "music.song"}, "audio"),
        ({"body": "<h1>Jazz night</h1>" + linked({"@type": "MusicEvent", "name": "Jazz night"})}, "event"),
        ({"head": "<meta name=go-import content=x>"}, "code"),
    ],
)
def test_the_page_type(given, expected):
    assert read(**given).page_type == expected


@pytest.mark.parametrize(
    ("body", "price"),
    [
        (linked(product("Red Toaster", price=9), product(price="24.90")), ("24.90", "EUR")),
        (linked(product(lowPrice=20, highPrice=30)), ("20", "EUR")),
        (
            linked(product(priceSpecification=[{"price": 30, "priceType": "StrikethroughPrice"}, {"price": 20}])),
            ("20", "EUR"),
        ),
        (linked(product(price=0)), (None, None)),
        (
            '<meta property=product:price:amount content="1.299,00"><meta property=product:price:currency content=DKK>',
            ("1299.00", "DKK"),
        ),
        (f"<p class=price><del>£30.00</del> <ins>£24.00</ins></p>{BUY}", ("24.00", "GBP")),
        (f"<span class=old-price>£30</span><span class=price>£24</span>{BUY}", ("24", "GBP")),
        (f"<p>Was <span class=price>£30</span></p><p>Now <span class=price>£24</span></p>{BUY}", ("24", "GBP")),
        (f"<p>Shipping: <span class=price>£3.99</span></p><p><b class=price>£24</b></p>{BUY}", ("24", "GBP")),
        (f"<div class=price><span>$</span>24<sup>.99</sup></div>{BUY}<ul class=related>{CARDS}</ul>", ("24.99", "USD")),
        (
            f"<p class=basket><b class=price>£45</b></p><p class=add-to-basket><b class=price>£24</b>{BUY}",
            ("24", "GBP"),
        ),
        (f"<table><tr><td>Our price:<td>£24</table>{BUY}", ("24", "GBP")),
        (f"<p>Price of a call is £1.20 a minute</p>{BUY}", (None, None)),
        (f"<meta property=og:type content=product>{BUY}<ul>{CARDS}</ul>", (None, None)),
        (f"{linked({'@type': 'NewsArticle'})}<span class=price>$5</span>{BUY}", (None, None)),
    ],
)
def test_the_price_is_the_products_own(body, price):
    result = read(body=f"<main>{HEADING}{body}</main>")
    assert (result.price, result.currency) == price


@pytest.mark.parametrize(
    ("text", "places", "money"),
    [
        ("1 299,50 zł", (), ("1299.50", "PLN")),
        ("$24.990", ("cl",), ("24990", "CLP")),
        ("$1,299.00 CAD", (), ("1299.00", "CAD")),
        ("CHF 1'250.–", (), ("1250", "CHF")),
        ("249,- kr", ("no",), ("249", "NOK")),
        ("249 kr", (), ("249", None)),
        ("₹1,24,999", (), ("124999", "INR")),
        ("￥3,980（税込）", (), ("3980", "JPY")),
    ],
)
def test_money_as_shops_write_it(text, places, money):
    assert find_money(text, places) == [money]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("PT1H2M3S", 3723),
        ("P0Y0M0DT0H35M0.000S", 2100),
        ("1:02:03", 3723),
        ("1 hr 30 mins", 5400),
        ("PT0M", None),
        ("soon", None),
    ],
)
def test_durations(text, seconds):
    assert parse_duration(text) == seconds


def test_a_recipe_has_its_total_time_and_an_article_none_from_its_clip():
    assert read(head=linked({"@type": "Recipe", "prepTime": "PT10M", "cookTime": "PT1H"})).duration == 4200
    assert read(head=linked({"@type": "NewsArticle"}, {"@type": "VideoObject", "duration": "PT1M"})).duration is None


def test_a_video_has_its_uploader_and_duration():
    body = "<nav><a href=/channel/news>News</a></nav><h1>Boats</h1><a href=/@harbour_cam42>harbour_cam42</a>"
    result = read(body=body, og_type="video.other", video_duration=75)
    assert (result.author, result.duration) == ("harbour_cam42", 75)


def test_a_thread_is_its_first_post():
    posts = "".join(
        f"<div class=post><div class=post_author><a href=/user/{name}>{name}</a><p>Joined <span class=date>1 May 2010</span></div>"
        f"<span class=post_date>{day}</span><div class=post_body>{text}</div></div>"
        for name, day, text in (("sam_82", "3/4/21", "It leaks."), ("Jane Roe", "25/4/21", "Tighten it."))
    )
    result = read("/thread-12.html", body=f"<h1>Leaks</h1>{posts}")
    assert (result.author, result.published_at, result.description) == ("sam_82", "2021-04-03", "It leaks.")


@pytest.mark.parametrize("path", ["/", "/category/boats/", "/2024/03/01/jazz"])
def test_a_home_page_a_listing_and_an_event_are_not_dated_or_credited(path):
    event = linked({"@type": "Event", "name": "Jazz", "startDate": "2024-03-01"}) * ("jazz" in path)
    result = read(path, body=f"<h1>Jazz</h1>{BYLINE}{event}")
    assert (result.author, result.published_at) == (None, None)


@pytest.mark.parametrize(
    ("given", "title"),
    [
        ({"og_title": "[object Object]", "title": "%VITE_APP_TITLE%", "body": "<h1>Budget sheet</h1>"}, "Budget sheet"),
        ({"og_title": "{{ title }} | Shop", "title": "Budget sheet"}, "Budget sheet"),
        ({"title": "Why {{ braces }} break your site"}, "Why {{ braces }} break your site"),
        ({"title": "Loading...", "body": "<h1>Budget sheet</h1>"}, "Budget sheet"),
        (
            {"og_title": "Data for all", "title": "River levels, 2024", "body": "<h1>River levels, 2024</h1>"},
            "River levels, 2024",
        ),
        (
            {"og_title": "What do you all think of...", "body": "<h1>What do you all think of boats?</h1>"},
            "What do you all think of boats?",
        ),
        ({"og_title": "Buy Blue Kettle online, free delivery", "og_type": "product", "body": HEADING}, "Blue Kettle"),
        ({"title": "Blue Kettle on Shop"}, "Blue Kettle"),
    ],
)
def test_the_title_is_the_pages_own(given, title):
    assert read(**given).title == title


def test_placeholders_give_way_in_every_field():
    result = read(
        title="Boats | Shop",
        body=PROSE,
        og_site_name="null",
        og_description="{{ page.description }}",
        og_image="undefined",
    )
    assert (result.site_name, result.description, result.candidates) == ("Shop", PROSE[3:-4], [])


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ({"title": "Leaks | Harbour Talk", "body": "<a href=/news>Harbour Talk</a>"}, "Harbour Talk"),
        ({"title": "Kettles : BigShop", "host": "www.bigshop.example"}, "BigShop"),
        ({"body": "<footer>© 2024 BigShop Ltd</footer>", "host": "bigshop.example"}, "BigShop"),
        ({"title": "Boats - and why they float"}, None),
    ],
)
def test_a_site_name_needs_two_sources_or_the_host(given, name):
    assert read(**given).site_name == name


def test_slips_in_declared_addresses():
    result = read("/a/b", og_url="www.shop.example/articles/one", og_image="http://localhost:3000/card.jpg")
    assert result.canonical_url == "https://www.shop.example/articles/one"
    assert [each.url for each in result.candidates] == ["https://shop.example/card.jpg"]


def test_an_open_graph_image_is_one_candidate_with_all_its_parts():
    address = "http://cdn.example/a.jpg"
    parts = {
        "": address,
        ":url": address,
        ":secure_url": address.replace("http", "https"),
        ":alt": "Boats",
        ":width": 800,
    }
    result = read(head="".join(f'<meta property="og:image{part}" content="{value}">' for part, value in parts.items()))
    assert [(each.url, each.alt, each.stated_width) for each in result.candidates] == [
        (parts[":secure_url"], "Boats", 800)
    ]


def test_a_fragment_names_a_figure_but_not_a_section():
    body = f"<img src=a.jpg><figure id=b><img src=b.jpg></figure><section id=c><img src=c.jpg>{PROSE * 5}</section>"
    assert [read(f"/g#{name}", body=body, og_image="/og.jpg").candidates[0].url[-6:] for name in "bc"] == [
        "/b.jpg",
        "og.jpg",
    ]
