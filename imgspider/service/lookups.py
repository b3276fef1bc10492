"""Answer for a link by the deadline: from the cache, from a look-up that is under way, or from a new one."""

import asyncio
import logging
import sqlite3
from dataclasses import dataclass, replace

import orjson
from itemadapter import ItemAdapter

from imgspider.config import Config
from imgspider.frontier.job import Job
from imgspider.frontier.visit import Visit
from imgspider.items import PreviewItem, Status
from imgspider.reasons import Reason, is_temporary
from imgspider.service.cache import Cache, Preview
from imgspider.service.metrics import Metrics
from imgspider.service.spider import LookupSpider
from imgspider.spiders.records import fill_text, new_preview
from imgspider.spiders.seeds import seed

logger = logging.getLogger(__name__)


class OverloadedError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _Lookup:
    visit: Visit
    answer: asyncio.Task[Preview]


class Lookups:
    def __init__(self, spider: LookupSpider, cache: Cache, metrics: Metrics) -> None:
        self._spider = spider
        self._config = Config.of(spider.crawler)
        self._job = Job.of(spider.crawler)
        self._cache = cache
        self._metrics = metrics
        self._underway: dict[tuple[str, object], _Lookup] = {}
        metrics.active.set_function(lambda: len(self._underway))

    @property
    def failure(self) -> str | None:
        return self._job.failure

    @property
    def _is_full(self) -> bool:
        """Large pages that wait for slow images fill Scrapy's scraper slot, and then no request would be sent."""
        return self._spider.crawler.engine.needs_backout()

    async def preview(self, text: str, *, refresh: bool = False, all_candidates: bool = False) -> tuple[Preview, str]:
        """The record, and where it came from: hit, shared or miss."""
        task, login = seed(text, self._spider.arguments)
        key = f"{'all' if all_candidates else 'best'} {task.url}"
        # What a password opened is for that caller alone.
        cacheable = not (login or task.problem)
        if cacheable and not refresh and (preview := self._cache.get(key)):
            origin = "hit"
        else:
            origin = "shared" if (key, login) in self._underway else "miss"
            if origin == "miss":
                if len(self._underway) >= self._config.serve_max_active or self._is_full or self.failure:
                    raise OverloadedError
                visit = self._spider.look_up(task, login, all_candidates)
                answer = asyncio.create_task(self._answer(visit, key, cacheable))
                self._underway[key, login] = _Lookup(visit, answer)
            preview = await asyncio.shield(self._underway[key, login].answer)
        self._metrics.previews.labels(origin, preview["reason"] or "ok").inc()
        return preview | {"url": task.shown or task.url}, origin

    async def _answer(self, visit: Visit, key: str, cacheable: bool) -> Preview:
        assert visit.answered
        await asyncio.wait([visit.answered], timeout=self._config.serve_deadline)
        if visit.answered.done():
            return self._settle(visit, key, cacheable)
        visit.answered.add_done_callback(lambda _: self._settle(visit, key, cacheable))
        late = replace(visit.preview or new_preview(visit, self._job))
        if late.kind:
            fill_text(late, visit.page)
            late.detail = "The images were late; ask again shortly for the thumbnail."
        else:
            visit.errand.give_up()
            late.status, late.reason = Status.FAILED, Reason.TIMEOUT
            late.detail = f"The site did not answer within {self._config.serve_deadline:g} seconds."
        return _as_dict(late)

    def _settle(self, visit: Visit, key: str, cacheable: bool) -> Preview:
        del self._underway[key, visit.errand.login]
        assert visit.preview
        preview = _as_dict(visit.preview)
        in_doubt = visit.preview.reason or any(
            is_temporary(look.reason, look.http_status) for look in visit.looks.values()
        )
        try:
            if cacheable and not visit.abandoned:
                self._cache.put(
                    key, preview, self._config.serve_failure_seconds if in_doubt else self._config.serve_cache_seconds
                )
        except sqlite3.Error as error:
            logger.warning("The cache cannot be written: %s", error)
        return preview

    def give_up(self) -> None:
        for lookup in self._underway.values():
            lookup.visit.errand.give_up()


def _as_dict(preview: PreviewItem) -> Preview:
    return dict(orjson.loads(orjson.dumps(dict(ItemAdapter(preview)))))
