"""Open one of our SQLite files, checking that it is ours and of a version that this release reads."""

import hashlib
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from imgspider.reasons import SetupError


@dataclass(frozen=True, slots=True)
class Format:
    name: str  # four letters, kept as SQLite's application id
    version: int
    schema: str


def open_database(
    path: Path | None, file_format: Format, setting: str, *, exclusive: bool = False
) -> sqlite3.Connection:
    """With no path, a private file that SQLite deletes afterwards."""
    application_id = int.from_bytes(file_format.name.encode())
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path or "", timeout=1 if exclusive else 60)
        if exclusive:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
        with database:
            database.execute("BEGIN IMMEDIATE")
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in file_format.schema.split(";"):
                    database.execute(statement)
                database.execute(f"PRAGMA application_id = {application_id}")
                database.execute(f"PRAGMA user_version = {file_format.version}")
        if database.execute("PRAGMA application_id").fetchone()[0] != application_id:
            raise SetupError(f"{setting}: {path} is some other database; name a new file.")
        if database.execute("PRAGMA user_version").fetchone()[0] > file_format.version:
            raise SetupError(f"{setting}: {path} was written by a newer imgspider; upgrade to read it.")
        # A commit survives the death of the process without waiting for the disk.
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -8000")
    except (OSError, sqlite3.Error) as error:
        problem = "another crawl is using it" if "locked" in str(error) else getattr(error, "strerror", error)
        raise SetupError(f"{setting}: {path} cannot be opened: {problem}.") from None
    return database


def copy_database(source: Path, target: Path) -> None:
    """With whatever is still in its write-ahead log."""
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)


def key_of(record_id: str) -> int:
    """A record's id, cut to what SQLite indexes fastest."""
    try:
        return int(record_id[:16], 16) >> 1
    except ValueError:  # an id of a user's own
        return int.from_bytes(hashlib.sha256(record_id.encode(errors="replace")).digest()[:8]) >> 1
