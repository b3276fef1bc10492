"""What a person saw and typed is what is saved, and nothing of theirs is lost without a way back."""

import threading
import time

import pytest
from playwright.sync_api import expect

from tests.support import files
from tests.support.composer import paste, save_and_edit, saved
from tests.support.pictures import encode, images, page, photo, wordmark
from tests.support.service import Service


def test_a_double_click_acts_once_and_a_deletion_can_be_undone(tab, service):
    before = service.get("/links").json["links"]
    tab.locator("#saved .delete").first.dblclick(delay=80)
    expect(tab.get_by_role("button", name="Undo")).to_have_count(1)
    assert service.get("/links").json["links"][:49] == before[1:]
    tab.get_by_role("button", name="Undo").click()
    tab.get_by_role("button", name="Show older").dblclick()
    expect(tab.locator("#saved imgspider-card .title")).to_have_count(100)
    assert service.get("/links").json["links"] == before


def test_text_is_saved_exactly_and_can_be_edited(tab, web, service):
    paste(tab, web.put("/", page("Boats")))
    tab.locator("#description").fill(typed := "One  &amp; two\n\n<b>three</b>\nfour")
    tab.get_by_role("button", name="Save link").click()
    expect(tab.locator("#saved .description").first).to_have_js_property("innerText", typed)
    tab.get_by_role("button", name="Edit Boats").click()
    tab.get_by_label("Saved title").fill("Ships"), tab.reload()
    tab.get_by_role("button", name="Save changes").click()
    expect(tab.locator("#saved imgspider-card .title").first).to_have_text("Ships")
    assert service.get("/links", q="ships").json["links"][0]["description"] == typed


def test_edits_outlive_the_cache_another_preview_a_slow_save_and_a_reload(tab, web, service):
    paste(tab, url := web.put("/", page("First", og_image=web.image("/a.jpg", photo(1)))))
    expect(tab.locator("#card .picture img")).to_be_visible()
    tab.locator("#title").fill("Mine"), tab.get_by_role("button", name="Preview").click()
    expect(tab.locator("#status")).to_be_empty()
    service.call("DELETE", "/preview", url=url), web.put("/", status=500)
    held = []
    tab.route("**/links", lambda route: held.append(route))
    tab.get_by_role("button", name="Save link").click()
    paste(tab, web.put("/next", page("Next")))
    expect(tab.locator("#title")).to_have_value("Next")
    tab.locator("#title").fill("Also mine"), held[0].continue_()
    expect(tab.locator("#saved imgspider-card .title").first).to_have_text("Mine")
    tab.reload()
    expect(tab.locator("#title")).to_have_value("Also mine")
    tab.get_by_role("button", name="Discard").click(), tab.get_by_role("button", name="Undo").click()
    expect(tab.locator("#title")).to_have_value("Also mine")
    assert len(web.asked("/")) == 1


def test_a_pdf_has_its_first_page_and_says_what_it_is(tab, web):
    paste(tab, web.put("/paper", files.pdf()))
    expect(tab.locator("#card .picture img")).to_have_js_property("naturalHeight", 240)
    expect(tab.locator("#card .facts")).to_contain_text("PDF")


def test_pictures_show_as_they_come_a_paste_replaces_and_the_arrows_work(tab, web):
    shown = images(
        web.on("/hang.jpg", lambda request: request.hang()), *(web.image(f"/{n}.jpg", photo(n)) for n in "ab")
    )
    paste(tab, web.put("/other", page())), paste(tab, url := web.put("/", page("Slow", shown)))
    expect(tab.locator("#draft output")).to_have_text("1 of 2")
    expect(tab.locator("#url")).to_have_value(url)
    tab.keyboard.press("ArrowRight")
    expect(tab.locator("#draft output")).to_have_text("2 of 2")


def test_a_failed_link_can_be_tried_again(tab, web):
    paste(tab, web.put("/", status=500))
    expect(tab.get_by_role("alert")).to_contain_text("500")
    web.put("/", page("Mended", og_site_name="البحر"))
    tab.get_by_role("button", name="Try again").click()
    expect(tab.locator("#title")).to_have_value("Mended")
    expect(tab.locator("#card article")).to_have_attribute("dir", "ltr")


def test_an_error_is_in_view_and_saved_links_have_a_date_and_a_search(tab):
    tab.route("**/links/*", lambda route: route.abort())
    tab.locator("#saved .delete").last.click()
    expect(tab.get_by_role("alert")).to_be_in_viewport()
    tab.get_by_label("Search").fill("link 3.")
    expect(tab.locator("#saved imgspider-card .title").last).to_have_text("Link 3.")
    expect(tab.locator("#saved time").first).to_contain_text("20")


def test_a_wrong_token_is_named_and_one_in_any_script_works(open_page, tmp_path):
    with Service(tmp_path, IMGSPIDER_SERVE_TOKEN="сезам") as locked:
        open_page.goto(locked.origin)
        open_page.get_by_label("Access token").fill("芝麻"), open_page.keyboard.press("Enter")
        expect(open_page.get_by_role("alert")).to_contain_text("token is wrong")
        open_page.get_by_label("Access token").fill("сезам"), open_page.keyboard.press("Enter")
        expect(open_page.locator("#nothing")).to_contain_text("Nothing yet")


def test_what_was_removed_can_be_restored_after_a_reload(tab, web):
    title = tab.locator("#saved imgspider-card .title").first.inner_text()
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
    expect(tab.locator("#saved imgspider-card .title").first).to_have_text(title)
    expect(tab.get_by_label("Saved description")).to_have_value("Half a thought")


def test_a_draft_gets_a_picture_that_comes_after_a_reload_and_keeps_a_long_paste(tab, web):
    release = threading.Event()
    late = web.on("/a.jpg", lambda request: (release.wait(30), request.reply(photo(1), "image/jpeg")))
    paste(tab, web.put("/", page("البحر", og_image=late)))
    tab.locator("#description").fill("x" * 1500), tab.reload(), release.set()
    expect(tab.locator("#draft output")).to_have_text("1 of 1")
    expect(tab.locator("#card article")).to_have_attribute("dir", "rtl")
    paste(tab, web.put("/next", page("Next"))), tab.get_by_role("button", name="البحر").click()
    expect(tab.locator("#card .picture img")).to_be_visible()
    expect(tab.locator("#description")).to_have_js_property("validationMessage", "This is 500 characters too long.")


def test_two_people_edit_one_link_and_neither_loses_a_word(tab, web, service):
    address = save_and_edit(tab, service, url := web.put("/", page("Boats")))
    service.call("PATCH", address, {"description": "Theirs"})
    tab.get_by_label("Saved title").fill("Mine"), tab.get_by_role("button", name="Save changes").click()
    expect(tab.locator("#status")).to_have_text("Saved.")
    assert [(each["title"], each["description"]) for each in saved(service, url)] == [("Mine", "Theirs")]
    tab.locator("#saved .edit").first.click(), tab.get_by_label("Saved title").fill("Mine again")
    service.call("PATCH", address, {"title": "Their title"})
    tab.get_by_role("button", name="Cancel").click(), tab.locator("#status").get_by_role("button", name="Undo").click()
    expect(tab.get_by_label("Saved title")).to_have_value("Mine again"), tab.reload()
    tab.get_by_role("button", name="Save changes").click()
    expect(tab.get_by_role("alert")).to_contain_text("Theirs: “Their title”")
    assert saved(service, url)[0]["title"] == "Their title"
    tab.get_by_role("button", name="Save changes").click()
    expect(tab.locator("#status")).to_have_text("Saved.")
    assert saved(service, url)[0]["title"] == "Mine again"


def test_two_tabs_share_one_draft(tab, web, service):
    paste(tab, url := web.put("/", page("Boats")))
    expect(tab.locator("#title")).to_have_value("Boats")
    with tab.expect_popup() as opened:
        tab.evaluate("void window.open('/')")
    other = opened.value
    expect(other.locator("#title")).to_have_value("Boats")
    tab.locator("#title").fill("From the first")
    expect(other.locator("#title")).to_have_value("From the first")
    other.locator("#description").fill("From the second"), other.close()
    expect(tab.locator("#description")).to_have_value("From the second")
    tab.get_by_role("button", name="Save link").click()
    expect(tab.locator("#status")).to_have_text("Saved.")
    assert [(each["title"], each["description"]) for each in saved(service, url)] == [
        ("From the first", "From the second")
    ]


def test_a_draft_does_not_replace_what_was_saved_meanwhile(tab, web, service):
    paste(tab, url := web.put("/wiki/Yahoo!", page("Boats")))
    tab.locator("#description").fill("Mine")
    service.call("POST", "/links", {"url": url, "title": "Theirs"})
    tab.get_by_role("button", name="Save link").click(), tab.get_by_role("button", name="Save changes").click()
    expect(tab.locator("#status")).to_have_text("Saved.")
    assert [(each["title"], each["description"]) for each in saved(service, url)] == [("Theirs", "Mine")]


def test_restoring_a_draft_keeps_what_was_typed_since(tab, web):
    paste(tab, url := web.put("/", page("Boats")))
    tab.locator("#title").fill("Older"), tab.get_by_role("button", name="Discard").click()
    paste(tab, url)
    tab.locator("#title").fill("Newer"), tab.locator("#description").fill("Only newer")
    tab.get_by_text("Recently removed").click(), tab.get_by_role("button", name="Restore").first.click()
    expect(tab.locator("#title")).to_have_value("Older")
    expect(tab.locator("#description")).to_have_value("Only newer")
    tab.locator("#status").get_by_role("button", name="Undo").click()
    expect(tab.locator("#title")).to_have_value("Newer")


def test_the_best_picture_so_far_is_shown_with_a_sign_that_more_are_coming(tab, web):
    release = threading.Event()
    main = web.on("/main.jpg", lambda request: (release.wait(30), request.reply(photo(1, (1200, 600)), "image/jpeg")))
    second = web.on("/b.jpg", lambda request: (time.sleep(0.5), request.reply(photo(2, (900, 450)), "image/jpeg")))
    logo = web.image("/logo.png", encode(wordmark((420, 210)), "PNG"))
    paste(
        tab,
        web.put("/", page("Boats", f'<img class="logo" src="{logo}"><h1>Boats</h1>{images(second)}', og_image=main)),
    )
    expect(tab.locator("#card .picture img")).to_have_js_property("naturalWidth", 900)
    expect(tab.get_by_text("More pictures are coming")).to_be_visible()
    release.set()
    expect(tab.locator("#card .picture img")).to_have_js_property("naturalWidth", 1040)
    expect(tab.get_by_text("More pictures are coming")).to_be_hidden()


def test_a_saved_link_is_its_whole_card_and_is_saved_once(tab, web, service):
    offer = '{"@type": "Product", "name": "Kettle", "offers": {"price": "19.90", "priceCurrency": "EUR"}}'
    shown = images(web.image("/a.jpg", photo(1, (900, 450))), web.image("/b.jpg", photo(2, (600, 300))))
    paste(tab, url := web.put("/kettle", page("Kettle", shown, f'<script type="application/ld+json">{offer}</script>')))
    expect(tab.locator("#draft output")).to_have_text("1 of 2")
    tab.get_by_role("button", name="Save link").click()
    first = tab.locator("#saved li").first
    expect(first).to_contain_text("€19.90")
    paste(tab, url)
    expect(tab.locator("#status")).to_contain_text("saved already")
    expect(first.locator("output")).to_have_text("1 of 2")
    first.get_by_role("button", name="Previous thumbnail").click(), first.get_by_label("Site").fill("Kitchen")
    tab.get_by_role("button", name="Save changes").click()
    expect(first.locator(".edit")).to_be_focused()
    expect(first.locator(".picture img")).to_have_js_property("naturalWidth", 600)
    (link,) = saved(service, url)
    assert (link["site_name"], link["price"], link["image_url"]) == ("Kitchen", "19.90", web.origin + "/b.jpg")
    service.call("POST", "/links", {"url": url, "title": "Again", "thumbnail_path": None})
    assert [each["title"] for each in saved(service, url)] == ["Again"]
    (replaced,) = service.get("/links", url=url, deleted=1).json["links"]
    assert saved(service, url)[0]["id"] == link["id"]
    service.call("POST", f"/links/{replaced['id']}/restore")
    assert [each["site_name"] for each in saved(service, url)] == ["Kitchen"]


@pytest.mark.parametrize("message", ["({})", "{} is worth a look", "これ{}を見て", "[Boats]({}).", "Read this:\n<{}>"])
def test_only_the_link_is_taken_from_a_paste(tab, web, message):
    paste(tab, message.format(url := web.put("/boats", page("Boats"))))
    expect(tab.locator("#title")).to_have_value("Boats")
    expect(tab.locator("#url")).to_have_value(url)


def test_a_changed_page_is_refreshed_in_a_draft_and_in_a_saved_link(tab, web, service):
    paste(tab, url := web.put("/", page("Boats")))
    tab.locator("#description").fill("Mine"), web.put("/", page("Ships"))
    tab.get_by_role("button", name="Refresh").click()
    expect(tab.locator("#title")).to_have_value("Ships")
    tab.get_by_role("button", name="Save link").click()
    expect(tab.locator("#status")).to_have_text("Saved.")
    tab.get_by_role("button", name="Edit Ships").first.click()
    web.put("/", page("Yachts")), tab.locator("#saved").get_by_role("button", name="Refresh").click()
    expect(tab.get_by_label("Saved title")).to_have_value("Yachts")
    tab.get_by_role("button", name="Save changes").click()
    expect(tab.locator("#status")).to_have_text("Saved.")
    assert [(each["title"], each["description"]) for each in saved(service, url)] == [("Yachts", "Mine")]


def test_a_link_with_no_preview_is_saved_with_a_typed_title(tab, web, service):
    paste(tab, url := web.put("/", status=403))
    tab.get_by_role("button", name="Save it with my own title").click()
    tab.keyboard.type("Members' page"), tab.keyboard.press("Enter")
    expect(tab.locator("#status")).to_have_text("Saved.")
    assert [each["title"] for each in saved(service, url)] == ["Members' page"]


def test_far_down_a_long_list_undo_and_restore_are_in_view_true_and_keep_the_focus(tab):
    tab.get_by_role("button", name="Show older").click()
    expect(tab.locator("#saved li")).to_have_count(100)
    row = tab.locator("#saved li").nth(80)
    removed = tab.locator("#removed li", has_text=row.locator(".title").inner_text())
    for restore in (row.get_by_role("button", name="Undo"), removed.get_by_role("button", name="Restore")):
        row.locator(".delete").click()
        expect(tab.locator("#status")).to_have_text("Deleted.")
        tab.locator("#bin").evaluate("bin => bin.open = true"), restore.click()
        expect(tab.locator("#status")).to_have_text("Restored.")
        expect(tab.locator("#status")).to_be_in_viewport()
        expect(row.locator(".edit")).to_be_focused()
        expect(row).to_be_in_viewport()


def test_an_error_can_be_dismissed_and_the_focus_goes_back(tab):
    tab.route("**/links/*", lambda route: route.abort())
    (delete := tab.locator("#saved .delete").nth(30)).click()
    tab.get_by_role("button", name="Dismiss").click()
    expect(tab.get_by_role("alert")).to_be_hidden()
    expect(delete).to_be_focused()
