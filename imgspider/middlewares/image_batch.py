"""Fit a page's image work to the image items that have really left the spider."""

from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.context import CrawlerContext
from imgspider.items import as_record
from imgspider.middlewares.completion import OpenPage
from imgspider.previews.page_images import ImageBatches

# A callback that never stops yielding must not be waited for.
_MOST_HELD = 10_000


class ImageBatchMiddleware:
    """The first item starts the downloads for the whole page, so the items are held until the last has been seen."""

    def __init__(self, batches: ImageBatches) -> None:
        self._batches = batches

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(CrawlerContext.of(crawler).batches)

    async def process_spider_output(self, response: Response, result: AsyncIterator[Any]) -> AsyncIterator[Any]:
        held: list[Any] = []
        page, error = OpenPage.carried_by(response.request), None
        try:
            async for output in result:
                if (
                    isinstance(output, Request)
                    or not (page and page.batch and page.batch.recorded)
                    or len(held) >= _MOST_HELD
                ):
                    yield output
                else:
                    held.append(output)
        except Exception as raised:
            error = raised
        if page and page.batch and held and len(held) < _MOST_HELD:
            images = (as_record(item, "image") for item in held)
            self._batches.keep_only(page.batch, {image["url"] for image in images if image is not None})
        for item in held:
            yield item
        if error:
            raise error
