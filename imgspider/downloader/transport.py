"""The one way to the network: a request passes the guard, waits for its host and is read under a limit."""

import asyncio
import math
import time
from collections.abc import Sequence
from functools import partial

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadTimeoutError, ResponseDataLossError
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from scrapy.utils.httpobj import urlparse_cached

from imgspider.config.model import Config
from imgspider.downloader.address_guard import AddressGuard
from imgspider.downloader.body_reader import CUT, BodyLimit, BodyReader
from imgspider.downloader.browser.chromium import Browser
from imgspider.downloader.curl.client import CurlClient
from imgspider.downloader.curl.reply import REDIRECTS
from imgspider.downloader.dns import NoAnswerError
from imgspider.downloader.failures import NoFilesError, UntrustedError
from imgspider.downloader.fetch import CRAWL_DELAY, Fetch, header
from imgspider.downloader.host_limiter import HostLimiter
from imgspider.downloader.intermediates import Intermediates
from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.memory_budget import MemoryBudget, NoMemoryError
from imgspider.downloader.signatures import Signer
from imgspider.downloader.width import Width, most_connections
from imgspider.extract.sniff import Kind, sniff
from imgspider.reasons import LinkError, Reason
from imgspider.urls.parsing import host_of

_DATALOSS = "download_fail_on_dataloss"
_MOST_EXCUSES = 4
_LONG_WAIT_SECONDS = 0.5


class _CongestionError(Exception):
    """The failure that is its cause may be our own doing."""


class _Meter:
    """Counts a body for the width and the memory budget. Only our own requests have a reader."""

    def __init__(self, width: Width, memory: MemoryBudget, reader: BodyReader | None, reserved: int) -> None:
        self._width, self._memory, self._reader, self._reserved = width, memory, reader, reserved
        self.counted = 0

    def begin(self, headers: Headers, length: int | None) -> None:
        if self._reader:
            self._reader.begin(headers, length)

    def take(self, data: bytes) -> bool:
        self._width.received += len(data)
        if not (reader := self._reader):
            return True
        wants_more = reader.take(data, max(self._reserved, self._memory.room_for(self.counted)))
        if not reader.over_budget:
            self._memory.arriving += (size := reader.size) - self.counted
            self.counted = size
        return wants_more


class GuardedTransport:
    def __init__(
        self,
        crawler: Crawler,
        config: Config,
        guard: AddressGuard,
        limiter: HostLimiter,
        width: Width,
        budget: MemoryBudget,
        browser: Browser,
    ) -> None:
        self._crawler, self._config, settings = crawler, config, crawler.settings
        self._guard, self._limiter, self._width, self._memory, self._browser = guard, limiter, width, budget, browser
        self._client = CurlClient(crawler, guard, Signer(config), most_connections())
        self._intermediates = Intermediates(self._certificate)
        self._shows_cut_pages = not settings.getpriority("DOWNLOAD_FAIL_ON_DATALOSS")
        # Scrapy's defaults would refuse a large file whose first bytes are all that a body limit asks for.
        self._size_limits = {
            key: settings.getint(key.upper()) if settings.getpriority(key.upper()) else 0
            for key in ("download_maxsize", "download_warnsize")
        }
        crawler.signals.connect(self._close, signals.engine_stopped)

    async def download(self, request: Request) -> Response:
        """What fails for want of our own resources is tried again, and the link is given its time back."""
        for _ in range(_MOST_EXCUSES):
            try:
                return await self._download_within_budget(request)
            except _CongestionError as error:
                self._crawler.stats.inc_value("imgspider/congestion_retries")
                failure = error.__cause__
        assert failure
        raise failure

    def check_address(self, request: Request) -> None:
        """Raises LinkError for what the user has blocked by name."""
        self._guard.check_domain(request.url)
        if (fetch := Fetch.carried_by(request)) and fetch.context.deny and fetch.context.deny.search(request.url):
            raise LinkError(Reason.BLOCKED_ADDRESS, "The address matches the deny argument.")

    async def _download_within_budget(self, request: Request) -> Response:
        try:
            return await self._download(request)
        except NoMemoryError as error:  # the wait is outside, where no traceback holds the abandoned body
            sizes = error.size, None
        for size in sizes:
            async with self._memory.reservation(size) as reserved:
                try:
                    return await self._download(request, reserved)
                except NoMemoryError:  # it has grown since
                    continue
        raise AssertionError("A reservation for any size was not enough.")

    async def _download(self, request: Request, reserved: int = 0) -> Response:
        meta, host, fetch = request.meta, host_of(request.url), Fetch.carried_by(request)
        context = fetch.context if fetch else LinkContext(math.inf)
        self.check_address(request)
        timeout, asked = meta.get("download_timeout") or self._config.download_timeout, time.monotonic()
        async with self._limiter.acquire(host, meta.get(CRAWL_DELAY, 0), meta.get("download_slot")):
            if fetch and fetch.render:
                return await self._browser.render(request, fetch)
            start, congested = time.monotonic(), self._width.congested_seconds
            context.was_held_up |= context.begun.is_set() and start - asked > _LONG_WAIT_SECONDS
            try:
                with context.working() as left:
                    context.hosts.add(host)
                    response = await self._request(request, fetch, min(left, timeout), reserved)
            except (DownloadTimeoutError, NoAnswerError, NoFilesError, NoMemoryError) as error:
                if not self._is_our_doing(error, start, congested):
                    raise
                context.excuse(time.monotonic() - start)
                if isinstance(error, NoMemoryError):
                    self._width.note_reply(time.monotonic() - start, error.size or 0)
                    raise
                raise _CongestionError from error
            self._width.note_reply(time.monotonic() - start, len(response.body))
            return response

    def _is_our_doing(self, error: Exception, start: float, congested: float) -> bool:
        if isinstance(error, NoFilesError):
            self._width.note_lack_of_files()
        return (
            isinstance(error, NoFilesError | NoMemoryError)
            or self._width.takes_the_blame(congested, time.monotonic() - start)
            or (isinstance(error, NoAnswerError) and self._guard.resolver.was_strained_since(start))
        )

    async def _request(self, request: Request, fetch: Fetch | None, seconds: float, reserved: int) -> Response:
        end, host = time.monotonic() + seconds, host_of(request.url)
        addresses = await self._addresses(request, seconds)
        chain = self._intermediates.known_chain(host)
        try:
            return await self._read(request, fetch, addresses, end, reserved, chain)
        except UntrustedError:
            if chain:  # the host has another certificate now
                self._intermediates.forget(host)
                chain = None
            else:
                presented = partial(self._client.certificates, request, addresses)
                if not (chain := await self._intermediates.find_chain(host, presented)):
                    raise
        return await self._read(request, fetch, addresses, end, reserved, chain)

    async def _addresses(self, request: Request, seconds: float) -> Sequence[str]:
        """None where a proxy chooses them."""
        hostname = urlparse_cached(request).hostname or ""
        if not request.meta.get("proxy") and self._guard.resolver.knows(hostname):
            return await self._guard.addresses(hostname)
        try:
            async with asyncio.timeout(seconds):
                if not request.meta.get("proxy"):
                    return await self._guard.addresses(hostname)
                await self._guard.check_for_proxy(hostname)
                return ()
        except TimeoutError:
            raise DownloadTimeoutError(f"Resolving the host of {request.url} took too long.") from None

    async def _certificate(self, url: str) -> bytes:
        """Past the middlewares and the host limits, but through the guard."""
        request, fetch = Request(url, meta={"proxy": self._config.proxy}), Fetch(LinkContext(5), BodyLimit(64 * 1024))
        return (await self._read(request, fetch, await self._addresses(request, 5), time.monotonic() + 5)).body

    async def _read(
        self,
        request: Request,
        fetch: Fetch | None,
        addresses: Sequence[str],
        end: float,
        reserved: int = 0,
        chain: bytes | None = None,
    ) -> Response:
        if not fetch:
            meter = _Meter(self._width, self._memory, None, 0)
            return await self._client.download(request, addresses, end - time.monotonic(), meter, chain)
        for key, limit in self._size_limits.items():
            request.meta.setdefault(key, limit)
        meter = _Meter(self._width, self._memory, reader := BodyReader(fetch.body_limit), reserved)
        is_lenient = self._shows_cut_pages and fetch.is_page and _DATALOSS not in request.meta
        request.meta.update({_DATALOSS: False} if is_lenient else {})
        finished = False
        try:
            response = await self._client.download(request, addresses, end - time.monotonic(), meter, chain)
            finished = True
        finally:
            if is_lenient:
                del request.meta[_DATALOSS]
            self._memory.release(meter.counted, abandoned=not finished or reader.cut or reader.over_budget)
        self._crawler.stats.inc_value("imgspider/bytes", len(response.body))
        if reader.over_budget:
            raise NoMemoryError(reader.final_size)
        return _decoded(request, response, reader, is_lenient)

    async def _close(self) -> None:
        await self._client.close()
        await self._browser.close()
        await self._guard.resolver.close()


def _decoded(request: Request, response: Response, reader: BodyReader, is_lenient: bool) -> Response:
    body = reader.body(response.body)
    if reader.undecodable and response.status not in REDIRECTS:
        raise LinkError(Reason.CORRUPT, "The reply is not compressed the way that it says.", response.status)
    if 0 < request.meta["download_maxsize"] < len(body):
        raise LinkError(Reason.TOO_LARGE, "The reply, decompressed, is over DOWNLOAD_MAXSIZE.", response.status)
    is_broken = "dataloss" in response.flags
    if (
        is_lenient
        and is_broken
        and not (body and sniff(body, header(response.headers, "Content-Type")).kind is Kind.PAGE)
    ):
        raise ResponseDataLossError  # a browser shows what came of a page; a cut file is worth asking for again
    flags = [flag for flag in response.flags if flag != "download_stopped"]
    if reader.cut or is_broken:
        flags.append(CUT)
        request.meta["dont_cache"] = True  # Scrapy's HTTP cache would serve it later as the whole body
    if response.headers.pop("Content-Encoding", None):
        response.headers.pop("Content-Length", None)
    elif body is response.body and flags == response.flags:
        return response
    return response_like(response, body, flags)


def response_like(response: Response, body: bytes, flags: list[str]) -> Response:
    """With another body, and of the class that suits it, so that `response.css()` works on a page."""
    kind = responsetypes.from_args(headers=response.headers, url=response.url, body=body)
    same = {name: getattr(response, name) for name in ("status", "headers", "certificate", "ip_address", "protocol")}
    return kind(response.url, body=body, flags=flags, **same)
