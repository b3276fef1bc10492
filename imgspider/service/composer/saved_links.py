"""The links that the composer saves. Each holds its own thumbnail, so it outlives the cache."""

import secrets
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import astuple, dataclass, field, fields
from pathlib import Path
from typing import Any

from imgspider.items import now
from imgspider.service.replies import RefusalError
from imgspider.storage.database import Format, open_database

LINKS_FORMAT = Format(
    "isLK",
    2,
    """CREATE TABLE links (
        place INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT, title TEXT, description TEXT, site_name TEXT,
        image_url TEXT, id TEXT UNIQUE, saved_at TEXT, thumbnail BLOB
    )""",
    migrations=("ALTER TABLE links ADD kind TEXT; ALTER TABLE links ADD deleted_at REAL",),
)
PAGE_SIZE = 50
RESTORE_DAYS = 30


@dataclass(frozen=True, slots=True)
class SavedLink:
    url: str
    title: str | None
    description: str | None
    site_name: str | None
    image_url: str | None
    kind: str | None
    # Hard to guess, because an <img> fetches the thumbnail by it, with no token.
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    saved_at: str = field(default_factory=now)


_COLUMNS = ", ".join(each.name for each in fields(SavedLink))


class SavedLinks:
    def __init__(self, path: Path) -> None:
        self._database = open_database(path, LINKS_FORMAT, "IMGSPIDER_OUTPUT")
        self._database.execute("PRAGMA synchronous = FULL")  # a person's work, unlike a cache, must survive a power cut
        self._database.create_function("has_words", 5, _has_words, deterministic=True)

    def add(self, link: SavedLink, thumbnail: bytes | None) -> None:
        row = (*astuple(link), thumbnail)
        self._write(f"INSERT INTO links ({_COLUMNS}, thumbnail) VALUES ({', '.join('?' * len(row))})", *row)

    def page(self, before: int, words: str, *, deleted: bool = False) -> tuple[list[SavedLink], int | None]:
        """The newest links before that place that have these words, and the place to go on from."""
        state = f"deleted_at > {time.time() - RESTORE_DAYS * 86_400}" if deleted else "deleted_at IS NULL"
        rows = self._database.execute(
            f"SELECT place, {_COLUMNS} FROM links WHERE place < ? AND {state} "
            "AND has_words(?, url, title, description, site_name) ORDER BY place DESC LIMIT ?",
            (before, words, PAGE_SIZE + 1),
        ).fetchall()
        return [SavedLink(*row[1:]) for row in rows[:PAGE_SIZE]], rows[-2][0] if len(rows) > PAGE_SIZE else None

    def thumbnail(self, link_id: str) -> bytes | None:
        row: tuple[bytes] | None = self._one("thumbnail", link_id)
        return row[0] if row else None

    def change(self, link_id: str, changes: Mapping[str, str | None]) -> SavedLink | None:
        for name, value in changes.items():
            self._write(f"UPDATE links SET {name} = ? WHERE id = ? AND deleted_at IS NULL", value, link_id)
        return SavedLink(*row) if (row := self._one(_COLUMNS, link_id)) else None

    def delete(self, link_id: str) -> bool:
        self._write("DELETE FROM links WHERE deleted_at < ?", time.time() - RESTORE_DAYS * 86_400)
        return self._write("UPDATE links SET deleted_at = ? WHERE id = ? AND deleted_at IS NULL", time.time(), link_id)

    def restore(self, link_id: str) -> SavedLink | None:
        self._write("UPDATE links SET deleted_at = NULL WHERE id = ?", link_id)
        return self.change(link_id, {})

    def _one(self, columns: str, link_id: str) -> Any:
        return self._database.execute(
            f"SELECT {columns} FROM links WHERE id = ? AND deleted_at IS NULL", (link_id,)
        ).fetchone()

    def _write(self, statement: str, *values: object) -> bool:
        try:
            with self._database:
                return self._database.execute(statement, values).rowcount > 0
        except sqlite3.Error as error:
            raise RefusalError(507, f"The change was not saved: {error}.") from None

    def close(self) -> None:
        self._database.close()


def _has_words(words: str, *texts: str | None) -> bool:
    text = " ".join(filter(None, texts)).casefold()
    return all(word in text for word in words.casefold().split())
