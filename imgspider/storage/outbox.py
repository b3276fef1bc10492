"""Write to files exactly once, though the process may die at any moment.

A line is first committed to the job's database, together with the progress that it stands for, and
only then appended to its file. After a crash, the lines that did not get there are appended again.
"""

import contextlib
import fcntl
import mmap
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import orjson

from imgspider.storage.file_sync import FileSync

SCHEMA = "CREATE TABLE outbox (name TEXT, position INTEGER, lines BLOB);"


@contextlib.contextmanager
def locked(file: IO[bytes]) -> Iterator[None]:
    with contextlib.suppress(OSError):  # a network folder may have no locks
        fcntl.flock(file, fcntl.LOCK_EX)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            fcntl.flock(file, fcntl.LOCK_UN)


class LineFile:
    """A file that only ever gains whole lines. Another run may replace it as it settles, under the same lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("ab", buffering=0)
        self._mend_last_line()

    def _mend_last_line(self) -> None:
        if not (size := self.size):
            return
        with self.path.open("rb") as file, mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ) as content:
            torn = content[content.rfind(b"\n") + 1 :]
        if torn:
            # A power cut may leave zeros where the file had grown.
            if not torn.strip(b"\0") or (torn.startswith(b'{"schema_version"'[: len(torn)]) and not _is_json(torn)):
                self._file.truncate(size - len(torn))
            else:  # whole, or not ours: an editor dropped the line break
                self._file.write(b"\n")

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def append(self, lines: bytes) -> None:
        with locked(self._file):
            if os.fstat(self._file.fileno()).st_nlink or not self.path.is_file():
                return self._write(lines)
        self._file.close()
        self._file = self.path.open("ab", buffering=0)
        return self.append(lines)

    def _write(self, lines: bytes) -> None:
        before, rest = self.size, memoryview(lines)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            if self.size > before:
                self._file.truncate(before)
            raise OSError(error.errno, error.strerror, str(self.path)) from None

    def append_missing(self, lines: bytes, position: int) -> None:
        """Append those of the lines that are not in the file from that position on."""
        missing = dict.fromkeys(lines.splitlines(keepends=True))
        with self.path.open("rb") as file:
            file.seek(position)
            for line in file:
                missing.pop(line, None)
        self.append(b"".join(missing))

    def close(self) -> None:
        self._file.close()


def _is_json(line: bytes) -> bool:
    try:
        orjson.loads(line)
    except ValueError:
        return False
    return True


class Outbox:
    def __init__(self, database: sqlite3.Connection, sync: FileSync | None, *, durable: bool) -> None:
        self._database, self._sync = database, sync
        self._durable = durable
        self._files: dict[str, LineFile] = {}
        self._pending: defaultdict[str, list[bytes]] = defaultdict(list)

    def attach(self, name: str, file: LineFile) -> None:
        self._files[name] = file
        for position, lines in self._database.execute("SELECT position, lines FROM outbox WHERE name = ?", (name,)):
            file.append_missing(lines, position)
            if self._sync:
                self._sync.add(file.path)
        self._database.execute("DELETE FROM outbox WHERE name = ?", (name,))

    def post(self, name: str, line: bytes) -> None:
        self._pending[name].append(line)

    def commit(self) -> None:
        """Commit the database's open transaction, and deliver what was posted during it."""
        batches = {name: b"".join(lines) for name, lines in self._pending.items()}
        self._pending.clear()
        if self._durable and batches:
            rows = [(name, self._files[name].size, lines) for name, lines in batches.items()]
            self._database.executemany("INSERT INTO outbox VALUES (?, ?, ?)", rows)
        if self._sync:
            self._sync.wait()
        self._database.commit()
        for name, lines in batches.items():
            self._files[name].append(lines)
            if self._sync:
                self._sync.add(self._files[name].path)
        if self._durable and batches:
            self._database.execute("DELETE FROM outbox")

    def close(self) -> None:
        for file in self._files.values():
            file.close()
