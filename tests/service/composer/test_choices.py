"""Choosing a picture, and what happens when two people meet on one link."""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.composer import paste, save_and_edit, saved
from tests.support.pictures import encode, images, page, photo, wordmark


def three_pictures(web):
    sizes = ((1200, 600), (500, 700), (600, 450))
    return web.put(
        "/", page("Boats", images(*(web.image(f"/{at}.jpg", photo(at, size)) for at, size in enumerate(sizes))))
    )


def opened(tab, url, position="1 of 3"):
    paste(tab, url)
    expect(tab.locator("#draft output")).to_have_text(position)
    expect(tab.locator("#status")).to_be_empty()


def save(tab, name="Save link"):
    tab.get_by_role("button", name=name).click()
    expect(tab.locator("#status")).to_have_text("Saved.")


def test_the_buttons_stay_under_the_pointer(tab, web):
    opened(tab, three_pictures(web))
    box = tab.get_by_role("button", name="Next thumbnail").bounding_box()
    for position in ("2 of 3", "3 of 3"):
        tab.mouse.click(box["x"] + 10, box["y"] + 10)
        expect(tab.locator("#draft output")).to_have_text(position)
    assert len(tab.context.pages) == 1


def test_pictures_keep_their_places_once_one_is_chosen(tab, web):
    release = threading.Event()
    url = three_pictures(web)
    web.on("/0.jpg", lambda asked: (release.wait(30), asked.reply(photo(0, (1200, 600)), "image/jpeg")))
    paste(tab, url)
    expect(position := tab.locator("#draft output")).to_have_text("1 of 2")
    tab.keyboard.press("ArrowRight"), release.set()
    expect(position).to_have_text("2 of 3")


def test_a_save_during_a_refresh_keeps_the_picture_that_was_shown(tab, web, service):
    logo, main = (
        web.image("/logo.png", encode(wordmark((420, 210)), "PNG")),
        web.image("/main.jpg", photo(1, (1200, 600))),
    )
    opened(tab, url := web.put("/", page("Boats", images(logo), og_image=main)), "1 of 2")
    web.on("/main.jpg", lambda asked: asked.hang())
    tab.get_by_role("button", name="Refresh").click()
    while len(web.asked("/logo.png")) < 2:
        tab.wait_for_timeout(20)
    tab.wait_for_timeout(300)  # for the logo to reach the page
    save(tab)
    assert saved(service, url)[0]["image_url"] == main


def test_a_chosen_picture_is_carried_over_to_what_someone_else_saved(tab, web, service):
    opened(tab, url := three_pictures(web))
    tab.keyboard.press("ArrowLeft")
    expect(tab.locator("#draft output")).to_have_text("3 of 3")
    chosen = service.get("/preview", url=url, candidates="all").json["candidates"][2]["url"]
    service.call("POST", "/links", {"url": url, "title": "Theirs"})
    tab.get_by_role("button", name="Save link").click(), save(tab, "Save changes")
    assert [(each["title"], each["image_url"]) for each in saved(service, url)] == [("Theirs", chosen)]


def test_the_editor_of_a_link_with_no_thumbnail_says_so(tab, web, service):
    save_and_edit(tab, service, url := three_pictures(web))
    expect(tab.locator("#saved output")).to_have_text("None of 3")
    expect(none := tab.locator("#saved").get_by_role("checkbox")).to_be_checked()
    none.uncheck(), save(tab, "Save changes")
    assert saved(service, url)[0]["image_url"] == web.origin + "/0.jpg"


def test_the_editor_offers_the_saved_picture_once_and_takes_the_arrow_keys(tab, web, service):
    save_and_edit(tab, service, three_pictures(web), image_url=web.origin + "/0.jpg")
    expect(tab.locator("#saved .coming")).to_be_hidden()
    expect(position := tab.locator("#saved output")).to_have_text("1 of 3")
    tab.locator("#saved").get_by_role("button", name="Next thumbnail").press("ArrowLeft")
    expect(position).to_have_text("3 of 3")


@pytest.mark.parametrize("ending", ["?utm_source=mail", "?fbclid=abc", "#comments"])
def test_one_page_is_saved_once(tab, web, service, ending):
    service.call("POST", "/links", {"url": (url := web.put("/", page("Boats"))) + "?utm_medium=x"})
    paste(tab, url + ending)
    expect(tab.locator("#status")).to_contain_text("saved already")
    service.call("POST", "/links", {"url": url + ending})
    assert len(saved(service, url)) == 1


def test_an_apps_routes_are_pages_of_their_own(web, service):
    for ending in ("#/a", "#/b"):
        service.call("POST", "/links", {"url": web.origin + "/" + ending, "thumbnail_path": None})
    assert len(service.get("/links", q=web.origin + "/#").json["links"]) == 2


@pytest.mark.parametrize(("answer", "title"), [("Keep theirs", "Theirs"), ("Restore this one", "Mine")])
def test_undoing_a_deletion_asks_before_it_replaces_someones_link(tab, web, service, answer, title):
    service.call("POST", "/links", {"url": (url := web.put("/", page("Mine")))})
    tab.reload(), tab.get_by_role("button", name="Delete Mine").first.click()
    expect(tab.locator("#status")).to_have_text("Deleted.")
    service.call("POST", "/links", {"url": url, "title": "Theirs"})
    tab.get_by_role("button", name="Undo").click(), tab.get_by_role("button", name=answer).click()
    expect(tab.get_by_role("alert")).to_be_hidden()
    assert [each["title"] for each in saved(service, url)] == [title]


def test_an_edit_of_a_link_that_someone_deleted_can_still_be_saved(tab, web, service):
    address = save_and_edit(tab, service, url := web.put("/", page("Boats")))
    tab.get_by_label("Saved title").fill("Mine"), service.call("DELETE", address)
    tab.get_by_role("button", name="Save changes").click(), save(tab, "Restore it with my changes")
    assert [each["title"] for each in saved(service, url)] == ["Mine"]


def test_a_saved_short_link_shows_its_destination(tab, web, other_web):
    paste(tab, web.redirect("/s", other_web.put("/", page("Far away"))))
    expect(tab.locator("#title")).to_have_value("Far away")
    save(tab), tab.reload()
    expect(tab.locator("#saved .site").first).to_contain_text(f"127.0.0.1:{other_web.port}")


@pytest.mark.parametrize("words", ["cafe", "muller", "CAFÉ Müller"])
def test_a_search_ignores_accents(tab, service, words):
    service.call("POST", "/links", {"url": "https://example.com/c", "title": "Café Müller", "thumbnail_path": None})
    tab.get_by_label("Search").fill(words)
    expect(tab.locator("#saved imgspider-card .title")).to_have_text(["Café Müller"])


def test_what_was_removed_is_listed_above_the_links_with_the_latest_first(tab, service):
    newer, older = (service.get("/links", q=f"link {number}.").json["links"][-1] for number in (77, 66))
    for link in (newer, older):
        service.call("DELETE", f"/links/{link['id']}")
    expect(summary := tab.get_by_text("Recently removed")).to_be_in_viewport()
    summary.click()
    expect(tab.locator("#removed li").first).to_contain_text(re.compile(r"20\d\d.*Link 66\."))
