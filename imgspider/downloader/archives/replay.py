"""Answer a request from an archive, as its server did."""

import asyncio
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from email.utils import formatdate
from itertools import chain, takewhile
from pathlib import Path
from typing import IO, Any

from scrapy import Request
from scrapy.http import Headers, Response

from imgspider.downloader.archives.files import find_archives
from imgspider.downloader.archives.index import ArchiveIndex, Capture, Worth, is_cut
from imgspider.downloader.archives.reader import DAMAGE, WarcRecord, check_kind, record_at
from imgspider.downloader.archives.records import SavedFailure, SavedRendering
from imgspider.downloader.body_reader import CUT, BodyLimit, BodyReader
from imgspider.downloader.browser.page_scripts import RenderedResponse
from imgspider.downloader.curl.reply import stated_length
from imgspider.downloader.fetch import ARCHIVED, CAPTURED_AT, WITHHELD, Fetch, content_range, header
from imgspider.downloader.transport import response_like
from imgspider.extract.html.script_navigation import Navigation
from imgspider.extract.images.other_images import Drawn
from imgspider.extract.sniff import Kind, sniff
from imgspider.reasons import LinkError, Reason, SetupError
from imgspider.storage.locations import Location

_FILES_CHECKED_FIRST = 20
_PIECE = 64 * 1024
_LARGEST_OWN_RECORD = 64 << 20
_RANGE = re.compile(r"bytes=([1-9]\d{0,14})-(\d{1,15})")
_RENDERINGS = {"load": ("load", "scroll"), "scroll": ("scroll", "load"), "screenshot": ("screenshot",)}


def checked_archives(name: str, settings: Any) -> list[Location]:
    """Raises SetupError for what the start of the first files shows to be wrong."""
    for each in (files := find_archives(name, settings))[:_FILES_CHECKED_FIRST]:
        try:
            check_kind(each)
        except OSError as error:
            raise SetupError(f"archive={each} cannot be read: {error.strerror or error}.") from None
        except ValueError as error:
            if len(files) == 1:  # one among several is named when it is reached, and the others are read
                raise SetupError(f"archive={each} {error}.") from None
    return files


class Archive:
    """Its files are indexed in a thread. Raises SetupError."""

    def __init__(
        self, name: str, settings: Any, on_damage: Callable[[str], None], *, fetches_missing: bool, index: Path | None
    ) -> None:
        """`index` is one that is finished already."""
        self.fetches_missing, self._on_damage = fetches_missing, on_damage
        self._files: Sequence[Location] = () if index else checked_archives(name, settings)
        self._index = ArchiveIndex(index, Location.of(name, settings))
        self._indexing: asyncio.Future[None] | None = None
        self.is_wanted: Callable[[], bool] = lambda: True  # no more once the crawl is stopping

    @property
    def is_indexing(self) -> bool:
        return bool(self._indexing and (not self._indexing.done() or self._indexing.cancelled()))

    def start_indexing(self) -> asyncio.Future[None]:
        self._indexing = self._indexing or asyncio.ensure_future(asyncio.to_thread(self._read_files))
        return self._indexing

    async def index(self) -> ArchiveIndex:
        await asyncio.shield(self.start_indexing())
        return self._index

    def _read_files(self) -> None:
        for each in takewhile(lambda _: self.is_wanted(), self._files):
            self._index.add(each, self._on_damage, self.is_wanted)
        if not self.is_wanted():  # half an index would call saved pages missing
            raise asyncio.CancelledError
        if self._files:
            self._index.finish()

    async def answers(self, url: str) -> bool:
        """Whether a request for it stays off the network."""
        return not self.fetches_missing or bool(await self._capture(url) or await self._secure_twin(url))

    async def has_rendering(self, url: str, how: str) -> bool:
        return bool(await self._rendering(url, how))

    async def reply_to(self, request: Request, fetch: Fetch | None) -> Response | None:
        """None where the network is to be asked. Raises LinkError."""
        url, limit = request.url, fetch.body_limit if fetch else BodyLimit(sys.maxsize)
        if fetch and fetch.render:
            if capture := await self._rendering(url, fetch.render):
                return await self._reading(url, _rendered, url, capture, fetch.render == "screenshot")
        elif request.method == "GET" and not (fetch and fetch.source == "network"):
            capture = (await self.index()).find(url, asked.start) if (asked := _range_in(request)) else None
            if capture := capture or await self._capture(url, of_any_worth=bool(fetch and fetch.source)):
                return await self._reading(url, _replayed, request, capture, limit)
            if twin := await self._secure_twin(url):
                return Response(url, 307, {"Location": twin}, flags=[ARCHIVED])
        if self.fetches_missing and not (fetch and fetch.source == "archive"):
            return None
        raise LinkError(Reason.NOT_ARCHIVED, "The archive has no capture of it. With missing=fetch, it is fetched.")

    async def _capture(self, url: str, *, of_any_worth: bool = False) -> Capture | None:
        capture = (await self.index()).find(url)
        return (
            capture if capture and (of_any_worth or not self.fetches_missing or capture.worth is Worth.WHOLE) else None
        )

    async def _secure_twin(self, url: str) -> str | None:
        """A browser asks for some http addresses by https, and its archive then has only those."""
        twin = url.replace("http:", "https:", 1)
        return twin if url.startswith("http:") and await self._capture(twin) else None

    async def _rendering(self, url: str, how: str) -> Capture | None:
        index = await self.index()
        return next(filter(None, (index.find(url, each) for each in _RENDERINGS[how])), None)

    async def _reading(self, url: str, read: Callable[..., Response], *arguments: object) -> Response:
        try:
            return await asyncio.to_thread(read, *arguments)
        except (OSError, *DAMAGE) as error:
            why = getattr(error, "strerror", None) or "it has changed since it was indexed, or is of a newer imgspider"
            self._on_damage(f"The archive's record of {url[:200]!a} cannot be read: {why}.")
            raise LinkError(Reason.NOT_ARCHIVED, "Its record in the archive cannot be read.", retryable=True) from None


def _rendered(url: str, capture: Capture, is_a_screenshot: bool) -> Response:
    data, headers = record_at(capture.body).block.read(_LARGEST_OWN_RECORD), {CAPTURED_AT: _http_date(capture)}
    if is_a_screenshot:
        return Response(url, headers=headers, body=data, flags=[ARCHIVED])
    saved = SavedRendering.model_validate_json(data)
    response = RenderedResponse(saved.url, headers=headers, body=saved.html.encode(), flags=[ARCHIVED])
    response.drawn, response.has_failed = Drawn(saved.loaded, saved.requested, saved.is_whole), saved.has_failed
    response.navigation = Navigation(*saved.navigation) if saved.navigation else None
    return response


def _http_date(capture: Capture) -> str:
    return formatdate(capture.time, usegmt=True)


def _replayed(request: Request, capture: Capture, limit: BodyLimit) -> Response:
    record = record_at(capture.body)
    if capture.worth is Worth.NO_REPLY:
        saved = SavedFailure.model_validate_json(record.block.read(_PIECE))
        raise LinkError(saved.reason, saved.detail, saved.http_status, saved.retryable)
    status, headers = _head(record)
    is_short, body, encoding = is_cut(record, headers), record.body(headers), headers.getlist("Content-Encoding")
    length = stated_length(headers) if is_short else record.bytes_left if body is record.block else None
    if capture.head != capture.body:
        status, headers = _head(record_at(capture.head))
    for name in ("Transfer-Encoding", "Content-Encoding"):
        headers.pop(name, None)
    headers[CAPTURED_AT] = _http_date(capture)
    if status == 206 and "Range" not in request.headers:
        status, length = 200, content_range(headers)[1]
        is_short |= length != record.bytes_left
    elif status == 200 and length and not (encoding or is_short) and (asked := _range_in(request)):
        return _part(request.url, headers, body, range(length)[asked], length)
    data, reader, is_decoded = _read(iter(lambda: bytes(body.read(_PIECE)), b""), headers, encoding, length, limit)
    if is_decoded or length is None:
        headers.pop("Content-Length", None)
    elif "Content-Length" in headers:
        headers["Content-Length"] = length
    lacks_the_rest = is_short and status == 200 and not reader.has_enough and WITHHELD not in headers
    if lacks_the_rest and (not data or sniff(data, header(headers, "Content-Type")).kind is Kind.IMAGE):
        raise LinkError(Reason.NOT_ARCHIVED, "The archive has only its start. With missing=fetch, it is fetched.")
    return response_like(Response(request.url, status, headers), data, [ARCHIVED, *[CUT] * (is_short or reader.cut)])


def _head(record: WarcRecord) -> tuple[int, Headers]:
    if not (head := record.read_head()):
        raise ValueError("it holds no HTTP reply")
    return head


def _range_in(request: Request) -> slice | None:
    """One that does not start the file, as when a frame is read from a video."""
    asked = _RANGE.fullmatch(header(request.headers, "Range") or "")
    return slice(int(asked[1]), int(asked[2]) + 1) if asked else None


def _part(url: str, headers: Headers, body: IO[bytes], wanted: range, length: int) -> Response:
    for at in range(0, wanted.start, _PIECE):
        body.read(min(_PIECE, wanted.start - at))
    headers.update({"Content-Range": f"bytes {wanted.start}-{wanted.stop - 1}/{length}", "Content-Length": len(wanted)})
    return Response(url, 206, headers, body.read(len(wanted)), [ARCHIVED])


def _read(
    pieces: Iterator[bytes], headers: Headers, encoding: list[bytes], length: int | None, limit: BodyLimit
) -> tuple[bytes, BodyReader, bool]:
    """Under the limit that a live reply has. Some tools store a body decompressed, and leave its header as it was."""
    reader, taken = BodyReader(limit), list[bytes]()
    (stated := headers.copy()).setlist("Content-Encoding", encoding)
    reader.begin(stated, length)
    for piece in pieces:
        taken.append(piece)
        if not reader.take(piece):
            break
    data = reader.body(b"".join(taken))
    if encoding and not data and taken:
        return _read(chain(taken, pieces), headers, [], length, limit)
    return data, reader, bool(encoding)
