"""What a person saw and typed is what is saved, and nothing of theirs is lost without a way back."""

import threading

import pytest
from playwright.sync_api import expect

from tests.support import files
from tests.support.browser import open_tab
from tests.support.pictures import images, page, photo
from tests.support.service import Service

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("composer"), IMGSPIDER_SERVE_DEADLINE=60, RETRY_TIMES=0) as running:
        for number in range(120):
            running.call(
                "POST", "/links", {"url": "https://example.com/", "title": f"Link {number}.", "thumbnail_path": None}
            )
        yield running


@pytest.fixture(scope="module")
def open_page(chromium):
    with open_tab(chromium, permissions=["clipboard-read", "clipboard-write"]) as tab:
        yield tab


@pytest.fixture
def tab(open_page, service):
    open_page.goto(service.origin + "/healthz")
    open_page.evaluate("localStorage.clear(), sessionStorage.clear()")
    open_page.goto(service.origin)
    expect(open_page.locator("#saved li")).to_have_count(50)
    yield open_page
    open_page.unroute_all()
    assert open_page.problems == []


def paste(tab, url):
    tab.evaluate("url => navigator.clipboard.writeText(url)", url)
    tab.locator("#url").focus(), tab.keyboard.press("End"), tab.keyboard.press("ControlOrMeta+V")


def test_a_double_click_acts_once_and_a_deletion_can_be_undone(tab, service):
    before = service.get("/links").json["links"]
    tab.locator("#saved .delete").first.dblclick(delay=80)
    expect(tab.get_by_role("button", name="Undo")).to_have_count(1)
    assert service.get("/links").json["links"][:49] == before[1:]
    tab.get_by_role("button", name="Undo").click()
    tab.get_by_role("button", name="Show older").dblclick()
    expect(tab.locator("#saved h3")).to_have_count(100)
    assert service.get("/links").json["links"] == before


def test_text_is_saved_exactly_and_can_be_edited(tab, web, service):
    paste(tab, web.put("/", page("Boats")))
    tab.locator("#description").fill(typed := "One  &amp; two\n\n<b>three</b>\nfour")
    tab.get_by_role("button", name="Save link").click()
    expect(tab.locator("#saved .description").first).to_have_js_property("innerText", typed)
    tab.get_by_role("button", name="Edit Boats").click()
    tab.get_by_label("Saved title").fill("Ships"), tab.reload()
    tab.get_by_role("button", name="Save changes").click()
    expect(tab.locator("#saved h3").first).to_have_text("Ships")
    assert service.get("/links", q="ships").json["links"][0]["description"] == typed


def test_edits_outlive_the_cache_another_preview_a_slow_save_and_a_reload(tab, web, service):
    paste(tab, url := web.put("/", page("First", og_image=web.image("/a.jpg", photo(1)))))
    expect(tab.locator("#picture")).to_be_visible()
    tab.locator("#title").fill("Mine"), tab.get_by_role("button", name="Preview").click()
    expect(tab.locator("#status")).to_be_empty()
    service.call("DELETE", "/preview", url=url), web.put("/", status=500)
    held = []
    tab.route("**/links", lambda route: held.append(route))
    tab.get_by_role("button", name="Save link").click()
    paste(tab, web.put("/next", page("Next")))
    expect(tab.locator("#title")).to_have_value("Next")
    tab.locator("#title").fill("Also mine"), held[0].continue_()
    expect(tab.locator("#saved h3").first).to_have_text("Mine")
    tab.reload()
    expect(tab.locator("#title")).to_have_value("Also mine")
    tab.get_by_role("button", name="Discard").click(), tab.get_by_role("button", name="Undo").click()
    expect(tab.locator("#title")).to_have_value("Also mine")
    assert len(web.asked("/")) == 1


def test_a_pdf_has_its_first_page_and_says_what_it_is(tab, web):
    paste(tab, web.put("/paper", files.pdf()))
    expect(tab.locator("#picture")).to_have_js_property("naturalHeight", 400)
    expect(tab.locator("#facts")).to_contain_text("PDF")


def test_pictures_show_as_they_come_a_paste_replaces_and_the_arrows_work(tab, web):
    shown = images(
        web.on("/hang.jpg", lambda request: request.hang()), *(web.image(f"/{n}.jpg", photo(n)) for n in "ab")
    )
    paste(tab, web.put("/other", page())), paste(tab, url := web.put("/", page("Slow", shown)))
    expect(tab.locator("#position")).to_have_text("1 of 2")
    expect(tab.locator("#url")).to_have_value(url)
    tab.keyboard.press("ArrowRight")
    expect(tab.locator("#position")).to_have_text("2 of 2")


def test_a_failed_link_can_be_tried_again(tab, web):
    paste(tab, web.put("/", status=500))
    expect(tab.get_by_role("alert")).to_contain_text("500")
    web.put("/", page("Mended", og_site_name="البحر"))
    tab.get_by_role("button", name="Try again").click()
    expect(tab.locator("#title")).to_have_value("Mended")
    assert tab.locator("#site").bounding_box()["x"] == tab.locator("#title").bounding_box()["x"]


def test_an_error_is_in_view_and_saved_links_have_a_date_and_a_search(tab):
    tab.route("**/links/*", lambda route: route.abort())
    tab.locator("#saved .delete").last.click()
    expect(tab.get_by_role("alert")).to_be_in_viewport()
    tab.get_by_label("Search").fill("link 3.")
    expect(tab.locator("#saved h3").last).to_have_text("Link 3.")
    expect(tab.locator("#saved time").first).to_contain_text("20")


def test_a_wrong_token_is_named_and_one_in_any_script_works(open_page, tmp_path):
    with Service(tmp_path, IMGSPIDER_SERVE_TOKEN="сезам") as locked:
        open_page.goto(locked.origin)
        open_page.get_by_label("Access token").fill("芝麻"), open_page.keyboard.press("Enter")
        expect(open_page.get_by_role("alert")).to_contain_text("token is wrong")
        open_page.get_by_label("Access token").fill("сезам"), open_page.keyboard.press("Enter")
        expect(open_page.locator("#nothing")).to_contain_text("Nothing yet")


def test_what_was_removed_can_be_restored_after_a_reload(tab, web):
    title = tab.locator("#saved h3").first.inner_text()
    tab.locator("#saved .delete").first.click()
    tab.locator("#saved .edit").first.click(), tab.get_by_label("Saved description").fill("Half a thought")
    tab.get_by_role("button", name="Cancel").click()
    paste(tab, "Look at this " + web.put("/", page("Boats")) + ".")
    tab.locator("#title").fill("Mine"), tab.get_by_role("button", name="Discard").click()
    tab.reload(), tab.get_by_text("Recently removed").click()
    for left in (2, 1, 0):
        tab.get_by_role("button", name="Restore").first.click()
        expect(tab.get_by_role("button", name="Restore")).to_have_count(left)
    expect(tab.locator("#title")).to_have_value("Mine")
    expect(tab.locator("#saved h3").first).to_have_text(title)
    expect(tab.get_by_label("Saved description")).to_have_value("Half a thought")


def test_a_draft_gets_a_picture_that_comes_after_a_reload_and_keeps_a_long_paste(tab, web):
    release = threading.Event()
    late = web.on("/a.jpg", lambda request: (release.wait(30), request.reply(photo(1), "image/jpeg")))
    paste(tab, web.put("/", page("البحر", og_image=late)))
    tab.locator("#description").fill("x" * 1500), tab.reload(), release.set()
    expect(tab.locator("#position")).to_have_text("1 of 1")
    assert tab.locator("#site").bounding_box()["x"] > tab.locator("#title").bounding_box()["x"] + 100
    paste(tab, web.put("/next", page("Next"))), tab.get_by_role("button", name="البحر").click()
    expect(tab.locator("#picture")).to_be_visible()
    expect(tab.locator("#description")).to_have_js_property("validationMessage", "This is 500 characters too long.")
