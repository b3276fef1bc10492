"""IMGSPIDER_STATE: what earlier runs saw. Several jobs may share the file, so writes are short and batched."""

import os
import time
import zlib
from collections.abc import Collection, Iterable
from pathlib import Path

import orjson

from imgspider.items import PreviewItem
from imgspider.reasons import LinkError, Reason, is_temporary
from imgspider.storage import image_cache, picture_index
from imgspider.storage.database import Format, key_of, open_database
from imgspider.storage.image_cache import ImageCache, ImageInfo
from imgspider.storage.picture_index import Kept, PictureIndex
from imgspider.storage.takedowns import Takedowns

STATE_FORMAT = Format(
    "isST",
    2,
    image_cache.SCHEMA
    + picture_index.SCHEMA
    + """
    CREATE TABLE pages (key INTEGER UNIQUE, headers BLOB, body BLOB);
    CREATE TABLE stores (folder BLOB UNIQUE);
    CREATE TABLE dead_pages (key INTEGER PRIMARY KEY, seen REAL, http_status INTEGER, detail TEXT)
    """,
    (image_cache.TO_VERSION_2,),
)
# Even a 404 is sometimes mended.
FAILURE_DAYS = 7
# These follow from the run's own settings, which may have changed.
_DEPENDS_ON_SETTINGS = (Reason.BLOCKED_ADDRESS, Reason.OPTED_OUT, Reason.TOO_LARGE, Reason.IGNORED)

StoredHeaders = dict[str, list[str]]


def parts_folder(path: Path) -> Path:
    """Where a cluster keeps a state for each of its parts."""
    return path.with_name(path.name + ".parts")


class CrawlState:
    def __init__(self, path: Path, image_days: float) -> None:
        self._database = open_database(path, STATE_FORMAT, "IMGSPIDER_STATE")
        self._image_days = image_days
        self._images = ImageCache(self._database)
        self.pictures = PictureIndex(self._database)
        self.takedowns = Takedowns.load(self._database)
        self._pages: list[tuple[int, bytes, bytes]] = []
        self._dead_pages: list[tuple[int, float, int | None, str]] = []

    def other_stores(self, folder: Path) -> list[Path]:
        """Note this run's image folder, and give those of earlier runs that are still there, the latest first."""
        with self._database:
            self._database.execute("INSERT OR REPLACE INTO stores VALUES (?)", (bytes(folder),))
            rows = self._database.execute("SELECT folder FROM stores ORDER BY rowid DESC").fetchall()
        return [path for (name,) in rows[1:] if os.path.isdir(path := Path(os.fsdecode(name)))]  # noqa: PTH112 - never raises

    def image(self, key: int) -> ImageInfo | None:
        if not (known := self._images.get(key)):
            return None
        info, days = known
        if days >= (min(FAILURE_DAYS, self._image_days) if info.reason else self._image_days):
            return None
        info.from_earlier_run = True
        return info

    def page(self, key: int) -> tuple[StoredHeaders, bytes] | None:
        row = self._database.execute("SELECT headers, body FROM pages WHERE key = ?", (key,)).fetchone()
        return (orjson.loads(row[0]), zlib.decompress(row[1])) if row else None

    def keep_page(self, key: int, headers: StoredHeaders, body: bytes) -> None:
        self._pages.append((key, orjson.dumps(headers), zlib.compress(body, 1)))

    def page_failure(self, key: int) -> LinkError | None:
        row = self._database.execute(
            "SELECT detail, http_status FROM dead_pages WHERE key = ? AND seen > ?",
            (key, time.time() - FAILURE_DAYS * 86_400),
        ).fetchone()
        if not row:
            return None
        return LinkError(
            Reason.HTTP_ERROR,
            f"{row[0]} That was in an earlier run; it is asked again after {FAILURE_DAYS} days.",
            row[1],
        )

    def note_page_failure(self, key: int, preview: PreviewItem) -> None:
        if preview.reason is Reason.HTTP_ERROR and preview.http_status in (404, 410):
            self._dead_pages.append((key, time.time(), preview.http_status, preview.detail or ""))

    def save(self, images: Iterable[tuple[int, ImageInfo, Kept | None]]) -> None:
        with self._database:
            for key, info, kept in images:
                if not is_temporary(info.reason, info.http_status) and info.reason not in _DEPENDS_ON_SETTINGS:
                    self._images.put(key, info)
                if kept:
                    self.pictures.add(kept)
            self._database.executemany("INSERT OR REPLACE INTO pages VALUES (?, ?, ?)", self._pages)
            self._database.executemany("INSERT OR REPLACE INTO dead_pages VALUES (?, ?, ?, ?)", self._dead_pages)
        self._pages, self._dead_pages = [], []

    def forget(self, takedowns: Takedowns, record_ids: Collection[str], hashes: Collection[str]) -> None:
        """Keep these out from now on, and drop what is known of them and of their duplicates."""
        keys, ids, contents = (
            orjson.dumps(list(each)).decode() for each in (map(key_of, record_ids), record_ids, hashes)
        )
        among, run = "IN (SELECT value FROM json_each(?))", self._database.execute
        with self._database:
            takedowns.save(self._database)
            for table in ("pages", "pictures", "bands"):
                run(f"DELETE FROM {table} WHERE key {among}", (keys,))
            field = "json_extract(CAST(look AS TEXT), '$.{}')".format
            condition = f"key {among} OR {field('duplicate_of')} {among} OR {field('sha256')} {among}"
            run(f"DELETE FROM looks WHERE {condition}", (keys, ids, contents))

    def close(self) -> None:
        self._database.close()
