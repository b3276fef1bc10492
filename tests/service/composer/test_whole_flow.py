"""The composer's whole flow, in real Chromium."""

import html

from playwright.sync_api import expect

from tests.support.browser import open_tab
from tests.support.pictures import images, page, photo
from tests.support.service import Service

SCRIPT = "<script>alert(1)</script><img src=x onerror=alert(2)>"

expect.set_options(timeout=30_000)


def test_paste_choose_edit_save_and_delete_by_keyboard(chromium, web, tmp_path):
    pictures = [
        web.image(f"/{size[0]}.jpg", photo(size, size)) for size in ((900, 600), (600, 600), (20, 20), (800, 400))
    ]
    url = web.put(
        "/", page(html.escape(SCRIPT), images(*pictures, "/dead.jpg"), og_description=html.escape(SCRIPT) + "!")
    )
    web.routes["/?again"] = web.routes["/"]
    with Service(tmp_path) as service, open_tab(chromium, permissions=["clipboard-read", "clipboard-write"]) as tab:
        asked = []
        tab.on("request", lambda request: asked.append(request.url))
        tab.goto(service.origin)
        tab.evaluate("url => navigator.clipboard.writeText(url)", url)
        tab.keyboard.press("ControlOrMeta+V")
        expect(tab.get_by_label("Title", exact=True)).to_have_value(SCRIPT)
        expect(tab.locator("#draft output")).to_have_text("1 of 3")
        for key in ("Tab", "Tab", "Tab", "ArrowRight", "ArrowRight", "Enter"):  # Enter is on "Previous"
            tab.keyboard.press(key)
        expect(tab.locator("#draft output")).to_have_text("2 of 3")
        tab.get_by_label("Description").fill("My own words")
        tab.keyboard.press("Tab"), tab.keyboard.press("Enter")
        expect(tab.locator("#saved imgspider-card .title")).to_have_text(SCRIPT)

        tab.keyboard.type(url + "?again"), tab.keyboard.press("Enter")
        tab.get_by_role("checkbox", name="No thumbnail").check()
        tab.get_by_label("Title").fill("Plain"), tab.keyboard.press("Enter")
        expect(tab.locator("#saved imgspider-card .title")).to_have_text(["Plain", SCRIPT])

        tab.reload()
        expect(tab.locator("#saved .description").last).to_have_text("My own words")
        expect(tab.locator("#saved .picture img")).to_have_js_property(
            "naturalHeight", 600
        )  # the square one, and only one
        tab.get_by_role("button", name="Delete Plain").press("Enter")
        expect(tab.locator("#saved imgspider-card .title")).to_have_text([SCRIPT])
        assert len(service.get("/links").json["links"]) == 1
        assert tab.problems == []
        assert all(each.startswith(service.origin) for each in asked)


def test_a_token_and_a_failure_in_plain_words_on_a_dark_phone(chromium, web, canary, tmp_path):
    phone = {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark"}
    with Service(tmp_path, IMGSPIDER_SERVE_TOKEN="sesame") as service, open_tab(chromium, **phone) as tab:
        tab.goto(service.origin)
        tab.get_by_label("Access token").fill("sesame"), tab.keyboard.press("Enter")
        tab.keyboard.type(canary.origin), tab.keyboard.press("Enter")
        expect(tab.get_by_role("alert")).to_contain_text("That link points into a private network.")
        (
            tab.locator("#url").fill(web.put("/", page("W" * 200, og_image=web.image("/a.jpg", photo(1))))),
            tab.keyboard.press("Enter"),
        )
        expect(tab.locator("#card .picture img")).to_have_js_property("naturalWidth", 640)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        tab.get_by_role("button", name="Save link").click()
        expect(tab.locator("#saved li")).to_have_count(1)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360
        expect(tab.locator("body")).to_have_css("background-color", "rgb(18, 22, 21)")
