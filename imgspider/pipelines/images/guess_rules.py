"""For each site, which of the rules that guess at an original have paid so far."""

from scrapy.utils.datatypes import LocalCache

from imgspider.previews.track_record import TrackRecord


class GuessRules:
    def __init__(self) -> None:
        self._rules: LocalCache[tuple[str, str], TrackRecord] = LocalCache(20_000)
        self.dead: LocalCache[str, bool] = LocalCache(20_000)  # addresses that were guessed, and are not there

    def get(self, host: str, name: str) -> TrackRecord:
        if (record := self._rules.get((host, name))) is None:
            record = self._rules[host, name] = TrackRecord()
        return record
