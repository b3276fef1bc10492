"""Every use of a private API of Scrapy, Twisted or scrapy-playwright. Each has a test that fails without it."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import cached_property, partial
from typing import Any, cast

from OpenSSL import SSL
from scrapy import Request
from scrapy.core.downloader.contextfactory import _ScrapyCertificateOptions, _ScrapyClientContextFactory
from scrapy.core.downloader.handlers.http11 import (
    _LenientHTTP11ClientFactory,
    _LenientHTTP11ClientProtocol,
    _LenientHTTPClientParser,
    _TunnelingTCP4ClientEndpoint,
)
from scrapy.core.engine import ExecutionEngine
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.internet._sslverify import ClientTLSOptions
from twisted.internet.protocol import connectionDone
from twisted.internet.ssl import platformTrust
from twisted.python.failure import Failure
from twisted.web.client import HTTPConnectionPool
from twisted.web.http import _DataLoss
from twisted.web.http_headers import InvalidHeaderName

from imgspider.downloader import http_quirks
from imgspider.downloader.fetch import Fetch
from imgspider.reasons import LinkError, Reason

MAX_HEADER_BYTES = 256 * 1024
# A list of links meets thousands of hosts once each; Twisted would hold their sockets for four minutes.
_IDLE_CONNECTION_SECONDS = 5
_TLS_RECORD_BYTES = 16 * 1024


class _SharedTlsContext(_ScrapyClientContextFactory):
    """Scrapy builds a context, and so reads the whole trust store, for every connection."""

    @cached_property
    def _options(self) -> Any:
        if self._verify_certificates:
            # Scrapy's options, like a browser, accept a server from before RFC 5746.
            return _ScrapyCertificateOptions(trustRoot=platformTrust(), **self._get_cert_options_kwargs())
        return self._get_cert_options()

    def creatorForNetloc(self, hostname: bytes, port: int) -> Any:
        name = hostname.decode("ascii").rstrip(".")
        options = ClientTLSOptions if self._verify_certificates else _UnverifiedTls
        return options(self._options._makeTLSConnection, name)


class _UnverifiedTls(ClientTLSOptions):
    def clientConnectionForTLS(self, tlsProtocol: Any) -> Any:
        connection = super().clientConnectionForTLS(tlsProtocol)
        # Without a new callback OpenSSL keeps the old one, which pyOpenSSL then frees.
        connection.set_verify(SSL.VERIFY_NONE, lambda *_: True)
        return connection


class _ChunkedDecoder(http_quirks.ChunkedDecoder):
    def noMoreData(self) -> None:
        if not self.has_last_chunk:
            raise _DataLoss


class _ForgivingParser(_LenientHTTPClientParser):
    MAX_LENGTH = MAX_HEADER_BYTES
    _transferDecoders: Any = {b"chunked": _ChunkedDecoder}  # noqa: RUF012

    def lineReceived(self, line: bytes) -> None:
        if self.state == "STATUS":
            if line.strip():
                super().lineReceived(http_quirks.status_line(line))
        elif self._partialHeader is None:
            super().lineReceived(line.lstrip(b" \t"))  # it has no header to continue
        else:
            super().lineReceived(line)

    def allHeadersReceived(self) -> None:
        http_quirks.settle_framing(self.response.code, self.headers, self.connHeaders, len(self._buffer))
        super().allHeadersReceived()

    def headerReceived(self, name: bytes, value: bytes) -> None:
        with contextlib.suppress(InvalidHeaderName):  # a browser skips the line; Twisted would drop the page
            super().headerReceived(name.strip(), value)


class _BoundedHeaders(_LenientHTTP11ClientProtocol):
    """Twisted limits the length of one header line, but not how many there are."""

    _header_bytes = 0

    def request(self, request: Any) -> Any:
        self._header_bytes = 0
        reply = super().request(request)
        if self._parser:
            self._parser.__class__ = _ForgivingParser
        return reply

    def dataReceived(self, bytes: bytes) -> None:
        if not self._header_bytes and bytes.startswith(b"ICY "):  # how older radio servers say HTTP/1.0
            bytes = b"HTTP/1.0" + bytes[3:]
        super().dataReceived(bytes)
        self._header_bytes += len(bytes)
        if self._header_bytes > MAX_HEADER_BYTES and self._parser and self._parser.state in ("STATUS", "HEADER"):
            self._giveUp(Failure(LinkError(Reason.TOO_LARGE, f"The headers are over {MAX_HEADER_BYTES} bytes.")))


class _WholeReads(_BoundedHeaders):
    """TLS delivers a body 16 kB at a time, and each piece would pass every layer and signal by itself."""

    _pieces: list[bytes] | None = None

    def dataReceived(self, bytes: bytes) -> None:
        if self._pieces is not None:
            self._pieces.append(bytes)
        elif len(bytes) == _TLS_RECORD_BYTES:
            self._pieces = [bytes]
            asyncio.get_running_loop().call_soon(self._deliver)
        else:
            super().dataReceived(bytes)

    def _deliver(self) -> None:
        pieces, self._pieces = self._pieces, None
        if pieces:
            super().dataReceived(b"".join(pieces))

    def connectionLost(self, reason: Any = connectionDone) -> None:
        self._deliver()
        super().connectionLost(reason)


class _BoundedHeadersFactory(_LenientHTTP11ClientFactory):
    def buildProtocol(self, addr: Any) -> _BoundedHeaders:
        return _WholeReads(self._quiescentCallback)


class _GuardedPool(HTTPConnectionPool):
    """Every new connection looks its host up through the guard, except one to the operator's own proxy."""

    _factory = _BoundedHeadersFactory
    cachedConnectionTimeout = _IDLE_CONNECTION_SECONDS

    def __init__(self, reactor: Any, guard: object) -> None:
        super().__init__(reactor)
        self._guard = guard

    def _newConnection(self, key: Any, endpoint: Any) -> Any:
        if key[0] != b"http-proxy" and not isinstance(endpoint, _TunnelingTCP4ClientEndpoint):
            plain = getattr(endpoint, "_wrappedEndpoint", endpoint)
            if not hasattr(plain, "_getNameResolverAndMaybeWarn"):
                raise LinkError(Reason.INTERNAL, "The address guard does not work with this version of Twisted.")
            plain._getNameResolverAndMaybeWarn = lambda reactor: self._guard
        return super()._newConnection(key, endpoint)


def tune_handler(handler: Any, crawler: Crawler, guard: object) -> None:
    handler._contextFactory = _SharedTlsContext.from_crawler(crawler)
    handler._contextFactory._verify_certificates = verifies_certificates(crawler)
    stock, handler._pool = handler._pool, _GuardedPool(handler._pool._reactor, guard)
    handler._pool.maxPersistentPerHost = stock.maxPersistentPerHost
    handler._fail_on_dataloss_warned = True  # the record says so


def trust_store(handler: Any) -> Any:
    return handler._contextFactory._options.getContext().get_cert_store()


def verifies_certificates(crawler: Crawler) -> bool:
    """Unless the user says otherwise: Scrapy's own default is not to."""
    name = "DOWNLOAD_VERIFY_CERTIFICATES"
    return crawler.settings.getbool(name) or not crawler.settings.getpriority(name)


def divert_our_requests(
    engine: ExecutionEngine,
    process_request: Callable[..., Awaitable[None]],
    download: Callable[[Request], Awaitable[Response]],
) -> None:
    """In someone else's downloader, give our own requests a first middleware and a handler."""
    handlers: Any = engine.downloader.handlers
    theirs = handlers.download_request_async
    handlers.download_request_async = lambda request: (download if Fetch.carried_by(request) else theirs)(request)
    engine.downloader.middleware.methods["process_request"].appendleft(process_request)


def when_scraped(callback: Callable[[], None]) -> None:
    """Call from `process_spider_input` or an errback, to be told when the last item has left the last pipeline.

    Scrapy gives each response a task that lasts exactly that long, however the callback, the middlewares and the
    pipelines end. Counting items cannot tell that: output that a middleware recovers from an error comes later.
    """
    task = asyncio.current_task()
    assert task
    task.add_done_callback(lambda _: callback())


def hold_open(engine: ExecutionEngine) -> Callable[[], None]:
    """Until the function that this gives is called, a stopping engine waits, as it does for its own requests."""
    slot, token = cast("Any", engine._slot), object()
    slot.add_request(token)
    return partial(slot.remove_request, token)


def wake(engine: ExecutionEngine) -> None:
    """Have the engine ask the scheduler now; left alone, an idle engine asks every five seconds."""
    if engine._slot:
        engine._slot.nextcall.schedule()


async def start_playwright(handler: Any) -> None:
    """scrapy-playwright starts on `engine_started`, which is long past when the first page needs it."""
    await handler._launch()


async def launch_browser(handler: Any) -> None:
    await handler._maybe_launch_browser()


def items_in_pipelines(crawler: Any) -> int:
    return int(slot.itemproc_size) if (slot := crawler.engine.scraper.slot) else 0


def note_shutdown_signals(process: Any, note: Callable[[int], None]) -> None:
    """Scrapy handles SIGINT and SIGTERM, and does not say which came."""
    shut_down = process._signal_shutdown

    def handle(number: int, frame: object) -> None:
        note(number)
        shut_down(number, frame)

    process._signal_shutdown = handle


def is_scraping(crawler: Any, request: Request | None) -> bool:
    return bool((slot := crawler.engine.scraper.slot) and request in slot.active)


def configure_stores(pipeline: Any, settings: BaseSettings) -> None:
    """Give Scrapy's S3, Google and FTP stores their settings, as `from_crawler` of its own pipelines does."""
    pipeline._update_stores(settings)


def feed_storage(exporter: Any, uri: str, options: dict[str, Any]) -> Any:
    return exporter._get_storage(uri, options)
