"""Previews on disk, bounded by count; the oldest go first. An expired entry stays, to be given while it is renewed."""

import contextlib
import logging
import sqlite3
import time
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from imgspider.items import PreviewItem, to_json
from imgspider.lookup.protocol import Answer, Notes
from imgspider.reasons import was_retryable
from imgspider.storage.database import Format, open_database

logger = logging.getLogger(__name__)

CACHE_FORMAT = Format(
    "isCA",
    1,
    """CREATE TABLE previews (
        place INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, stored REAL, expires REAL, record BLOB
    )""",
)
# An entry that an earlier release stored lacks the later ones.
_FIELDS = dict.fromkeys(each.name for each in fields(PreviewItem)) | {"pending": False}
_NOTES = [each.name for each in fields(Notes)]


class Key(NamedTuple):
    """All the entries of one address are purged together."""

    mode: str  # best or all
    url: str
    variant: str = ""  # "#fragment", " language", or both

    def __str__(self) -> str:
        return f"{self.mode} {self.url}{self.variant}"


Preview = dict[str, Any]  # a preview's fields, as JSON has them


class Card(NamedTuple):
    preview: Preview
    notes: Notes = Notes()

    @classmethod
    def of(cls, answer: Answer) -> "Card":
        return cls(orjson.loads(to_json(answer.item)), answer.notes)


class Entry(NamedTuple):
    card: Card
    expires: float

    def as_stored(self) -> dict[str, Any]:
        """One object, with an underscore before the name of each note."""
        return self.card.preview | {f"_{name}": getattr(self.card.notes, name) for name in _NOTES}

    @classmethod
    def from_stored(cls, stored: dict[str, Any], expires: float) -> "Entry":
        notes = Notes(**{name: stored.pop(f"_{name}") for name in _NOTES if f"_{name}" in stored})
        if "retryable" not in stored:
            failure = stored["reason"], stored["http_status"], stored["detail"]
            stored["retryable"] = stored.pop("_images_failed_for_now", False) or was_retryable(*failure)
        return cls(Card(_FIELDS | stored, notes), expires)


class Cache:
    """For one instance, whose callers share a fetch in memory; so a claim always succeeds."""

    def __init__(self, path: Path, size: int) -> None:
        self._database = open_database(path, CACHE_FORMAT, "IMGSPIDER_OUTPUT")
        self._database.execute("PRAGMA synchronous = OFF")
        self._size = size

    async def get(self, key: Key) -> Entry | None:
        try:
            row = self._database.execute("SELECT record, expires FROM previews WHERE key = ?", (str(key),)).fetchone()
        except sqlite3.Error as error:  # on a full disk, SQLite cannot make the files that its first read needs
            logger.warning("The cache cannot be read: %s", error)
            return None
        return Entry.from_stored(orjson.loads(row[0]), row[1]) if row else None

    async def put(self, key: Key, entry: Entry) -> None:
        run = self._database.execute
        try:
            with self._database:
                row = str(key), time.time(), entry.expires, orjson.dumps(entry.as_stored())
                run("INSERT OR REPLACE INTO previews VALUES (NULL, ?, ?, ?, ?)", row)
                if (over := run("SELECT count(*) FROM previews").fetchone()[0] - self._size) > 0:
                    run(
                        "DELETE FROM previews WHERE place IN (SELECT place FROM previews ORDER BY place LIMIT ?)",
                        (over,),
                    )
        except sqlite3.Error as error:
            logger.warning("The cache cannot be written: %s", error)

    async def purge(self, url: str) -> None:
        with self._database:
            for start in (f"best {url}", f"all {url}"):
                self._database.execute(
                    "DELETE FROM previews WHERE key = ?1 OR key BETWEEN ?1 || ' ' AND ?1 || '!' "
                    "OR (key >= ?1 || '#' AND key < ?1 || '$')",
                    (start,),
                )

    def clear(self) -> None:
        with contextlib.suppress(sqlite3.Error), self._database:
            self._database.execute("DELETE FROM previews")

    async def claim(self, key: Key) -> bool:
        """Whether this instance is the one to fetch the link."""
        return True

    async def release(self, key: Key) -> None:
        """Told when a claimed fetch is over."""

    async def close(self) -> None:
        self._database.close()
