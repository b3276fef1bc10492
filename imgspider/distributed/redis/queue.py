"""The queue in Redis, for any number of workers. Delivery is at least once.

scrapy-redis supplies the connection and its settings. Its queue forgets a request as it hands it out,
and fixes a priority as it takes one in, so the queue here is a script with leases instead.
"""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self

from scrapy.crawler import Crawler

from imgspider.context import CrawlerContext
from imgspider.distributed.redis.delays import RedisHostDelays
from imgspider.distributed.redis.store import RedisStore
from imgspider.scheduling.queue import SITEMAPS, PageQueue
from imgspider.storage.page_request import Bucket, PageRequest

logger = logging.getLogger(__name__)

# A worker that starts late must find the crawl done, not start it again; tomorrow's run must find nothing.
KEEP_FINISHED_SECONDS = 600
_BUCKETS_SAMPLED = 96


class RedisPageQueue(PageQueue):
    def __init__(self, context: CrawlerContext) -> None:
        job, run, config = context.job, context.run, context.config
        super().__init__(context.arguments)
        self._store = RedisStore(context)
        context.queue = self
        context.host_delays = self._delays = RedisHostDelays(self._store, config)
        run.crawl_id = self._store.first_claim("facts", "crawl_id", config.crawl_id or run.run_id)
        job.images.claim_content = self._claim_content
        self._lease = config.lease_seconds
        self._renewed = time.monotonic()
        self._leased: set[int] = set()
        self._finished: list[dict[str, Any]] = []
        self._is_over = False
        if self._store.command("TTL", "facts") > 0:
            logger.warning("This crawl has just been finished by other workers. To repeat it, set IMGSPIDER_CRAWL_ID.")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(CrawlerContext.of(crawler))

    def add(self, pages: Sequence[PageRequest]) -> None:
        self._store.run("add", [_entry(page) for page in self._in_queue_order(pages)])

    def unseen(self, keys: Sequence[int]) -> set[int]:
        known = self._store.command("HMGET", "pages", *keys) if keys else []
        return {key for key, page in zip(keys, known, strict=True) if page is None}

    def take(self, has_room: Callable[[str], bool]) -> PageRequest | None:
        for lane in map(bytes.decode, self._store.run("lanes")):
            site, _, host = lane.partition(" ")
            if has_room(host) and (page := self._take_from(lane, int(site))):
                return page
        return None

    def _take_from(self, lane: str, site: int) -> PageRequest | None:
        sample = (
            name.decode().partition(" ")
            for name in self._store.command("HRANDFIELD", f"buckets:{lane}", _BUCKETS_SAMPLED)
        )
        if not (buckets := {Bucket(int(depth), traits): 1 for depth, _, traits in sample}):
            return None
        for bucket in buckets:
            self._note_priority(bucket)
        bucket = self._best(site, buckets)
        wanted = {
            "lane": lane,
            "bucket": f"{bucket.depth} {bucket.traits}",
            "newest": self._newest_first,
            "lease": self._lease,
        }
        if not (taken := self._store.run("take", wanted)):
            return None  # another worker was quicker
        page = PageRequest.load(taken[0], bucket.depth)
        if taken[1]:
            page = replace(page, images=PageRequest.load(taken[1], 0).images)
        if bucket != SITEMAPS:
            self._orders[site].started(bucket)
        self._leased.add(page.key)
        return page

    def finish(
        self, page: PageRequest, gain: float, links: Sequence[int], found: Sequence[PageRequest], *, again: bool = False
    ) -> None:
        """The links are shared at once. The lease is held until the page's lines are in their file."""
        if not page.sitemap_level:
            self._orders[page.site].learn(page.bucket, gain)
        report = {
            "page": _entry(page),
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
                {"pages": list(map(str, self._leased)), "requests": self._delays.open_requests(), "lease": self._lease},
            )

    def discard(self, page: PageRequest) -> None:
        self._leased.discard(page.key)
        self._store.run("discard", {"key": str(page.key)})

    def claim_image(self, key: int, page: PageRequest) -> bool:
        return self._store.first_claim("images", key, str(page.key)) == str(page.key)

    def _claim_content(self, sha256: str, image_id: str) -> str:
        return self._store.first_claim("contents", bytes.fromhex(sha256)[:16], image_id)

    def waiting(self) -> int:
        return int(self._store.command("HGET", "facts", "waiting") or 0)

    def is_empty(self) -> bool:
        if not self._is_over and self._store.run("is_over"):
            self._is_over = True
            if self._store.command("TTL", "facts") < 0:  # or a late worker would put off the end
                self._store.expire_all(KEEP_FINISHED_SECONDS)
        return self._is_over


def _entry(page: PageRequest) -> dict[str, object]:
    """Keys go as text, because Lua's numbers hold only 53 bits."""
    return {
        "key": str(page.key),
        "lane": f"{page.site} {page.host}",
        "depth": page.depth,
        "traits": page.traits,
        "task": page.dump().decode(),
        "has_images": bool(page.images),
    }
