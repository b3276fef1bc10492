"""Scrapy's own commands, in this project and behind its guard."""

import shutil
import sys
import time

import pytest
from scrapy_spider_metadata import get_spider_metadata

from imgspider.spiders.preview import PreviewSpider
from tests.support.pictures import page, photo
from tests.support.runs import ROOT, read_lines, run, run_forked


@pytest.fixture
def scrapy(tmp_path):
    def command(*arguments, **environment):
        environment["SCRAPY_SETTINGS_MODULE"] = "imgspider.settings"
        start = run if "PYTHONPATH" in environment or (tmp_path / "imgspider").exists() else run_forked
        return start([sys.executable, "-m", "scrapy", *arguments], tmp_path, environment)

    return command


def test_fetch_and_shell(scrapy, web, canary, tmp_path):
    url = web.put("/", page("Boats"))
    assert "<title>Boats" in scrapy("fetch", url).stdout
    assert scrapy("shell", url, "-c", "response.css('title::text').get()").stdout.strip() == "Boats"
    assert "IMGSPIDER_ALLOW_NETWORKS" in scrapy("fetch", web.redirect("/away", canary.origin)).stderr
    assert canary.connections == 0 and list(tmp_path.iterdir()) == []


def test_parse(scrapy, web):
    done = scrapy(
        "parse", "--spider", "preview", "--nocolour", "-a", "depth=1", web.put("/", page("Boats", "<a href=/next>"))
    )
    assert "'title': 'Boats'" in done.stdout and f"<GET {web.origin}/next>" in done.stdout, done.stderr


@pytest.mark.slow
def test_a_generated_spider_crawls_and_is_checked(scrapy, web, canary, tmp_path):
    shutil.copytree(ROOT / "imgspider", tmp_path / "imgspider")
    url = web.put("/", page("Boats", f"<a href={canary.origin}>"))
    assert scrapy("genspider", "mine", url).returncode == 0
    file = tmp_path / "imgspider" / "spiders" / "mine.py"
    body = f'''"""@url {url}
        @returns items 1 1
        """
        yield {{"title": response.css("title::text").get()}}
        yield response.follow(response.css("a")[0], dont_filter=True)'''
    file.write_text(file.read_text().replace("pass", body).replace(f'["127.0.0.1:{web.port}"]', '["127.0.0.1"]'))
    checked = scrapy("check", "mine")
    assert checked.returncode == 0 and "Ran 1 contract" in checked.stderr, checked.stderr
    assert not (tmp_path / "output").exists()
    assert scrapy("crawl", "mine", "-O", "items.jsonl").returncode == 0
    assert read_lines(tmp_path / "items.jsonl") == [{"title": "Boats"}] and canary.connections == 0


def test_the_arguments_are_published():
    published = get_spider_metadata(PreviewSpider, normalize=True)["param_schema"]["properties"]
    assert published["order"]["enum"] == ["yield", "deep", "breadth", "depth"] and published["depth"]["minimum"] == 0
    assert all(each["description"] for each in published.values())


def test_parse_with_pipelines_waits_for_the_images(scrapy, web):
    slow = web.on("/a.jpg", lambda request: (time.sleep(0.3), request.reply(photo(1), "image/jpeg")))
    done = scrapy("parse", "--spider", "preview", "--nocolour", "--pipelines", web.put("/", page(og_image=slow)))
    assert "'width': 640" in done.stdout and "Traceback" not in done.stderr, done.stderr
