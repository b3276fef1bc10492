"""Get a page's images, each at most once a crawl: from memory if possible, else from the network."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.pickers import could_be_thumbnail
from imgspider.imaging.size import Size
from imgspider.pipelines.images.page_work import PageWork
from imgspider.pipelines.images.requests import RequestOptions, Wanted
from imgspider.pipelines.images.revalidation import is_fresh
from imgspider.reasons import NETWORK_FAULTS, LinkError, Reason
from imgspider.storage.image_cache import ImageInfo, address_of
from imgspider.storage.takedowns import FORGOTTEN

_TRY_WHAT_IS_SHOWN = (NETWORK_FAULTS - {Reason.TIMEOUT}) | {
    *(Reason.HTTP_ERROR, Reason.NOT_IMAGE, Reason.TOO_LARGE, Reason.CORRUPT, Reason.ROBOTS, Reason.BLOCKED_ADDRESS),
    Reason.NOT_ARCHIVED,
}

Result = TypeVar("Result")


async def all_of(work: Iterable[Awaitable[Result]]) -> list[Result]:
    """Like `gather`, but nothing is still running when it raises."""
    if len(work := list(work)) == 1:
        return [await work[0]]
    results = []
    for result in await asyncio.gather(*work, return_exceptions=True):
        if isinstance(result, BaseException):
            raise result
        results.append(result)
    return results


class ImageDownloader(ABC):
    """The harvest and the thumbnail search each say which images they want, how to ask and what to make of them."""

    def __init__(self, work: PageWork) -> None:
        self.work, self._page, self._services = work, work.page, work.services

    async def fetch(self, candidate: Candidate) -> None:
        """Fill in the work's `infos`, with only as much as this page would have learnt if it were the first."""
        info = await self.get(candidate)
        is_unwanted = info.size and not self._wants(candidate, info.size) and info.reason is not Reason.TOO_LARGE
        self.work.infos[candidate.url] = info.measures() if is_unwanted else info

    async def get(self, candidate: Candidate, *, to_compare: bool = False) -> ImageInfo:
        """The largest rendition, or else the one that the page shows. `to_compare` needs its pixels, at any size."""
        info = await self._get_once(candidate, None, to_compare)
        if info.reason in _TRY_WHAT_IS_SHOWN and candidate.fallback_url:
            shown = await self._get_once(candidate, candidate.fallback_url, to_compare)
            return shown if shown.reason in (None, Reason.OPTED_OUT) else info
        return info

    async def _get_once(self, candidate: Candidate, stand_in_url: str | None, to_compare: bool) -> ImageInfo:
        work, url = self.work, stand_in_url or candidate.url
        if work.memory.takedowns.covers(candidate.url, url):
            return ImageInfo().fail(FORGOTTEN)
        async with work.alone_with(address := address_of(candidate.url, stand_in_url)):
            known = work.recall(address)
            # A PDF's first page or a song's cover is known by its file's address, and has yet to be read.
            is_at_hand = url in work.bodies and (candidate.source is Source.EMBEDDED or (known and known.reason))
            if known and not is_at_hand and self._is_enough(candidate, known, to_compare):
                return known
            async with work.slots:
                await self._services.processor.wait_for_room()
                wanted: Wanted = (lambda size: True) if to_compare else partial(self._wants, candidate)
                earlier = None if to_compare else await work.earlier(candidate.url)
                earlier = None if self._page.arguments.record else earlier  # a recording needs the file itself
                is_of_use = earlier and earlier.stand_in_url == stand_in_url and self._is_enough(candidate, earlier)
                info, body = await self._request(url, candidate, wanted, earlier if is_of_use else None)
                info.stand_in_url = stand_in_url
                if work.memory.takedowns.covers(info.final_url):
                    info.fail(FORGOTTEN)
                is_wanted = not info.reason and not (info.size and not wanted(info.size))
                await self._learn(candidate, info, body if is_wanted else None, wanted)
            return info

    async def _request(
        self, url: str, candidate: Candidate, wanted: Wanted, earlier: ImageInfo | None, *, probe: bool = False
    ) -> tuple[ImageInfo, bytes | None]:
        file = self._page.files.get(url)
        info = replace(file.info) if file and file.info else ImageInfo()
        try:
            if body := self.work.bodies.pop(url, None) or candidate.data or (file and file.body):
                self._services.requests.measure(info, body)
                return info, body
            if info.reason:
                return info, None
            options = await self._request_options(url)
            if earlier and (earlier.reason or is_fresh(earlier)):
                await self._services.opt_outs.check_robots(url, options.context)
                return earlier, None
        except LinkError as error:
            return info.fail(error), None
        if candidate.referrer_policy:
            options.meta["referrer_policy"] = candidate.referrer_policy
        return await self._services.requests.get(
            url, self._page.page_url, options, wanted, probe=probe, earlier=earlier
        )

    def _wants(self, candidate: Candidate, size: Size) -> bool:
        return could_be_thumbnail(self._page.arguments.picker, candidate, size, self.work.filters)

    def _is_enough(self, candidate: Candidate, info: ImageInfo, to_compare: bool = False) -> bool:
        return bool(info.reason or info.thumbnail_path or (info.size and not self._wants(candidate, info.size)))

    @abstractmethod
    async def _request_options(self, url: str) -> RequestOptions:
        """Raises LinkError where the image must not be asked for."""

    @abstractmethod
    async def _learn(self, candidate: Candidate, info: ImageInfo, body: bytes | None, wanted: Wanted) -> None:
        """Complete the info from the file, if it has come, and remember it."""
