"""The add-on, in a project made by `scrapy startproject`."""

import sys

from tests.support.foreign_project import OUTCOMES, product_page, start_project
from tests.support.pictures import page, photo
from tests.support.runs import Run, read_lines, run_forked, validator
from tests.support.web import Web


def crawl_in(project, spider, *options):
    done = run_forked([sys.executable, "-m", "scrapy", "crawl", spider, "-O", "items.jsonl", *options], cwd=project)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return read_lines(project / "items.jsonl")


def test_their_requests_stay_theirs_and_ours_are_guarded(web, canary, tmp_path):
    project = start_project(tmp_path / "shop")
    with Web("127.0.0.3") as theirs:  # an address that the guard would refuse
        items = crawl_in(project, "shop", "-a", f"url={product_page(theirs, web, canary)}", "-s", "JOBDIR=job")
    (preview,), (product,) = ([item for item in items if ("sku" in item) == own] for own in (False, True))
    validator("preview").validate(preview), validator("image").validate(product["images"][0])
    assert preview["title"] == "Kettle" and (project / "output" / "images" / preview["thumbnail_path"]).exists()
    assert [image["reason"] or image["status"] for image in product["images"]] == OUTCOMES
    assert (project / "output" / "images" / product["images"][0]["path"]).read_bytes() == photo(1)
    assert canary.connections == 0 and (project / "job" / "requests.seen").exists()


def test_the_image_pipeline_works_alone(web, canary, tmp_path):
    pipeline = '"imgspider.pipelines.images.ImagePipeline"'
    project = start_project(tmp_path / "shop", f'ITEM_PIPELINES = {{{pipeline}: 1}}\nIMAGES_STORE = "store"')
    options = "-a", f"url={product_page(web, web, canary)}", "-s", "IMGSPIDER_ALLOW_NETWORKS=127.0.0.1/32"
    (product,) = crawl_in(project, "shop", *options)
    assert [image["reason"] or image["status"] for image in product["images"]] == OUTCOMES
    assert canary.connections == 0 and (project / "store" / product["images"][0]["thumbnail_path"]).exists()


def test_a_subclass_of_the_preview_spider_brings_what_it_needs(web, tmp_path):
    project = start_project(tmp_path / "shop", "")
    url = web.put("/", page("Boats", "<a href=/gone>", og_image=web.image("/a.jpg", photo(1))))
    (project / "shop" / "spiders" / "cards.py").write_text(
        "from imgspider.spiders.preview import PreviewSpider\n"
        f"class Cards(PreviewSpider):\n name = 'cards'\n start_urls = [{url!r}]"
    )
    assert len(crawl_in(project, "cards", "-a", "depth=1")) == 3
    result = Run(project / "output")
    assert result.thumbnail(url).size == (400, 250) and result.preview("/gone")["http_status"] == 404
