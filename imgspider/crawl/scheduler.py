"""Hands Scrapy one page at a time from the queue. A page leaves the queue only when its records are written."""

import asyncio
import logging
from collections import deque
from dataclasses import replace
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.utils.asyncio import create_looping_call
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from imgspider.config.arguments import Images
from imgspider.context import CrawlerContext
from imgspider.crawl import stored_requests
from imgspider.crawl.ending import finish_run
from imgspider.crawl.image_rows import ImageRows
from imgspider.crawl.link_requests import PageSpider
from imgspider.crawl.revisits import Revisits
from imgspider.crawl.sightings import Sightings
from imgspider.downloader import internals
from imgspider.imaging.size import Size
from imgspider.items import as_record
from imgspider.middlewares.completion import FOUND_BY, OpenPage, PageCompletionMiddleware
from imgspider.previews.link import Link
from imgspider.record_format import SCHEMA_VERSION, TRAP_LINKS_FILE, Status
from imgspider.scheduling.learner import gain_of
from imgspider.scheduling.open_pages import OpenPages
from imgspider.scheduling.traits import with_parent_yield
from imgspider.scheduling.traps import Traps
from imgspider.storage.page_request import PageRequest
from imgspider.storage.side_files import SideFile
from imgspider.storage.site_memory import Revisit
from imgspider.urls.parsing import without_noise

logger = logging.getLogger(__name__)

_COMMIT_SECONDS = 0.2
_LESSER_IMAGE_WORTH = 0.1
_SEEDS_AHEAD = 5000


class Scheduler(BaseScheduler):
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._context = context = CrawlerContext.of(crawler)
        self._config, self._run, self._job, self._queue = context.config, context.run, context.job, context.queue
        self._arguments = arguments = context.arguments
        self._completion = PageCompletionMiddleware.of(crawler)
        self._limiter, self._archive = context.network.limiter, context.network.archive
        self._traps = Traps(self._config.trap_pages)
        self._open = OpenPages(self._config.concurrency_of, arguments.max_pages if arguments.depth else None)
        self._rows = ImageRows(context)
        self._seeds: list[PageRequest] = []
        # Requests that cannot be stored. As with Scrapy's own scheduler, a crash loses them.
        self._in_memory: deque[tuple[PageRequest, Request]] = deque()
        self._seen_in_memory: set[int] = set()
        self._revisits = Revisits(self._job.sites)
        self._clock = create_looping_call(self._tick)
        crawler.signals.connect(self._stay_for_revisits, signals.spider_idle)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        assert isinstance(spider, PageSpider)
        self._spider = spider
        self._trap_links = SideFile(self._context.output / TRAP_LINKS_FILE, self._job.outbox)
        self._sightings = Sightings(self._context)
        if self._archive:
            self._archive.start_indexing()
        self._clock.start(_COMMIT_SECONDS, now=False)

    def close(self, reason: str) -> Deferred[None]:
        async def commit_last_pages() -> None:
            await asyncio.sleep(0)  # the last page is reported done in the loop's next turn
            if reason == "finished" and self._crawler.stats.get_value("scheduler/dequeued") and not self._run.failure:
                with self._run.watching_storage():
                    self._sightings.add_coverage(self._queue.unvisited())
            self._commit()
            await finish_run(self._context, reason)

        if self._clock.running:
            self._clock.stop()
        return deferred_from_coro(commit_last_pages())

    def _tick(self) -> None:
        self._commit()
        self._rows.adjust()
        internals.wake(self._crawler.engine)  # a paused host may be due

    def _commit(self) -> None:
        if not self._run.failure:
            with self._run.watching_storage():
                self._add_seeds()
                self._job.commit()
                self._queue.tick()

    def _add_seeds(self) -> None:
        if seeds := self._seeds:
            self._seeds = []
            self._queue.add(seeds)

    async def wants_more_seeds(self) -> None:
        """Far ahead, a list is read on only while its hosts so far cannot keep the crawl busy, and at half speed."""
        await asyncio.sleep(0)
        with self._run.watching_storage():
            while not self._run.failure and self._queue.waiting() > _SEEDS_AHEAD:
                await asyncio.sleep(0.02)
                if len(self._open) < self._rows.width:
                    return

    async def drained(self) -> None:
        """Wait until every page is done, and its records are in their files."""
        while self.has_pending_requests() or internals.items_in_pipelines(self._crawler) or self._finds_revisits():
            await asyncio.sleep(0.05)
        self._commit()

    def _finds_revisits(self) -> bool:
        with self._run.watching_storage():
            return not self._run.failure and self._revisits.find()
        return False

    def _stay_for_revisits(self) -> None:
        if self._finds_revisits():
            internals.wake(self._crawler.engine)
            raise DontCloseSpider

    def has_pending_requests(self) -> bool:
        with self._run.watching_storage():
            return not self._run.failure and bool(
                self._open or self._in_memory or self._revisits or self._seeds or not self._queue.is_empty()
            )
        return False

    def enqueue_request(self, request: Request) -> bool:
        parent: OpenPage | None = request.meta.pop(FOUND_BY, None)
        if not parent and OpenPage.carried_by(request) and not self._crawler.engine.running:
            return True  # a retry or a redirect of a page that is left for the resumed job
        page = stored_requests.page_for(request, parent.request if parent else None, self._spider, self._arguments)
        try:
            page = stored_requests.with_extras(page, request, self._spider)
        except stored_requests.UnstorableError as error:
            return self._keep_in_memory(page, request, error)
        (parent.found if parent else self._seeds).append(page)
        self._crawler.stats.inc_value("scheduler/enqueued")
        return True

    def _keep_in_memory(self, page: PageRequest, request: Request, error: Exception) -> bool:
        if page.key in self._seen_in_memory:
            return False
        if not self._seen_in_memory and (self._config.job_folder or self._crawler.settings.getbool("SCHEDULER_DEBUG")):
            logger.warning("%s cannot be stored (%s), so a crash loses it and others like it.", request, error)
        self._crawler.stats.inc_value("scheduler/unserializable")
        self._seen_in_memory.add(page.key)
        self._in_memory.append((page, stored_requests.without_transient_meta(request)))
        return True

    def next_request(self) -> Request | None:
        if self._archive and self._archive.is_indexing:  # or Ctrl-C would find pages that wait for it
            return None
        while not self._run.failure and len(self._open) < self._rows.width and (taken := self._take()):
            page, request, revisit = taken
            self._open.add(page)
            self._crawler.stats.inc_value("scheduler/dequeued")
            open_page, is_ours = OpenPage(page, self._finish, revisit=revisit), request is None
            open_page.is_stored = page.key not in self._seen_in_memory
            if request is None or page.sitemap_level or stored_requests.is_for_preview(request, self._spider):
                request = self._spider.prepare_request(page, request, revisit)
            assert request
            link = Link.carried_by(request)
            if not (is_ours and link and link.must_be_an_image and self._spider.fast_path):
                return self._completion.watch(request, open_page)
            self._rows.start(request, open_page, self._spider.fast_path)
        return None

    def _take(self) -> tuple[PageRequest, Request | None, Revisit | None] | None:
        """With the request that a user made for it, if any."""
        if self._in_memory:
            return *self._in_memory.popleft(), None
        with self._run.watching_storage():
            self._add_seeds()
            if again := self._revisits.take(self._has_room):
                return again[0], stored_requests.users_request(again[0], self._spider), again[1]
            while page := self._queue.take(self._has_room):
                if not (page.depth and not page.pickled and self._traps.is_trap(page)):
                    return page, stored_requests.users_request(page, self._spider), None
                self._queue.discard(page)
                self._trap_links.add(
                    {"schema_version": SCHEMA_VERSION, "id": page.id, "url": page.url, "input": page.input}
                )
                self._crawler.stats.inc_value("imgspider/trap_links")
        return None

    def _has_room(self, host: str) -> bool:
        return self._open.has_room(host) and not self._limiter.is_paused(host)

    def _finish(self, done: OpenPage) -> None:
        page = done.request
        self._open.remove(page)
        # The batch holds the request that holds this page. In that cycle, its files would wait for the collector.
        batch, done.batch = done.batch, None
        internals.wake(self._crawler.engine)
        if done.broke_midway:
            done.is_whole = False
            where = without_noise(page.url).partition("?")[0]  # a query may be a key to the page
            self._run.note_loss(
                f"A callback or a spider middleware failed midway through {where}, so some of its images and links "
                "may be missing. With JOBDIR, the same command does it again."
            )
        if done.interrupted or self._run.failure:
            return
        previews, images = (
            [record for item in done.items if (record := as_record(item, kind))] for kind in ("preview", "image")
        )
        pictures = sum(map(_worth, images))
        shape = None if done.revisit else self._traps.note(page, previews, images)
        with self._run.watching_storage():
            if done.on_results:
                done.on_results(page, batch.finished() if batch else None)
            if done.revisit:
                self._job.sites.close(page, done.revisit)
                if not batch:
                    return
            if not done.is_whole:
                self._job.sites.drop_page(page)
            self._drop_links_to_images(done)
            found = [replace(each, traits=with_parent_yield(each.traits, pictures), via=shape) for each in done.found]
            if batch:
                self._sightings.add(done, batch, images)
            if page.found_on and any(each.get("status") == Status.FAILED for each in previews):
                self._sightings.add_broken_link(page)
            if self._arguments.images is not Images.ALL and batch and (results := batch.finished()) and previews:
                self._job.images.mark_delivered(results.infos)
            if not done.is_stored:
                self._queue.add(found)
            else:
                self._queue.finish(page, gain_of(pictures, len(found)), done.links, found, again=not done.is_whole)

    def _drop_links_to_images(self, done: OpenPage) -> None:
        known = self._job.images
        if pictures := {key for key, url in done.doubtful.items() if not ((info := known.get(url)) and info.is_page)}:
            done.links = [key for key in done.links if key not in pictures]
            done.found = [each for each in done.found if each.key not in pictures or each.pickled]


def _worth(image: Any) -> float:
    if image.get("status") != Status.OK:
        return 0
    return 1 if Size(image.get("width") or 0, image.get("height") or 0).is_good else _LESSER_IMAGE_WORTH
