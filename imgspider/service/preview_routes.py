"""/preview, /previews and /unfurl."""

import asyncio
import contextlib
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from typing import Any

import orjson
from aiohttp import web

from imgspider.config.arguments import Arguments
from imgspider.config.model import Config
from imgspider.config.values import language_tag
from imgspider.extensions.explain import explain
from imgspider.items import as_preview_item
from imgspider.reasons import Reason, SetupError
from imgspider.seeds.links import seed
from imgspider.service.admission import OverloadedError
from imgspider.service.cache import Card, Preview
from imgspider.service.image_routes import images_url
from imgspider.service.lookups import Ask, Lookups, timed_out
from imgspider.service.middleware import CALLER, REQUEST_ID
from imgspider.service.replies import (
    RefusalError,
    json_body,
    json_reply,
    query_choice,
    query_flag,
    query_number,
    query_url,
)
from imgspider.urls.message import LONGEST_MESSAGE, Message
from imgspider.urls.parsing import site_of

MOST_LINKS = 100


def language_in(request: web.Request, name: str) -> str | None:
    try:
        return language_tag(name, request.query.get(name))
    except SetupError as error:
        raise RefusalError(400, str(error)) from None


def ask_of(request: web.Request) -> Ask:
    all_candidates = query_choice(request, "candidates", ("best", "all")) == "all"
    refresh = query_flag(request, "refresh")
    language, wait = language_in(request, "language"), query_number(request, "wait", least=0)
    return Ask(request[CALLER], request[REQUEST_ID], refresh, all_candidates, language, wait)


class PreviewRoutes:
    def __init__(self, lookups: Lookups, config: Config) -> None:
        self._lookups, self._config = lookups, config

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/preview", self._preview),
            web.delete("/preview", self._purge),
            web.post("/previews", self._previews),
            web.post("/unfurl", self._unfurl),
        ]

    def _shown(self, request: web.Request, card: Card) -> Preview:
        preview, shown, root = card.preview, dict(card.preview), images_url(request, self._config)
        for name in ("thumbnail", "icon"):
            shown[f"{name}_href"] = (path := preview[f"{name}_path"]) and f"{root}/{path}"
        if query_flag(request, "explain"):
            shown["explanation"] = explain(as_preview_item(preview), card.notes.sources, root)
        return shown

    async def _preview(self, request: web.Request) -> web.StreamResponse:
        url, ask = query_url(request), ask_of(request)
        query_flag(request, "explain")
        if not query_flag(request, "stream"):
            card, origin = await self._lookups.preview(url, ask)
            return json_reply(self._shown(request, card), headers={"X-Cache": origin})
        async with self._lines(request) as (response, write):
            await write(await self._patiently(url, replace(ask, on_progress=write)))
        return response

    async def _purge(self, request: web.Request) -> web.Response:
        try:
            await self._lookups.purge(query_url(request))
        except ConnectionError:
            raise RefusalError(
                503, "Redis is away, so only this instance forgot the link.", {"Retry-After": "5"}
            ) from None
        return web.Response(status=204)

    async def _previews(self, request: web.Request) -> web.StreamResponse:
        urls, ask = (await json_body(request)).get("urls"), ask_of(request)
        query_flag(request, "explain")
        if not (isinstance(urls, list) and len(urls) <= MOST_LINKS and all(isinstance(url, str) for url in urls)):
            raise RefusalError(400, f'The body must be {{"urls": [...]}}, with at most {MOST_LINKS} strings.')
        async with self._lines(request) as (response, write):
            for answer in asyncio.as_completed(self._started(urls, ask)):
                await write(await answer)
        return response

    async def _unfurl(self, request: web.Request) -> web.Response:
        body, ask = await json_body(request), ask_of(request)
        text, wants_previews = body.get("text"), body.get("previews", True)
        query_flag(request, "explain")
        if not (isinstance(text, str) and len(text) <= LONGEST_MESSAGE and isinstance(wants_previews, bool)):
            raise RefusalError(400, f'The body must be {{"text": "…"}}, with at most {LONGEST_MESSAGE} characters.')
        message, previews = await asyncio.to_thread(Message, text), dict[str, Any]()

        async def add(urls: list[str]) -> None:
            cards = await asyncio.gather(*self._started(urls, ask))
            previews.update((url, self._shown(request, card)) for url, card in zip(urls, cards, strict=True))

        if wants_previews:
            await add(message.urls)
            await add(message.second_tries(previews))
        links = message.links(previews)
        return json_reply({"links": [link._asdict() | {"preview": previews.get(link.url)} for link in links]})

    def _started(self, urls: list[str], ask: Ask) -> list[asyncio.Task[Card]]:
        hosts = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(self._config.concurrency_per_host))
        return [asyncio.create_task(self._in_turn(url, ask, hosts[site_of(url)])) for url in urls]

    async def _in_turn(self, url: str, ask: Ask, host: asyncio.Semaphore) -> Card:
        """A link's deadline starts when its host has room for it."""
        async with host:
            card = await self._patiently(url, ask)
        if card.preview["reason"] == Reason.TIMEOUT:  # or a hanging host would hold the stream for minutes
            for _ in range(3):
                host.release()
        return card

    async def _patiently(self, url: str, ask: Ask) -> Card:
        """One link of several does not refuse the others with a 503, but waits for room."""
        until = time.monotonic() + 2 * self._config.serve_deadline
        while time.monotonic() < until:
            with contextlib.suppress(OverloadedError):
                return (await self._lookups.preview(url, ask))[0]
            await asyncio.sleep(0.25)
        return timed_out(seed(url, Arguments())[0], "Too many links are being fetched; try again shortly.")

    @contextlib.asynccontextmanager
    async def _lines(
        self, request: web.Request
    ) -> AsyncIterator[tuple[web.StreamResponse, Callable[[Card], Awaitable[None]]]]:
        # The second header keeps nginx from holding the lines back.
        response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson", "X-Accel-Buffering": "no"})
        await response.prepare(request)

        async def write(card: Card) -> None:
            with contextlib.suppress(ConnectionError):  # the caller has left, and the cache still gains
                await response.write(orjson.dumps(self._shown(request, card), option=orjson.OPT_APPEND_NEWLINE))

        yield response, write
