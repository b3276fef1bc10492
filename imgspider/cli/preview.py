"""`imgspider URL`."""

import argparse
import sys
from typing import Any

import orjson
from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess

from imgspider.cli.engine import add_engine_arguments, project_settings
from imgspider.cli.explain import explain
from imgspider.commands.crawl import run_crawl
from imgspider.items import PreviewItem, Status


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL")
    parser.add_argument(
        "--explain", action="store_true", help="show where each field came from, and why each image won or lost"
    )
    add_engine_arguments(parser)


def run(options: argparse.Namespace) -> int:
    process = AsyncCrawlerProcess(project_settings(options, IMGSPIDER_SUMMARY=False))
    crawler = process.create_crawler("preview")
    previews: list[tuple[PreviewItem, dict[str, str]]] = []

    def collect(item: Any) -> None:
        if isinstance(item, PreviewItem):
            previews.append((item, item.visit.page.sources))

    crawler.signals.connect(collect, signals.item_scraped)
    status = run_crawl(process, crawler, {"images": "best", **dict(options.arguments), "url": options.url})
    for preview, sources in previews:
        if options.explain:
            output = explain(preview, sources, crawler.settings["IMAGES_STORE"]).encode()
        else:
            output = orjson.dumps(dict(ItemAdapter(preview)), option=orjson.OPT_INDENT_2)
        sys.stdout.buffer.write(output + b"\n")
    sys.stdout.flush()
    return status or int(not previews or previews[0][0].status is not Status.OK)
