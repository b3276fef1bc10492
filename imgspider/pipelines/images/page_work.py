"""The parts that the pictures of all pages share, and what is known of one page's so far."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable, Sequence
from dataclasses import replace

from scrapy.crawler import Crawler
from scrapy.utils.datatypes import LocalCache

from imgspider.downloader.network import Network
from imgspider.imaging.candidates import Candidate
from imgspider.imaging.furniture import furniture_fault
from imgspider.middlewares.own_requests import OwnRequestsMiddleware
from imgspider.pipelines.images.guess_rules import GuessRules
from imgspider.pipelines.images.icons import IconFetcher
from imgspider.pipelines.images.keeping import Keeping, PictureMemory
from imgspider.pipelines.images.opt_outs import OptOutChecker
from imgspider.pipelines.images.processor import ImageProcessor, recognise_again
from imgspider.pipelines.images.requests import ImageRequests
from imgspider.previews.page_images import PageImages
from imgspider.previews.parser_pool import ParserPool
from imgspider.reasons import LinkError, is_temporary
from imgspider.storage.image_cache import ImageInfo
from imgspider.storage.run import Run
from imgspider.storage.takedowns import FORGOTTEN


class ImageServices:
    def __init__(self, crawler: Crawler, keeping: Keeping) -> None:
        network, robots = Network.of(crawler), OwnRequestsMiddleware.of(crawler).robots
        self.crawler, self.config, self.store = crawler, network.config, keeping.store
        self.run, self.parsers = Run.of(crawler), ParserPool.of(crawler)
        self.network, self.requests = network, ImageRequests(network)
        self.opt_outs = OptOutChecker(network, robots.files if robots else None)
        self.processor = ImageProcessor(self.config, self.store, keeping.images.takedowns, network.budget)
        self.icons = IconFetcher(self.requests, self.store)
        self.rules = GuessRules()
        self.furniture: LocalCache[str, bool] = LocalCache(20_000)  # the addresses that were refused as that

    async def close(self) -> None:
        await self.processor.close()
        if self.store:
            self.store.close()


class PageWork:
    def __init__(self, services: ImageServices, memory: PictureMemory, page: PageImages) -> None:
        self.services, self.memory, self.page = services, memory, page
        self.filters = services.config.filters(page.arguments)
        self.infos = {url: replace(file.info) for url, file in page.files.items() if file.info}
        # Files that have come and are not decoded yet, and thumbnails that may be handed to a caller.
        self.bodies = {url: file.body for url, file in page.files.items() if file.body}
        self.thumbnails: dict[str, bytes] = {}
        self.slots = asyncio.Semaphore(2 * services.config.concurrency_per_host)

    def recall(self, url: str) -> ImageInfo | None:
        """What this crawl has learnt."""
        if self.memory.takedowns.covers(url):
            return ImageInfo().fail(FORGOTTEN)
        return self.infos.get(url) or self._with_kind(self.memory.images.get(url))

    def remember(self, url: str, info: ImageInfo, *, final: bool = False) -> None:
        """A harvested URL has one record, so even a temporary failure is its answer for this crawl."""
        self.infos[url] = info
        if final or not is_temporary(info.reason, info.http_status):
            self.memory.images.put(url, info)

    def furniture_fault(self, candidate: Candidate, info: ImageInfo) -> LinkError | None:
        """No fault of the file's, so it is not remembered: a row may ask for it, or a later run want it."""
        if self.page.arguments.furniture or not info.size or (info.harvested and not info.from_earlier_run):
            return None
        return furniture_fault(replace(candidate, size=info.size, kind=info.kind, furniture=info.furniture))

    def was_kept(self, url: str) -> bool:
        """By an earlier run."""
        return bool(self.memory.earlier and self.memory.earlier.was_kept(url))

    async def earlier(self, url: str) -> ImageInfo | None:
        if not (runs := self.memory.earlier) or url in self.bodies:
            return None
        info = await runs.get(url, with_login=self.services.requests.has_login(url, self.page.context))
        return info.fail(FORGOTTEN) if info and runs.is_forgotten(url, info) else self._with_kind(info)

    def _with_kind(self, info: ImageInfo | None) -> ImageInfo | None:
        store = self.services.store
        if info and info.thumbnail_path and not info.kind and store and (file := store.local_path(info.thumbnail_path)):
            recognise_again(info, file)
        return info

    @contextlib.asynccontextmanager
    async def alone_with(self, urls: Sequence[str]) -> AsyncIterator[Callable[[str], None]]:
        """Wait until no other page is fetching any of these. Gives a function that lets one go early."""
        underway, done = self.memory.underway, asyncio.Event()
        while busy := [underway[url] for url in urls if url in underway]:
            await busy[0].wait()
        underway |= dict.fromkeys(urls, done)

        def release(url: str) -> None:
            if underway.get(url) is done:
                del underway[url]

        try:
            yield release
        finally:
            for url in urls:
                release(url)
            done.set()
