"""The one way to the network: a request passes the guard, waits for its host and is read under a limit."""

import asyncio
import contextlib
import math
import sys
from typing import Any

from scrapy import Request, signals
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError, ResponseDataLossError, StopDownload
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from scrapy.utils.httpobj import urlparse_cached

from imgspider.config.model import Config
from imgspider.downloader import internals
from imgspider.downloader.address_guard import AddressGuard
from imgspider.downloader.body_reader import CUT, BodyLimit, BodyReader
from imgspider.downloader.browser.chromium import Browser
from imgspider.downloader.failures import is_verification_failure
from imgspider.downloader.fetch import CRAWL_DELAY, Fetch, header
from imgspider.downloader.host_limiter import HostLimiter
from imgspider.downloader.http_quirks import REDIRECTS
from imgspider.downloader.intermediates import Intermediates
from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.memory_budget import MemoryBudget, NoMemoryError
from imgspider.extract.sniff import Kind, sniff
from imgspider.reasons import LinkError, Reason
from imgspider.urls.parsing import host_of

_DATALOSS = "download_fail_on_dataloss"


class GuardedTransport:
    def __init__(
        self,
        crawler: Crawler,
        config: Config,
        guard: AddressGuard,
        limiter: HostLimiter,
        budget: MemoryBudget,
        browser: Browser,
    ) -> None:
        self._crawler, self._config, settings = crawler, config, crawler.settings
        self._guard, self._limiter, self._memory, self._browser = guard, limiter, budget, browser
        self._http = HTTP11DownloadHandler(crawler)
        internals.tune_handler(self._http, crawler, self._guard)
        self._intermediates = Intermediates(self._guard, lambda: internals.trust_store(self._http), self._certificate)
        self._shows_cut_pages = not settings.getpriority("DOWNLOAD_FAIL_ON_DATALOSS")
        self._reserved: set[Request] = set()
        self._readers: dict[Request, BodyReader] = {}
        # Scrapy's defaults would refuse a large file whose first bytes are all that a body limit asks for.
        self._size_limits = {
            key: settings.getint(key.upper()) if settings.getpriority(key.upper()) else 0
            for key in ("download_maxsize", "download_warnsize")
        }
        crawler.signals.connect(self._headers_received, signals.headers_received)
        crawler.signals.connect(self._bytes_received, signals.bytes_received)
        crawler.signals.connect(self._close, signals.engine_stopped)

    async def download(self, request: Request) -> Response:
        try:
            return await self._download_within_budget(request)
        except Exception as error:
            parts = urlparse_cached(request)
            is_untrusted = is_verification_failure(error) and not request.meta.get("proxy")
            if not (is_untrusted and await self._intermediates.complete(parts.hostname or "", parts.port or 443)):
                raise
        return await self._download_within_budget(request)

    async def _certificate(self, url: str) -> bytes:
        """Past the middlewares and the host limits, but through the guard."""
        request = Request(url, meta={"download_timeout": 5})
        await self._check_address(request)
        return (await self._read(request, Fetch(LinkContext(5), BodyLimit(64 * 1024)))).body

    async def _download_within_budget(self, request: Request) -> Response:
        # Not an `except` block, in which the traceback would hold the abandoned body for the whole wait.
        with contextlib.suppress(NoMemoryError):
            return await self._download(request)
        self._reserved.add(request)
        try:
            async with self._memory.reservation():
                return await self._download(request)
        finally:
            self._reserved.remove(request)

    async def _download(self, request: Request) -> Response:
        meta, host, fetch = request.meta, host_of(request.url), Fetch.carried_by(request)
        context = fetch.context if fetch else LinkContext(math.inf)
        self._guard.check_domain(request.url)
        if context.deny and context.deny.search(request.url):
            raise LinkError(Reason.BLOCKED_ADDRESS, "The address matches the deny argument.")
        timeout = meta.get("download_timeout") or self._config.download_timeout
        async with self._limiter.acquire(host, meta.get(CRAWL_DELAY, 0), meta.get("download_slot")):
            if fetch and fetch.render:
                return await self._browser.render(request, context, fetch.render)
            with context.working() as left:
                context.hosts.add(host)
                meta["download_timeout"] = min(left, timeout)
                try:
                    await self._check_address(request)
                    return await (self._read(request, fetch) if fetch else self._send(request))
                finally:
                    meta["download_timeout"] = timeout

    async def _check_address(self, request: Request) -> None:
        """The resolver enforces the policy, but to Twisted its refusal looks like a failed look-up."""
        check = self._guard.check_for_proxy if request.meta.get("proxy") else self._guard.addresses
        try:
            async with asyncio.timeout(request.meta["download_timeout"]):
                await check(urlparse_cached(request).hostname or "")
        except TimeoutError:
            raise DownloadTimeoutError(f"Resolving the host of {request.url} took too long.") from None

    async def _send(self, request: Request) -> Response:
        try:
            return await self._http.download_request(request)
        except ValueError:
            raise LinkError(Reason.INVALID_URL, "The address has a host or a path that cannot be requested.") from None

    async def _read(self, request: Request, fetch: Fetch) -> Response:
        for key, limit in self._size_limits.items():
            request.meta.setdefault(key, limit)
        self._readers[request] = reader = BodyReader(fetch.body_limit)
        is_lenient = self._shows_cut_pages and fetch.is_page and _DATALOSS not in request.meta
        request.meta.update({_DATALOSS: False} if is_lenient else {})
        finished = False
        try:
            response = await self._send(request)
            finished = True
        finally:
            del self._readers[request]
            if is_lenient:
                del request.meta[_DATALOSS]
            self._memory.release(reader.size, abandoned=not finished or reader.cut or reader.over_budget)
        self._crawler.stats.inc_value("imgspider/bytes", len(response.body))
        if reader.over_budget:
            raise NoMemoryError
        body = reader.body(response.body)
        if reader.undecodable and response.status not in REDIRECTS:
            raise LinkError(Reason.CORRUPT, "The reply is not compressed the way that it says.", response.status)
        if 0 < request.meta["download_maxsize"] < len(body):
            raise LinkError(Reason.TOO_LARGE, "The reply, decompressed, is over DOWNLOAD_MAXSIZE.", response.status)
        if (
            is_lenient
            and "dataloss" in response.flags
            and not (body and sniff(body, header(response.headers, "Content-Type")).kind is Kind.PAGE)
        ):
            raise ResponseDataLossError  # a browser shows what came of a page; a cut file is worth asking for again
        flags = [flag for flag in response.flags if flag != "download_stopped"]
        if reader.cut or "dataloss" in flags:
            flags.append(CUT)
            request.meta["dont_cache"] = True  # Scrapy's HTTP cache would serve it later as the whole body
        if response.headers.pop("Content-Encoding", None):
            response.headers.pop("Content-Length", None)
        elif body is response.body and flags == response.flags:
            return response
        return response_like(response, body, flags)

    def _headers_received(self, headers: Headers, body_length: Any, request: Request) -> None:
        if reader := self._readers.get(request):
            reader.begin(headers, body_length)

    def _bytes_received(self, data: bytes, request: Request) -> None:
        if not (reader := self._readers.get(request)):
            return
        room = sys.maxsize if request in self._reserved else self._memory.room_for(reader.size)
        before, wants_more = reader.size, reader.take(data, room)
        self._memory.grow(before, reader.size)
        if not wants_more:
            raise StopDownload(fail=False)

    async def _close(self) -> None:
        await self._http.close()
        await self._browser.close()
        self._guard.close()


def response_like(response: Response, body: bytes, flags: list[str]) -> Response:
    """With another body, and of the class that suits it, so that `response.css()` works on a page."""
    kind = responsetypes.from_args(headers=response.headers, url=response.url, body=body)
    same = {name: getattr(response, name) for name in ("status", "headers", "certificate", "ip_address", "protocol")}
    return kind(response.url, body=body, flags=flags, **same)
