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

_WEIGHTS = {"hint": 1.5, "folder": 1, "word": 1, "run": 1, "shape": 0.7, "place": 0.7, "stretch": 0.5, "parent": 0.4}
_PRIOR_PAGES = 0.7
# The images of a section run out, so a record is discounted a little with each new page.
_DISCOUNT = 0.97
# No record counts as worse than this fraction of the mean.
_FLOOR = 0.08
_SHORTLIST = 48
# The link that breadth-first would take has this trait too, so that where that order does well it is followed.
_IN_ORDER = "order=breadth"


@dataclass(frozen=True, slots=True)
class Tuning:
    """What `benchmarks.scheduling` fits. A prior is what is expected of a trait, as a multiple of the site's mean."""

    pictorial: float = 5
    thumbnail: float = 2
    pagination: float = 2
    depth_weight: float = 0.6
    exploration: float = 0.4
    # How much breadth-first's own choice is favoured, for as long as it has paid as well as the others.
    breadth_weight: float = 1

    def prior(self, trait: str) -> float:
        return {
            "hint=pictorial": self.pictorial,
            "hint=pagination": self.pagination,
            "hint=clerical": 0.3,
            "place=thumbnail": self.thumbnail,
            "place=furniture": 0.8,
        }.get(trait, 1)


def gain_of(pictures: float, new_links: int) -> float:
    """What a page was worth. One huge gallery says little about its neighbours; a hub is worth what it opens up."""
    return math.pow(min(pictures, 12), 0.75) + 0.1 * math.log1p(new_links)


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
    def __init__(self, tuning: Tuning = Tuning()) -> None:
        self._tuning = tuning
        self._weights = _WEIGHTS | {"depth": tuning.depth_weight, "order": tuning.breadth_weight}
        self._taken_in_order: set[Bucket] = set()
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
        in_order = (_IN_ORDER,) if bucket in self._taken_in_order else ()
        self._taken_in_order.discard(bucket)
        for trait in (*_traits(bucket), *in_order):
            record = self._records.setdefault(trait, _Record())
            record.pages = record.pages * _DISCOUNT + 1
            record.gain = record.gain * _DISCOUNT + gain

    def best(self, buckets: Buckets) -> Bucket:
        """All buckets are weighed only now and then, so that a pick costs the same however many there are."""
        values: dict[str, float] = {}
        oldest = min(islice(buckets, _SHORTLIST), key=lambda bucket: bucket.depth)

        def rank(bucket: Bucket) -> tuple[float, tuple[bool, int]]:
            score = self._value(_IN_ORDER) if bucket is oldest else 0.0
            for trait in _traits(bucket):
                score += values[trait] if trait in values else values.setdefault(trait, self._value(trait))
            return -score, deep_rank(bucket)

        self._picks_left -= 1
        self._shortlist = [bucket for bucket in self._shortlist if bucket in buckets]
        if self._picks_left <= 0 or not self._shortlist:
            self._shortlist = heapq.nsmallest(_SHORTLIST, buckets, key=rank)
            self._picks_left = len(buckets) // _SHORTLIST
        best = min([oldest, *self._shortlist, *islice(reversed(buckets), _SHORTLIST // 2)], key=rank)
        if best is oldest:
            self._taken_in_order.add(best)
        return best

    def _value(self, trait: str) -> float:
        record, mean = self._records.get(trait, _UNTRIED), self._gain / self._pages
        against_mean = (record.gain / mean + _PRIOR_PAGES * self._tuning.prior(trait)) / (record.pages + _PRIOR_PAGES)
        bonus = self._tuning.exploration / math.sqrt(1 + record.tried)
        return self._weights.get(trait.partition("=")[0], 0) * (math.log(against_mean + _FLOOR) + bonus)
