"""IMGSPIDER_SITE_RULES, the flag for adult pages, and screenshots."""

import pytest

import imgspider
from imgspider.config.site_rules import read_site_rules
from imgspider.extract import extract
from tests.support.pictures import PROSE, encode, images, links, page, photo, wordmark
from tests.support.runs import command, crawl

SELECTORS = """["127.0.0.1"]
title = ".name"
description = "div.card::attr(data-summary)"
author = ".by a"
image = ".by + a::attr(href)"
"""


@pytest.fixture
def story(web):
    body = f"""<h1>Shop</h1><div class="card" data-summary="Holds a litre"><b class="name">Red  kettle</b></div>{PROSE}
        <p class="by"><a>Ann</a> and <a>Bo</a></p><a href="{web.image("/right.jpg", photo("right", (300, 200)))}">zoom</a>"""
    return web.put("/", page("Shop", body, og_image=web.image("/wrong.jpg", photo("wrong"))))


def rules(folder, text):
    (file := folder / "rules.toml").write_text(text)
    return file


def test_selectors_decide_in_a_crawl_and_in_python(story, web, tmp_path):
    file = rules(tmp_path, SELECTORS)
    settings = {"IMGSPIDER_SITE_RULES": file, "IMGSPIDER_ALLOW_NETWORKS": "127.0.0.1/32"}
    for record in (crawl(tmp_path, story, IMGSPIDER_SITE_RULES=file).preview(), imgspider.preview(story, settings)):
        assert [record[name] for name in ("title", "description", "author")] == [
            "Red kettle",
            "Holds a litre",
            "Ann, Bo",
        ]
        assert record["thumbnail_url"] == web.origin + "/right.jpg"


def test_explain_names_the_rule_and_what_it_did_not_find(story, tmp_path):
    file = rules(tmp_path, SELECTORS.replace(".by a", ".nobody"))
    said = command(story, "--explain", "-s", f"IMGSPIDER_SITE_RULES={file}", cwd=tmp_path).stdout
    assert "site rule: 127.0.0.1; nothing matched for author" in said and "named by a site rule" in said
    assert next(line for line in said.splitlines() if line.startswith("title")).split()[1:3] == ["site", "rule"]


def test_a_rewritten_address_is_read_once_and_meets_the_guard(story, web, other_web, canary, tmp_path):
    other_web.put("/old/old/a", page(body='<b class="name">Old</b>'))
    short = other_web.redirect("/short", f"{web.origin}/old/a")
    text = f"""["{web.origin}"]\ntitle = ".name"\nrewrite = ['^http://[^/]+/(?:(old)|)', '{other_web.origin}/old/\\1']
        ["localhost"]\nrewrite = ['.*', '{canary.origin}/']\n["example.invalid"]\nrewrite = ['.*', 'file:///etc/passwd']"""
    asked = [
        web.origin.replace("//", "//ann:secret@") + "/old/a",
        short,
        "http://localhost/x",
        "http://example.invalid/y",
    ]
    run = crawl(tmp_path, asked, IMGSPIDER_SITE_RULES=rules(tmp_path, text))
    assert (run.preview("/old/a")["title"], run.preview("/old/a")["final_url"]) == (
        "Old",
        other_web.origin + "/old/old/a",
    )
    assert run.preview("/short")["final_url"] == other_web.origin + "/old/old/a" and not web.requests
    assert [run.preview(end)["reason"] for end in ("/x", "/y")] == ["blocked_address", "invalid_url"]
    assert not canary.requests and not any("Authorization" in seen.headers for seen in other_web.requests)


def test_a_rule_may_render_cover_and_leave_out_the_thumbnail(chromium, story, web, tmp_path):
    drawn = web.put(
        "/drawn", page("Before", PROSE + images("/right.jpg") + "<script>document.title = 'After'</script>")
    )
    file = rules(tmp_path, '["127.0.0.1"]\nrender = true\nsensitive = true\nthumbnail = false')
    run = crawl(tmp_path, [drawn, web.origin + "/wrong.jpg"], IMGSPIDER_SITE_RULES=file)
    assert run.preview("/drawn")["title"] == "After" and run.image("/right.jpg")["status"] == "ok"
    assert [(each["sensitive"], each["thumbnail_path"], each["candidates"]) for each in run.previews] == [
        (True, None, [])
    ] * 2


def test_the_longest_domain_wins_and_no_other_site_is_touched(tmp_path):
    found = read_site_rules(rules(tmp_path, '["www.Example.com"]\n["shop.example.com"]'))
    hosts = ("example.com", "a.example.com:8000", "a.shop.example.com", "notexample.com")
    assert [(rule := found.of(f"https://{host}/")) and rule.domain for host in hosts] == ["example.com"] * 2 + [
        "shop.example.com",
        None,
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[example.com]\ntitle = "h1"', 'a domain in quotes, as ["example.com"]'),
        ('["example.com"]\ntitel = "h1"', "Did you mean title?"),
        ('["example.com"]\ntitle = "h1 >> ["', "is no CSS selector"),
        ('["example.com"]\nrewrite = ["(a", "b"]', "rewrite: missing )"),
        ("[\"example.com\"]\nrewrite = ['a', '\\2']", "invalid group reference"),
        ('["example.com"]\nsensitive = "yes"', "expected true or false"),
        ('["example.com"]\n["www.example.com"]', "two tables for example.com"),
        ('["example.com"]\ntitle = h1', "line 2"),
    ],
)
def test_a_bad_file_stops_the_start_with_one_line(web, tmp_path, text, message):
    said = crawl(tmp_path, web.origin, IMGSPIDER_SITE_RULES=rules(tmp_path, text), status=2).stderr
    assert message in said and said.count("\n") == 1 and not web.requests


@pytest.mark.parametrize(
    ("head", "is_sensitive"),
    [
        ('<meta name="rating" content="Adult">', True),
        ('<meta name="RATING" content="RTA-5042-1996-1400-1577-RTA">', True),
        ('<meta property="og:restrictions:age" content="18+">', True),
        ('<script type="application/ld+json">{"@type": "VideoObject", "isFamilyFriendly": false}</script>', True),
        ('<meta name="rating" content="general"><meta property="og:restrictions:age" content="13+">', False),
        ('<meta name="keywords" content="adult"><meta itemprop="isFamilyFriendly" content="true">', False),
    ],
)
def test_a_page_says_that_it_is_for_adults(head, is_sensitive):
    assert extract(page(head=head), "https://example.com/").sensitive is is_sensitive


def test_a_header_says_so_too_even_of_a_picture(web, tmp_path):
    rated = {"headers": {"Rating": "RTA-5042-1996-1400-1577-RTA"}}
    run = crawl(tmp_path, [web.put("/a", page(), **rated), web.image("/b", photo(1), **rated), web.put("/c", page())])
    assert [run.preview(end)["sensitive"] for end in "abc"] == [True, True, False]


def test_a_page_with_no_picture_of_its_own_gets_a_screenshot(chromium, story, web, canary, tmp_path):
    logo = web.image("/logo.png", encode(wordmark((600, 210)), "PNG"))
    body = f'<img class="logo" src="{logo}"><div style="background: teal; height: 900px">{PROSE}</div><iframe src="{canary.origin}"></iframe>'
    run = crawl(tmp_path, [web.put("/bare", page(body=body)), story], screenshot="fallback")
    shot = run.preview("/bare")
    assert [shot[f"thumbnail_{name}"] for name in ("source", "kind", "url", "width")] == [
        "screenshot",
        "screenshot",
        None,
        1200,
    ]
    assert run.thumbnail("/bare").getpixel((200, 200)) == pytest.approx((0, 128, 128), abs=6) and not canary.requests
    assert run.preview("/")["thumbnail_source"] == "og:image" and len(web.asked("/")) == 1
    assert not [each for each in run.images if each["source"] == "screenshot"]


@pytest.mark.parametrize("seed", ["/", "/item"])
def test_a_rewrite_to_another_host_cuts_no_crawl_short_and_keeps_its_rule_behind_a_redirect(
    web, other_web, tmp_path, seed
):
    web.put("/", page(body=links("/short"))), web.redirect("/short", "/item"), web.put("/last", page())
    other_web.put("/item", page(body="<b>Kettle</b>" + links("/near", web.origin + "/")))
    other_web.put("/near", page(body=links(web.origin + "/last")))
    file = rules(tmp_path, f"[\"{web.origin}\"]\ntitle = 'b'\nrewrite = ['.*/item', '{other_web.origin}/item']")
    run = crawl(tmp_path, web.origin + seed, depth=5, IMGSPIDER_SITE_RULES=file)
    assert run.preview("/short")["title"] == "Kettle" and run.preview("/last")["status"] == "ok"


def test_an_error_page_that_only_the_browser_gets_is_no_thumbnail(chromium, web, tmp_path):
    url = web.on("/", lambda asked: asked.reply(page(body=PROSE), status=200 if len(web.asked("/")) == 1 else 403))
    assert crawl(tmp_path, url, screenshot="fallback").preview()["thumbnail_path"] is None and len(web.asked("/")) == 2
