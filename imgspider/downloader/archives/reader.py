"""Go through a WARC file's records. A damaged one is named, and the reading goes on at the next."""

import io
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import IO, Any, NamedTuple, TypeVar

from scrapy.http import Headers
from warcio.bufferedreaders import ChunkedDataReader
from warcio.limitreader import LimitReader
from warcio.statusandheaders import StatusAndHeadersParser

from imgspider.downloader.archives.files import BLOCK, GZIP, Inflated, WarcFile, warc_files_in
from imgspider.downloader.curl.reply import MAX_HEADER_BYTES, STATUS_LINE, parse_fields
from imgspider.storage.locations import Location

Value = TypeVar("Value")

DAMAGE = (ValueError, EOFError, zlib.error)
_MOST_DAMAGE = 1000
_LARGEST_CHUNKED_BODY = 128 << 20  # a chunk is read whole
_FIELDS = StatusAndHeadersParser([], verify=False)
_VERSION = re.compile(rb"WARC/[01]\.\d+\r?\n")
_MEMBER = re.compile(rb"\x1f\x8b\x08")
_BLANK = re.compile(rb"[\r\n\0]*")


class Place(NamedTuple):
    file: WarcFile
    offset: int
    length: int


class WarcRecord:
    """Reads its header from the stream. Raises one of DAMAGE."""

    def __init__(self, stream: IO[bytes]) -> None:
        if not _VERSION.fullmatch(version := stream.readline(16)):
            raise ValueError("it does not start as a WARC record does")
        parsed = _FIELDS.parse(io.BytesIO(b"".join([version, *_head_lines(stream)])))
        self.fields: dict[str, str] = {name.lower(): value for name, value in parsed.headers}
        self.type, self.content_type = self.fields.get("warc-type", "").lower(), self.fields.get("content-type", "")
        self.uri = self.address("warc-target-uri")
        if not re.fullmatch(r"[0-9]{1,15}", length := self.fields.get("content-length", "")):
            raise ValueError("it does not state its length")
        self.block = LimitReader(stream, int(length))

    def address(self, name: str) -> str:
        return self.fields.get(name, "").removeprefix("<").removesuffix(">")  # as wget writes it

    @property
    def bytes_left(self) -> int:
        return int(self.block.limit)

    def time(self, name: str = "warc-date") -> float | None:
        try:
            moment = datetime.fromisoformat(self.fields.get(name, ""))
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if 1970 < moment.year < 9999 else None
        except ValueError:
            return None

    def read_head(self) -> tuple[int, Headers] | None:
        """The status and the headers of the reply that it holds, if any."""
        if self.type == "resource":
            return 200, Headers({"Content-Type": self.content_type.encode(errors="replace")})
        while (lines := _head_lines(self.block)) and (found := STATUS_LINE.match(lines[0])):
            if (status := int(found[2] or 200)) >= 200:
                return status, parse_fields(lines[1:])
        return None

    def body(self, headers: Headers) -> Any:
        """What follows the head, without any chunk marks."""
        is_chunked = b"chunked" in b"".join(headers.getlist("Transfer-Encoding")).lower()
        return ChunkedDataReader(LimitReader(self.block, _LARGEST_CHUNKED_BODY)) if is_chunked else self.block


def _head_lines(stream: IO[bytes]) -> list[bytes]:
    lines, left = [], MAX_HEADER_BYTES
    while (line := stream.readline(left)).strip():
        if not (left := left - len(line)):
            raise ValueError("its headers have no end")
        lines.append(line)
    return lines


def record_at(place: Place) -> WarcRecord:
    return WarcRecord(_stream_of(place.file.open(place.offset, place.length)))


def _stream_of(source: io.BufferedReader) -> io.BufferedReader:
    return io.BufferedReader(Inflated(source), 32 * 1024) if source.peek(1)[:1] == b"\x1f" else source


def check_kind(location: Location) -> None:
    """Raises OSError, or a ValueError that says what else the file is."""
    with next(warc_files_in(location)).open() as source:
        if not _skip_blank(source):
            return
        if source.peek(4)[1:4] in (b"\xb5\x2f\xfd", b"\x2a\x4d\x18"):
            raise ValueError("is compressed with zstd; unpack it first")
        try:
            start = _stream_of(source).read(64)
        except DAMAGE:
            return  # its other records may be whole
    if not start.startswith(b"WARC/"):
        if start.startswith(b"crawl-data/"):
            raise ValueError("is Common Crawl's list of its files; download one of the .warc.gz files that it names")
        raise ValueError("is not a WARC or WACZ file")
    records = scan(location, lambda record: (record.type, record.content_type), lambda _: None)
    match next((kind for _, kind in records if kind[0] != "warcinfo"), None):
        case ("conversion", "text/plain"):
            raise ValueError("is a WET file, which holds only the text of pages; use the .warc.gz file of that name")
        case ("metadata", "application/json"):
            raise ValueError("is a WAT file, which holds only facts about pages; use the .warc.gz file of that name")


def scan(
    location: Location, describe: Callable[[WarcRecord], Value], on_damage: Callable[[str], None]
) -> Iterator[tuple[Place, Value]]:
    """What `describe` makes of each record that turns out to be whole. Raises OSError or ValueError."""
    for file in warc_files_in(location):
        yield from _scan(file, describe, on_damage)


def _scan(
    file: WarcFile, describe: Callable[[WarcRecord], Value], on_damage: Callable[[str], None]
) -> Iterator[tuple[Place, Value]]:
    with file.open() as source:
        next_start = _MEMBER if source.peek(1)[:1] == b"\x1f" else _VERSION
        is_lost, faults = False, 0
        while _skip_blank(source):
            offset, record = source.tell(), None
            try:
                if not _skip_blank(stream := _stream_of(source)):
                    continue
                value = describe(record := WarcRecord(stream))
                _finish(record, stream, is_packed=stream is not source)
                if stream is not source and _skip_blank(stream):
                    if file.packing or stream.read(5) != b"WARC/":
                        raise ValueError("it is longer than it says")
                    # The file was compressed as a whole.
                    rest = replace(file, start=file.start + offset, size=file.size - offset, packing=GZIP)
                    yield from _scan(rest, describe, on_damage)
                    return
            except DAMAGE as error:
                if not is_lost:
                    why = "it cannot be decompressed" if isinstance(error, zlib.error) else error
                    of = f", of {record.uri[:200]!a}," if record and record.uri else ""
                    on_damage(f"{file} has a damaged record at byte {offset}{of.removesuffix(',')}: {why}.")
                if (faults := faults + 1) == _MOST_DAMAGE:
                    raise ValueError(
                        f"is damaged in {_MOST_DAMAGE} places, and is not read past byte {offset}"
                    ) from None
                is_lost = True
                _seek_to(next_start, source, offset + 1)
            else:
                is_lost = False
                yield Place(file, offset, source.tell() - offset), value


def _finish(record: WarcRecord, stream: io.BufferedReader, *, is_packed: bool) -> None:
    if not is_packed and record.bytes_left:
        stream.seek(record.bytes_left - 1, io.SEEK_CUR)
        record.block.limit = 1
    while record.bytes_left:
        if not record.block.read(BLOCK):
            raise EOFError("the file ends in the middle of it")
    if not is_packed:
        after = stream.tell()
        is_whole = not _skip_blank(stream) or stream.read(5) == b"WARC/" or stream.tell() >= after + 9
        stream.seek(after)
        if not is_whole:
            raise ValueError("it is not as long as it says")


def _skip_blank(stream: io.BufferedReader) -> bool:
    """Whether anything follows."""
    while first := stream.peek(1)[:1]:
        if first not in b"\r\n\0":
            return True
        stream.read(_BLANK.match(stream.peek(1)).end())  # type: ignore[union-attr]
    return False


def _seek_to(pattern: re.Pattern[bytes], source: io.BufferedReader, start: int) -> None:
    """Or to the end."""
    while True:
        source.seek(start)
        if found := pattern.search(data := source.read(BLOCK)):
            source.seek(start + found.start())
        if found or len(data) < BLOCK:
            return
        start += BLOCK - 16
