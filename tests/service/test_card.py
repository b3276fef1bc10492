"""<imgspider-card>, and the example chat page, in real Chromium."""

import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_tab
from tests.support.pictures import page, photo
from tests.support.runs import ROOT
from tests.support.service import Service
from tests.support.web import Web

expect.set_options(timeout=20_000)
HOSTILE = '"><img src=x onerror=alert(1)><script>alert(2)</script>'


@pytest.fixture(scope="module")
def chat(chromium, tmp_path_factory):
    with (
        Web() as site,
        open_tab(chromium) as tab,
        Service(
            tmp_path_factory.mktemp("chat"), IMGSPIDER_SERVE_CORS=site.origin, IMGSPIDER_SERVE_DEADLINE=3
        ) as service,
    ):
        example = (ROOT / "examples/chat.html").read_text()
        assert len(example.splitlines()) < 40
        yield tab, site.put("/", example.replace("http://127.0.0.1:8000", service.origin))


@pytest.fixture
def tab(chat):
    tab, url = chat
    tab.goto(url)
    yield tab
    tab.unroute_all()
    assert tab.problems == []


def send(tab, text):
    tab.get_by_label("Message").fill(text)
    tab.get_by_role("button", name="Send").click()


def show(tab, **preview):
    draw = (
        "preview => document.body.replaceChildren(Object.assign(document.createElement('imgspider-card'), {preview}))"
    )
    tab.evaluate(draw, {"url": "https://example.com/", "title": "Boats"} | preview)
    return tab.locator("article")


def test_a_pasted_message_becomes_cards_and_a_late_picture_comes_by_itself(tab, web):
    release = threading.Event()
    late = web.on("/late.jpg", lambda asked: (release.wait(30), asked.reply(photo(2, (300, 300)), "image/jpeg")))
    first = web.put("/a", page("Boats", og_image=web.image("/a.jpg", photo(1, (1200, 630)))))
    send(tab, f"Look ({first}), and {web.put('/b', page('Ships', og_image=late))}. Not {web.origin}/gone")
    expect(tab.locator("imgspider-card").get_by_role("link")).to_have_text(["Boats", "Ships"])
    expect(tab.locator("article.large .picture img")).to_have_js_property("naturalWidth", 1040)
    expect(tab.get_by_role("article", name="Ships")).to_have_attribute("aria-busy", "true")
    release.set()
    expect(tab.locator("article.small .picture img")).to_have_js_property("naturalWidth", 240)


def test_with_only_an_address_it_asks_the_service(tab, web):
    tab.evaluate(
        "url => document.body.append(document.createElement('imgspider-card')) ?? document.body.lastChild.setAttribute('url', url)",
        web.put("/", page("Boats")),
    )
    expect(tab.get_by_role("link", name="Boats")).to_have_attribute("href", web.origin + "/")
    tab.locator("imgspider-card").evaluate("(card, url) => card.setAttribute('url', url)", web.origin + "/gone#part")
    expect(tab.get_by_role("link")).to_have_attribute("href", web.origin + "/gone#part")


@pytest.mark.parametrize(
    "embed",
    [
        '<iframe src="javascript:alert(3)">',
        '<iframe src="http://example.com/">',
        HOSTILE,
        '<iframe srcdoc="<script>alert(4)</script>">',
    ],
)
def test_a_hostile_title_address_or_embed_stays_inert(tab, embed):
    texts = dict.fromkeys(
        (
            "title",
            "description",
            "site_name",
            "price",
            "currency",
            "thumbnail_alt",
            "thumbnail_placeholder",
            "language",
        ),
        HOSTILE,
    )
    addresses = dict.fromkeys(("url", "final_url", "thumbnail_href", "icon_href"), "javascript:alert(5)")
    card = show(
        tab, **texts, **addresses, embed_html=embed, thumbnail_focus=["0; background: url(/x)", 0], layout=HOSTILE
    )
    expect(card.locator(".title")).to_have_text(HOSTILE)
    card.click()
    assert card.locator("img, script, iframe, button, [href]").count() == 0 and len(tab.context.pages) == 1


def test_a_blurhash_comes_first_and_a_covered_picture_is_not_fetched(tab, web):
    red = "00" + "".join(
        "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz#$%*+,-.:;=?@[]^_{|}~"[0xC80A14 // 83**at % 83]
        for at in (3, 2, 1, 0)
    )
    card = show(
        tab, thumbnail_href=web.image("/a.jpg", photo(1)), thumbnail_placeholder=red, sensitive=True, layout="large"
    )
    assert card.locator("canvas").evaluate("canvas => [...canvas.getContext('2d').getImageData(5, 5, 1, 1).data]") == [
        200,
        10,
        20,
        255,
    ]
    tab.keyboard.press("Tab"), tab.keyboard.press("Tab")
    expect(card.get_by_role("button", name="Show the sensitive picture")).to_be_focused()
    assert not web.requests
    tab.keyboard.press("Enter")
    expect(card.locator("img")).to_have_js_property("naturalWidth", 640)
    expect(card.get_by_role("link")).to_be_focused()


def test_a_player_loads_on_a_click_in_a_sandbox(tab):
    asked = []
    tab.route(
        "https://player.example/**", lambda route: (asked.append(route.request.url), route.fulfill(body="player"))
    )
    card = show(
        tab,
        embed_html='<iframe src="https://player.example/?a=1&amp;b=2" onload="alert(1)"></iframe>',
        duration=93784,
        page_type="video",
    )
    expect(card).to_contain_text("Video · 26:03:04")
    assert not asked
    card.get_by_role("button", name="Play: Boats").click()
    expect(card.frame_locator("iframe").locator("body")).to_have_text("player")
    assert asked == ["https://player.example/?a=1&b=2"] and "top-navigation" not in card.locator(
        "iframe"
    ).get_attribute("sandbox")


def test_right_to_left_in_the_dark_with_a_price(tab, web):
    tab.emulate_media(color_scheme="dark")
    card = show(
        tab,
        title="«البحر» 2",
        price="19.90",
        currency="EUR",
        thumbnail_href=web.image("/a.jpg", photo(1)),
        layout="small",
    )
    expect(card).to_contain_text("€19.90")
    expect(card).to_have_css("background-color", "rgb(28, 34, 32)")
    assert card.locator(".picture").bounding_box()["x"] < card.locator(".words").bounding_box()["x"]
