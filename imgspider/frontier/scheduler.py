"""Hands Scrapy one page at a time from the backlog, and counts a page done only when its records are written."""

from collections import deque
from typing import Any, Protocol, Self, cast

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.utils.asyncio import create_looping_call

from imgspider.arguments import Images
from imgspider.config import Config
from imgspider.frontier.job import Job
from imgspider.frontier.learner import gain_of
from imgspider.frontier.looks import image_key
from imgspider.frontier.open_pages import OpenPages
from imgspider.frontier.task import Task
from imgspider.frontier.traits import with_parent_yield
from imgspider.frontier.traps import Traps
from imgspider.frontier.visit import Visit
from imgspider.imaging.size import Size
from imgspider.items import ImageItem, Status
from imgspider.net import internals
from imgspider.net.downloader import downloader_of

_COMMIT_SECONDS = 0.2
_LESSER_PICTURE_WORTH = 0.1


class _Visitor(Protocol):
    def begin(self, task: Task) -> Request: ...


class Scheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._config = Config.of(crawler)
        self._job = Job.of(crawler)
        self._turns = downloader_of(crawler).turns
        self._traps = Traps(self._config.trap_pages)
        # Redirects and retries of pages that are open. A crash loses nothing here: the page is still not done.
        self._follow_ups: deque[Request] = deque()
        self._open = OpenPages(
            self._config.concurrency_per_host, self._job.arguments.max_pages if self._job.arguments.depth else None
        )
        self._clock = create_looping_call(self._tick)
        for signal in (signals.item_scraped, signals.item_dropped, signals.item_error):
            crawler.signals.connect(self._item_left, signal)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        scheduler = crawler.engine.scheduler
        assert isinstance(scheduler, cls)
        return scheduler

    def open(self, spider: Spider) -> None:
        self._spider = cast("_Visitor", spider)
        self._turns.timetable = self._job.backlog.timetable
        self._clock.start(_COMMIT_SECONDS, now=False)

    def close(self, reason: str) -> None:
        if self._clock.running:
            self._clock.stop()
        self._job.commit()

    def _tick(self) -> None:
        self._job.commit()
        self.wake()  # a resting host may be due

    def wake(self) -> None:
        internals.wake(self._crawler.engine)

    def has_pending_requests(self) -> bool:
        with self._job.watching_storage():
            return bool(self._follow_ups) or not (self._job.failure or self._job.backlog.is_empty())
        return False

    def enqueue_request(self, request: Request) -> bool:
        self._follow_ups.append(request)
        return True

    def next_request(self) -> Request | None:
        if self._follow_ups:
            return self._follow_ups.popleft()
        if self._job.failure or len(self._open) >= self._config.concurrency:
            return None
        with self._job.watching_storage():
            while task := self._job.backlog.take(self._has_room):
                if not (task.depth and self._traps.is_trap(task.url)):
                    self._open.add(task)
                    return self._spider.begin(task)
                self._job.backlog.discard(task)
                self._crawler.stats.inc_value("imgspider/trap_links")
        return None

    def _has_room(self, host: str) -> bool:
        return self._open.has_room(host) and not self._turns.is_resting(host)

    def _item_left(self, response: Any) -> None:
        """Told by the response or failure that it came from, since a pipeline may have replaced the item."""
        if visit := response is not None and response.request.meta.get("visit"):
            visit.unwritten -= 1
            if not visit.unwritten:
                for item in (visit.preview, *(item for item, _ in visit.images)):
                    item.visit = None  # breaks the cycle, so the page's memory is freed at once
                self.finish(visit)

    def finish(self, visit: Visit) -> None:
        if visit.answered:
            if not visit.answered.done():
                visit.answered.set_result(None)
            return
        task = visit.task
        self._open.remove(task)
        if visit.abandoned or self._job.failure:
            return
        pictures = sum(_worth(item) for item, _ in visit.images)
        if task.depth and visit.preview:
            kept = [item.url for item, _ in visit.images if item.status in (Status.OK, Status.UNCHANGED)]
            harvesting = visit.arguments.images is Images.ALL
            self._traps.note(task.url, next(iter(kept), None) if harvesting else visit.preview.thumbnail_url)
        for found in visit.found:
            found.traits = with_parent_yield(found.traits, pictures)
        with self._job.watching_storage():
            self._job.pass_to_history(map(image_key, visit.looks))
            self._job.backlog.finish(task, gain_of(pictures, len(visit.found)), visit.links, visit.found)


def _worth(item: ImageItem) -> float:
    if item.status is not Status.OK:
        return 0
    return 1 if Size(item.width or 0, item.height or 0).is_good else _LESSER_PICTURE_WORTH
