"""One reply as it arrives, with Scrapy's signals and size limits, until it is a Response."""

import asyncio
import ipaddress
import logging
import re
import time
from functools import lru_cache
from typing import Any, Protocol

from pydispatch import dispatcher
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DownloadCancelledError, StopDownload
from scrapy.http import Headers, Response
from scrapy.responsetypes import responsetypes
from twisted.python.failure import Failure

from imgspider.reasons import LinkError, Reason

logger = logging.getLogger(__name__)

MAX_HEADER_BYTES = 256 * 1024
REDIRECTS = (301, 302, 303, 307, 308)
STATUS_LINE = re.compile(rb"\s*.{0,4}?(?:HTTP|ICY)(/[\d.]+)?\S*\s*(\d{3})?", re.I)
_FIELD_NAME = re.compile(rb"[\w!#$%&'*+.^`|~-]+")
_PROTOCOLS = {b"/1.0": "HTTP/1.0", b"/2": "h2"}
# Hardly anyone reads a redirect's body, but a connection is kept only if the body has come.
_REDIRECT_BODY_SECONDS = 0.05
_ABORT = -1

_address = lru_cache(1024)(ipaddress.ip_address)


class Watcher(Protocol):
    def begin(self, headers: Headers, length: int | None) -> None: ...

    def take(self, data: bytes) -> bool:
        """Whether to go on reading."""


class Reply:
    """The methods `on_…` are libcurl's callbacks."""

    def __init__(self, crawler: Crawler, request: Request, watcher: Watcher, limits: tuple[int, int]) -> None:
        self._crawler, self._request, self._watcher = crawler, request, watcher
        self._most, self._warn_at = limits
        self._lines: list[bytes] = []
        self._chunks: list[bytes] = []
        self._start, self._header_bytes = time.monotonic(), 0
        self._is_heard = False
        self.status = self.size = 0
        self.headers: Headers | None = None
        self.length: int | None = None
        self.is_tunnelling = False  # the lines so far are the proxy's
        self.is_stopped = False
        self.error: Exception | None = None
        self.transfer: asyncio.Future[Any] | None = None

    @property
    def is_redirect(self) -> bool:
        return self.status in REDIRECTS and self.headers is not None and b"Location" in self.headers

    @property
    def ends_with_the_connection(self) -> bool:
        has_no_framing = self.headers is not None and self.length is None and b"Transfer-Encoding" not in self.headers
        return has_no_framing and self._protocol != "h2"

    def on_connected(self, *_: object) -> int:
        self.is_tunnelling = False
        return 0

    def on_header(self, line: bytes) -> int | None:
        if self.is_tunnelling or self.headers is not None:  # or a trailer
            return None
        self._header_bytes += len(line)
        if self._header_bytes > MAX_HEADER_BYTES:
            return self._fail(headers_too_large())
        if line.strip():
            self._lines.append(line)
            return None
        try:
            return self.end_headers()
        except Exception as error:  # pycurl would only print it
            return self._fail(error)

    def end_headers(self) -> int | None:
        lines, self._lines = self._lines, []
        if not (found := lines and STATUS_LINE.match(lines[0])) or 100 <= (status := int(found[2] or 200)) < 200:
            return None
        self.status, self._protocol = status, _PROTOCOLS.get(found[1], "HTTP/1.1")
        self.headers = headers = parse_fields(lines[1:])
        self.length = None if b"Transfer-Encoding" in headers else stated_length(headers)
        self._request.meta["download_latency"] = time.monotonic() - self._start
        self._watcher.begin(headers, self.length)
        self._is_heard = self._has_receivers(signals.bytes_received)
        if self._has_receivers(signals.headers_received):
            self._send(signals.headers_received, headers=headers, body_length=self.length)
        if self.is_redirect:
            asyncio.get_running_loop().call_later(_REDIRECT_BODY_SECONDS, self._hang_up)
        return _ABORT if self.is_stopped else self._check_size(self.length or 0)

    def on_data(self, data: bytes) -> int | None:
        try:
            self._chunks.append(data)
            self.size += len(data)
            self.is_stopped = not self._watcher.take(data)
            if self._is_heard:
                self._send(signals.bytes_received, data=data)
            return _ABORT if self.is_stopped else self._check_size(self.size)
        except Exception as error:
            return self._fail(error)

    def response(self, address: str, flags: list[str]) -> Response:
        """Raises the StopDownload of a signal's receiver, if that asks to fail."""
        assert self.headers is not None
        body, self._chunks, url = b"".join(self._chunks), [], self._request.url
        kind = responsetypes.from_args(headers=self.headers, url=url, body=body)
        flags += ["download_stopped"] * self.is_stopped
        at = _address(address) if address else None
        response = kind(url, self.status, None, body, flags, ip_address=at, protocol=self._protocol)
        response.headers = self.headers
        if isinstance(self.error, StopDownload) and self.error.fail:
            self.error.response = response
            raise self.error
        return response

    def close(self) -> None:
        """A handle that waits to be used again still holds the callbacks."""
        self._chunks.clear()
        self.transfer = None
        del self._watcher, self._request

    def _hang_up(self) -> None:
        if self.transfer:
            self.is_stopped = self.transfer.cancel() or self.is_stopped

    def _check_size(self, size: int) -> int | None:
        if 0 < self._warn_at < size:
            logger.warning("%s is over the download warn size of %d bytes.", self._request, self._warn_at)
            self._warn_at = 0
        if 0 < self._most < size:
            return self._fail(DownloadCancelledError(f"{self._request} is over the max size of {self._most} bytes."))
        return None

    def _has_receivers(self, signal: object) -> bool:
        return any(True for _ in dispatcher.getAllReceivers(self._crawler.signals.sender, signal))

    def _send(self, signal: object, **values: object) -> None:
        crawler = self._crawler
        for _, result in crawler.signals.send_catch_log(signal, request=self._request, spider=crawler.spider, **values):
            if isinstance(result, Failure) and isinstance(result.value, StopDownload):
                self.error, self.is_stopped = result.value, True

    def _fail(self, error: Exception) -> int:
        self.error = error
        return _ABORT


def headers_too_large() -> LinkError:
    return LinkError(Reason.TOO_LARGE, f"The headers are over {MAX_HEADER_BYTES} bytes, or one is over 100 kB.")


def parse_fields(lines: list[bytes]) -> Headers:
    """As in a browser, a line that is no field is passed over."""
    fields: dict[bytes, list[bytes]] = {}
    values: list[bytes] = []
    for line in lines:
        if values and line.startswith((b" ", b"\t")):
            values[-1] += b" " + line.strip()
            continue
        name, colon, value = line.partition(b":")
        if colon and _FIELD_NAME.fullmatch(name := name.strip()):
            (values := fields.setdefault(name.title(), [])).append(value.strip())
    dict.update(headers := Headers(), fields)  # they are in Scrapy's form already
    return headers


def stated_lengths(headers: Headers) -> set[bytes]:
    return {each.strip() for each in b",".join(headers.getlist(b"Content-Length")).split(b",")}


def stated_length(headers: Headers) -> int | None:
    first, *others = stated_lengths(headers)
    return int(first) if first.isdigit() and len(first) < 19 and not others else None
