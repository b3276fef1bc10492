"""Write a crawl's requests and replies to the WARC files of the `record` folder."""

import asyncio
import contextlib
import errno
import fcntl
import os
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from scrapy import Request
from scrapy.http import Headers, Response

from imgspider.children import Child
from imgspider.downloader.archives import records, writer_child
from imgspider.downloader.archives.reader import scan
from imgspider.downloader.body_reader import CUT
from imgspider.downloader.browser.page_scripts import RenderedResponse
from imgspider.downloader.fetch import CAPTURED_AT, captured_at
from imgspider.reasons import LinkError, SetupError
from imgspider.storage.locations import Location
from imgspider.urls.parsing import host_of, path_of, resolve, without_secrets

FILE_BYTES = 10**9
NAMES = "imgspider-*.warc.gz"
# Any other header of a request may be a key, as those of IMGSPIDER_SITE_HEADERS are.
_OF_A_REQUEST = (b"User-Agent", b"Accept", b"Accept-Language", b"Range", b"Referer")
_SECRET_WORDS = (b"cookie", b"auth", b"signature", b"token", b"session", b"secret", b"password", b"api-key")


class Recorder:
    """Raises SetupError. Its methods raise OSError."""

    def __init__(self, folder: Path, file_bytes: int = FILE_BYTES) -> None:
        self.folder, self._file_bytes = folder.resolve(), file_bytes
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            for marker in self.folder.glob(writer_child.marker_of(Path(NAMES)).name):
                _cut_torn_end(marker.with_name(marker.stem[1:]))
        except OSError as error:
            raise SetupError(f"record={folder} cannot be written to: {error.strerror}.") from None
        self._child: Child | None = None
        self._size, self._turn = 0, asyncio.Lock()

    async def add_reply(self, request: Request, response: Response, objection: str | None) -> None:
        """With an objection, the body is left out."""
        await self._write(partial(_exchange, request, response, objection))

    async def add_rendering(self, url: str, how: str, response: Response) -> None:
        content_type, data = "image/png", response.body
        if isinstance(response, RenderedResponse):
            saved = records.SavedRendering(
                url=response.url,
                html=response.body.decode(),
                has_failed=response.has_failed,
                navigation=response.navigation,
                **response.drawn._asdict(),
            )
            content_type, data = "application/json", saved.model_dump_json().encode()
        await self._write(partial(_own_record, how, url, content_type, data, captured_at(response)))

    async def add_failure(self, url: str, error: LinkError) -> None:
        reason, detail, status, retryable = error.parts
        saved = records.SavedFailure(reason=reason, detail=detail, http_status=status, retryable=retryable)
        await self._write(partial(_own_record, "failure", url, "application/json", saved.model_dump_json().encode()))

    async def _write(self, build: Callable[[], bytes]) -> None:
        # A request that is given up must not leave half a message behind.
        await asyncio.shield(self._append(await asyncio.to_thread(build)))

    async def _append(self, data: bytes) -> None:
        async with self._turn:
            if not self._child:
                name = NAMES.replace("*", f"{datetime.now(UTC):%Y%m%d%H%M%S}-{uuid.uuid4().hex[:8]}")
                self._child, self._size = Child(writer_child.__name__, str(self.folder / name)), 0
                data = records.warcinfo(name) + data
            await self._child.send(data)
            if error := (await self._child.receive() or [errno.EIO])[0]:
                raise OSError(error, os.strerror(error), str(self.folder))
            self._size += len(data)
            if self._size >= self._file_bytes:
                await self._close_file()

    async def _close_file(self) -> None:
        if child := self._child:
            self._child = None
            child.socket.close()
            await asyncio.to_thread(child.process.wait)

    async def close(self) -> None:
        async with self._turn:
            await self._close_file()


@contextlib.contextmanager
def alone_with(path: Path) -> Iterator[None]:
    """Raises BlockingIOError while a run writes to it."""
    with path.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:  # a network folder may have no locks, and then only the marker tells
            if writer_child.marker_of(path).exists():
                raise BlockingIOError from None
        yield


def _cut_torn_end(path: Path) -> None:
    """After a power cut, or where the writer was killed too."""
    with contextlib.suppress(BlockingIOError, FileNotFoundError, ValueError), alone_with(path):
        whole = scan(Location.of(path), lambda _: None, lambda _: None)
        os.truncate(path, max((place.offset + place.length for place, _ in whole), default=0))
        writer_child.marker_of(path).unlink()


def _fields(uri: str, moment: datetime | None) -> dict[str, str]:
    return {"WARC-Target-URI": uri, "WARC-Date": records.warc_date(moment or datetime.now(UTC))}


def _own_record(kind: str, url: str, content_type: str, data: bytes, moment: datetime | None = None) -> bytes:
    fields = _fields(records.own_urn(kind, _without_login(url)), moment)
    return records.record({"WARC-Type": "resource", **fields, "Content-Type": content_type}, b"", data)


def _without_login(url: str) -> str:
    return (resolve(url, url) or without_secrets(url)) + "".join(url.partition("#")[1:])


def _exchange(request: Request, response: Response, objection: str | None) -> bytes:
    """The body is as the crawl read it: decompressed, and with no chunk marks."""
    url, reply_id = _without_login(request.url).partition("#")[0], records.new_id()
    both, headers = _fields(url, captured_at(response)), _public_headers(response)
    fields = both | {"WARC-Record-ID": reply_id}
    fields |= {"WARC-IP-Address": str(response.ip_address)} if response.ip_address else {}
    if objection:
        reply = records.withheld_record(fields, response.status, headers, objection)
    else:
        fields |= (
            {"WARC-Truncated": "disconnect" if "dataloss" in response.flags else "length"}
            if CUT in response.flags
            else {}
        )
        reply = records.response_record(fields, response.status, headers, response.body)
    asked = [(b"Host", [host_of(url).encode()]), *((name, request.headers.getlist(name)) for name in _OF_A_REQUEST)]
    own = {"WARC-Type": "request", "Content-Type": "application/http; msgtype=request", "WARC-Concurrent-To": reply_id}
    return reply + records.record(own | both, records.http_head(f"GET {path_of(url)} HTTP/1.1", asked))


def _public_headers(response: Response) -> Headers:
    headers = Headers()
    for name, values in response.headers.items():
        if name == b"Location" and any(b"@" in each for each in values):
            headers[name] = resolve(response.url, values[-1].decode("latin-1")) or ""
        elif name not in (b"Transfer-Encoding", CAPTURED_AT.encode()) and not any(
            word in name.lower() for word in _SECRET_WORDS
        ):
            headers.setlist(name, values)
    return headers
