"""The backlog in Redis, for any number of workers. Delivery is at least once.

scrapy-redis supplies the connection and its settings. Its queue forgets a request as it hands it out,
and fixes a priority as it takes one in, so the queue here is a script with leases instead.
"""

import hashlib
import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from scrapy.crawler import Crawler

from imgspider.arguments import Arguments
from imgspider.config import Config
from imgspider.frontier.backlog import SITEMAPS, Backlog
from imgspider.frontier.shared_store import SharedStore
from imgspider.frontier.shared_timetable import SharedTimetable
from imgspider.frontier.task import Bucket, Task

logger = logging.getLogger(__name__)

# A worker that starts late must find the crawl done, not start it again; tomorrow's run must find nothing.
KEEP_FINISHED_SECONDS = 600
_BUCKETS_SAMPLED = 96


class SharedBacklog(Backlog):
    def __init__(
        self, crawler: Crawler, arguments: Arguments, run_id: str, on_failure: Callable[[Exception], None]
    ) -> None:
        super().__init__(arguments)
        config = Config.of(crawler)
        same_crawl = (
            replace(arguments, url=None, urls_file=None),
            getattr(crawler.spider, "given_links", None),
            config.crawl_id,
        )
        name = hashlib.sha256(repr(same_crawl).encode(errors="replace")).hexdigest()[:16]
        self._store = SharedStore(crawler.settings, name, arguments, on_failure)
        self.timetable = self._turns = SharedTimetable(self._store, config)
        self.crawl_id = self._store.first_claim("facts", "crawl_id", config.crawl_id or run_id)
        self._lease = config.lease_seconds
        self._renewed = time.monotonic()
        self._leased: set[int] = set()
        self._finished: list[dict[str, Any]] = []
        self._is_over = False
        if self._store.command("TTL", "facts") > 0:
            logger.warning("This crawl has just been finished by other workers. To repeat it, set IMGSPIDER_CRAWL_ID.")

    def add(self, tasks: Sequence[Task]) -> None:
        self._store.run("add", [_entry(task) for task in self._in_queue_order(tasks)])

    def unseen(self, keys: Sequence[int]) -> set[int]:
        known = self._store.command("HMGET", "pages", *keys) if keys else []
        return {key for key, page in zip(keys, known, strict=True) if page is None}

    def take(self, has_room: Callable[[str], bool]) -> Task | None:
        for lane in map(bytes.decode, self._store.run("lanes")):
            site, _, host = lane.partition(" ")
            if has_room(host) and (task := self._take_from(lane, int(site))):
                return task
        return None

    def _take_from(self, lane: str, site: int) -> Task | None:
        sample = (
            name.decode().partition(" ")
            for name in self._store.command("HRANDFIELD", f"buckets:{lane}", _BUCKETS_SAMPLED)
        )
        if not (buckets := {Bucket(int(depth), traits): 1 for depth, _, traits in sample}):
            return None
        bucket = self._best(site, buckets)
        wanted = {
            "lane": lane,
            "bucket": f"{bucket.depth} {bucket.traits}",
            "newest": self._newest_first,
            "lease": self._lease,
        }
        if not (taken := self._store.run("take", wanted)):
            return None  # another worker was quicker
        task = Task.load(taken[0], bucket.depth)
        if taken[1]:
            task.images = Task.load(taken[1], 0).images
        if bucket != SITEMAPS:
            self._orders[site].started(bucket)
        self._leased.add(task.key)
        return task

    def finish(self, task: Task, gain: float, links: Sequence[int], found: Sequence[Task]) -> None:
        """The links are shared at once. The lease is held until the page's lines are in their file."""
        if not task.sitemap_level:
            self._orders[task.site].learn(task.bucket, gain)
        report = {
            "page": _entry(task),
            "links": list(map(str, links)),
            "found": list(map(_entry, self._in_queue_order(found))),
        }
        if links or found:
            self._store.run("finish", report)
        self._finished.append(report)

    def tick(self) -> None:
        while self._finished:
            # With its links again: a Redis that lost its last second must not keep the one without the other.
            report = self._finished.pop()
            self._store.run("finish", report | {"written": True})
            self._leased.discard(int(report["page"]["key"]))
        if time.monotonic() - self._renewed > self._lease / 4:
            self._renewed = time.monotonic()
            self._store.run(
                "renew",
                {"pages": list(map(str, self._leased)), "requests": self._turns.open_requests(), "lease": self._lease},
            )

    def discard(self, task: Task) -> None:
        self._leased.discard(task.key)
        self._store.run("discard", {"key": str(task.key)})

    def claim_image(self, key: int, task: Task) -> bool:
        return self._store.first_claim("images", key, str(task.key)) == str(task.key)

    def claim_content(self, sha256: str, image_id: str) -> str:
        return self._store.first_claim("contents", bytes.fromhex(sha256)[:16], image_id)

    def waiting(self) -> int:
        return int(self._store.command("HGET", "facts", "waiting") or 0)

    def is_empty(self) -> bool:
        if not self._is_over and self._store.run("is_over"):
            self._is_over = True
            if self._store.command("TTL", "facts") < 0:  # or a late worker would put off the end
                self._store.expire_all(KEEP_FINISHED_SECONDS)
        return self._is_over


def _entry(task: Task) -> dict[str, object]:
    """Keys go as text, because Lua's numbers hold only 53 bits."""
    return {
        "key": str(task.key),
        "lane": f"{task.site} {task.host}",
        "depth": task.depth,
        "traits": task.traits,
        "task": task.dump().decode(),
        "has_images": bool(task.images),
    }
