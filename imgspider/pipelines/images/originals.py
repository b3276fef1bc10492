"""Try the guesses at a shown picture's original, and learn for each site which of them pay."""

import asyncio
import contextlib
from dataclasses import replace

from scrapy.utils.datatypes import LocalCache

from imgspider.extract.sized_addresses import size_in
from imgspider.imaging.candidates import Candidate, Guess, Source
from imgspider.imaging.crops import is_cut_from, is_larger
from imgspider.imaging.fingerprint import Fingerprint, same_picture
from imgspider.imaging.size import Size
from imgspider.pipelines.images.fetcher import Download, ImageFetcher
from imgspider.previews.track_record import TrackRecord
from imgspider.reasons import Reason, is_temporary
from imgspider.record_format import record_id
from imgspider.storage.image_cache import ImageInfo
from imgspider.urls import host_of

_TRIALS_AT_ONCE = 3
# These are about one file, not about the rule that named it.
_NO_VERDICT = (Reason.TOO_LARGE, Reason.OPTED_OUT)


class _Rule:
    def __init__(self) -> None:
        self.record = TrackRecord()
        self.trials = asyncio.Semaphore(_TRIALS_AT_ONCE)
        # A crop's shape cannot be checked against its original's, so each such size is proved by itself.
        self.crops: LocalCache[Size, TrackRecord] = LocalCache(50)


class OriginalFinder:
    def __init__(self) -> None:
        self._rules: LocalCache[tuple[str, str], _Rule] = LocalCache(20_000)
        self._dead: LocalCache[str, bool] = LocalCache(20_000)

    async def find(self, fetcher: ImageFetcher, shown: Candidate) -> str | None:
        """The original's address, once it is kept."""
        for guess in shown.guesses:
            if guess.url in self._dead:
                continue
            if (rule := self._rules.get(key := (host_of(shown.url), guess.rule))) is None:
                rule = self._rules[key] = _Rule()
            async with contextlib.AsyncExitStack() as held:
                if not rule.record.is_trusted:
                    await rule.trials.acquire()
                    if rule.record.is_trusted:
                        rule.trials.release()
                    else:
                        held.callback(rule.trials.release)
                await held.enter_async_context(fetcher.alone_with([guess.url, shown.url]))
                if (known := fetcher.recall(shown.url)) and (known.harvested or known.reason):
                    proved = await self._try_later(fetcher, shown.url, known, guess, rule)
                else:
                    proved = not rule.record.is_stopped and await self._try(fetcher, shown, guess, rule)
            if proved:
                return guess.url
        return None

    async def _try_later(self, fetcher: ImageFetcher, url: str, copy: ImageInfo, guess: Guess, rule: _Rule) -> bool:
        """For a copy that was dealt with on another page, or in an earlier run."""
        if known := fetcher.recall(guess.url):
            return known.harvested and copy.harvested
        mark = fetcher.fingerprint_of(_kept_id(url, copy))
        if not mark or copy.from_earlier_run or rule.record.is_stopped:
            return False
        original = await fetcher.download(Candidate(guess.url, Source.ORIGINAL))
        rule.record.note(proved := bool((large := _mark(original)) and _is_original_of(large, mark)))
        if proved:
            await fetcher.admit([original])
        else:
            original.discard()
            self._dead[guess.url] = True
        return proved

    async def _try(self, fetcher: ImageFetcher, shown: Candidate, guess: Guess, rule: _Rule) -> bool:
        known = fetcher.recall(guess.url)
        larger = Candidate(guess.url, Source.ORIGINAL, referrer_policy=shown.referrer_policy)
        is_new = not (known and (known.harvested or known.reason))
        original = await fetcher.download(larger) if is_new else None
        info = original.info if original else known
        assert info
        mark = _mark(original) if original else fetcher.fingerprint_of(_kept_id(guess.url, info))
        if not mark:
            if not is_temporary(info.reason, info.http_status):
                self._dead[guess.url] = True
                if info.reason not in _NO_VERDICT:
                    rule.record.note(False)
            return False
        record = _record_for(rule, shown, mark.size)
        # A file that is kept already, under another address, may be what the host sends for any name.
        if record and not (original and fetcher.has_content(info)) and record.skips_check():
            await fetcher.admit([original] if original else [])
            if not info.harvested:
                return False
            copy = replace(info, path=None, stand_in_url=guess.url, skipped=True, from_earlier_run=False)
            copy.duplicate_of = _kept_id(guess.url, info)
            await fetcher.admit([Download(shown.url, copy, None)])
            return True
        return await self._compare(fetcher, shown, Download(guess.url, info, None), original, mark, rule, record)

    async def _compare(
        self,
        fetcher: ImageFetcher,
        shown: Candidate,
        large: Download,
        fresh: Download | None,
        mark: Fingerprint,
        rule: _Rule,
        record: TrackRecord | None,
    ) -> bool:
        small = await fetcher.download(shown, any_size=True)
        small_mark = _mark(small)
        proved = bool(small_mark and _is_original_of(mark, small_mark))
        for each in {id(each): each for each in (rule.record, record) if each and small_mark}.values():
            each.note(proved)
        if proved:
            await fetcher.admit([fresh] if fresh else [])
        elif fresh:
            fresh.discard()
        if proved := proved and large.info.harvested:
            small.discard()
            small.info.duplicate_of = _kept_id(large.url, large.info)
        await fetcher.admit([small])
        return proved


def _record_for(rule: _Rule, shown: Candidate, size: Size) -> TrackRecord | None:
    """The record that can vouch for this pair; none where the guess is no larger than the copy is said to be."""
    stated = size_in(shown.url)
    if stated and stated.width >= size.width and stated.height >= size.height:
        return None
    if not stated or abs(stated.width * size.height / (stated.height * size.width) - 1) < 0.02:
        return rule.record
    if stated not in rule.crops:
        rule.crops[stated] = TrackRecord()
    return rule.crops[stated]


def _is_original_of(large: Fingerprint, small: Fingerprint) -> bool:
    return (same_picture(large, small) or is_cut_from(large, small, anywhere=True)) and is_larger(large, small)


def _mark(download: Download) -> Fingerprint | None:
    return download.original.fingerprint if download.original else None


def _kept_id(url: str, info: ImageInfo) -> str:
    return info.duplicate_of if info.duplicate_of and not info.path else record_id("image", url)
