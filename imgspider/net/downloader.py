"""The one way to the network: every request passes the guard, waits its turn and is read under a cap."""

import asyncio
import contextlib
from typing import Any

from scrapy import Request, signals
from scrapy.core.downloader import Downloader
from scrapy.core.downloader.handlers.http11 import HTTP11DownloadHandler
from scrapy.crawler import Crawler
from scrapy.exceptions import StopDownload
from scrapy.http import Headers, Response

from imgspider.config import Config
from imgspider.net import decompress, internals
from imgspider.net.address_guard import AddressGuard
from imgspider.net.browser import Browser
from imgspider.net.errand import Errand
from imgspider.net.failures import known_failure
from imgspider.net.headroom import CrowdedOutError, Headroom
from imgspider.net.intake import CUT, Appetite, Intake
from imgspider.net.turns import Turns
from imgspider.reasons import LinkError, Reason
from imgspider.urls import host_of, hostname_of


class PoliteDownloader(Downloader):
    def __init__(self, crawler: Crawler) -> None:
        config = Config.of(crawler)
        self.turns = Turns(config.concurrency, config.concurrency_per_host, config.max_wait)
        self.wire = Wire(crawler, self.turns)
        super().__init__(crawler)

    def get_slot_key(self, request: Request) -> str:
        """Stock keys ignore the port, and follow a redirect to its new host."""
        return host_of(request.url)

    def needs_backout(self) -> bool:
        """Never: requests queued for one slow host must not stop the others. The scheduler bounds the work."""
        return False


def downloader_of(crawler: Crawler) -> PoliteDownloader:
    downloader = crawler.engine.downloader
    assert isinstance(downloader, PoliteDownloader)
    return downloader


class DownloadHandler:
    """Scrapy builds a handler for each scheme; both lead to one connection pool and one browser."""

    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._wire = downloader_of(crawler).wire

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> "DownloadHandler":
        return cls(crawler)

    async def download_request(self, request: Request) -> Response:
        return await self._wire.download(request)

    async def close(self) -> None:
        """The wire closes itself when the engine stops."""


class Wire:
    def __init__(self, crawler: Crawler, turns: Turns) -> None:
        self._config = config = Config.of(crawler)
        self._turns = turns
        self._stats = crawler.stats
        self._guard = AddressGuard.installed(config)
        self._http = HTTP11DownloadHandler(crawler)
        internals.tune_handler(self._http, crawler)
        self.browser = Browser(crawler, self._guard)
        self._headroom = Headroom()
        self._intakes: dict[Request, Intake] = {}
        crawler.signals.connect(self._headers_received, signals.headers_received)
        crawler.signals.connect(self._bytes_received, signals.bytes_received)
        crawler.signals.connect(self._close, signals.engine_stopped)

    async def download(self, request: Request) -> Response:
        # Not an `except` block, in which the traceback would hold the abandoned body for the whole wait.
        with contextlib.suppress(CrowdedOutError):
            return await self._download(request)
        request.meta["has_place"] = True
        try:
            async with self._headroom.places:
                return await self._download(request)
        finally:
            del request.meta["has_place"]

    async def _download(self, request: Request) -> Response:
        meta = request.meta
        errand: Errand = meta.get("errand") or Errand(self._config.link_timeout)
        try:
            async with self._turns.turn(host_of(request.url), meta.get("crawl_delay", 0)):
                if meta.get("render"):
                    return await self.browser.render(request, errand)
                with errand.working() as left:
                    meta["download_timeout"] = min(left, meta.get("patience") or self._config.download_timeout)
                    await self._check_address(request)
                    return await self._read(request)
        except Exception as error:
            # Named here, once, so that middlewares and callers deal with one kind of error.
            if (known := known_failure(error)) and known is not error:
                raise known from None
            raise

    async def _check_address(self, request: Request) -> None:
        """The resolver enforces the policy, but to Twisted its refusal looks like a failed look-up."""
        try:
            async with asyncio.timeout(request.meta["download_timeout"]):
                await self._guard.addresses(hostname_of(request.url))
        except LinkError as error:
            # Behind a proxy, outside names often resolve only there.
            if not (self._config.proxy and error.reason is Reason.DNS):
                raise

    async def _read(self, request: Request) -> Response:
        request.headers.setdefault("Accept-Encoding", decompress.ACCEPTED)
        self._intakes[request] = intake = Intake(request.meta.get("appetite") or Appetite(self._config.max_html_bytes))
        finished = False
        try:
            response = await self._http.download_request(request)
            finished = True
        except ValueError:
            raise LinkError(Reason.INVALID_URL, "The address has a host or a path that cannot be requested.") from None
        finally:
            del self._intakes[request]
            self._headroom.release(intake.size, abandoned=not finished or intake.cut or intake.crowded_out)
        self._stats.inc_value("imgspider/bytes", len(response.body))
        if intake.crowded_out:
            raise CrowdedOutError
        body = intake.body(response.body)
        if intake.undecodable:
            raise LinkError(Reason.CORRUPT, "The reply is not compressed the way that it says.", response.status)
        if intake.cut:
            request.meta["dont_cache"] = True  # Scrapy's HTTP cache would serve it later as the whole body
        if response.headers.pop("Content-Encoding", None):
            response.headers.pop("Content-Length", None)
        flags = [CUT] if intake.cut else []
        return Response(response.url, status=response.status, headers=response.headers, body=body, flags=flags)

    def _headers_received(self, headers: Headers, body_length: Any, request: Request) -> None:
        if intake := self._intakes.get(request):
            intake.begin(headers, body_length)

    def _bytes_received(self, data: bytes, request: Request) -> None:
        if not (intake := self._intakes.get(request)):
            return
        before, wants_more = intake.size, intake.take(data)
        if not self._headroom.grow(before, intake.size) and wants_more and "has_place" not in request.meta:
            intake.crowded_out = True
        if intake.crowded_out or not wants_more:
            raise StopDownload(fail=False)

    async def _close(self) -> None:
        await self._http.close()
        await self.browser.close()
