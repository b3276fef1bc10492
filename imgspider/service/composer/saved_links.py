"""The links that the composer saves. Each holds its own thumbnail, so it outlives the cache."""

import contextlib
import secrets
import sqlite3
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import orjson

from imgspider.items import now
from imgspider.service.replies import RefusalError
from imgspider.storage.database import Format, open_database

LINKS_FORMAT = Format(
    "isLK",
    3,
    """CREATE TABLE links (
        place INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT, title TEXT, description TEXT, site_name TEXT,
        image_url TEXT, id TEXT UNIQUE, saved_at TEXT, thumbnail BLOB
    )""",
    migrations=(
        "ALTER TABLE links ADD kind TEXT; ALTER TABLE links ADD deleted_at REAL",
        "ALTER TABLE links ADD facts BLOB; ALTER TABLE links ADD picture BLOB; CREATE INDEX by_url ON links (url)",
    ),
)
PAGE_SIZE = 50
RESTORE_DAYS = 30


def _new_id() -> str:
    """Hard to guess, because an <img> fetches the thumbnail by it, with no token."""
    return secrets.token_hex(16)


@dataclass(frozen=True, slots=True)
class SavedLink:
    url: str
    title: str | None = None
    description: str | None = None
    site_name: str | None = None
    image_url: str | None = None
    kind: str | None = None
    # The rest of its card, under the names that a preview has: what is about the page, and what about the picture.
    facts: Mapping[str, Any] | None = None
    picture: Mapping[str, Any] | None = None
    id: str = field(default_factory=_new_id)
    saved_at: str = field(default_factory=now)


_NAMES = [each.name for each in fields(SavedLink)]
_COLUMNS = ", ".join(_NAMES)
_IN_JSON = ("facts", "picture")


class SavedLinks:
    def __init__(self, path: Path) -> None:
        self._database = open_database(path, LINKS_FORMAT, "IMGSPIDER_OUTPUT")
        self._database.execute("PRAGMA synchronous = FULL")  # a person's work, unlike a cache, must survive a power cut
        self._database.create_function("has_words", 5, _has_words, deterministic=True)

    def add(self, link: SavedLink, thumbnail: bytes | None) -> SavedLink:
        """It takes the place and the id of any with its address, which can then be restored like a deleted one."""
        with self._writing():
            if old := self._run("SELECT id FROM links WHERE url = ? AND deleted_at IS NULL", link.url).fetchone():
                self._run("UPDATE links SET id = ? WHERE id = ?", _new_id(), *old)
                link = replace(link, id=old[0])
            self._delete_all_at(link.url)
            row = [*(_stored(name, getattr(link, name)) for name in _NAMES), thumbnail]
            self._run(f"INSERT INTO links ({_COLUMNS}, thumbnail) VALUES ({', '.join('?' * len(row))})", *row)
        return link

    def _delete_all_at(self, url: str) -> None:
        self._run("UPDATE links SET deleted_at = ? WHERE url = ? AND deleted_at IS NULL", time.time(), url)

    def page(self, before: int, words: str, url: str | None, *, deleted: bool) -> tuple[list[SavedLink], int | None]:
        """The newest links before that place that have these words, and the place to go on from."""
        state = f"deleted_at > {time.time() - RESTORE_DAYS * 86_400}" if deleted else "deleted_at IS NULL"
        rows = self._run(
            f"SELECT place, {_COLUMNS} FROM links WHERE place < ? AND {state} AND {'url = ?' if url else '? IS NULL'} "
            "AND has_words(?, url, title, description, site_name) ORDER BY place DESC LIMIT ?",
            *(before, url, words, PAGE_SIZE + 1),
        ).fetchall()
        return [_link(row[1:]) for row in rows[:PAGE_SIZE]], rows[-2][0] if len(rows) > PAGE_SIZE else None

    def get(self, link_id: str) -> SavedLink | None:
        return _link(row) if (row := self._one(_COLUMNS, link_id)) else None

    def thumbnail(self, link_id: str) -> bytes | None:
        row: tuple[bytes] | None = self._one("thumbnail", link_id)
        return row[0] if row else None

    def change(self, link_id: str, changes: Mapping[str, object], was: Mapping[str, object]) -> SavedLink | None:
        """`was` holds what the editor saw of some fields. Another person's change to one of them is not overwritten."""
        with self._writing():
            if not (link := self.get(link_id)):
                return None
            seen = (name for name in was if name in changes)
            if name := next((each for each in seen if getattr(link, each) not in (was[each], changes[each])), None):
                raise RefusalError(409, f"Someone else has changed its {name.replace('_', ' ')} meanwhile.")
            for name, value in changes.items():
                self._run(f"UPDATE links SET {name} = ? WHERE id = ?", _stored(name, value), link_id)
        return self.get(link_id)

    def delete(self, link_id: str) -> bool:
        with self._writing():
            self._run("DELETE FROM links WHERE deleted_at < ?", time.time() - RESTORE_DAYS * 86_400)
            statement = "UPDATE links SET deleted_at = ? WHERE id = ? AND deleted_at IS NULL"
            return self._run(statement, time.time(), link_id).rowcount > 0

    def restore(self, link_id: str) -> SavedLink | None:
        with self._writing():
            if row := self._run("SELECT url FROM links WHERE id = ? AND deleted_at IS NOT NULL", link_id).fetchone():
                self._delete_all_at(*row)
            self._run("UPDATE links SET deleted_at = NULL WHERE id = ?", link_id)
        return self.get(link_id)

    def _one(self, columns: str, link_id: str) -> Any:
        return self._run(f"SELECT {columns} FROM links WHERE id = ? AND deleted_at IS NULL", link_id).fetchone()

    def _run(self, statement: str, *values: object) -> sqlite3.Cursor:
        return self._database.execute(statement, values)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with self._database:
                self._run("BEGIN IMMEDIATE")
                yield
        except sqlite3.Error as error:
            raise RefusalError(507, f"The change was not saved: {error}.") from None

    def close(self) -> None:
        self._database.close()


def _stored(name: str, value: object) -> object:
    return orjson.dumps(value) if name in _IN_JSON and value is not None else value


def _link(row: tuple[Any, ...]) -> SavedLink:
    pairs = zip(_NAMES, row, strict=True)
    return SavedLink(**{name: orjson.loads(value) if name in _IN_JSON and value else value for name, value in pairs})


def _has_words(words: str, *texts: str | None) -> bool:
    text = " ".join(filter(None, texts)).casefold()
    return all(word in text for word in words.casefold().split())
