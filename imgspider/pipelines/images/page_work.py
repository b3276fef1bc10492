"""The parts that the pictures of all pages share, and what is known of one page's so far."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace

from scrapy.utils.datatypes import LocalCache

from imgspider.context import CrawlerContext
from imgspider.imaging.candidates import Candidate
from imgspider.imaging.fingerprint import Fingerprint
from imgspider.imaging.furniture import place_fault
from imgspider.middlewares.own_requests import guard_own_requests
from imgspider.pipelines.images.icons import IconFetcher
from imgspider.pipelines.images.processor import ImageProcessor, recognise_again
from imgspider.pipelines.images.requests import ImageRequests
from imgspider.pipelines.images.storage_policy import ImageMemory, StoragePolicy
from imgspider.previews.page_images import PageImages
from imgspider.reasons import LinkError
from imgspider.storage.image_cache import ImageInfo
from imgspider.storage.takedowns import FORGOTTEN


class ImageServices:
    def __init__(self, context: CrawlerContext, policy: StoragePolicy) -> None:
        network = context.network
        self.crawler, self.config, self.store = context.crawler, context.config, policy.store
        self.run, self.batches = context.run, context.batches
        self.network, self.requests = network, ImageRequests(network)
        context.obeys_robots = guard_own_requests(context)
        self.opt_outs = context.opt_outs
        self.processor = ImageProcessor(self.config, self.store, policy.images.takedowns, network.budget)
        self.icons = IconFetcher(self.requests, self.store)
        # Whether one file is the original of another, since many pages may make the same guess.
        self.proofs: LocalCache[tuple[object, ...], bool] = LocalCache(20_000)

    async def close(self) -> None:
        await self.processor.close()
        if self.store:
            self.store.close()


class PageWork:
    def __init__(self, services: ImageServices, memory: ImageMemory, page: PageImages) -> None:
        self.services, self.memory, self.page = services, memory, page
        self.filters = services.config.filters(page.arguments)
        # What the page goes by, and all that it has been told, of which a look-up has no other memory.
        self.infos = {url: replace(file.info) for url, file in page.files.items() if file.info}
        self._known: dict[str, ImageInfo] = {}
        self._fingerprints: dict[str | None, Fingerprint] = {}
        # Files that have come and are not decoded yet, and thumbnails that may be handed to a caller.
        self.bodies = {url: file.body for url, file in page.files.items() if file.body}
        self.thumbnails: dict[str, bytes] = {}
        self.sources: dict[str | None, bytes] = {}
        self.slots = asyncio.Semaphore(2 * services.config.concurrency_per_host)

    def recall(self, address: str) -> ImageInfo | None:
        """What this crawl has learnt."""
        return self._known.get(address) or self._with_kind(self.memory.images.get(address))

    def remember(self, address: str, info: ImageInfo, *, even_if_retryable: bool = False) -> None:
        self._known[address] = info
        if even_if_retryable or not info.retryable:
            self.memory.images.put(address, info)

    def add_fingerprint(self, sha256: str, fingerprint: Fingerprint) -> None:
        self._fingerprints[sha256] = fingerprint
        self.memory.images.add_fingerprint(sha256, fingerprint)
        if self.memory.observations:
            self.memory.observations.add_fingerprint(sha256, fingerprint)

    def fingerprint(self, info: ImageInfo) -> Fingerprint | None:
        return self._fingerprints.get(info.sha256) or self.memory.images.fingerprint(info.sha256)

    def place_fault(self, candidate: Candidate, info: ImageInfo) -> LinkError | None:
        """No fault of the file's, so it is not remembered: another page, or a later run, may want it."""
        return place_fault(
            replace(candidate, size=info.size, style=info.style, kind=info.kind, furniture=info.furniture)
        )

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
    async def alone_with(self, address: str) -> AsyncIterator[None]:
        """Wait until no other page is fetching it."""
        underway = self.memory.underway
        while address in underway:
            await underway[address].wait()
        underway[address] = asyncio.Event()
        try:
            yield
        finally:
            underway.pop(address).set()
