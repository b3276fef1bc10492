"""`imgspider.preview_response`: the preview of a response that someone else's spider has fetched."""

from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.context import CrawlerContext
from imgspider.downloader import internals
from imgspider.downloader.fetch import Fetch
from imgspider.downloader.link_context import LinkContext
from imgspider.items import PreviewItem
from imgspider.middlewares.own_requests import guard_own_requests
from imgspider.previews.builder import PreviewBuilder
from imgspider.previews.link import Link
from imgspider.previews.page_images import ImageBatch
from imgspider.previews.records import page_images, ranked_images
from imgspider.reasons import SetupError
from imgspider.storage.page_request import PageRequest
from imgspider.urls.parsing import resolve

# Those that have the add-on. A response does not say which crawler it is from.
crawlers: WeakSet[Crawler] = WeakSet()
# Not in the response's meta, which its spider may copy into a request that is pickled.
_batches: WeakKeyDictionary[Response, ImageBatch] = WeakKeyDictionary()
_GUEST = "_imgspider_guest"


class _Guest:
    """The preview core, in a crawler whose spider is someone else's."""

    def __init__(self, context: CrawlerContext) -> None:
        guard_own_requests(context)
        self._config, self._arguments, self._batches = context.config, context.arguments, context.batches
        self._builder = PreviewBuilder(context.network, context.parsers, context.run)

    async def preview(self, response: Response, changes: Mapping[str, Any]) -> PreviewItem:
        meta = response.meta if response.request else {}
        requested = meta.get("redirect_urls", [response.url])[0]
        if not (url := resolve(requested, requested)):
            raise ValueError(f"preview_response needs a response from an http or https address, not {requested}.")
        fetch = Fetch.carried_by(response.request)
        context = fetch.context if fetch else LinkContext(self._config.link_timeout, meta=meta)
        link = Link(PageRequest(url), self._arguments.with_changes(changes), context)
        preview = await self._builder.build(link, response, follow_refresh=False)
        preview.item.depth = meta.get("depth", 0)
        images = page_images(link, preview, ranked_images(link, preview, self._config.filters(link.arguments)))
        _batches[response] = self._batches.add(ImageBatch(images), [preview.item])
        return preview.item


async def preview_response(response: Response, **arguments: Any) -> PreviewItem:
    """Yield the result from your callback, and the pipelines add its thumbnail. Keywords are spider arguments."""
    running = [crawler for crawler in crawlers if crawler.spider and crawler.engine.spider]
    if len(running) > 1:
        running = [each for each in running if internals.is_scraping(each, response.request)]
    if not running:
        raise SetupError('preview_response needs a running crawl with ADDONS = {"imgspider.Addon": 100}.')
    parts = vars(running[0])
    guest: _Guest = parts.get(_GUEST) or parts.setdefault(_GUEST, _Guest(CrawlerContext.of(running[0])))
    return await guest.preview(response, arguments)
