"""Look at as few of a page's candidates as it takes to know the winner."""

import asyncio
from dataclasses import replace

from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.classic import trusted
from imgspider.imaging.filters import is_sprite
from imgspider.imaging.pickers import Picker, rank_by
from imgspider.imaging.rank import MOST_FOR_THE_BODY, Ranked
from imgspider.imaging.size import Size
from imgspider.pipelines.images.fetcher import ImageFetcher
from imgspider.reasons import Reason
from imgspider.storage.image_cache import ImageInfo

_PROBES_AT_ONCE = 4


class ThumbnailSearch:
    def __init__(self, fetcher: ImageFetcher) -> None:
        self._fetcher = fetcher
        self._page = fetcher.page
        self._picker = fetcher.page.arguments.picker
        self._candidates, self._read_fallbacks = self._page.thumbnail_candidates, self._page.read_fallbacks
        self._ranked: list[Candidate] = []
        self._ranking: list[Ranked] = []
        self._probed: set[str] = set()
        self._fetched: set[str] = set()

    async def run(self) -> None:
        """Scores only fall as more is learnt, so the search ends when the leader has been seen whole."""
        infos, candidates = self._fetcher.infos, self._candidates
        if self._picker is Picker.REDDIT and not trusted(candidates):
            await asyncio.gather(*map(self._probe, candidates))
            unknown = (each for each in candidates if not (infos[each.url].size or infos[each.url].reason))
            await asyncio.gather(*map(self._fetch, unknown))
        while (usable := await self._usable()) and usable[0].url not in self._fetched:
            unsized = [each for each in usable if not (each.size or each.declared or each.url in self._probed)]
            if unsized and unsized[0] is usable[0] and len(usable) > 1 and not self._page.harvests:
                # The favourite is usually good. If it was not, the page is likely full of small pictures.
                # Where ranges are ignored, one at a time lets the winner be known while its bytes are still coming.
                ranges_work = any(infos[url].http_status == 206 for url in self._probed)
                await asyncio.gather(*map(self._probe, unsized[: _PROBES_AT_ONCE if ranges_work else 1]))
            else:
                await self._fetch(usable[0])

    async def _usable(self) -> list[Candidate]:
        """Best first. The body's pictures join once one of them could beat the declared ones."""
        ranking = self.ranking()
        if self._read_fallbacks and not (ranking and ranking[0].score > MOST_FOR_THE_BODY):
            known = {each.url for each in self._candidates}
            others = [each for each in await self._read_fallbacks() if each.url not in known]
            self._candidates = (*self._candidates, *others)[: self._page.arguments.candidate_limit]
            self._read_fallbacks, ranking = None, self.ranking()
        return [each.candidate for each in ranking if each.score]

    def ranking(self) -> list[Ranked]:
        if (measured := self._measured()) != self._ranked:
            self._ranked, self._ranking = measured, rank_by(self._picker, measured, self._fetcher.filters)
        return self._ranking

    def _measured(self) -> list[Candidate]:
        infos = self._fetcher.infos
        return [_with_info(each, infos[each.url]) if each.url in infos else each for each in self._candidates]

    async def _probe(self, candidate: Candidate) -> None:
        self._probed.add(candidate.url)
        await self._fetcher.probe(candidate, lambda size: self._would_lead(candidate, size))

    async def _fetch(self, candidate: Candidate) -> None:
        self._fetched.add(candidate.url)
        keep = self._page.harvests and not is_sprite(candidate) and self._picker is Picker.SMART
        await self._fetcher.fetch([candidate], harvest=keep and candidate.has_address)

    def _would_lead(self, candidate: Candidate, size: Size) -> bool:
        if self._picker is Picker.REDDIT:
            return False  # not known until every rival has been sized
        sized = replace(candidate, size=size)
        rivals = [sized if each.url == candidate.url else each for each in self._measured()]
        best = rank_by(self._picker, rivals, self._fetcher.filters)[0]
        return best.candidate is sized and best.score > 0


def _with_info(candidate: Candidate, info: ImageInfo) -> Candidate:
    # An opt-out forbids keeping a copy, not naming the picture. A link to a blank picture is that picture.
    harmless = info.reason in (Reason.OPTED_OUT, Reason.SPRITE) or (
        info.reason is Reason.PLACEHOLDER and candidate.source is Source.LINK
    )
    problem = f"{info.reason}: {(info.detail or '').rstrip('.')}" if info.reason and not harmless else None
    return replace(
        candidate, size=info.size, style=info.style, kind=info.kind, furniture=info.furniture, problem=problem
    )
