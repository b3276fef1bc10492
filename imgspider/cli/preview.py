"""`imgspider URL`."""

import argparse
import sys
from typing import Any

import orjson
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess

from imgspider.cli.engine import add_engine_arguments
from imgspider.extensions.explain import explain
from imgspider.items import PreviewItem, as_preview_item, as_record, to_json
from imgspider.previews.link import Preview
from imgspider.previews.signals import preview_built
from imgspider.record_format import Status
from imgspider.runner import project_settings, run_crawl


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    parser.add_argument(
        "--explain", action="store_true", help="show where each field came from, and why each image won or lost"
    )
    add_engine_arguments(parser)


def run(options: argparse.Namespace) -> int:
    process = AsyncCrawlerProcess(project_settings(dict(options.settings), {"IMGSPIDER_SUMMARY": False}))
    crawler = process.create_crawler("preview")
    previews: dict[str, PreviewItem] = {}  # by id, since a card may be built again
    sources: dict[str, str] = {}

    def collect(item: Any) -> None:
        if as_record(item, "preview") is not None:
            preview = as_preview_item(item)
            previews[preview.id] = preview

    def note_sources(preview: Preview) -> None:
        sources.update(preview.page.sources)

    crawler.signals.connect(collect, signals.item_scraped)
    crawler.signals.connect(note_sources, preview_built)
    status = run_crawl(process, crawler, {"images": "best", **dict(options.arguments), "url": options.url})
    for preview in previews.values():
        if options.explain:
            output = explain(preview, sources, crawler.settings["IMAGES_STORE"]).encode()
        else:
            output = to_json(preview, orjson.OPT_INDENT_2)
        sys.stdout.buffer.write(output + b"\n")
    sys.stdout.flush()
    return status or int([each.status for each in previews.values()][:1] != [Status.OK])
