"""Read a list of links a row at a time: one file or many, text or Parquet, here or in S3."""

import contextlib
import csv
import gzip
import io
import logging
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import IO, Any

import orjson

from imgspider.reasons import SetupError
from imgspider.seeds.lists.columns import Row, links_in_cell
from imgspider.seeds.lists.parquet import parquet_rows
from imgspider.seeds.lists.text import text_rows
from imgspider.storage.locations import Location

__all__ = ["EmptyListError", "Row", "UrlList"]

logger = logging.getLogger(__name__)

MAX_ROW_BYTES = 32 * 1024 * 1024
_PARTS_CHECKED_FIRST = 20
_BESIDE_PARTS = (".md", ".crc", "_stats.json")


class EmptyListError(SetupError):
    pass


class UrlList:
    """Each link is as it was written; one that is no link becomes an `invalid_url` record later."""

    def __init__(self, name: str, column: str | None = None, settings: Mapping[Any, Any] | None = None) -> None:
        """Raises SetupError for what the start of the list shows to be wrong."""
        self._column = column
        self._warnings: set[tuple[Location, str]] = set()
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
                rows = parquet_rows(file if file.seekable() else io.BytesIO(file.read()), self._column)
            else:
                text: IO[bytes] = gzip.GzipFile(fileobj=file) if start[:2] == b"\x1f\x8b" else file  # type: ignore[assignment]
                rows = text_rows(text, self._column, partial(self._warn, part))
            for number, row in enumerate(rows, 1):
                if row.input and len(orjson.dumps(row.input)) > MAX_ROW_BYTES:
                    raise ValueError(f"has over {MAX_ROW_BYTES >> 20} MB in row {number}")
                yield from (Row(link, row.input) for link in links_in_cell(row.link))

    def _warn(self, part: Location, problem: str) -> None:
        """Once, though a list's start is read twice."""
        if (part, problem) not in self._warnings:
            self._warnings.add((part, problem))
            logger.warning("urls_file=%s %s.", part, problem)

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
