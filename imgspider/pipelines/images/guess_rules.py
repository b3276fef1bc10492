"""For each site, which of the rules that guess at an original have paid so far."""

import asyncio

from scrapy.utils.datatypes import LocalCache

from imgspider.previews.track_record import TrackRecord

_TRIALS_AT_ONCE = 3


class GuessRule:
    def __init__(self) -> None:
        self.record = TrackRecord()
        self.trials = asyncio.Semaphore(_TRIALS_AT_ONCE)


class GuessRules:
    def __init__(self) -> None:
        self._rules: LocalCache[tuple[str, str], GuessRule] = LocalCache(20_000)
        self.dead: LocalCache[str, bool] = LocalCache(20_000)  # addresses that were guessed, and are not there

    def get(self, host: str, name: str) -> GuessRule:
        if (rule := self._rules.get((host, name))) is None:
            rule = self._rules[host, name] = GuessRule()
        return rule
