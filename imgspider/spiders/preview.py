"""The `preview` spider."""

import asyncio
from collections.abc import AsyncIterator
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from imgspider.arguments import Arguments
from imgspider.config import Config
from imgspider.extract.sitemaps import MAX_SITEMAP_BYTES
from imgspider.frontier.job import Job
from imgspider.frontier.scheduler import Scheduler
from imgspider.frontier.task import Task
from imgspider.frontier.visit import Visit
from imgspider.items import Record
from imgspider.net.errand import Errand, Login
from imgspider.net.failures import as_link_error
from imgspider.net.fetch import final_url
from imgspider.net.intake import Appetite
from imgspider.reasons import STORAGE_ERRORS, LinkError, Reason
from imgspider.spiders import records, seeds
from imgspider.spiders.following import follow_sitemap
from imgspider.spiders.reader import Reader
from imgspider.spiders.setup import derive_settings, prepare_process

_SEEDS_AT_ONCE = 2000
# Stands in a request that is answered before it is sent, when its own address cannot.
_NOWHERE = "http://invalid.invalid/"


class PreviewSpider(Spider):
    name = "preview"
    _config: Config
    _reader: Reader

    def __init__(self, _job: str | None = None, _version: str | None = None, **given: object) -> None:
        super().__init__()
        self._job = _job  # scrapyd passes these two
        self.arguments = Arguments.parse(given)
        self.given_links = self._read_links()
        self._logins: dict[int, Login] = {}

    def _read_links(self) -> list[str]:
        return seeds.given_links(self.arguments)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *args: Any, **kwargs: Any) -> Self:
        spider = super().from_crawler(crawler, *args, **kwargs)
        derive_settings(crawler.settings, spider.arguments, spider._job)
        prepare_process(crawler.settings)
        spider._config = Config.of(crawler)
        spider._reader = Reader(crawler)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        """Seeds go straight to the backlog, which knows which of them a resumed crawl has done."""
        job = Job.of(self.crawler)
        links, self.given_links = self.given_links, []
        for start in range(0, len(links), _SEEDS_AT_ONCE):
            tasks = []
            for task, login in (seeds.seed(text, self.arguments) for text in links[start : start + _SEEDS_AT_ONCE]):
                tasks += [task, *(seeds.sitemap_tasks(task) if self.arguments.sitemaps else ())]
                if login:
                    self._logins[task.site or task.key] = login
            with job.watching_storage():
                job.backlog.add(tasks)
        Scheduler.of(self.crawler).wake()
        return
        yield

    def begin(self, task: Task) -> Request:
        """Called by the scheduler when the task's turn has come."""
        login = self._logins.get(task.site or task.key) if self._logins else None
        visit = Visit(task, self.arguments, Errand(self._config.link_timeout, login))
        if not login and (history := Job.of(self.crawler).history):
            visit.foregone = history.page_failure(task.key)
        return self.request_for(visit)

    def request_for(self, visit: Visit) -> Request:
        task = visit.task
        appetite = Appetite(MAX_SITEMAP_BYTES) if task.sitemap_level else self._reader.appetite
        meta = {"visit": visit, "errand": visit.errand, "appetite": appetite, "retry_timeout": bool(task.site)}
        if task.depth:
            meta["home"] = task.home
        problem = task.problem
        try:
            if not problem:
                return Request(task.url.partition("#")[0], self.parse, errback=self._failed, meta=meta)
        except ValueError:
            problem = "The address has a host that cannot be requested."
        visit.foregone = LinkError(Reason.INVALID_URL, problem or "")
        return Request(_NOWHERE, self.parse, errback=self._failed, meta=meta)

    async def parse(self, response: Response, **kwargs: Any) -> list[Record]:
        return await self._conclude(response.meta["visit"], response)

    async def _failed(self, failure: Failure) -> list[Record]:
        assert failure.value is not None
        return await self._conclude(failure.request.meta["visit"], as_link_error(failure.value))  # type: ignore[attr-defined]

    async def _conclude(self, visit: Visit, outcome: Response | LinkError) -> list[Record]:
        """Every link ends here, as exactly one preview."""
        job = Job.of(self.crawler)
        if visit.task.sitemap_level:
            try:
                if isinstance(outcome, Response) and outcome.status == 200:
                    await asyncio.to_thread(follow_sitemap, visit, outcome.body, final_url(outcome))
            finally:
                Scheduler.of(self.crawler).finish(visit)
            return []
        preview = records.new_preview(visit, job)
        try:
            try:
                if isinstance(outcome, LinkError):
                    raise outcome
                await self._reader.read(visit, preview, outcome)
            except LinkError as error:
                if visit.foregone or not await self._reader.ask_provider_instead(visit, preview, error):
                    raise
            return records.items_of(visit, preview, job)
        except STORAGE_ERRORS as error:
            job.fail(error)
            return []
        except Exception as error:
            failure = as_link_error(error)
            if job.history and not (visit.foregone or visit.errand.login):
                job.history.keep_page_failure(visit.task.key, failure)
            return records.failed_items(visit, preview, failure)
