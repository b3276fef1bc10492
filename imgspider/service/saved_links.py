"""The links that the composer saves. Each holds its own thumbnail, so it outlives the cache."""

import secrets
from dataclasses import astuple, dataclass, field
from pathlib import Path

from imgspider.items import now
from imgspider.storage.database import Format, open_database

LINKS_FORMAT = Format(
    "isLK",
    1,
    """CREATE TABLE links (
        place INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT, title TEXT, description TEXT, site_name TEXT,
        image_url TEXT, id TEXT UNIQUE, saved_at TEXT, thumbnail BLOB
    )""",
)
PAGE_SIZE = 50


@dataclass(frozen=True, slots=True)
class SavedLink:
    url: str
    title: str | None
    description: str | None
    site_name: str | None
    image_url: str | None
    # Hard to guess, because an <img> fetches the thumbnail by it, with no token.
    id: str = field(default_factory=lambda: secrets.token_hex(16))
    saved_at: str = field(default_factory=now)


class SavedLinks:
    def __init__(self, path: Path) -> None:
        self._database = open_database(path, LINKS_FORMAT, "IMGSPIDER_OUTPUT")
        self._database.execute("PRAGMA synchronous = FULL")  # a person's work, unlike a cache, must survive a power cut

    def add(self, link: SavedLink, thumbnail: bytes | None) -> None:
        with self._database:
            self._database.execute(
                "INSERT INTO links VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", (*astuple(link), thumbnail)
            )

    def page(self, before: int) -> tuple[list[SavedLink], int | None]:
        """The newest links before that place, and the place to go on from."""
        rows = self._database.execute(
            "SELECT place, url, title, description, site_name, image_url, id, saved_at FROM links "
            "WHERE place < ? ORDER BY place DESC LIMIT ?",
            (before, PAGE_SIZE + 1),
        ).fetchall()
        return [SavedLink(*row[1:]) for row in rows[:PAGE_SIZE]], rows[-2][0] if len(rows) > PAGE_SIZE else None

    def thumbnail(self, link_id: str) -> bytes | None:
        row = self._database.execute("SELECT thumbnail FROM links WHERE id = ?", (link_id,)).fetchone()
        return row[0] if row else None

    def delete(self, link_id: str) -> bool:
        with self._database:
            return self._database.execute("DELETE FROM links WHERE id = ?", (link_id,)).rowcount > 0

    def close(self) -> None:
        self._database.close()
