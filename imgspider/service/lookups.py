"""Answer for a link by the deadline: from the cache, from a look-up that is under way, or from a new one."""

import asyncio
import logging
import sqlite3
from dataclasses import dataclass

import orjson

from imgspider.arguments import Images
from imgspider.config import Config
from imgspider.items import PreviewItem, to_json
from imgspider.lookup_spider import Lookup, LookupSpider
from imgspider.previews.records import failed_preview
from imgspider.previews.seeds import seed
from imgspider.reasons import LinkError, Reason
from imgspider.service.cache import Cache, Preview
from imgspider.service.metrics import Metrics
from imgspider.storage.run import Run

logger = logging.getLogger(__name__)


class OverloadedError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class _Underway:
    lookup: Lookup
    answer: asyncio.Task[Preview]


class Lookups:
    def __init__(self, spider: LookupSpider, cache: Cache, metrics: Metrics) -> None:
        self._spider = spider
        self._config = Config.of(spider.crawler)
        self._run = Run.of(spider.crawler)
        self._all_images = spider.arguments.with_changes({"images": Images.ALL})
        self._cache = cache
        self._metrics = metrics
        self._underway: dict[tuple[str, object], _Underway] = {}
        metrics.active.set_function(lambda: len(self._underway))

    @property
    def failure(self) -> str | None:
        return self._run.failure

    @property
    def _is_full(self) -> bool:
        """Large pages that wait for slow images fill Scrapy's scraper slot, and then no request would be sent."""
        return self._spider.crawler.engine.needs_backout()

    async def preview(self, text: str, *, refresh: bool = False, all_candidates: bool = False) -> tuple[Preview, str]:
        """The record, and where it came from: hit, shared or miss."""
        page, login = seed(text, self._spider.arguments)
        key = f"{'all' if all_candidates else 'best'} {page.url}"
        # What a password opened is for that caller alone.
        cacheable = not (login or page.problem)
        if cacheable and not refresh and (preview := self._cache.get(key)):
            origin = "hit"
        else:
            origin = "shared" if (key, login) in self._underway else "miss"
            if origin == "miss":
                if len(self._underway) >= self._config.serve_max_active or self._is_full or self.failure:
                    raise OverloadedError
                lookup = self._spider.look_up(
                    page, login, self._all_images if all_candidates else self._spider.arguments
                )
                answer = asyncio.create_task(self._answer(lookup, key, cacheable))
                self._underway[key, login] = _Underway(lookup, answer)
            preview = await asyncio.shield(self._underway[key, login].answer)
        self._metrics.previews.labels(origin, preview["reason"] or "ok").inc()
        return preview | {"url": page.shown or page.url}, origin

    async def _answer(self, lookup: Lookup, key: str, cacheable: bool) -> Preview:
        await asyncio.wait([lookup.result], timeout=self._config.serve_deadline)
        if lookup.result.done():
            return self._settle(lookup, key, cacheable)
        lookup.result.add_done_callback(lambda _: self._settle(lookup, key, cacheable))
        if lookup.text.done():
            return _as_dict(lookup.text.result()) | {
                "detail": "The images were late; ask again shortly for the thumbnail."
            }
        lookup.context.give_up()
        late = LinkError(Reason.TIMEOUT, f"The site did not answer within {self._config.serve_deadline:g} seconds.")
        return _as_dict(failed_preview(self._spider.crawler, lookup.request, late))

    def _settle(self, lookup: Lookup, key: str, cacheable: bool) -> Preview:
        del self._underway[key, lookup.context.login]
        preview = _as_dict(item := lookup.result.result())
        in_doubt = item.reason or vars(item).get("_images_failed_for_now")
        try:
            if cacheable and not self.failure:
                self._cache.put(
                    key, preview, self._config.serve_failure_seconds if in_doubt else self._config.serve_cache_seconds
                )
        except sqlite3.Error as error:
            logger.warning("The cache cannot be written: %s", error)
        return preview

    def give_up(self) -> None:
        for underway in self._underway.values():
            underway.lookup.context.give_up()


def _as_dict(preview: PreviewItem) -> Preview:
    return dict(orjson.loads(to_json(preview)))
