"""Previews on disk, for a while. Bounded by count; the oldest go first, and their thumbnails after them."""

import contextlib
import time
from pathlib import Path
from typing import Any

import orjson

from imgspider.storage.database import Format, open_database

CACHE_FORMAT = Format(
    "isCA",
    1,
    """CREATE TABLE previews (
        place INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, stored REAL, expires REAL, record BLOB
    )""",
)
# Covers a look-up that is under way, and a card that is on someone's screen.
_THUMBNAIL_GRACE_SECONDS = 600
# Entries that an earlier release stored lack these.
_ADDED_FIELDS = dict.fromkeys(("page_type", "price", "currency", "duration", "thumbnail_alt", "icon_path", "input"))

Preview = dict[str, Any]


class Cache:
    def __init__(self, path: Path, size: int) -> None:
        self._database = open_database(path, CACHE_FORMAT, "IMGSPIDER_OUTPUT")
        self._size = size

    def get(self, key: str) -> Preview | None:
        row = self._database.execute(
            "SELECT record FROM previews WHERE key = ? AND expires > ?", (key, time.time())
        ).fetchone()
        return _ADDED_FIELDS | orjson.loads(row[0]) if row else None

    def put(self, key: str, preview: Preview, seconds: float) -> None:
        with self._database:
            now = time.time()
            row = key, now, now + seconds, orjson.dumps(preview)
            place = self._database.execute("INSERT OR REPLACE INTO previews VALUES (NULL, ?, ?, ?, ?)", row).lastrowid
            self._database.execute("DELETE FROM previews WHERE place <= ?", ((place or 0) - self._size,))

    def needs_files_since(self) -> float:
        """Every look-up writes its thumbnails anew, so no live entry uses a file older than this."""
        now = time.time()
        oldest = self._database.execute(
            "SELECT stored FROM previews WHERE expires > ? ORDER BY place LIMIT 1", (now,)
        ).fetchone()
        return float(oldest[0] if oldest else now) - _THUMBNAIL_GRACE_SECONDS

    def close(self) -> None:
        self._database.close()


def sweep(folders: list[Path], before: float) -> None:
    for folder in folders:
        for path in folder.glob("*/*.jpg"):
            with contextlib.suppress(OSError):
                if path.stat().st_mtime < before:
                    path.unlink()
