"""A proxy on loopback that holds the browser to the address policy.

Playwright's request interception misses redirects, WebSockets, popups and workers. A proxy sees every
connection, and connects to the very address that it checked.
"""

import asyncio
import base64
import contextlib
from urllib.parse import unquote_to_bytes, urlsplit

from imgspider.downloader.address_guard import AddressGuard
from imgspider.reasons import LinkError, Reason

MAX_PAGE_BYTES = 64 * 1024 * 1024
_REFUSED = b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class BrowserProxy:
    """Serves one page. Without a guard it refuses everything."""

    def __init__(self, guard: AddressGuard | None, upstream: str | None = None) -> None:
        self._guard = guard
        self._upstream = urlsplit(upstream) if upstream else None
        self._connections: set[asyncio.Task[None]] = set()
        self._bytes_left = MAX_PAGE_BYTES

    async def start(self) -> dict[str, str]:
        """Listen, and return Playwright's proxy settings. Chromium skips a proxy for loopback unless told not to."""
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return {"server": f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}", "bypass": "<-loopback>"}

    def close(self) -> None:
        self._server.close()
        for connection in self._connections:
            connection.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connection = asyncio.create_task(self._serve(reader, writer))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, ValueError, EOFError, asyncio.LimitOverrunError):
            first_line, *headers = (await reader.readuntil(b"\r\n\r\n")).split(b"\r\n")[:-2]
            method, target, version = first_line.split(b" ")
            tunnel = method == b"CONNECT"
            address = urlsplit(("//" if tunnel else "") + target.decode("ascii"))
            try:
                far_reader, far_writer = await self._connect(address.hostname or "", address.port or 80)
            except LinkError:
                writer.write(_REFUSED)
                return
            with contextlib.closing(far_writer):
                if tunnel and not self._upstream:
                    writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                else:
                    path = target if self._upstream else b"/" + target.split(b"/", 3)[-1]
                    far_writer.write(self._head(b" ".join((method, path, version)), headers, tunnel))
                upload = asyncio.create_task(self._pipe(reader, far_writer))
                try:
                    await self._pass_reply(far_reader, writer, tunnel)
                finally:
                    upload.cancel()

    async def _connect(self, hostname: str, port: int) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        if not self._guard:
            raise LinkError(Reason.BLOCKED_ADDRESS, "The browser's own traffic goes nowhere.")
        if self._upstream:
            await self._guard.check_for_proxy(hostname)
            return await asyncio.open_connection(self._upstream.hostname, self._upstream.port or 80)
        addresses = await self._guard.addresses(hostname)
        for address in addresses[:-1]:
            with contextlib.suppress(OSError):
                return await asyncio.wait_for(asyncio.open_connection(address, port), 2)
        return await asyncio.open_connection(addresses[-1], port)

    def _head(self, first_line: bytes, headers: list[bytes], tunnel: bool) -> bytes:
        lines = [first_line, *_end_to_end(headers), *([] if tunnel else [b"Connection: close"])]
        if self._upstream and self._upstream.username:
            login = unquote_to_bytes(f"{self._upstream.username}:{self._upstream.password or ''}")
            lines.append(b"Proxy-Authorization: Basic " + base64.b64encode(login))
        return b"\r\n".join(lines) + b"\r\n\r\n"

    async def _pass_reply(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, tunnel: bool) -> None:
        if not tunnel:
            # If the browser reused this connection, its next request would go to this host, whatever it named.
            lines = (await reader.readuntil(b"\r\n\r\n")).split(b"\r\n")[:-2]
            writer.write(b"\r\n".join([*_end_to_end(lines), b"Connection: close"]) + b"\r\n\r\n")
        await self._pipe(reader, writer)

    async def _pipe(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError):
            while self._bytes_left > 0 and (data := await reader.read(65536)) and not writer.is_closing():
                self._bytes_left -= len(data)
                writer.write(data)
                await writer.drain()


def _end_to_end(lines: list[bytes]) -> list[bytes]:
    return [line for line in lines if not line.lower().startswith((b"connection:", b"proxy-", b"keep-alive:"))]
