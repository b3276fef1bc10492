"""`imgspider.preview_response`: the preview of a response that someone else's spider has fetched."""

from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.config.model import Config, arguments_of
from imgspider.downloader.link_context import LinkContext
from imgspider.items import PreviewItem
from imgspider.middlewares.own_requests import OwnRequestsMiddleware
from imgspider.previews.builder import PreviewBuilder
from imgspider.previews.link import Link
from imgspider.previews.page_images import ImageBatch
from imgspider.previews.records import make_items
from imgspider.reasons import SetupError
from imgspider.storage.page_request import PageRequest
from imgspider.urls.parsing import resolve

# Those that have the add-on. A response does not say which crawler it is from.
crawlers: WeakSet[Crawler] = WeakSet()
# Not in the response's meta, which its spider may copy into a request that is pickled.
_batches: WeakKeyDictionary[Response, ImageBatch] = WeakKeyDictionary()


async def preview_response(response: Response, **arguments: Any) -> PreviewItem:
    """Yield the result from your callback, and the pipelines add its thumbnail. Keywords are spider arguments."""
    crawler = _crawler_of(response)
    OwnRequestsMiddleware.of(crawler)
    meta = response.meta if response.request else {}
    requested = meta.get("redirect_urls", [response.url])[0]
    if not (url := resolve(requested, requested)):
        raise ValueError(f"preview_response needs a response from an http or https address, not {requested}.")
    context = meta.get("link_context") or LinkContext(Config.of(crawler).link_timeout, meta=meta)
    link = Link(PageRequest(url), arguments_of(crawler).with_changes(arguments), context, in_crawl=False)
    preview = await PreviewBuilder.of(crawler).build(link, response, follow_refresh=False)
    preview.item.depth = meta.get("depth", 0)
    _batches[response] = make_items(crawler, link, preview)[1]
    return preview.item


def _crawler_of(response: Response) -> Crawler:
    running = [crawler for crawler in crawlers if crawler.spider and crawler.engine.spider]
    if len(running) > 1:
        running = [
            each for each in running if each.engine.scraper.slot and response.request in each.engine.scraper.slot.active
        ]
    if not running:
        raise SetupError('preview_response needs a running crawl with ADDONS = {"imgspider.Addon": 100}.')
    return running[0]
