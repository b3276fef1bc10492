"""Read a list of links a row at a time: one file or many, text or Parquet, here or in S3."""

import contextlib
import csv
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from typing import IO, Any

from imgspider.locations import Location
from imgspider.reasons import SetupError
from imgspider.url_list.columns import Row
from imgspider.url_list.parquet import parquet_rows
from imgspider.url_list.text import text_rows

__all__ = ["EmptyListError", "Row", "UrlList", "parse_links"]

_PARTS_CHECKED_FIRST = 20
_BESIDE_PARTS = (".md", ".crc", "_stats.json")


def parse_links(data: bytes) -> list[str]:
    """Raises ValueError."""
    if not (links := [row.link for row in text_rows(io.BytesIO(data), None)]):
        raise ValueError("holds no links")
    return links


class EmptyListError(SetupError):
    pass


class UrlList:
    """Each link is as it was written; one that is no link becomes an `invalid_url` record later."""

    def __init__(self, name: str, column: str | None = None, settings: Mapping[Any, Any] | None = None) -> None:
        """Raises SetupError for what the start of the list shows to be wrong."""
        self._column = column
        with _naming(name):
            location = Location.of(name, settings)
            parts = [location] if name == "-" else location.files()
            if not parts:
                raise FileNotFoundError(2, "No such file, and no file under or matching it")
        self.parts = [each for each in parts if each == location or not each.address.endswith(_BESIDE_PARTS)]
        # A pipe cannot be opened twice, so the reading that the check begins is carried on.
        self._begun: dict[Location, Iterator[Row]] = {}
        self._whole: list[Row] | None = None
        has_rows = len(self.parts) > _PARTS_CHECKED_FIRST
        for part in self.parts[:_PARTS_CHECKED_FIRST]:
            first = list(islice(rows := self.rows_of(part), 1))
            has_rows |= bool(first)
            if self._is_pipe(part):
                self._begun[part] = chain(first, rows)
        if not has_rows:
            raise EmptyListError(f"urls_file={name} holds no links.")

    def rows(self, on_error: Callable[[SetupError], None] | None = None) -> Iterator[Row]:
        """With `on_error`, a part that turns out to be broken costs only the rest of that part."""
        for part in self.parts:
            try:
                yield from self._whole or self._begun.pop(part, None) or self.rows_of(part)
            except SetupError as error:
                if not on_error:
                    raise
                on_error(error)

    def links(self) -> Iterator[str]:
        """Leaves the list to be read again, which for a pipe means holding it."""
        if self._begun and len(self.parts) == 1:
            self._whole = list(self.rows())
        return (row.link for row in self.rows())

    def rows_of(self, part: Location) -> Iterator[Row]:
        with _naming(str(part)), sys.stdin.buffer if part.address == "-" else part.open() as opened:
            file: Any = opened
            start = file.peek(4)[:4]
            if start == b"PAR1" or part.address.endswith(".parquet"):
                yield from parquet_rows(file if file.seekable() else io.BytesIO(file.read()), self._column)
            else:
                text: IO[bytes] = gzip.GzipFile(fileobj=file) if start[:2] == b"\x1f\x8b" else file  # type: ignore[assignment]
                yield from text_rows(text, self._column)

    @staticmethod
    def _is_pipe(part: Location) -> bool:
        return bool(part.local and not part.local.is_file())


@contextlib.contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error) as error:
        raise SetupError(f"urls_file={name} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    except (ValueError, csv.Error) as error:
        raise SetupError(f"urls_file={name} {error}.") from None
