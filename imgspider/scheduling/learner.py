"""The `yield` order: learn, during the crawl, which kinds of link bring new images.

Each trait has a record: the mean gain of the pages that had it, against the site's mean. A bucket's
score is the weighted sum of the logarithms of its traits' records, with a bonus for what has hardly
been tried. Where scores are equal, the order is `deep`.
"""

import heapq
import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from imgspider.scheduling.orders import Buckets, Deep, deep_rank
from imgspider.storage.page_request import Bucket

_WEIGHTS = {
    "hint": 1.5,
    "folder": 1,
    "word": 1,
    "run": 1,
    "shape": 0.7,
    "place": 0.7,
    "stretch": 0.5,
    "parent": 0.4,
    "depth": 0.2,
}
# What is expected of a trait before it has a record, as a multiple of the site's mean.
_PRIORS = {"hint=pictorial": 5, "hint=clerical": 0.3, "place=thumbnail": 3, "place=furniture": 0.8}
_PRIOR_PAGES = 0.7
_EXPLORATION = 0.4
# The images of a section run out, so a record is discounted a little with each new page.
_DISCOUNT = 0.97
# No record counts as worse than this fraction of the mean.
_FLOOR = 0.08
_SHORTLIST = 48


def gain_of(pictures: float, new_links: int) -> float:
    """What a page was worth. One huge gallery says little about its neighbours; a hub is worth what it opens up."""
    return math.pow(min(pictures, 12), 0.75) + 0.25 * math.log1p(new_links)


@dataclass(slots=True)
class _Record:
    tried: int = 0
    pages: float = 0
    gain: float = 0


_UNTRIED = _Record()


@lru_cache(maxsize=4096)
def _traits(bucket: Bucket) -> tuple[str, ...]:
    return *bucket.traits.split(), f"depth={bucket.depth}"


class Learner(Deep):
    def __init__(self) -> None:
        self._records: dict[str, _Record] = {}
        self._pages, self._gain = 1, 0.5
        self._shortlist: list[Bucket] = []
        self._picks_left = 0

    def started(self, bucket: Bucket) -> None:
        for trait in _traits(bucket):
            self._records.setdefault(trait, _Record()).tried += 1

    def learn(self, bucket: Bucket, gain: float) -> None:
        self._pages += 1
        self._gain += gain
        for trait in _traits(bucket):
            record = self._records.setdefault(trait, _Record())
            record.pages = record.pages * _DISCOUNT + 1
            record.gain = record.gain * _DISCOUNT + gain

    def best(self, buckets: Buckets) -> Bucket:
        """All buckets are weighed only now and then, so that a pick costs the same however many there are."""
        values: dict[str, float] = {}

        def rank(bucket: Bucket) -> tuple[float, tuple[bool, int]]:
            score = 0.0
            for trait in _traits(bucket):
                score += values[trait] if trait in values else values.setdefault(trait, self._value(trait))
            return -score, deep_rank(bucket)

        self._picks_left -= 1
        self._shortlist = [bucket for bucket in self._shortlist if bucket in buckets]
        if self._picks_left <= 0 or not self._shortlist:
            self._shortlist = heapq.nsmallest(_SHORTLIST, buckets, key=rank)
            self._picks_left = len(buckets) // _SHORTLIST
            return self._shortlist[0]
        return min([*self._shortlist, *islice(reversed(buckets), _SHORTLIST // 2)], key=rank)

    def _value(self, trait: str) -> float:
        record, mean = self._records.get(trait, _UNTRIED), self._gain / self._pages
        against_mean = (record.gain / mean + _PRIOR_PAGES * _PRIORS.get(trait, 1)) / (record.pages + _PRIOR_PAGES)
        bonus = _EXPLORATION / math.sqrt(1 + record.tried)
        return _WEIGHTS.get(trait.partition("=")[0], 0) * (math.log(against_mean + _FLOOR) + bonus)
