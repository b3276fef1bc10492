"""Look at image URLs, each at most once a crawl: from memory if possible, else from the network."""

import asyncio
import contextlib
from collections.abc import Sequence
from dataclasses import replace

from scrapy.crawler import Crawler

from imgspider.config import Config
from imgspider.frontier.job import Job
from imgspider.frontier.looks import Look, image_key
from imgspider.frontier.visit import Visit
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.pickers import could_be_thumbnail
from imgspider.imaging.size import Size
from imgspider.pipelines.darkroom import Darkroom, Original
from imgspider.pipelines.downloads import Downloads, Wanted
from imgspider.pipelines.keeper import Keeper, placeholder_fault
from imgspider.pipelines.reservations import Reservations
from imgspider.pipelines.store import Store, thumbnail_path
from imgspider.reasons import LinkError, Reason, is_temporary

_TRY_WHAT_IS_SHOWN = (
    Reason.HTTP_ERROR,
    Reason.NOT_IMAGE,
    Reason.TOO_LARGE,
    Reason.CORRUPT,
    Reason.ROBOTS,
    Reason.DNS,
    Reason.BLOCKED_ADDRESS,
)


class Lookout:
    def __init__(self, crawler: Crawler, job: Job, store: Store) -> None:
        self._config = Config.of(crawler)
        self._job = job
        self._store = store
        self._downloads = Downloads(crawler)
        self._reservations = Reservations(crawler)
        self._darkroom = Darkroom(self._config, store)
        self._keeper = Keeper(job, store)
        self._underway: dict[str, asyncio.Event] = {}

    async def check_page(self, visit: Visit) -> None:
        """A site's TDM reservation for a page covers its pictures, wherever they are hosted."""
        if not visit.opted_out and visit.reserves_tdm is None:
            with contextlib.suppress(LinkError):  # the pictures on this host will fail for the same reason, and say so
                visit.opted_out = await self._reservations.by_site(_page_url(visit), visit.errand)
        # The record is this page's to write, so no other page may go on to store the picture.
        for item, _ in visit.images:
            if visit.opted_out and not self._job.looks.get(key := image_key(item.url)):
                self._job.looks.put(key, Look().fail(visit.opted_out))

    def recall(self, visit: Visit, url: str) -> Look | None:
        if url in visit.looks or visit.alone:
            return visit.looks.get(url)
        if known := self._job.looks.get(key := image_key(url)):
            return known[0]
        look = self._job.history.look(key) if self._job.history else None
        if look and look.sha256:
            thumbnails = [thumbnail_path(look.sha256, name) for name in self._config.boxes]
            self._store.take_over(filter(None, [look.path, *thumbnails]))
        return look

    async def probe(self, visit: Visit, candidate: Candidate, would_win: Wanted) -> None:
        """Learn the size from the first bytes. A server that ignores the range is let finish only for a winner."""
        url = candidate.url
        if not (look := self.recall(visit, url)):
            look, body = await self._downloads.get(
                url, _page_url(visit), visit.errand, would_win, probe=True, patience=self._patience(visit)
            )
            if body:
                visit.bodies[url] = body
            elif look.reason and candidate.fallback_url:
                look = Look()
            elif look.reason or look.size:
                self._remember(visit, url, look)
        visit.looks[url] = look

    async def see(self, visit: Visit, candidates: Sequence[Candidate], *, harvest: bool) -> None:
        """Fill `visit.looks` for these. With `harvest`, new pictures are kept."""
        while busy := [
            self._underway[each.url] for each in candidates if each.url in self._underway and not visit.alone
        ]:
            await busy[0].wait()
        unknown = []
        for candidate in candidates:
            look = self.recall(visit, candidate.url)
            if look and self._is_enough(visit, candidate, look, harvest) and candidate.source is not Source.EMBEDDED:
                visit.looks[candidate.url] = look
            else:
                unknown.append(candidate)
        done = asyncio.Event()
        shared = [] if visit.alone else [candidate.url for candidate in unknown]
        self._underway |= dict.fromkeys(shared, done)
        try:
            await self._see_unknown(visit, unknown, harvest)
        finally:
            for url in shared:
                del self._underway[url]
            done.set()

    def _is_enough(self, visit: Visit, candidate: Candidate, look: Look, harvest: bool) -> bool:
        if look.reason or (look.size and not _wanted(visit, candidate, harvest)(look.size)):
            return True
        if harvest and look.size and not visit.arguments.filters.objection(look.size):
            return look.harvested
        return bool(look.thumbnail_path)

    async def _see_unknown(self, visit: Visit, candidates: Sequence[Candidate], harvest: bool) -> None:
        places = asyncio.Semaphore(2 * self._config.concurrency_per_host)

        async def one(candidate: Candidate) -> tuple[Look, Original | None]:
            async with places:
                await self._darkroom.wait_for_room()
                return await self._see_one(visit, candidate, harvest)

        results = await asyncio.gather(*map(one, candidates), return_exceptions=True)
        seen = []
        for candidate, result in zip(candidates, results, strict=True):
            if isinstance(result, BaseException):
                raise result
            seen.append((candidate.url, *result))
        await self._keeper.admit([(url, look, original) for url, look, original in seen if original])
        for url, look, _ in seen:
            self._remember(visit, url, look, final=harvest)

    async def _see_one(self, visit: Visit, candidate: Candidate, harvest: bool) -> tuple[Look, Original | None]:
        wanted = _wanted(visit, candidate, harvest)
        look, body = await self._get(visit, candidate.url, wanted, harvest)
        if look.reason in _TRY_WHAT_IS_SHOWN and candidate.fallback_url:
            shown, body = await self._get(visit, candidate.fallback_url, wanted, harvest)
            look = look if shown.reason else replace(shown, stand_in_url=candidate.fallback_url)
        if look.reason or body is None or (look.size and not wanted(look.size)):
            return look, None
        original = await self._darkroom.develop(look, body, wanted, harvest=harvest)
        if fault := placeholder_fault(candidate.url, look):
            look.fail(fault)
        if original and (look.reason or (look.size and visit.arguments.filters.objection(look.size))):
            original.spooled.unlink()
            return look, None
        return look, original

    async def _get(self, visit: Visit, url: str, wanted: Wanted, harvest: bool) -> tuple[Look, bytes | None]:
        # In a crawl that follows links each image has its own time, so that a large gallery is not cut short.
        patient = harvest and visit.arguments.depth > 0
        errand = visit.errand.renewed() if patient else visit.errand
        look = visit.looks.get(url) or Look()
        try:
            if body := visit.bodies.pop(url, None):
                self._downloads.measure(look, body)
                return look, body
            if harvest and (refusal := await self._reservations.by_site(url, errand)):
                raise refusal
        except LinkError as error:
            return look.fail(error), None
        return await self._downloads.get(
            url,
            _page_url(visit),
            errand,
            wanted,
            objection=self._reservations.by_headers if harvest else None,
            patience=None if harvest else self._patience(visit),
            retry_timeout=patient,
        )

    def _patience(self, visit: Visit) -> float:
        """A slow picture must leave time for the next candidate."""
        return min(self._config.download_timeout, max(0.05, visit.errand.seconds_left / 2))

    def _remember(self, visit: Visit, url: str, look: Look, *, final: bool = False) -> None:
        """A harvested URL has one record, so even a temporary failure is its answer for this crawl."""
        visit.looks[url] = look
        if not visit.alone and (final or not is_temporary(look.reason, look.http_status)):
            self._job.looks.put(image_key(url), look)

    def close(self) -> None:
        self._darkroom.close()


def _page_url(visit: Visit) -> str:
    assert visit.preview
    return visit.preview.final_url or visit.task.url


def _wanted(visit: Visit, candidate: Candidate, harvest: bool) -> Wanted:
    arguments = visit.arguments

    def wanted(size: Size) -> bool:
        if harvest and not arguments.filters.objection(size):
            return True
        return could_be_thumbnail(arguments.picker, candidate, size, arguments.filters)

    return wanted
