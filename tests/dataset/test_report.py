import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_tab
from tests.support.pictures import images, links, page, photo
from tests.support.runs import command, crawl
from tests.support.web import Web


def test_the_report_opens_from_disk_and_shows_text_as_text(chromium, harvests, tmp_path):
    command("report", harvests[0].output, "--to", report := tmp_path / "a folder" / "report.html")
    with open_tab(chromium) as tab:
        tab.goto(report.as_uri())
        expect(tab.locator("#rows .title")).to_have_text(["<script>alert(1)</script>", "Deeper"])
        expect(tab.locator("#byDepth tr")).to_have_text(["02", "12"])
        tab.get_by_role("button", name="Kept images").click()
        expect(tab.locator("#rows img")).to_have_count(4)
        expect(tab.locator("#rows img").first).to_have_js_property("naturalWidth", 320)
        tab.get_by_role("button", name="Not kept").click()
        expect(tab.locator("#rows b")).to_have_text(["too_small"])
        tab.get_by_role("button", name="Failed links").click()
        expect(tab.locator("#rows b")).to_have_text(["http_error"])
        assert tab.problems == []


def test_fifty_thousand_images_are_shown_a_page_at_a_time(chromium, harvests, tmp_path):
    record = harvests[0].image("/c.jpg") | {"source": "link"}
    changes = (
        {"id": f"{n:032x}", "url": f"{record['url']}?{n}", "sha256": f"{n:064x}", "input": {"caption": f"boat {n}."}}
        for n in range(50_000)
    )
    lines = (json.dumps(record | each) + "\n" for each in changes)
    (tmp_path / "images.jsonl").write_text("".join(lines))
    command("report", tmp_path, "--store", harvests[0].output / "images")
    with open_tab(chromium) as tab:
        tab.goto((tmp_path / "report.html").as_uri())
        tab.get_by_role("button", name="Kept images").click()
        tab.get_by_role("button", name="Next").click()
        expect(tab.locator("#position")).to_have_text("121–240 of 50,000")
        tab.get_by_label("Filter").fill("boat 49999.")
        expect(tab.locator("#rows li")).to_have_count(1)


@pytest.fixture(scope="module")
def nightly(tmp_path_factory):
    """Thumbnails come before their originals, a second run meets 500s, and then the whole folder is moved."""
    folder = tmp_path_factory.mktemp("nightly")
    with Web() as web:
        names = {"1": "caf%C3%A9", "10": "ten"}
        for album, name in names.items():
            web.image(f"/s{album}.jpg", photo(album, (150, 100)))
            large = web.image(f"/{name}.jpg", photo(album, (600, 400) if album == "1" else (1200, 800)))
            web.put(f"/album/{album}", page(f"Album {album}", images(large)))
        web.redirect("/moved", "/album/10")
        url = web.put("/", page("Index", images("/s1.jpg", "/s10.jpg") + links("/album/1", "/moved")))
        options = {"depth": 1, "IMAGES_STORE": folder / "a" / "store", "RETRY_TIMES": 0}
        crawl(folder / "a", url, **options)
        web.put("/ten.jpg", status=500)
        crawl(folder / "a", url, **options)
    output = (folder / "a").rename(folder / "b") / "output"
    command("report", output)
    return output


@pytest.fixture
def tab(chromium, nightly):
    with open_tab(chromium) as opened:
        opened.goto((nightly / "report.html").as_uri())
        yield opened
        assert opened.problems == []


def narrowed(tab, view, text):
    tab.get_by_role("button", name=view).click(), tab.get_by_label("Filter").fill(text)
    return tab.locator("#rows li")


def test_originals_count_once_and_a_later_failure_takes_none_away(tab):
    expect(tab.locator("#totals dd")).to_have_text(["3", "2", "2", "2", "0", "0"])


def test_a_redirected_link_is_found_by_its_address(tab):
    expect(narrowed(tab, "Previews", "/moved")).to_contain_text(["Album 10"])


@pytest.mark.parametrize("wanted", ["/album/1", "café.jpg", "caf%C3%A9.jpg"])
def test_a_kept_picture_is_found_by_its_page_or_its_address_and_shows_after_a_move(tab, wanted):
    expect(rows := narrowed(tab, "Kept images", wanted)).to_have_count(1)
    expect(rows).to_contain_text("600×400")
    expect(rows.locator("img")).to_have_js_property("naturalWidth", 400)


def test_pictures_are_narrowed_by_size(tab):
    expect(rows := narrowed(tab, "Kept images", "")).to_have_count(2)
    tab.get_by_label("Least short side").fill("500")
    expect(rows).to_have_count(1)


def test_a_duplicate_leads_to_its_original_and_back_returns_to_the_place(tab):
    (rows := narrowed(tab, "Duplicates", "s10.jpg")).get_by_role("link", name="/ten.jpg").click()
    expect(rows).to_contain_text(["1200×800"])
    rows.locator("img").click()
    tab.go_back(), tab.go_back()
    expect(tab.get_by_label("Filter")).to_have_value("s10.jpg")
    expect(rows).to_contain_text(["A copy of"])


def test_export_agrees_with_the_report_and_a_lost_store_is_named(nightly, tmp_path):
    assert "2 pictures" in command("export", nightly, "--format", "imagefolder", "--to", tmp_path / "to").stdout
    assert "--store" in command("report", shutil.copytree(nightly, tmp_path / "alone"), status=2).stderr
