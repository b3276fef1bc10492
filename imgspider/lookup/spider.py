"""The `preview` spider, kept open and given one link at a time: the engine of the service and of the Python API."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from scrapy import signals
from scrapy.exceptions import DontCloseSpider

from imgspider.config.arguments import Arguments
from imgspider.config.model import Config
from imgspider.downloader.link_context import LinkContext, Login
from imgspider.downloader.transport import GuardedTransport
from imgspider.items import PreviewItem, as_preview_item, as_record
from imgspider.middlewares.completion import OpenPage, PageCompletionMiddleware
from imgspider.pipelines.thumbnail import attach_pictures
from imgspider.previews.link import Link
from imgspider.previews.records import failed_preview
from imgspider.reasons import LinkError, Reason
from imgspider.spiders.preview import ABOVE_COMMAND_LINE, PreviewSpider
from imgspider.storage.page_request import PageRequest
from imgspider.storage.run import Run

# One person's look-up of one link is no crawl, so robots.txt does not apply unless the operator says so.
LOOKUP_DEFAULTS = {
    "ROBOTSTXT_OBEY": False,
    "CONCURRENT_REQUESTS": 256,
    "RETRY_TIMES": 1,
    "SCRAPER_SLOT_MAX_ACTIVE_SIZE": 256 * 1024 * 1024,
}
LOOKUP_ARGUMENTS = {"images": "best", "icons": "true"}


@dataclass(slots=True)
class Lookup:
    request: PageRequest
    context: LinkContext
    result: asyncio.Future[PreviewItem] = field(default_factory=asyncio.Future)
    # The preview without its images, as soon as the page has been read.
    text: asyncio.Future[PreviewItem] = field(default_factory=asyncio.Future)


class LookupSpider(PreviewSpider):
    runs_a_job = False

    @classmethod
    def update_settings(cls, settings: Any) -> None:
        super().update_settings(settings)
        for name in ("JOBDIR", "IMGSPIDER_STATE"):
            settings.set(name, None, ABOVE_COMMAND_LINE)

    async def start(self) -> AsyncIterator[Any]:
        self.crawler.signals.connect(self._stay_open, signals.spider_idle)
        GuardedTransport.of(self.crawler).has_bounded_pages = True  # by whoever gives it the links
        return
        yield

    def _stay_open(self) -> None:
        raise DontCloseSpider

    def look_up(
        self, page: PageRequest, login: Login | None, arguments: Arguments, headers: dict[str, str] | None = None
    ) -> Lookup:
        lookup = Lookup(page, LinkContext(Config.of(self.crawler).link_timeout, login))
        lookup.context.deny = arguments.deny
        link = Link(page, arguments, lookup.context, in_crawl=False, on_text=lookup.text.set_result)
        open_page = OpenPage(page, lambda done: lookup.result.set_result(self._result(done)))
        request = PageCompletionMiddleware.of(self.crawler).watch(self.prepare_request(page, link=link), open_page)
        request.headers.update(headers or {})
        self.crawler.engine.crawl(request)
        return lookup

    def _result(self, done: OpenPage) -> PreviewItem:
        for item in done.items:
            if as_record(item, "preview") is not None:
                preview = as_preview_item(item)
                if preview is not item and done.images:  # a dict has no place for the pictures' bytes
                    attach_pictures(preview, done.images)
                return preview
        if done.interrupted:
            error = LinkError(Reason.INTERNAL, Run.of(self.crawler).failure or "The previewer is stopping.")
        else:
            error = LinkError(Reason.IGNORED, "A middleware or a pipeline dropped the preview.")
        return failed_preview(self.crawler, done.request, error)
