"""Answer for a link by the deadline: from the cache, from a fetch that is under way, or from a new one."""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from imgspider.config.arguments import Arguments, Images
from imgspider.config.model import Config
from imgspider.lookup.pool import Lookup, Pool
from imgspider.lookup.protocol import Answer, Query
from imgspider.previews.records import failed_preview
from imgspider.reasons import LinkError, Reason
from imgspider.record_format import Status
from imgspider.seeds.links import seed
from imgspider.service.admission import Admission, OverloadedError, OverShareError
from imgspider.service.cache import Cache, Card, Entry, Key, Preview
from imgspider.service.metrics import Metrics
from imgspider.service.served_images import ServedImages
from imgspider.storage.page_request import PageRequest
from imgspider.urls.parsing import is_within_domains, without_noise, without_tracking

logger = logging.getLogger("imgspider.lookups")

_LATE_IMAGES = "The images were late; ask again shortly for the thumbnail."
_LATE_PAGE = "The site has not answered yet; ask again shortly."
# How long an answer waits for a caller who was told to ask again, where the cache does not keep it.
_OWED_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Ask:
    caller: str
    request_id: str
    refresh: bool = False
    all_candidates: bool = False
    language: str | None = None
    wait: float = math.inf  # seconds, where the caller has less time than the deadline
    # Given the text, and then the pictures, as they come.
    on_progress: Callable[[Card], Awaitable[None]] | None = None


@dataclass(slots=True)
class _Underway:
    answer: "asyncio.Task[Card | None]"
    lookup: "asyncio.Future[Lookup]"
    started: float
    is_owed: bool = False  # a caller was told that it is pending


class Lookups:
    def __init__(
        self, config: Config, arguments: Arguments, pool: Pool, cache: Cache, pictures: ServedImages, metrics: Metrics
    ) -> None:
        self._config, self._arguments = config, arguments
        self._pool, self._cache, self._pictures, self._metrics = pool, cache, pictures, metrics
        self._admission = Admission(config.serve_max_active)
        self._underway: dict[tuple[Key, object], _Underway] = {}
        self._owed: dict[tuple[Key, object], Card] = {}
        metrics.active.set_function(lambda: self._admission.active)

    async def preview(self, text: str, ask: Ask) -> tuple[Card, str]:
        """The card, and where it came from: hit, stale, shared or miss. Raises OverloadedError."""
        start = time.monotonic()
        page, login = seed(text, self._arguments)
        url, _, fragment = (page.url, "", "") if page.problem else without_tracking(page.url).partition("#")
        changes = {"images": Images.ALL} if ask.all_candidates else {}
        query = Query(replace(page, url=url), login, changes, ask.language, reports_progress=True, waits_for_room=False)
        key = Key("all" if ask.all_candidates else "best", url, f" {ask.language}" if ask.language else "")
        deadline, card, origin = start + min(ask.wait, self._config.serve_deadline), None, "refused"
        try:
            if not fragment.startswith(("/", "!")):  # an app's route
                card, origin = await self._answer(key, query, ask, deadline)
            if not card or (fragment and (card.preview["rendered"] or fragment in card.notes.image_fragments)):
                query = replace(query, page=replace(page, url=f"{url}#{fragment}"))
                card, origin = await self._answer(
                    key._replace(variant=f"#{fragment}{key.variant}"), query, ask, deadline
                )
        finally:
            outcome = (
                "overloaded" if not card else "pending" if card.preview["pending"] else card.preview["reason"] or "ok"
            )
            # Without the query, which may be a key to the page.
            shown = "(no link)" if page.problem else without_noise(url).partition("?")[0]
            logger.info(
                "%s %s %s %.0f ms %s", ask.request_id, origin, outcome, 1000 * (time.monotonic() - start), shown
            )
        self._metrics.previews.labels(origin, outcome).inc()
        return Card(card.preview | {"id": page.id, "url": page.shown or page.url}, card.notes), origin

    async def purge(self, text: str) -> None:
        url = without_tracking(seed(text, self._arguments)[0].url).partition("#")[0]
        # A fetch that is under way may have read the page as it was, so it is neither shared nor kept.
        for known in (self._underway, self._owed):
            for name in [name for name in known if name[0].url == url]:
                del known[name]
        await self._cache.purge(url)

    async def _answer(self, key: Key, query: Query, ask: Ask, deadline: float) -> tuple[Card, str]:
        entry = await self._cached(key) if _is_cacheable(query) else None
        if entry and not ask.refresh:
            card = entry.card
            if entry.expires > time.time():
                self._owed.pop((key, query.login), None)
                return card, "hit"
            if card.preview["status"] == Status.OK and self._config.serve_cache_seconds:
                conditions = () if card.preview["retryable"] else tuple(card.notes.conditions)
                with contextlib.suppress(OverloadedError):
                    self._start(key, replace(query, conditions=conditions), ask, entry)
                return card, "stale"
        if not ask.refresh and (owed := self._owed.pop((key, query.login), None)):
            return owed, "shared"
        while True:
            origin = "shared" if (key, query.login) in self._underway else "miss"
            try:
                return await self._wait(self._start(key, query, ask, entry), query, ask, deadline), origin
            except OverShareError:  # a burst on one healthy host soon makes room
                if deadline - time.monotonic() < self._config.serve_deadline / 2:
                    raise
                await asyncio.sleep(0.05)

    async def _cached(self, key: Key) -> Entry | None:
        if not (entry := await self._cache.get(key)):
            return None
        preview, blocked = entry.card.preview, self._config.block_domains
        is_ok = preview["status"] == Status.OK
        if blocked and is_ok and any(is_within_domains(url, blocked) for url in _sources(key, entry.card)):
            return None
        if entry.card.notes.rules != self._config.site_rules.digest(_sources(key, entry.card)):
            return None
        if lost := await self._pictures.missing(preview):
            self._metrics.lost_thumbnails.labels("deleted").inc(len(lost))
        return None if lost else entry

    def _start(self, key: Key, query: Query, ask: Ask, earlier: Entry | None) -> _Underway:
        if not (underway := self._underway.get(name := (key, query.login))):
            (held := contextlib.ExitStack()).enter_context(self._admission.admitted(ask.caller, query.page.host))
            held.callback(lambda: self._is_current(name, lookup) and self._underway.pop(name))
            lookup = asyncio.Future[Lookup]()
            answer = asyncio.create_task(self._fetch(key, query, ask.refresh, earlier, lookup))
            underway = self._underway[name] = _Underway(answer, lookup, time.monotonic())
            patience = max(self._config.serve_deadline, self._config.download_timeout)
            held.callback(asyncio.get_running_loop().call_later(patience, self._give_up_on_the_page, lookup).cancel)
            held.callback(self._keep_if_owed, name, underway)
            answer.add_done_callback(lambda _: held.close())
        return underway

    def _give_up_on_the_page(self, lookup: "asyncio.Future[Lookup]") -> None:
        """Or the links that wait for a hanging host would each have their turn at it."""
        if lookup.done() and not lookup.result().partial:
            self._pool.give_up(lookup.result())

    def _keep_if_owed(self, name: tuple[Key, object], underway: _Underway) -> None:
        answer = underway.answer
        is_owed = underway.is_owed and self._is_current(name, underway.lookup)
        if is_owed and not (answer.cancelled() or answer.exception()) and (card := answer.result()):
            self._owed[name] = card
            asyncio.get_running_loop().call_later(_OWED_SECONDS, self._owed.pop, name, None)

    def _is_current(self, name: tuple[Key, object], lookup: "asyncio.Future[Lookup]") -> bool:
        return name in self._underway and self._underway[name].lookup is lookup

    async def _wait(self, underway: _Underway, query: Query, ask: Ask, deadline: float) -> Card:
        told = None
        while not underway.answer.done() and (left := deadline - time.monotonic()) > 0:
            lookup = underway.lookup.result() if underway.lookup.done() else None
            if ask.on_progress and lookup and lookup.partial and _is_news(lookup.partial, told, ask):
                await ask.on_progress(Card.of(told := lookup.partial))
                # A caller who has the text can wait for the pictures.
                deadline = underway.started + self._config.serve_deadline + self._config.link_timeout
                continue
            news: asyncio.Future[Any] = lookup.changed if lookup else underway.lookup
            await asyncio.wait([underway.answer, news], timeout=left, return_when=asyncio.FIRST_COMPLETED)
        if underway.answer.done():
            if not (card := underway.answer.result()):
                raise OverloadedError
            return card
        underway.is_owed = True
        if partial := underway.lookup.done() and underway.lookup.result().partial:
            return Card.of(partial._replace(item=replace(partial.item, detail=_LATE_IMAGES)))
        return Card(timed_out(query.page, _LATE_PAGE).preview | {"pending": True})

    async def _fetch(
        self, key: Key, query: Query, is_asked_for: bool, earlier: Entry | None, begun: "asyncio.Future[Lookup]"
    ) -> Card | None:
        while _is_cacheable(query) and not await self._cache.claim(key):
            await asyncio.sleep(0.03)
            if theirs := await self._newer(key, earlier):
                return theirs
        try:
            if _is_cacheable(query) and (theirs := await self._newer(key, earlier)):
                return theirs
            begun.set_result(lookup := self._pool.look_up(query))
            if not (answer := await lookup.result):
                return None
            is_confirmed = query.conditions and answer.item.http_status == 304
            card = earlier.card if earlier and is_confirmed else await self._with_stored_images(Card.of(answer))
            # A link that waited in our own queue, or for its host's pause, has not failed: it was not tried.
            is_untried = not answer.notes.hosts and answer.item.reason in (Reason.TIMEOUT, Reason.HTTP_ERROR)
            if _is_cacheable(query) and not is_untried and self._is_current((key, query.login), begun):
                await self._keep(key, card, earlier, is_asked_for)
            return card
        finally:
            if _is_cacheable(query):
                await self._cache.release(key)

    async def _with_stored_images(self, card: Card) -> Card:
        def mended(record: Preview) -> Preview:
            return record | {name: None for name in ("thumbnail_path", "icon_path") if record.get(name) in lost}

        if lost := await self._pictures.missing(card.preview):
            self._metrics.lost_thumbnails.labels("not_stored").inc(len(lost))
            preview = mended(card.preview) | {"candidates": list(map(mended, card.preview["candidates"]))}
            return Card(preview | {"retryable": True}, card.notes)
        if card.preview["retryable"] and not (card.preview["reason"] or card.preview["thumbnail_path"]):
            self._metrics.lost_thumbnails.labels("not_fetched").inc()
        return card

    async def _newer(self, key: Key, earlier: Entry | None) -> Card | None:
        """What another instance has just stored."""
        entry = await self._cache.get(key) if self._config.redis_url else None
        is_new = entry and entry.expires > time.time() and not (earlier and earlier.expires == entry.expires)
        return entry.card if entry and is_new and await self._cached(key) else None

    async def _keep(self, key: Key, card: Card, earlier: Entry | None, is_asked_for: bool) -> None:
        config, preview = self._config, card.preview
        reason = preview["reason"] and Reason(preview["reason"])
        in_doubt = reason or card.preview["retryable"]
        expires = time.time() + (config.serve_failure_seconds if in_doubt else config.serve_cache_seconds)
        if earlier and earlier.card.preview["status"] == Status.OK and in_doubt:
            is_worse = reason or (earlier.card.preview["thumbnail_path"] and not preview["thumbnail_path"])
            is_lasting = reason and not preview["retryable"]
            is_gone = is_lasting and (not is_asked_for or preview["http_status"] in (404, 410))
            if is_worse and not is_gone:
                card, expires = earlier.card, max(expires, earlier.expires)
        notes = replace(card.notes, rules=config.site_rules.digest(_sources(key, card)))
        await self._cache.put(key, Entry(Card(card.preview, notes), expires))


def timed_out(page: PageRequest, detail: str) -> Card:
    return Card.of(Answer(failed_preview("service", page, LinkError(Reason.TIMEOUT, detail))))


def _is_news(partial: Answer, told: Answer | None, ask: Ask) -> bool:
    """Pictures are told one by one only to a caller who asked for all of them."""
    return partial is not told and (not told or ask.all_candidates)


def _is_cacheable(query: Query) -> bool:
    """What a password opened is for that caller alone."""
    return not (query.login or query.page.problem)


def _sources(key: Key, card: Card) -> Iterator[str]:
    """Wherever a part of it came from."""
    preview = card.preview
    named = key.url, preview["final_url"], preview["thumbnail_url"], preview["icon_path"] and preview["icon_url"]
    yield from filter(None, named)
    yield from (each["url"] for each in preview["candidates"] if each["thumbnail_path"])
    yield from (f"http://{host}/" for host in card.notes.hosts)
