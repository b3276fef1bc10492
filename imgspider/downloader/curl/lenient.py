"""Ask again for a reply that libcurl refuses and a browser shows, over a connection that libcurl has made.

In HTTP/1.0 the body is all that follows the headers, so little is left to go wrong.
"""

import asyncio
import contextlib
import io
from collections.abc import AsyncGenerator

import pycurl
from scrapy.exceptions import DownloadFailedError
from scrapy.http import Headers

from imgspider.downloader.curl.reply import MAX_HEADER_BYTES, Reply, headers_too_large, stated_lengths


async def read_leniently(curl: pycurl.Curl, head: bytes, reply: Reply) -> None:
    """`curl` has connected with CONNECT_ONLY. Raises pycurl.error."""
    while head:
        try:
            head = head[curl.send(head) :]
        except BlockingIOError:
            await asyncio.sleep(0.01)
    rest = b""
    async with contextlib.aclosing(_received(curl)) as pieces:
        async for data in pieces:
            if reply.headers is None:
                data, rest = _take_headers(rest + data, reply)
            if reply.length is not None:
                data = data[: reply.length - reply.size]
            if reply.error or reply.is_stopped or reply.is_redirect or (data and reply.on_data(data)):
                return
            if reply.size == reply.length:
                return
    if reply.headers is None or reply.length is not None:
        raise pycurl.error(pycurl.E_PARTIAL_FILE, "the reply ended early")


def _take_headers(data: bytes, reply: Reply) -> tuple[bytes, bytes]:
    """Gives the start of the body once the headers have ended, and otherwise the line that is not whole yet."""
    for line in (lines := io.BytesIO(data)):
        if not line.endswith(b"\n"):
            if len(line) > MAX_HEADER_BYTES:
                raise headers_too_large()
            return b"", line
        if reply.on_header(line) or reply.headers is not None:
            break
    if reply.headers is not None and not reply.is_redirect and _is_ambiguous(reply.headers):
        raise DownloadFailedError("The reply does not say soundly where it ends.")
    return lines.read() if reply.headers is not None else b"", b""


def _is_ambiguous(headers: Headers) -> bool:
    return len(stated_lengths(headers)) > 1 or b"chunked" in b",".join(headers.getlist("Transfer-Encoding")).lower()


async def _received(curl: pycurl.Curl) -> AsyncGenerator[bytes, None]:
    loop, is_readable, socket = asyncio.get_running_loop(), asyncio.Event(), curl.getinfo(pycurl.ACTIVESOCKET)
    loop.add_reader(socket, is_readable.set)
    try:
        while True:
            try:
                if not (data := curl.recv(65536)):
                    return
                yield data
                await asyncio.sleep(0)
            except BlockingIOError:
                is_readable.clear()
                await is_readable.wait()
    finally:
        loop.remove_reader(socket)
