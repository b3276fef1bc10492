"""IMGSPIDER_STATE: what earlier runs saw. Several jobs may share the file, so writes are short and batched."""

import os
import time
import zlib
from collections.abc import Collection, Iterable
from datetime import datetime
from pathlib import Path

import orjson

from imgspider.items import PreviewItem
from imgspider.reasons import LinkError, Reason
from imgspider.storage import image_cache, image_index, objections, takedowns
from imgspider.storage.database import Format, open_database
from imgspider.storage.image_cache import ImageCache, ImageInfo
from imgspider.storage.image_index import ImageIndex, Kept
from imgspider.storage.takedowns import Takedowns

STATE_FORMAT = Format(
    "isST",
    3,
    image_cache.SCHEMA
    + image_index.SCHEMA
    + """
    CREATE TABLE pages (key INTEGER UNIQUE, headers BLOB, body BLOB);
    CREATE TABLE stores (folder BLOB UNIQUE);
    CREATE TABLE dead_pages (key INTEGER PRIMARY KEY, seen REAL, http_status INTEGER, detail TEXT)
    """,
    (
        image_cache.TO_VERSION_2
        + takedowns.SCHEMA
        + "CREATE TABLE outputs (folder BLOB UNIQUE); CREATE TABLE withdrawn (sha256 TEXT PRIMARY KEY)",
        """INSERT INTO forgotten SELECT 'file', sha256, 0, 0, x'' FROM withdrawn; DROP TABLE withdrawn;
        ALTER TABLE pages ADD COLUMN seen REAL; UPDATE pages SET seen = strftime('%s');
        CREATE INDEX pages_by_age ON pages (seen); CREATE INDEX looks_by_age ON looks (seen);"""
        + objections.SCHEMA,
    ),
)
# The longest that anything is believed without asking. Even a 404 is sometimes mended.
WEEK = 7 * 86_400
# These follow from the run's settings or the site's rules, which are read anew each night.
_DEPENDS_ON_SETTINGS = (Reason.BLOCKED_ADDRESS, Reason.TOO_LARGE, Reason.IGNORED, Reason.ROBOTS, Reason.NOT_ARCHIVED)
# What no run has seen for this long, or for IMAGES_EXPIRES if that is longer, is dropped.
_LEAST_SECONDS_KEPT = 90 * 86_400

StoredHeaders = dict[str, list[str]]


def parts_folder(path: Path) -> Path:
    """Where a cluster keeps a state for each of its parts."""
    return path.with_name(path.name + ".parts")


class CrawlState:
    def __init__(self, path: Path, image_days: float) -> None:
        self.database = open_database(path, STATE_FORMAT, "IMGSPIDER_STATE")
        self._image_seconds = image_days * 86_400
        self._images = ImageCache(self.database)
        self.pictures = ImageIndex(self.database)
        self.objections = objections.Objections(self.database)
        self.takedowns = Takedowns.load(self.database)
        self._pages: list[tuple[int, bytes, bytes, float]] = []
        self._dead_pages: list[tuple[int, float, int | None, str]] = []

    def note_place(self, table: str, address: str) -> None:
        """One of the `stores` or the `outputs` that hold what this state knows."""
        with self.database:
            self.database.execute(f"INSERT OR REPLACE INTO {table} VALUES (?)", (os.fsencode(address),))

    def places(self, table: str) -> list[str]:
        """The latest first."""
        return [
            os.fsdecode(name) for (name,) in self.database.execute(f"SELECT folder FROM {table} ORDER BY rowid DESC")
        ]

    def image(self, key: int, *, at_any_age: bool = False) -> ImageInfo | None:
        if not (info := self._images.get(key)):
            return None
        if info.reason:
            age, most = (
                time.time() - datetime.fromisoformat(info.fetched_at).timestamp(),
                min(WEEK, self._image_seconds),
            )
        else:
            age, most = time.time() - info.downloaded_at, self._image_seconds
        info.from_earlier_run = True
        return info if age < most or at_any_age else None

    def page(self, key: int) -> tuple[StoredHeaders, bytes] | None:
        row = self.database.execute("SELECT headers, body FROM pages WHERE key = ?", (key,)).fetchone()
        return (orjson.loads(row[0]), zlib.decompress(row[1])) if row else None

    def keep_page(self, key: int, headers: StoredHeaders, body: bytes) -> None:
        self._pages.append((key, orjson.dumps(headers), zlib.compress(body, 1), time.time()))

    def page_failure(self, key: int) -> LinkError | None:
        row = self.database.execute(
            "SELECT detail, http_status FROM dead_pages WHERE key = ? AND seen > ?", (key, time.time() - WEEK)
        ).fetchone()
        detail = row and f"{row[0]} That was in an earlier run; it is asked again after 7 days."
        return LinkError(Reason.HTTP_ERROR, detail, row[1]) if row else None

    def note_page_failure(self, key: int, preview: PreviewItem) -> None:
        if preview.reason is Reason.HTTP_ERROR and preview.http_status in (404, 410):
            self._dead_pages.append((key, time.time(), preview.http_status, preview.detail or ""))

    def save(self, images: Iterable[tuple[int, ImageInfo, Kept | None]]) -> None:
        with self.database:
            for key, info, kept in images:
                self._save_image(key, info, kept)
            self.database.executemany("INSERT OR REPLACE INTO pages VALUES (?, ?, ?, ?)", self._pages)
            self.database.executemany("INSERT OR REPLACE INTO dead_pages VALUES (?, ?, ?, ?)", self._dead_pages)
        self._pages, self._dead_pages = [], []

    def _save_image(self, key: int, info: ImageInfo, kept: Kept | None) -> None:
        before = self._images.get(key)
        if info.reason is Reason.OPTED_OUT:
            if before and before.sha256:
                self.database.execute("INSERT OR IGNORE INTO forgotten VALUES ('file', ?, 0, 0, x'')", (before.sha256,))
            self._images.remove(key)
            self.pictures.remove(key)
        elif info.retryable or info.reason in _DEPENDS_ON_SETTINGS:
            if before and before.fresh_until:  # a later record must be able to say that it is there again
                before.fresh_until = 0
                self._images.put(key, before)
        elif not (before and before.harvested and not info.harvested and _agree(before, info)):
            info.file = None
            self._images.put(key, info)
            if before and not (info.path and info.sha256 == before.sha256):
                self.pictures.remove(key)
            if kept and info.path:
                self.pictures.add(kept)

    def withdrawn(self) -> set[str]:
        """The hashes of the files that have opted out, and that no other address has."""
        pending = "SELECT value FROM forgotten WHERE kind = 'file'"
        if not self.database.execute(pending).fetchone():
            return set()
        others = f"SELECT {image_cache.field('sha256')} FROM looks WHERE {image_cache.field('reason')} IS NULL"
        return {name for (name,) in self.database.execute(f"{pending} EXCEPT {others}")}

    def note_removed(self, hashes: Collection[str]) -> None:
        with self.database:
            self.database.executemany("DELETE FROM forgotten WHERE kind = 'file' AND value = ?", zip(hashes))

    def drop_unseen(self) -> None:
        """Or a site whose addresses keep changing would make the state grow for ever. Takedowns stay."""
        run, long_ago = self.database.execute, time.time() - max(_LEAST_SECONDS_KEPT, self._image_seconds)
        with self.database:
            for (key,) in run("SELECT key FROM looks WHERE seen < ?", (long_ago,)):
                self.pictures.remove(key)
            for table in ("looks", "pages", "dead_pages", "objections"):
                run(f"DELETE FROM {table} WHERE seen < ?", (long_ago,))

    def close(self) -> None:
        self.database.close()


def _agree(before: ImageInfo, info: ImageInfo) -> bool:
    """A run that wanted less of a picture, such as its size alone, takes nothing away from what is known of it."""
    return not info.reason and (before.byte_size, before.etag, before.head) == (info.byte_size, info.etag, info.head)
