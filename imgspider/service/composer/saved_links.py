"""The links that the composer saves. Each holds its own thumbnail, so it outlives the cache."""

import contextlib
import re
import secrets
import sqlite3
import sys
import time
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import orjson

from imgspider.items import now
from imgspider.service.replies import RefusalError
from imgspider.storage.database import Format, open_database
from imgspider.urls.parsing import without_tracking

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
    deleted_at: float | None = None


_NAMES = [each.name for each in fields(SavedLink)]
_COLUMNS = ", ".join(_NAMES)
_IN_JSON = ("facts", "picture")
# The index narrows the search to the addresses that start with the page's path.
_TO_A_PAGE = "url >= :path AND url < :path || '@' AND page_of(url) = :page"
_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def page_of(url: str) -> str:
    """The same for links to one page. A fragment counts only where it is an app's route."""
    address, _, fragment = without_tracking(url).partition("#")
    return f"{address}#{fragment}" if fragment.startswith(("/", "!")) else address


class SavedLinks:
    def __init__(self, path: Path) -> None:
        self._database = open_database(path, LINKS_FORMAT, "IMGSPIDER_OUTPUT")
        self._database.execute("PRAGMA synchronous = FULL")  # a person's work, unlike a cache, must survive a power cut
        self._database.create_function("has_words", 5, _has_words, deterministic=True)
        self._database.create_function("page_of", 1, page_of, deterministic=True)

    def add(self, link: SavedLink, thumbnail: bytes | None) -> SavedLink:
        """It takes the place and the id of one to the same page, which can then be restored like a deleted one."""
        with self._writing():
            if old := self._rival(link.url):
                self._run("UPDATE links SET id = ?, deleted_at = ? WHERE id = ?", _new_id(), time.time(), old)
                link = replace(link, id=old)
            row = [*(_stored(name, getattr(link, name)) for name in _NAMES), thumbnail]
            self._run(f"INSERT INTO links ({_COLUMNS}, thumbnail) VALUES ({', '.join('?' * len(row))})", *row)
        return link

    def _rival(self, url: str) -> str | None:
        """The id of the link to that page. Earlier releases saved several, of which the likest counts."""
        links, _ = self.page(sys.maxsize, "", url, deleted=False)
        return next((each.id for each in sorted(links, key=lambda each: each.url != url)), None)

    def page(self, before: int, words: str, url: str | None, *, deleted: bool) -> tuple[list[SavedLink], int | None]:
        """The newest links before that place that have these words, and the place to go on from."""
        state = f"deleted_at > {time.time() - RESTORE_DAYS * 86_400}" if deleted else "deleted_at IS NULL"
        page = page_of(url or "")
        rows = self._database.execute(
            f"SELECT place, {_COLUMNS} FROM links WHERE place < :before AND {state} AND {_TO_A_PAGE if url else 1} "
            f"AND has_words(:words, url, title, description, site_name) ORDER BY place DESC LIMIT {PAGE_SIZE + 1}",
            {"before": before, "words": words, "page": page, "path": re.split("[?#]", page)[0]},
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

    def restore(self, link_id: str, *, replaces: bool) -> SavedLink | None:
        with self._writing():
            row = self._run("SELECT url FROM links WHERE id = ? AND deleted_at IS NOT NULL", link_id).fetchone()
            if rival := row and self._rival(*row):
                if not replaces:
                    raise RefusalError(409, "Someone has saved that page again meanwhile.")
                self._run("UPDATE links SET deleted_at = ? WHERE id = ?", time.time(), rival)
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
    text = _folded(" ".join(filter(None, texts))) if words else ""
    return all(word in text for word in _folded(words).split())


def _folded(text: str) -> str:
    """So that "muller" finds "Müller"."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).translate(_STROKES)
