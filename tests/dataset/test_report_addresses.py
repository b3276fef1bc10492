"""The report finds what a person pastes from a browser."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_tab
from tests.support.pictures import PROSE, images, links, page, photo
from tests.support.runs import command, crawl
from tests.support.web import Web


@pytest.fixture(scope="module")
def report(chromium, tmp_path_factory):
    with Web() as web:
        for name in ("wide", "linked", "everywhere", "adult", "a", "b", "c", "cut"):
            web.image(f"/{name}.jpg", photo(name))
        web.image("/tiny.jpg", photo("tiny", (20, 20))), web.image("/small.jpg", photo("small", (240, 160)))
        shown = '<img src="/w300.jpg" srcset="/w450.jpg 450w, /wide.jpg 640w"><a href="/linked.jpg"><img src="/thumb.jpg"></a>'
        for number in range(60):
            web.put(f"/p{number}", page(f"No. {number}", images("/everywhere.jpg")))
        web.put("/", page("Home", shown + links("/moved", "/adult", "/many", *(f"/p{number}" for number in range(60)))))
        web.redirect("/moved", "/new")
        web.put("/new", page("New", images("/small.jpg", "/tiny.jpg") + PROSE + links("/gone")))
        web.put("/adult", page("Adult", images("/adult.jpg"), '<meta name="rating" content="adult">'))
        web.put("/many", page("Many", images("/a.jpg", "/b.jpg", "/c.jpg", "/cut.jpg")))
        output = crawl(tmp_path_factory.mktemp("report"), web.origin, depth=2, max_images=3).output
    command("report", output)
    with open_tab(chromium) as tab:
        yield tab, (output / "report.html").as_uri(), web.origin
        assert tab.problems == []


@pytest.fixture
def find(report):
    tab, address, site = report
    tab.goto("about:blank"), tab.goto(address)

    def rows_for(text, view="Failed links"):
        tab.get_by_role("button", name=view).click()
        tab.get_by_label("Filter").fill(site + text if text.startswith("/") else text)
        return tab.locator("#rows li")

    return rows_for


@pytest.mark.parametrize(
    ("pasted", "found"),
    [
        ("/w450.jpg", "wide.jpg"),
        ("/thumb.jpg", "linked.jpg"),
        ("/new?utm_source=mail#top", "small.jpg"),
        ("/moved", "small.jpg"),
    ],
)
def test_an_address_leads_to_its_records(find, pasted, found):
    expect(find(pasted, "Kept images")).to_contain_text([found])


def test_a_home_page_offers_the_whole_site(find):
    expect(rows := find("/", "Previews")).to_have_count(1)
    rows.page.get_by_role("link", name="Show the whole site").click()
    expect(rows).to_have_count(64)


@pytest.mark.parametrize(("words", "found"), [("linked.jpg", "640×400"), ("too_small", "tiny.jpg")])
def test_words_lead_to_the_tab_that_has_them(find, words, found):
    expect(find(words)).to_contain_text([found])


def test_a_picture_is_on_all_of_its_pages(find):
    expect(find("/everywhere.jpg").locator("summary")).to_have_text("0 texts, 60 pages")
    expect(find("/p9", "Kept images")).to_contain_text(["everywhere.jpg"])


def test_a_picture_that_max_images_cut_off_says_so(find):
    expect(find("/cut.jpg")).to_contain_text(["max_images"])


def test_previews_are_narrowed_by_their_pictures_size(find):
    expect(rows := find("/new", "Previews")).to_have_count(1)
    rows.page.get_by_label("Least short side").fill("200")
    expect(rows).to_have_count(0)


def test_a_failed_link_names_the_page_that_linked_to_it(find, report):
    expect(find("/gone").get_by_text("Linked from").get_by_role("link")).to_have_attribute("href", report[2] + "/new")


def test_an_adult_pages_picture_is_covered_until_it_is_asked_for(find):
    expect(cover := (rows := find("/adult.jpg")).get_by_role("button", name="Sensitive")).to_be_visible()
    assert not rows.locator("img").count()
    cover.dblclick()
    expect(rows.locator("img")).to_have_js_property("naturalWidth", 400)
