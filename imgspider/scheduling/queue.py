"""What the scheduler asks of a queue, whether it is on this disk or in Redis."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence

from imgspider.config.arguments import Arguments, Order
from imgspider.scheduling.learner import Learner
from imgspider.scheduling.orders import Breadth, Buckets, Deep, Depth
from imgspider.storage.page_request import SITEMAP, Bucket, PageRequest

_ORDERS: dict[Order, type[Breadth]] = {
    Order.YIELD: Learner,
    Order.DEEP: Deep,
    Order.BREADTH: Breadth,
    Order.DEPTH: Depth,
}
SITEMAPS = Bucket(0, SITEMAP)


class PageQueue(ABC):
    """Holds each page once, at the depth of the shortest way to it that is known.

    Links beyond the depth limit are held too: in any order but breadth-first, a shorter way may turn up.
    """

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments
        order = _ORDERS[arguments.order] if arguments.depth else Breadth
        self._has_priorities = False
        self._newest_first = order.newest_first
        self._orders: defaultdict[int, Breadth] = defaultdict(order)

    def _best(self, site: int, buckets: Buckets) -> Bucket:
        if SITEMAPS in buckets:
            return SITEMAPS
        if self._has_priorities:
            highest = max(bucket.priority for bucket in buckets)
            buckets = {bucket: count for bucket, count in buckets.items() if bucket.priority == highest}
        return self._orders[site].best(buckets)

    def _note_priority(self, bucket: Bucket) -> None:
        """Most crawls have none, and need not look through every bucket for each page."""
        self._has_priorities = self._has_priorities or "priority=" in bucket.traits

    def _in_queue_order(self, pages: Sequence[PageRequest]) -> Sequence[PageRequest]:
        """Depth-first takes the newest link, and that should be the first on the page."""
        return pages[::-1] if self._newest_first else pages

    @abstractmethod
    def add(self, pages: Sequence[PageRequest]) -> None:
        """Queue the pages that are new."""

    @abstractmethod
    def unseen(self, keys: Sequence[int]) -> set[int]: ...

    @abstractmethod
    def take(self, has_room: Callable[[str], bool]) -> PageRequest | None:
        """The next page of the next host in turn that has room."""

    @abstractmethod
    def finish(
        self, page: PageRequest, gain: float, links: Sequence[int], found: Sequence[PageRequest], *, again: bool = False
    ) -> None:
        """`links` are the keys of all the pages that this one leads to; `found` are those that were unseen.

        With `again`, a job that can be resumed keeps the page for then.
        """

    @abstractmethod
    def discard(self, page: PageRequest) -> None:
        """Give up a page that was taken, and refund it to the budget."""

    @abstractmethod
    def claim_image(self, key: int, page: PageRequest) -> bool:
        """Whether this page is the one to record that image."""

    @abstractmethod
    def waiting(self) -> int:
        """How many links wait, for the progress line."""

    @abstractmethod
    def is_empty(self) -> bool:
        """Whether nothing more will be handed out, unless a page that this process has open adds to it."""

    def unvisited(self) -> dict[str, int]:
        """For each host of a crawl that follows links, how many pages were left. Nothing where that is not known."""
        return {}

    def tick(self) -> None:  # noqa: B027 - only a shared queue has leases to renew
        """Called several times a second."""
