"""<imgspider-card>, and the example chat page, in real Chromium."""

import io
import threading

import pytest
from PIL import Image
from playwright.sync_api import expect

from imgspider.card import card_script
from tests.support.browser import open_tab
from tests.support.pictures import PROSE, page, photo
from tests.support.runs import ROOT
from tests.support.service import Service
from tests.support.web import Web

expect.set_options(timeout=20_000)
HOSTILE = '"><img src=x onerror=alert(1)><script>alert(2)</script>'


@pytest.fixture(scope="module")
def chat(chromium, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat")
    with (
        Web() as site,
        open_tab(chromium) as tab,
        Service(folder, IMGSPIDER_SERVE_CORS=site.origin, IMGSPIDER_SERVE_DEADLINE=3) as service,
    ):
        example = (ROOT / "examples/chat.html").read_text()
        yield tab, site.put("/", example.replace("http://127.0.0.1:8000", service.origin)), service


@pytest.fixture
def tab(chat):
    tab, url, service = chat
    tab.goto(url), tab.add_script_tag(url=f"{service.origin}/card.js")
    yield tab
    tab.unroute_all(), tab.set_viewport_size({"width": 1280, "height": 720}), tab.emulate_media(color_scheme="light")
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
    expect(tab.locator("imgspider-card").get_by_role("link")).to_have_text(["Boats", "Ships", f"{web.origin}/gone"])
    expect(tab.locator("imgspider-card").last).to_contain_text("This link does not work.")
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


def ask(tab, *urls, around="{}", **attributes):
    own = "".join(f' {name}="{value}"' for name, value in attributes.items())
    cards = "".join(f'<imgspider-card url="{url}"{own}></imgspider-card>' for url in urls)
    tab.evaluate("html => { document.body.innerHTML = html }", around.format(cards))
    return tab.locator("imgspider-card")


def held(web, path, body, content_type="text/html"):
    """Its address, and the event that lets it answer."""
    release = threading.Event()
    return web.on(path, lambda asked: (release.wait(60), asked.reply(body, content_type))), release


@pytest.mark.parametrize(
    "around",
    [
        '<div style="display: flex">Ann: {}</div>',
        "<table><tr><td>Ann<td>{}</table>",
        '<div style="width: fit-content">{}</div>',
    ],
    ids=["flex row", "table cell", "bubble"],
)
@pytest.mark.parametrize("screen", [360, 1280])
def test_it_has_a_width_where_its_content_decides(tab, web, around, screen):
    tab.set_viewport_size({"width": screen, "height": 720})
    expect(card := ask(tab, web.put("/", page("W" * 200)), around=around)).to_have_js_property("state", "shown")
    assert 250 < card.bounding_box()["width"] <= 512 and tab.evaluate("document.documentElement.scrollWidth") == screen


def test_a_card_with_the_focus_and_a_preview_takes_a_new_address(tab, web):
    show(tab).get_by_role("link").focus()
    tab.locator("imgspider-card").evaluate("(card, url) => card.setAttribute('url', url)", web.put("/", page("Ships")))
    expect(tab.get_by_role("link", name="Ships")).to_be_focused()


def test_a_slow_link_is_shown_at_once_in_the_room_that_its_card_takes(tab, web):
    url, release = held(web, "/", page("Boats", PROSE * 3, og_image=web.image("/a.jpg", photo(1, (300, 300)))))
    expect((card := ask(tab, url)).get_by_role("link", name=url)).to_be_visible()
    before = card.bounding_box()
    release.set()
    expect(card.locator(".picture img")).to_be_visible()
    assert card.bounding_box() == before and before["height"] > 100


def test_the_small_layout_can_be_asked_for(tab, web):
    card = ask(tab, web.put("/", page("Boats", og_image=web.image("/a.jpg", photo(1, (1200, 630))))), layout="small")
    expect(card.locator("article.small .picture img")).to_be_visible()


def test_a_page_that_answers_after_the_deadline_gets_its_card(tab, chat, web):
    url, release = held(web, "/", page("Boats"))
    card, late = ask(tab, url), chat[2].get("/preview", url=url).json
    release.set()
    assert (late["reason"], late["pending"]) == ("timeout", True)
    expect(card.get_by_role("link")).to_have_text("Boats")
    assert len(web.asked("/")) == 1


def test_a_link_that_is_never_cached_gets_its_card(tab, web):
    expect(ask(tab, web.put("/", page("Members")).replace("//", "//me:hush@")).get_by_role("link")).to_have_text(
        "Members"
    )


def test_it_asks_again_after_a_503(tab, web):
    tab.route(
        "**/preview?*", lambda route: route.fulfill(status=503, headers={"Access-Control-Allow-Origin": "*"}), times=2
    )
    expect((card := ask(tab, web.put("/", page("Boats")))).get_by_text("Trying again")).to_be_visible()
    expect(card.get_by_role("link")).to_have_text("Boats")


def test_it_asks_again_when_its_token_is_corrected(tab, web, tmp_path):
    with Service(tmp_path, IMGSPIDER_SERVE_CORS="*", IMGSPIDER_SERVE_READ_TOKEN="sesame") as locked:
        card = ask(tab, web.put("/", page("Boats")), service=locked.origin, token="wrong")
        expect(card).to_have_js_property("state", "retrying")
        card.evaluate("card => card.setAttribute('token', 'sesame')")
        expect(card.get_by_role("link")).to_have_text("Boats")


def test_slow_cards_hold_up_no_others_and_removed_ones_stop_asking(tab, chat, web, other_web):
    quick = [web.put(f"/{number}", page(f"Quick {number}")) for number in range(48)]
    chat[2].call("POST", "/previews", {"urls": quick})
    other_web.fallback = lambda asked: asked.hang()
    cards = ask(tab, *(f"{other_web.origin}/{number}" for number in range(12)), *quick)
    expect(cards.get_by_role("link", name="Quick")).to_have_count(48)
    assert cards.evaluate_all("cards => cards.filter(card => card.state === 'pending').length") == 12
    stays_quiet = """() => new Promise(resolve => {
        document.body.replaceChildren();
        window.fetch = () => resolve(false);
        setTimeout(resolve, 1000, true);
    })"""
    assert tab.evaluate(stays_quiet)


@pytest.mark.parametrize("embed", [None, '<iframe src="https://player.example/">'])
def test_a_double_click_only_uncovers(tab, web, embed):
    url, picture = web.put("/", page()), web.image("/a.jpg", photo(1))
    card = show(tab, url=url, thumbnail_href=picture, sensitive=True, layout="large", embed_html=embed)
    card.get_by_role("button", name="Show the sensitive").dblclick(delay=30)
    expect(card.locator("img")).to_have_js_property("naturalWidth", 640)
    assert len(tab.context.pages) == 1 and not card.locator("iframe").count() and not web.asked("/")


def test_a_player_plays_on_when_its_poster_comes(tab, web):
    asked = []
    tab.route("https://player.example/**", lambda route: (asked.append(1), route.fulfill(body="player")))
    (card := show(tab, embed_html='<iframe src="https://player.example/">')).get_by_role("button").click()
    expect(card.frame_locator("iframe").locator("body")).to_have_text("player")
    later = {"title": "Boats, with a poster", "thumbnail_href": web.image("/a.jpg", photo(1))}
    tab.locator("imgspider-card").evaluate("(card, more) => { card.preview = {...card.preview, ...more} }", later)
    expect(card.get_by_role("link")).to_have_text(later["title"])
    expect(card.frame_locator("iframe").locator("body")).to_have_text("player")
    assert asked == [1]


@pytest.mark.parametrize(
    ("language", "title", "way"), [("ar", "iPhone 15 Pro في", "rtl"), ("en", "سلام means peace", "ltr")]
)
def test_the_direction_is_that_of_the_pages_language(tab, language, title, way):
    expect(card := show(tab, title=title, language=language)).to_have_css("direction", way)
    expect(card.locator(".title")).to_have_css("direction", way)


def test_the_chat_is_dark_in_the_dark(tab):
    tab.emulate_media(color_scheme="dark")
    assert sum(Image.open(io.BytesIO(tab.screenshot())).convert("RGB").getpixel((2, 400))) < 150


def test_the_chat_says_that_the_service_is_away_until_it_is_back(chat, web):
    tab, url, service = chat
    tab.route(f"{service.origin}/**", lambda route: route.abort())
    tab.goto(url), send(tab, web.put("/", page("Boats")))
    expect(note := tab.get_by_text("not answering")).to_be_visible()
    tab.unroute_all()
    expect(tab.get_by_role("link")).to_have_text("Boats")
    expect(note).to_be_hidden()


# The card's patience is stretched for a busy machine.
WATCH_SHIFTS = """<script>let shift = 0;
{ const usual = setTimeout; setTimeout = (action, delay) => usual(action, delay === 1000 ? 30000 : delay) }
new PerformanceObserver(list => list.getEntries().forEach(each => shift += each.value)).observe({type: "layout-shift"})</script>"""


def sixty_cards(web, service):
    web.image("/0.jpg", photo(1, (1200, 630))), web.image("/1.jpg", photo(2, (300, 300)))
    urls = [
        web.put(f"/p{number}", page(f"Card {number}", PROSE, og_image=f"/{number % 3}.jpg")) for number in range(60)
    ]
    service.call("POST", "/previews", {"urls": urls})
    cards = "".join(
        f'<imgspider-card url="{url}" service="{service.origin}" style="margin: 8px"></imgspider-card>' for url in urls
    )
    web.put("/card.js", card_script(), "text/javascript; charset=utf-8")
    return web.put(
        "/",
        f'<!doctype html><meta name=viewport content="width=device-width">{WATCH_SHIFTS}<script src="/card.js"></script>{cards}',
    )


def test_sixty_cached_cards_hardly_move_a_phones_page(tab, web, tmp_path):
    tab.set_viewport_size({"width": 390, "height": 844})
    with Service(tmp_path, IMGSPIDER_SERVE_CORS="*") as service:
        tab.goto(sixty_cards(web, service))
        expect(tab.locator("article[data-state=shown]")).to_have_count(60)
        expect(tab.locator("article.large img").first).to_have_js_property("naturalWidth", 1040)
    assert tab.evaluate("shift") < 0.1


def test_sixty_cards_fill_in_when_the_service_is_back(tab, web, tmp_path):
    with Service(tmp_path, IMGSPIDER_SERVE_CORS="*") as service:
        url = sixty_cards(web, service)
    tab.goto(url)
    expect(tab.locator("article[data-state=retrying]")).to_have_count(60)
    with Service(tmp_path, "--port", service.port, IMGSPIDER_SERVE_CORS="*"):
        expect(tab.locator("article[data-state=shown]")).to_have_count(60)
        expect(tab.locator("article.large img").first).to_have_js_property("naturalWidth", 1040)


def test_a_picture_that_did_not_come_is_asked_for_again(tab, web):
    tab.route("**/thumbnails/thumbs/**", lambda route: route.abort(), times=1)
    card = ask(tab, web.put("/", page("Boats", og_image=web.image("/a.jpg", photo(1, (1200, 630))))))
    expect(card.locator(".picture img")).to_have_js_property("naturalWidth", 1040)
