"""Get one page's pictures, each at most once a crawl: from memory if possible, else from the network."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.pickers import could_be_thumbnail
from imgspider.imaging.size import Size
from imgspider.pipelines.images.page_work import PageWork
from imgspider.pipelines.images.processor import Original
from imgspider.pipelines.images.requests import Terms, Wanted
from imgspider.pipelines.images.revalidation import is_fresh
from imgspider.reasons import LinkError, Reason
from imgspider.storage.image_cache import ImageInfo
from imgspider.storage.takedowns import FORGOTTEN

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
    candidate: Candidate
    info: ImageInfo
    original: Original | None

    @property
    def url(self) -> str:
        return self.candidate.url

    def discard(self) -> None:
        if self.original:
            self.original.discard()
        self.original = None


class PictureDownloader(ABC):
    """The harvest and the thumbnail search each say which pictures they want, how to ask and what to make of them."""

    def __init__(self, work: PageWork) -> None:
        self.work, self._page, self._services = work, work.page, work.services

    async def fetch(self, candidates: Sequence[Candidate]) -> None:
        """Fill the work's `infos` for these."""
        work, unknown = self.work, []
        async with work.alone_with([each.url for each in candidates]) as release:
            for candidate in candidates:
                # A PDF's first page or a song's cover is known by its file's address, and has yet to be read.
                is_held = candidate.source is Source.EMBEDDED and candidate.url in work.bodies
                if not is_held and (info := work.recall(candidate.url)) and self._is_enough(candidate, info):
                    work.infos[candidate.url] = info
                    release(candidate.url)
                else:
                    unknown.append(candidate)
            await self.admit(await all_of(map(self.download, unknown)))

    async def download(self, candidate: Candidate, *, any_size: bool = False, anew: bool = False) -> Download:
        """Nothing is kept or remembered until `admit`. A picture that is as an earlier run saw it has no file."""
        async with self.work.slots:
            await self._services.processor.wait_for_room()
            wanted: Wanted = (lambda size: True) if any_size else partial(self._wants, candidate)
            earlier = None if anew else await self.work.earlier(candidate.url)
            earlier = earlier if earlier and self._is_enough(candidate, earlier) else None
            info, body = await self._get_any(candidate, wanted, earlier)
            if info.reason or body is None or (info.size and not wanted(info.size)):
                return Download(candidate, info, None)
            return Download(candidate, info, await self._process(candidate, info, body, wanted))

    async def _get_any(
        self, candidate: Candidate, wanted: Wanted, earlier: ImageInfo | None
    ) -> tuple[ImageInfo, bytes | None]:
        """The largest rendition, or else the one that the page shows."""
        if candidate.data:
            self.work.bodies[candidate.url] = candidate.data
        info, body = await self._get(candidate.url, candidate, wanted, earlier)
        if info.reason in _TRY_WHAT_IS_SHOWN and candidate.fallback_url and not info.from_earlier_run:
            shown, body = await self._get(candidate.fallback_url, candidate, wanted, earlier)
            is_worse = shown.reason not in (None, Reason.OPTED_OUT)
            info = info if is_worse else replace(shown, stand_in_url=candidate.fallback_url, is_page=info.is_page)
        if self.work.memory.takedowns.covers(info.final_url):
            info.fail(FORGOTTEN)
        return info, body

    async def _get(
        self, url: str, candidate: Candidate, wanted: Wanted, earlier: ImageInfo | None, *, probe: bool = False
    ) -> tuple[ImageInfo, bytes | None]:
        earlier = earlier if earlier and url == (earlier.stand_in_url or candidate.url) else None
        info = self.work.infos.get(url) or ImageInfo()
        try:
            if body := self.work.bodies.pop(url, None):
                self._services.requests.measure(info, body)
                return info, body
            terms = await self._terms(url)
            if earlier and (earlier.reason or is_fresh(earlier)):
                await self._services.opt_outs.check_robots(url, terms.context)
                return earlier, None
        except LinkError as error:
            return info.fail(error), None
        if candidate.referrer_policy:
            terms.meta["referrer_policy"] = candidate.referrer_policy
        return await self._services.requests.get(url, self._page.page_url, terms, wanted, probe=probe, earlier=earlier)

    def _wants(self, candidate: Candidate, size: Size) -> bool:
        return could_be_thumbnail(self._page.arguments.picker, candidate, size, self.work.filters)

    def _is_enough(self, candidate: Candidate, info: ImageInfo) -> bool:
        return bool(info.reason or info.thumbnail_path or (info.size and not self._wants(candidate, info.size)))

    @abstractmethod
    async def _terms(self, url: str) -> Terms:
        """Raises LinkError where the picture must not be asked for."""

    @abstractmethod
    async def _process(self, candidate: Candidate, info: ImageInfo, body: bytes, wanted: Wanted) -> Original | None: ...

    @abstractmethod
    async def admit(self, downloads: Sequence[Download]) -> None: ...
