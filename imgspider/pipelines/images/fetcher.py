"""Fetch one page's image URLs, each at most once a crawl: from memory if possible, else from the network."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeVar

from scrapy.crawler import Crawler

from imgspider.config.model import Config
from imgspider.downloader.memory_budget import MemoryBudget
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.filters import SPRITE, is_sprite
from imgspider.imaging.fingerprint import Fingerprint
from imgspider.imaging.pickers import could_be_thumbnail
from imgspider.imaging.size import Size
from imgspider.items import CandidateRecord
from imgspider.pipelines.images.deduplicator import ImageDeduplicator, placeholder_fault
from imgspider.pipelines.images.earlier_runs import EarlierRuns
from imgspider.pipelines.images.icons import Icon, IconFetcher
from imgspider.pipelines.images.opt_outs import OptOutChecker
from imgspider.pipelines.images.processor import ImageProcessor, Original, recognise_again
from imgspider.pipelines.images.requests import ImageRequests, Meta, Wanted
from imgspider.pipelines.images.revalidation import is_fresh
from imgspider.previews.page_images import PageImages
from imgspider.reasons import LinkError, Reason, is_temporary
from imgspider.storage.image_cache import ImageInfo
from imgspider.storage.image_store import ImageStore
from imgspider.storage.known_images import KnownImages
from imgspider.storage.run import Run
from imgspider.storage.takedowns import FORGOTTEN, Takedowns

_TRY_WHAT_IS_SHOWN = (
    Reason.HTTP_ERROR,
    Reason.NOT_IMAGE,
    Reason.TOO_LARGE,
    Reason.CORRUPT,
    Reason.ROBOTS,
    Reason.DNS,
    Reason.CONNECTION,
    Reason.TLS,
    Reason.BLOCKED_ADDRESS,
)


Result = TypeVar("Result")


async def all_of(work: Iterable[Awaitable[Result]]) -> list[Result]:
    """Like `gather`, but nothing is still running when it raises."""
    results = []
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


@dataclass(slots=True)
class Download:
    url: str
    info: ImageInfo
    original: Original | None

    def discard(self) -> None:
        if self.original:
            self.original.discard()
        self.original = None


class ImageServices:
    """What the fetchers of all pages share."""

    def __init__(self, crawler: Crawler, store: ImageStore | None, memory: KnownImages | None) -> None:
        self.crawler = crawler
        self.config = Config.of(crawler)
        self.store = store
        self.memory = memory
        self.requests = ImageRequests(crawler)
        self.opt_outs = OptOutChecker(crawler)
        self.takedowns = memory.takedowns if memory else Takedowns()
        self.earlier = EarlierRuns(memory, store, self.config) if memory and memory.state and store else None
        self.processor = ImageProcessor(
            self.config, store, self.takedowns, MemoryBudget.of(crawler), in_crawl=memory is not None
        )
        self.deduplicator = ImageDeduplicator(memory, store) if memory and store else None
        self.icons = IconFetcher(crawler, store)
        self.underway: dict[str, asyncio.Event] = {}

    def close(self) -> None:
        self.processor.close()
        if self.store:
            self.store.close()


class ImageFetcher:
    def __init__(self, services: ImageServices, page: PageImages) -> None:
        self.page = page
        self.filters = services.config.filters(page.arguments)
        self.infos = {url: replace(file.info) for url, file in page.files.items() if file.info}
        self._services = services
        self._memory = services.memory
        self._bodies = {url: file.body for url, file in page.files.items() if file.body}
        self._thumbnails: dict[str, bytes] = {}
        self._slots = asyncio.Semaphore(2 * services.config.concurrency_per_host)

    def must_stop(self, *, midway: bool) -> bool:
        crawler = self._services.crawler
        return bool(Run.of(crawler).failure) or (midway and not crawler.engine.running)

    def thumbnails(self, candidates: Iterable[Candidate]) -> dict[str, bytes | Path]:
        paths = [info.thumbnail_path for each in candidates if (info := self.infos.get(each.url))]
        store = self._services.store
        found = {path: self._thumbnails.get(path) or (store and store.local_path(path)) for path in paths if path}
        return {path: thumbnail for path, thumbnail in found.items() if thumbnail}

    async def icon(self) -> Icon | None:
        page = self.page
        if not (page.icon_url and page.page_url):
            return None
        return await self._services.icons.get(page.icon_url, page.page_url, page.context)

    async def page_opt_out(self) -> LinkError | None:
        """What a site reserves for a page covers its pictures, wherever they are hosted."""
        page, opted_out = self.page, self.page.opted_out
        if not opted_out and page.page_url:
            asks_site = page.reserves_tdm is None
            opted_out = await self._services.opt_outs.by_site(page.page_url, page.context.renewed(), with_tdm=asks_site)
        # The record is this page's to write, so no other page may go on to store the picture.
        for candidate in page.harvest:
            if opted_out and self._memory and not self._memory.get(candidate.url):
                self._memory.put(candidate.url, ImageInfo().fail(opted_out))
        return opted_out

    def recall_all(self, candidates: Iterable[Candidate]) -> None:
        self.infos |= {each.url: info for each in candidates if (info := self.recall(each.url))}

    def recall(self, url: str) -> ImageInfo | None:
        """What this crawl has learnt."""
        if self._services.takedowns.covers(url):
            return ImageInfo().fail(FORGOTTEN)
        if url in self.infos or not self._memory:
            return self.infos.get(url)
        return self._with_kind(self._memory.get(url))

    def was_kept(self, url: str) -> bool:
        """By an earlier run."""
        return bool(self._services.earlier and self._services.earlier.was_kept(url))

    async def _earlier(self, url: str) -> ImageInfo | None:
        if not (runs := self._services.earlier) or url in self._bodies:
            return None
        info = await runs.get(url, with_login=self._services.requests.has_login(url, self.page.context))
        return info.fail(FORGOTTEN) if info and runs.is_forgotten(url, info) else self._with_kind(info)

    def _with_kind(self, info: ImageInfo | None) -> ImageInfo | None:
        store = self._services.store
        if info and info.thumbnail_path and not info.kind and store and (file := store.local_path(info.thumbnail_path)):
            recognise_again(info, file)
        return info

    async def probe(self, candidate: Candidate, would_win: Wanted) -> None:
        """Learn the size from the first bytes. A server that ignores the range is let finish only for a winner."""
        url = candidate.url
        if not (info := self.recall(url)):
            earlier = await self._earlier(url)
            info, body = await self._get(url, candidate, would_win, earlier, harvest=False, probe=True)
            if body:
                self._bodies[url] = body
            elif info.reason and candidate.fallback_url:
                info = ImageInfo()
            elif info.reason or info.size:
                self._remember(url, info)
        self.infos[url] = info

    async def fetch(self, candidates: Sequence[Candidate], *, harvest: bool) -> None:
        """Fill `infos` for these. With `harvest`, new pictures are kept."""
        async with self.alone_with([each.url for each in candidates]) as release:
            unknown = []
            for candidate in candidates:
                info = self.recall(candidate.url)
                if info and self._is_enough(candidate, info, harvest) and not self._is_held(candidate):
                    self.infos[candidate.url] = info
                    release(candidate.url)
                else:
                    unknown.append(candidate)
            downloads = await all_of(self.download(each, harvest=harvest) for each in unknown)
            await self.admit(downloads, final=harvest)

    @contextlib.asynccontextmanager
    async def alone_with(self, urls: Sequence[str]) -> AsyncIterator[Callable[[str], None]]:
        """Wait until no other page is fetching any of these. Gives a function that lets one go early."""
        underway, done = self._services.underway, asyncio.Event()
        while busy := [underway[url] for url in urls if url in underway]:
            await busy[0].wait()
        underway |= dict.fromkeys(urls if self._memory else (), done)

        def release(url: str) -> None:
            if underway.get(url) is done:
                del underway[url]

        try:
            yield release
        finally:
            for url in urls:
                release(url)
            done.set()

    def _is_held(self, candidate: Candidate) -> bool:
        """A PDF's first page or a song's cover, which is known by its file's address and has yet to be read."""
        return candidate.source is Source.EMBEDDED and candidate.url in self._bodies

    def fingerprint_of(self, image_id: str) -> Fingerprint | None:
        return kept.fingerprint if self._memory and (kept := self._memory.picture(image_id)) else None

    def _is_enough(self, candidate: Candidate, info: ImageInfo, harvest: bool) -> bool:
        if info.reason or (info.size and not self._wanted(candidate, harvest)(info.size)):
            return True
        if harvest and info.size and not self.filters.objection(info.size):
            return info.harvested
        return bool(info.thumbnail_path)

    async def download(
        self, candidate: Candidate, *, harvest: bool = True, any_size: bool = False, anew: bool = False
    ) -> Download:
        """Nothing is kept or remembered until `admit`. A picture that is as an earlier run saw it has no file."""
        async with self._slots:
            await self._services.processor.wait_for_room()
            wanted = (lambda size: True) if any_size else self._wanted(candidate, harvest)
            earlier = None if anew else await self._earlier(candidate.url)
            earlier = earlier if earlier and self._is_enough(candidate, earlier, harvest) else None
            download = Download(candidate.url, *await self._fetch_one(candidate, wanted, earlier, harvest))
        if not any_size:
            self._discard_if_refused(download)
        if self.page.context.on_picture and (info := download.info).thumbnail_path and not info.reason:
            seen = CandidateRecord(
                url=candidate.url,
                source=candidate.source,
                width=info.width,
                height=info.height,
                score=1,
                why="not ranked yet",
                thumbnail_path=info.thumbnail_path,
            )
            self.page.context.on_picture(asdict(seen))
        return download

    async def admit(self, downloads: Sequence[Download], *, final: bool = True) -> None:
        for each in downloads:
            self._discard_if_refused(each)
            if self._services.earlier:  # so that none of the others is taken for a copy of what this one used to be
                self._remember(each.url, each.info, final=final)
        if deduplicator := self._services.deduplicator:
            await deduplicator.admit([(each.url, each.info, each.original) for each in downloads if each.original])
        for each in downloads:
            self._remember(each.url, each.info, final=final)

    def _discard_if_refused(self, download: Download) -> None:
        if download.info.reason or (download.info.size and self.filters.objection(download.info.size)):
            download.discard()

    async def _fetch_one(
        self, candidate: Candidate, wanted: Wanted, earlier: ImageInfo | None, harvest: bool
    ) -> tuple[ImageInfo, Original | None]:
        if candidate.data:
            self._bodies[candidate.url] = candidate.data
        info, body = await self._get(candidate.url, candidate, wanted, earlier, harvest=harvest)
        if info.reason in _TRY_WHAT_IS_SHOWN and candidate.fallback_url and not info.from_earlier_run:
            shown, body = await self._get(candidate.fallback_url, candidate, wanted, earlier, harvest=harvest)
            is_worse = shown.reason not in (None, Reason.OPTED_OUT)
            info = info if is_worse else replace(shown, stand_in_url=candidate.fallback_url)
        if self._services.takedowns.covers(info.final_url):
            info.fail(FORGOTTEN)
        if info.reason or body is None or (info.size and not wanted(info.size)):
            return info, None
        thumbnail, original = await self._services.processor.process(info, body, wanted, harvest=harvest)
        if thumbnail and info.thumbnail_path and not harvest:
            self._thumbnails[info.thumbnail_path] = thumbnail
        if fault := placeholder_fault(candidate.url, info):
            info.fail(fault)
        if harvest and is_sprite(replace(candidate, style=info.style)):
            info.fail(SPRITE)
        return info, original

    async def _get(
        self,
        url: str,
        candidate: Candidate,
        wanted: Wanted,
        earlier: ImageInfo | None,
        *,
        harvest: bool,
        probe: bool = False,
    ) -> tuple[ImageInfo, bytes | None]:
        page, services = self.page, self._services
        # In a crawl that follows links each image has its own time, so that a large gallery is not cut short.
        in_harvest = harvest and page.arguments.depth > 0
        context = page.context.renewed() if in_harvest else page.context
        earlier = earlier if earlier and url == (earlier.stand_in_url or candidate.url) else None
        info = self.infos.get(url) or ImageInfo()
        try:
            if body := self._bodies.pop(url, None):
                services.requests.measure(info, body)
                return info, body
            if harvest and (refusal := await services.opt_outs.by_site(url, context)):
                raise refusal
            if earlier and (earlier.reason or is_fresh(earlier)):
                await services.opt_outs.check_robots(url, context)
                return earlier, None
        except LinkError as error:
            return info.fail(error), None
        meta: Meta = {"in_harvest": in_harvest} if harvest else {"download_timeout": self._timeout()}
        meta |= {"referrer_policy": candidate.referrer_policy} if candidate.referrer_policy else {}
        objection = services.opt_outs.by_headers if harvest else None
        return await services.requests.get(
            url, page.page_url, context, wanted, meta, probe=probe, objection=objection, earlier=earlier
        )

    def _timeout(self) -> float:
        """A slow picture must leave time for the next candidate."""
        return min(self._services.config.download_timeout, max(0.05, self.page.context.seconds_left / 2))

    def _remember(self, url: str, info: ImageInfo, *, final: bool = False) -> None:
        """A harvested URL has one record, so even a temporary failure is its answer for this crawl."""
        self.infos[url] = info
        if self._memory and (final or not is_temporary(info.reason, info.http_status)):
            self._memory.put(url, info)

    def _wanted(self, candidate: Candidate, harvest: bool) -> Wanted:
        def wanted(size: Size) -> bool:
            if harvest and not self.filters.objection(size):
                return True
            return could_be_thumbnail(self.page.arguments.picker, candidate, size, self.filters)

        return wanted
