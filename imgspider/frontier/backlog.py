"""What the scheduler asks of a queue, whether it is on this disk or in Redis."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Sequence

from imgspider.arguments import Arguments, Order
from imgspider.frontier.learner import Learner
from imgspider.frontier.orders import Breadth, Buckets, Deep, Depth
from imgspider.frontier.task import SITEMAP, Bucket, Task
from imgspider.net.turns import Timetable

_ORDERS: dict[Order, type[Breadth]] = {
    Order.YIELD: Learner,
    Order.DEEP: Deep,
    Order.BREADTH: Breadth,
    Order.DEPTH: Depth,
}
SITEMAPS = Bucket(0, SITEMAP)


class Backlog(ABC):
    """Holds each page once, at the depth of the shortest way to it that is known.

    Links beyond the depth limit are held too: in any order but breadth-first, a shorter way may turn up.
    """

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments
        self.timetable = Timetable()
        order = _ORDERS[arguments.order] if arguments.depth else Breadth
        self._newest_first = order.newest_first
        self._orders: defaultdict[int, Breadth] = defaultdict(order)

    def _best(self, site: int, buckets: Buckets) -> Bucket:
        return SITEMAPS if SITEMAPS in buckets else self._orders[site].best(buckets)

    def _in_queue_order(self, tasks: Sequence[Task]) -> Sequence[Task]:
        """Depth-first takes the newest link, and that should be the first on the page."""
        return tasks[::-1] if self._newest_first else tasks

    @abstractmethod
    def add(self, tasks: Sequence[Task]) -> None:
        """Queue the tasks that are new."""

    @abstractmethod
    def unseen(self, keys: Sequence[int]) -> set[int]: ...

    @abstractmethod
    def take(self, has_room: Callable[[str], bool]) -> Task | None:
        """The next page of the next host in turn that has room."""

    @abstractmethod
    def finish(self, task: Task, gain: float, links: Sequence[int], found: Sequence[Task]) -> None:
        """`links` are the keys of all the pages that this one leads to; `found` are those that were unseen."""

    @abstractmethod
    def discard(self, task: Task) -> None:
        """Give up a page that was taken, and refund it to the budget."""

    @abstractmethod
    def claim_image(self, key: int, task: Task) -> bool:
        """Whether this page is the one to record that image."""

    def claim_content(self, sha256: str, image_id: str) -> str:
        """The id under which some worker first kept these bytes."""
        return image_id

    @abstractmethod
    def waiting(self) -> int:
        """How many links wait, for the progress line."""

    @abstractmethod
    def is_empty(self) -> bool:
        """Whether nothing more will be handed out, unless a page that this process has open adds to it."""

    def tick(self) -> None:  # noqa: B027 - only a shared backlog has leases to renew
        """Called several times a second."""
