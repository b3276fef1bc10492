"""Look at as few of a page's candidates as it takes to know the winner."""

import asyncio
from dataclasses import replace

from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.classic import trusted
from imgspider.imaging.filters import is_sprite, placeholder_fault
from imgspider.imaging.pickers import Picker, rank_by
from imgspider.imaging.rank import MOST_FOR_THE_BODY, Ranked, judge
from imgspider.imaging.size import Size
from imgspider.pipelines.images.downloader import ImageDownloader
from imgspider.pipelines.images.harvest import Harvest
from imgspider.pipelines.images.page_work import PageWork
from imgspider.pipelines.images.requests import RequestOptions, Wanted
from imgspider.previews.signals import image_shown
from imgspider.reasons import Reason
from imgspider.storage.image_cache import ImageInfo, address_of
from imgspider.storage.takedowns import FORGOTTEN

_PROBES_AT_ONCE, _PROBED = 4, "probed"


class Thumbnails(ImageDownloader):
    """Downloads images only to show them."""

    async def probe(self, candidate: Candidate, would_win: Wanted) -> None:
        """Learn the size from the first bytes. A server that ignores the range is let finish only for a winner.

        What another page has learnt from the whole file is not used, or the card would depend on that page.
        """
        url, work = candidate.url, self.work
        info = ImageInfo().fail(FORGOTTEN) if work.memory.takedowns.covers(url) else work.recall(f"{url} {_PROBED}")
        if not info:
            info, body = await self._request(url, candidate, would_win, await work.earlier(url), probe=True)
            if body:
                work.bodies[url] = body
            if info.reason or info.size:
                work.remember(f"{url} {_PROBED}", info)
                if not (body or work.recall(url)):
                    work.remember(url, info)
        work.infos[url] = (ImageInfo() if candidate.fallback_url else info) if info.reason else info.measures()

    async def _request_options(self, url: str) -> RequestOptions:
        """A slow picture must leave time for the next candidate."""
        context = self._page.context
        seconds = min(self._services.config.download_timeout, max(0.05, context.seconds_left / 2))
        return RequestOptions(context, {"download_timeout": seconds})

    async def _learn(self, candidate: Candidate, info: ImageInfo, body: bytes | None, wanted: Wanted) -> None:
        url = info.stand_in_url or candidate.url
        if body and (thumbnail := await self._services.processor.to_show(info, body, wanted)) and info.thumbnail_path:
            self.work.thumbnails[info.thumbnail_path] = thumbnail
            if self._page.wants_source:
                self.work.sources[info.thumbnail_path] = body
            if fault := placeholder_fault(url, info.final_url or url, info.style):
                info.fail(fault)
            else:
                signals = self._services.crawler.signals
                signals.send_catch_log(image_shown, context=self._page.context, candidate=candidate, info=info)
        self.work.remember(address_of(candidate.url, info.stand_in_url), info)


class ThumbnailSearch:
    def __init__(self, work: PageWork) -> None:
        self._work, self._page, self._picker = work, work.page, work.page.arguments.picker
        self.thumbnails = Thumbnails(work)
        self._candidates, self._unread = self._page.thumbnail_candidates, self._page.unread
        self._ranked: list[Candidate] = []
        self._ranking: list[Ranked] = []
        self._probed: set[str] = set()
        self._fetched: set[str] = set()

    async def run(self) -> None:
        """Scores only fall as more is learnt, so the search ends when the leader has been seen whole."""
        infos, candidates = self._work.infos, self._candidates
        if self._picker is Picker.REDDIT and not trusted(candidates):
            await asyncio.gather(*map(self._probe, candidates))
            unknown = (each for each in candidates if not (infos[each.url].size or infos[each.url].reason))
            await asyncio.gather(*map(self._fetch, unknown))
        while (usable := await self._usable()) and usable[0].url not in self._fetched:
            unsized = [each for each in usable if not (each.size or each.declared or each.url in self._probed)]
            if unsized and unsized[0] is usable[0] and len(usable) > 1 and not self._page.harvest:
                # The favourite is usually good. If it was not, the page is likely full of small pictures.
                # Where ranges are ignored, one at a time lets the winner be known while its bytes are still coming.
                ranges_work = any(infos[url].http_status == 206 for url in self._probed)
                await asyncio.gather(*map(self._probe, unsized[: _PROBES_AT_ONCE if ranges_work else 1]))
            else:
                await self._fetch(usable[0])

    async def try_also(self, candidate: Candidate | None) -> None:
        if candidate:
            self._candidates = (candidate, *self._candidates)
            await self._fetch(candidate)

    async def _usable(self) -> list[Candidate]:
        """Best first. The body's pictures join once one of them could beat the declared ones."""
        ranking = self.ranking()
        if self._unread and not (ranking and ranking[0].score > MOST_FOR_THE_BODY):
            known = {each.url for each in self._candidates}
            page = (await self._unread()).page
            others = [each for each in page.candidates if each.url not in known]
            self._candidates = (*self._candidates, *others)[: self._page.arguments.candidate_limit]
            self._unread, ranking = None, self.ranking()
        return [each.candidate for each in ranking if each.score]

    def ranking(self) -> list[Ranked]:
        if (measured := self._measured()) != self._ranked:
            self._ranked, self._ranking = measured, rank_by(self._picker, measured, self._work.filters)
        return self._ranking

    def may_improve(self) -> bool:
        """Whether an image that failed for the moment could have been the thumbnail, or one to choose from."""
        failed = [each for each in self._candidates if (info := self._work.infos.get(each.url)) and info.retryable]
        to_beat = self._ranking[0].score if self._page.harvest and self._ranking else 0
        return any(judge(each, self._work.filters).score > to_beat for each in failed)

    def _measured(self) -> list[Candidate]:
        infos = self._work.infos
        return [with_info(each, infos[each.url]) if each.url in infos else each for each in self._candidates]

    async def _probe(self, candidate: Candidate) -> None:
        self._probed.add(candidate.url)
        await self.thumbnails.probe(candidate, lambda size: self._would_lead(candidate, size))

    async def _fetch(self, candidate: Candidate) -> None:
        self._fetched.add(candidate.url)
        keep = self._page.harvest and not is_sprite(candidate) and self._picker is Picker.SMART
        await (Harvest(self._work) if keep and candidate.has_address else self.thumbnails).fetch(candidate)

    def _would_lead(self, candidate: Candidate, size: Size) -> bool:
        if self._picker is Picker.REDDIT:
            return False  # not known until every rival has been sized
        sized = replace(candidate, size=size)
        rivals = [sized if each.url == candidate.url else each for each in self._measured()]
        best = rank_by(self._picker, rivals, self._work.filters)[0]
        return best.candidate is sized and best.score > 0


def with_info(candidate: Candidate, info: ImageInfo) -> Candidate:
    # An opt-out forbids keeping a copy, not naming the picture. A link to a blank picture is that picture.
    harmless = info.reason in (Reason.OPTED_OUT, Reason.SPRITE) or (
        info.reason is Reason.PLACEHOLDER and candidate.source is Source.LINK
    )
    problem = f"{info.reason}: {(info.detail or '').rstrip('.')}" if info.reason and not harmless else None
    return replace(
        candidate, size=info.size, style=info.style, kind=info.kind, furniture=info.furniture, problem=problem
    )
