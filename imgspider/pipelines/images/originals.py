"""Try the guesses at a shown picture's original."""

import contextlib

from imgspider.imaging.candidates import Candidate, Guess, Source
from imgspider.imaging.crops import is_cut_from, is_larger
from imgspider.imaging.fingerprint import Fingerprint, looks_alike, same_picture
from imgspider.pipelines.images.downloader import Download
from imgspider.pipelines.images.harvest import Harvest
from imgspider.pipelines.images.page_work import PageWork
from imgspider.previews.track_record import TrackRecord
from imgspider.reasons import Reason, is_temporary
from imgspider.record_format import record_id
from imgspider.storage.image_cache import ImageInfo
from imgspider.urls.parsing import host_of

# These are about one file, not about the rule that named it.
_NO_VERDICT = (Reason.TOO_LARGE, Reason.OPTED_OUT)


class OriginalFinder:
    def __init__(self, harvest: Harvest) -> None:
        self._harvest, self._work, self._rules = harvest, harvest.work, harvest.work.services.rules

    async def find(self, shown: Candidate) -> str | None:
        """The address that gets a record: an original that is kept, or one of an earlier run that is gone."""
        kept = [guess for guess in shown.guesses if self._work.was_kept(guess.url)]
        if not kept and self._work.was_kept(shown.url):  # its guesses are tried again only if it has changed
            await self._harvest.fetch([shown])
        for guess in kept or shown.guesses:
            if guess.url in self._rules.dead:
                continue
            record = self._rules.get(host_of(shown.url), guess.rule)
            turn = contextlib.nullcontext() if kept else record.turn()
            async with turn, self._work.alone_with([guess.url, shown.url]):
                if (kept or not record.is_stopped) and await self._try(shown, guess, record):
                    return guess.url
        return None

    async def _try(self, shown: Candidate, guess: Guess, record: TrackRecord) -> bool:
        """Both files are always seen: no number of honest pairs says what the next address holds."""
        copy, known = (_if_settled(self._work.recall(url)) for url in (shown.url, guess.url))
        was_kept = self._work.was_kept(guess.url)
        if copy and known:
            return known.harvested and copy.harvested
        if copy and not was_kept and (copy.from_earlier_run or not copy.harvested):
            return False
        larger = Candidate(guess.url, Source.ORIGINAL, clues=shown.clues, referrer_policy=shown.referrer_policy)
        large = Download(larger, known, None) if known else await self._harvest.download(larger)
        self._harvest.discard_if_refused(large)
        if was_kept and not large.original:
            await self._harvest.admit([large])
            if copy or not large.info.harvested:
                return True
        if not (mark := _mark_of(self._work, large)):
            if not is_temporary(large.info.reason, large.info.http_status):
                self._rules.dead[guess.url] = True
                if large.info.reason not in _NO_VERDICT:
                    record.note(False)
            return False
        small = Download(shown, copy, None) if copy else await self._harvest.download(shown, any_size=True)
        if not copy and not (small.original or small.info.reason) and large.original:
            small = await self._harvest.download(
                shown, any_size=True, anew=True
            )  # to compare with an original that is new
        return await self._compare(small, large, mark, record, guess)

    async def _compare(
        self, small: Download, large: Download, mark: Fingerprint, record: TrackRecord, guess: Guess
    ) -> bool:
        small_mark, is_new = _mark_of(self._work, small), bool(small.original)
        is_known_pair = not is_new and small.info.duplicate_of == _kept_id(large)
        proved = is_known_pair or bool(small_mark and _is_original_of(mark, small_mark, guess))
        # A file that the page lists is worth keeping even where it is another picture.
        if small_mark:
            record.note(proved or guess.is_listed)
        if proved or guess.is_listed:
            await self._harvest.admit([large])
        else:
            large.discard()
        if proved and large.info.harvested and is_new:
            small.discard()
            small.info.duplicate_of = _kept_id(large)
            small.info.duplicate_sha256 = large.info.sha256 if large.info.path else large.info.duplicate_sha256
        await self._harvest.admit([small])
        return (proved or guess.is_listed) and large.info.harvested


def _if_settled(info: ImageInfo | None) -> ImageInfo | None:
    return info if info and (info.harvested or info.reason) else None


def _is_original_of(large: Fingerprint, small: Fingerprint, guess: Guess) -> bool:
    is_alike = same_picture(large, small) or (guess.is_listed and looks_alike(large, small))
    return (is_alike or is_cut_from(large, small, anywhere=True)) and is_larger(large, small)


def _mark_of(work: PageWork, download: Download) -> Fingerprint | None:
    if download.original:
        return download.original.fingerprint
    is_kept = download.info.harvested and not download.info.reason
    return kept.fingerprint if is_kept and (kept := work.memory.images.picture(_kept_id(download))) else None


def _kept_id(download: Download) -> str:
    info = download.info
    return info.duplicate_of if info.duplicate_of and not info.path else record_id("image", download.url)
