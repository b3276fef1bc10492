"""The files that the `archive` argument names, and the WARC files inside them."""

import contextlib
import io
import struct
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from imgspider.reasons import SetupError
from imgspider.storage.locations import Location

GZIP, DEFLATE = 31, -15  # as zlib's window bits
BLOCK = 256 * 1024
_ENDINGS = (".warc", ".warc.gz", ".wacz")
_ZIP_HEADER = struct.Struct("<26xHH")


@dataclass(frozen=True, slots=True)
class WarcFile:
    """A file, or a stretch of one, as in a WACZ. `packing` is a compression that spans many records."""

    location: Location
    start: int
    size: int
    member: str = ""
    packing: int = 0

    def __str__(self) -> str:
        return f"{self.location} ({self.member})" if self.member else str(self.location)

    def open(self, offset: int = 0, length: int | None = None) -> io.BufferedReader:
        """One record, or by default all of it. Raises OSError."""
        file = _unpacked.copy_of(self) if self.packing else self
        size, buffer = (file.size, 16 * BLOCK) if length is None else (length, min(length, BLOCK))
        return file.location.open_part(file.start + offset, size, buffer)


class Inflated(io.RawIOBase):
    """One compressed stream. At its end, `source` stands just after it."""

    def __init__(self, source: io.BufferedReader, packing: int = GZIP) -> None:
        self._source, self._stream = source, zlib.decompressobj(packing)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        stream = self._stream
        while not stream.eof:
            data = stream.unconsumed_tail or self._source.read1(32 * 1024)
            output = stream.decompress(data, len(buffer))
            if stream.eof:
                self._source.seek(-len(stream.unused_data), io.SEEK_CUR)
            elif not (data or output):
                raise EOFError("the file ends in the middle of it")
            if output:
                buffer[: len(output)] = output
                return len(output)
        return 0


class _UnpackedCopies:
    """A record can be found in such a file only by inflating all that is before it, so that is done once."""

    def __init__(self) -> None:
        self._copies: dict[WarcFile, WarcFile] = {}
        self._lock = threading.Lock()
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def copy_of(self, file: WarcFile) -> WarcFile:
        with self._lock:
            if file not in self._copies:
                self._folder = self._folder or tempfile.TemporaryDirectory(prefix="imgspider-")
                path = Path(self._folder.name, str(len(self._copies)))
                source = file.location.open_part(file.start, file.size, 16 * BLOCK)
                # The copy of a damaged file ends in a torn record, which is named when it is read.
                with source, path.open("wb") as target, contextlib.suppress(EOFError, zlib.error):
                    while source.peek(1):
                        member = Inflated(source, file.packing)
                        while data := member.read(BLOCK):
                            target.write(data)
                self._copies[file] = WarcFile(Location.of(path), 0, path.stat().st_size)
            return self._copies[file]


_unpacked = _UnpackedCopies()


def find_archives(name: str, settings: Mapping[Any, Any] | None = None) -> list[Location]:
    """Among several files, those that are named like an archive. Raises SetupError."""
    try:
        files = Location.of(name, settings).absolute().files()
    except OSError as error:
        raise SetupError(f"archive={name} cannot be read: {error.strerror or error}.") from None
    if not files:
        raise SetupError(f"archive={name} cannot be read: there is no such file, and none under or matching it.")
    return [each for each in files if each.address.lower().endswith(_ENDINGS)] or files[:1]


def warc_files_in(location: Location) -> Iterator[WarcFile]:
    """Raises OSError, or ValueError for a WACZ that is damaged or is none."""
    if not (size := location.size()) or location.read(0, 2) != b"PK":
        yield WarcFile(location, 0, size)
        return
    try:
        with location.open() as opened, zipfile.ZipFile(opened) as package:
            members = [each for each in package.infolist() if each.filename.endswith(_ENDINGS[:2])]
        for each in sorted(members, key=lambda each: each.filename):
            if each.flag_bits & 1 or each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(f"has {each.filename} encrypted, or packed in an unusual way; unzip it first")
            start = each.header_offset + _ZIP_HEADER.size
            start += sum(_ZIP_HEADER.unpack(location.read(each.header_offset, start)))
            yield WarcFile(location, start, each.compress_size, each.filename, DEFLATE * bool(each.compress_type))
    except (zipfile.BadZipFile, struct.error, NotImplementedError, UnicodeError, OverflowError):
        raise ValueError("is a damaged WACZ file; was it copied to its end?") from None
    if not members:
        raise ValueError("is a ZIP file with no WARC file in it")
