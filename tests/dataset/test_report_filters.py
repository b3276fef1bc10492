"""Finding things in the report, and the places from which it must open."""

import json
import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_tab
from tests.support.pictures import chart, encode, images, links, page, photo
from tests.support.runs import command, crawl
from tests.support.web import Web


@pytest.fixture(scope="module")
def harvest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    with Web() as web, Web() as other:
        for number in range(25):
            web.image(f"/{number}.jpg", photo(number, grain=40))
        web.image("/small.jpg", photo(1, (160, 100), grain=40)), web.image("/caf%C3%A9.jpg", photo("café", grain=40))
        web.image("/shown.jpg", photo("shown", grain=40))
        body = (
            '<img src="/caf%C3%A9.jpg" alt="100% arabica" title="A cup"><a href="/dead.jpg"><img src="/shown.jpg"></a>'
        )
        web.put("/", page("Home", body + images("/small.jpg", "/0.jpg") + links("/all")))
        web.put("/all", page("All", images(*(f"/{number}.jpg" for number in range(25))) + links("/seven")))
        web.put("/seven", page("Seven", images(*(f"/{number}.jpg" for number in range(7)))))
        recipe = json.dumps({"@type": "Recipe", "name": "Bread", "totalTime": "PT26H"})
        other.image("/chart.png", encode(chart([10, 60, 30, 90]), "PNG"))
        other.put(
            "/bread", page("Bread", images("/chart.png"), f'<script type="application/ld+json">{recipe}</script>')
        )
        run = crawl(
            folder, [web.origin, other.origin + "/bread"], depth=2, max_images=20, IMAGES_STORE=folder / "store"
        )
    command("report", run.output)
    return run, web.origin, other.origin


@pytest.fixture(scope="module")
def browser(chromium):
    with open_tab(chromium) as opened:
        yield opened
        assert opened.problems == []


@pytest.fixture
def tab(browser, harvest):
    browser.goto("about:blank"), browser.goto((harvest[0].output / "report.html").as_uri())
    return browser


def rows_of(tab, view, text=""):
    tab.get_by_role("button", name=view).click(), tab.get_by_label("Filter").fill(text)
    return tab.locator("#rows li")


def test_a_page_has_the_pictures_that_an_earlier_page_had_too(tab, harvest):
    expect(rows := rows_of(tab, "Kept images", harvest[1] + "/seven")).to_have_count(7)
    tab.goto(tab.url.partition("#")[0] + f"#view=kept&page={harvest[1]}/seven")
    expect(rows).to_have_count(7)
    expect(rows.get_by_role("link", name="only this page").first).to_have_attribute("href", re.compile("seven$"))


@pytest.mark.parametrize("wanted", ["café.jpg", "caf%C3%A9.jpg", "100%", "a cup"])
def test_a_per_cent_sign_in_a_text_hides_no_row(tab, wanted):
    expect(rows_of(tab, "Kept images", wanted)).to_contain_text(["100% arabica"])


def test_a_pasted_address_is_looked_up_in_every_tab(tab, harvest):
    run, site, other = harvest
    counts = tab.locator("nav button span")
    rows = rows_of(tab, "Failed links", other)
    expect(counts).to_have_text(["1", "1", "0", "0", "0"])
    expect(rows).to_contain_text(["chart.png"])
    rows_of(tab, "Previews", site + "/")
    expect(counts).to_have_text(["1", "4", "1", "0", "0"])
    for address in (site + "/10.jpg", (run.output.parent / "store" / run.image("/10.jpg")["thumbnail_path"]).as_uri()):
        expect(rows_of(tab, "Failed links", address)).to_contain_text(["/10.jpg"])
        expect(tab.locator("#found")).to_contain_text("that picture")


def test_pictures_are_narrowed_by_site_and_by_kind(tab, harvest):
    rows = rows_of(tab, "Kept images")
    tab.get_by_label("Site").select_option(harvest[2].removeprefix("http://"))
    expect(rows).to_contain_text(["chart.png"])
    tab.get_by_label("Site").select_option(""), tab.get_by_label("Kind of picture").select_option("chart")
    expect(rows).to_have_count(1)


def test_a_picture_shows_its_texts_and_its_pages(tab, harvest):
    expect(rows_of(tab, "Kept images", "café").locator("details small")).to_have_text(
        ["alt 100% arabica", "title A cup"]
    )
    expect(rows_of(tab, "Kept images", harvest[1] + "/0.jpg").locator("summary")).to_have_text("0 texts, 2 pages")


def test_what_max_images_left_out_is_said_and_both_counts_of_kept_pictures_agree(tab, harvest):
    expect(tab.locator("#totals div", has_text="max_images").locator("dd")).to_have_text("5")
    expect(tab.locator("#rows li", has_text="5 more images left out")).to_contain_text(["All"])
    expect(tab.locator("#totals div", has_text="Images kept").locator("dd")).to_have_text("24")
    assert "; 24 images kept;" in harvest[0].stderr and "5 more images were left out" in harvest[0].stderr


def test_a_duration_may_pass_a_day_and_a_dead_original_is_not_linked(tab, harvest):
    expect(tab.locator("#rows li", has_text="Bread")).to_contain_text("26:00:00")
    link = rows_of(tab, "Kept images", "dead.jpg").get_by_role("link", name=".jpg")
    expect(link).to_have_attribute("href", harvest[1] + "/shown.jpg")


def expect_every_picture(tab, report):
    tab.goto(report.as_uri() + "#view=kept")
    expect(pictures := tab.locator("#rows img")).to_have_count(24)
    for picture in pictures.all():
        picture.scroll_into_view_if_needed()
        expect(picture).not_to_have_js_property("naturalWidth", 0)
    expect(tab.locator("#lost")).to_be_hidden()


def test_it_opens_through_a_symbolic_link_and_goes_into_a_folder(tab, harvest, tmp_path):
    (tmp_path / "latest").symlink_to(harvest[0].output)
    expect_every_picture(tab, tmp_path / "latest" / "report.html")
    command("report", tmp_path / "latest", "--to", tmp_path)
    expect_every_picture(tab, tmp_path / "report.html")


def test_an_output_may_have_its_pictures_in_two_stores(tab, harvest, tmp_path):
    output = shutil.copytree(harvest[0].output, tmp_path / "output")
    shutil.copytree(harvest[0].output.parent / "store", output / "images")
    for file in sorted((output / "images").rglob("*.jpg"))[::2]:
        file.unlink()
    command("report", output)
    expect_every_picture(tab, output / "report.html")
