"""Try the guesses at the originals of a page's images."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from imgspider.imaging.candidates import Candidate, Guess, Source
from imgspider.imaging.copies import compare_copies, is_rendition
from imgspider.pipelines.images.downloader import all_of
from imgspider.pipelines.images.harvest import Harvest
from imgspider.reasons import Reason
from imgspider.storage.image_cache import ImageInfo

_FREE_MISSES, _MISSES_FOR_A_HIT, _MOST_AT_ONCE = 4, 3, 64
# These are about one file, not about the rule that named it.
_NO_VERDICT = (Reason.TOO_LARGE, Reason.OPTED_OUT)


class OriginalFinder:
    """A rule that keeps missing is given up for this page alone, so that no page depends on those before it."""

    def __init__(self, harvest: Harvest) -> None:
        self._harvest, self._work = harvest, harvest.work
        self._misses: Counter[str] = Counter()

    async def find_all(self, shown: Sequence[Candidate]) -> list[Candidate]:
        """In rounds that grow, each of which learns from those before it."""
        found: list[Candidate | None] = []
        while len(found) < len(shown):
            given_up = {rule for rule, misses in self._misses.items() if misses >= _FREE_MISSES}
            end = len(found) + min(_MOST_AT_ONCE, max(_FREE_MISSES, len(found)))
            found += await all_of(self._find(each, given_up) for each in shown[len(found) : end])
        return list({each.url: each for each in reversed(found) if each}.values())[::-1]

    async def _find(self, shown: Candidate, given_up: set[str]) -> Candidate | None:
        """An original that is worth a record: one that is kept, or one of an earlier run that is gone."""
        small = await self._harvest.get(shown)
        if self._work.place_fault(shown, small) or small.reason is Reason.OPTED_OUT:
            return None
        for guess in shown.guesses:
            was_kept = self._work.was_kept(guess.url)
            # While the shown file stays as it is, so do the guesses that an earlier run found wrong.
            if not was_kept and (guess.rule in given_up or (small.from_earlier_run and not small.reason)):
                continue
            original = replace(shown, url=guess.url, source=Source.ORIGINAL, fallback_url=None, guesses=(), aliases=())
            large = await self._harvest.get(original)
            if (was_kept and large.reason) or await self._is_original(shown, small, large, guess):
                return replace(original, fallback_url=shown.url)
        return None

    async def _is_original(self, shown: Candidate, small: ImageInfo, large: ImageInfo, guess: Guess) -> bool:
        """Both files are always seen: no number of honest pairs says what the next address holds."""
        work, kept_as = self._work, large.sha256 if large.path else large.duplicate_sha256
        if small.from_earlier_run and large.from_earlier_run and large.harvested:
            return guess.is_listed or not small.harvested or small.duplicate_sha256 == kept_as
        is_usable = large.size and large.reason in (None, Reason.OPTED_OUT) and not work.filters.objection(large.size)
        if not (is_usable and (whole := work.fingerprint(large))):
            self._misses[guess.rule] += not (large.retryable or large.reason in _NO_VERDICT)
            return False
        small = await self._harvest.get(shown, to_compare=True)
        part, pair = work.fingerprint(small), (large.sha256, small.sha256, guess.is_listed)
        if (is_proved := work.services.proofs.get(pair)) is None:
            is_proved = work.services.proofs[pair] = bool(
                part and is_rendition(whole, part, is_listed=guess.is_listed) and compare_copies(whole, part) > 0
            )
        if part:
            self._misses[guess.rule] += -_MISSES_FOR_A_HIT if is_proved or guess.is_listed else 1
        # A file that the page lists is worth keeping even where it is another picture.
        return is_proved or guess.is_listed
