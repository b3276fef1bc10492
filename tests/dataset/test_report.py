import json

from playwright.sync_api import expect

from tests.support.browser import open_tab
from tests.support.runs import command


def test_the_report_opens_from_disk_and_shows_text_as_text(chromium, harvests, tmp_path):
    command("report", harvests[0].output, "--to", report := tmp_path / "a folder" / "report.html")
    with open_tab(chromium) as tab:
        tab.goto(report.as_uri())
        expect(tab.locator("#rows b")).to_have_text(["<script>alert(1)</script>", "Deeper"])
        expect(tab.locator("#byDepth tr")).to_have_text(["03", "11"])
        tab.get_by_role("button", name="Kept images").click()
        expect(tab.locator("#rows img")).to_have_count(5)
        expect(tab.locator("#rows img").first).to_have_js_property("naturalWidth", 320)
        tab.get_by_role("button", name="Not kept").click()
        expect(tab.locator("#rows b")).to_have_text(["http_error", "too_small"])
        assert tab.problems == []


def test_fifty_thousand_images_are_shown_a_page_at_a_time(chromium, harvests, tmp_path):
    record = harvests[0].image("/c.jpg")
    lines = (json.dumps(record | {"id": f"{number:032x}", "alt": f"boat {number}."}) + "\n" for number in range(50_000))
    (tmp_path / "images.jsonl").write_text("".join(lines))
    command("report", tmp_path, "--store", harvests[0].output / "images")
    with open_tab(chromium) as tab:
        tab.goto((tmp_path / "report.html").as_uri())
        tab.get_by_role("button", name="Kept images").click()
        tab.get_by_role("button", name="Next").click()
        expect(tab.locator("#position")).to_have_text("121–240 of 50,000")
        tab.get_by_label("Filter").fill("boat 49999.")
        expect(tab.locator("#rows li")).to_have_count(1)
