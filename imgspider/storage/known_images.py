"""The image pipeline's memory: what this crawl has learnt of each image."""

import sqlite3
from collections.abc import Callable, Iterable
from typing import Self

from imgspider.imaging.fingerprint import Fingerprint
from imgspider.imaging.size import Size
from imgspider.storage import image_cache, image_index
from imgspider.storage.image_cache import ImageCache, ImageInfo, image_key
from imgspider.storage.image_index import ImageIndex
from imgspider.storage.state import CrawlState
from imgspider.storage.takedowns import Takedowns

SCHEMA = image_cache.SCHEMA + image_index.SCHEMA + "CREATE TABLE for_history (key INTEGER PRIMARY KEY);"
FINGERPRINTS = """CREATE TABLE fingerprints (
    sha256 TEXT UNIQUE, phash TEXT, sketch BLOB, width INTEGER, height INTEGER, lossless INTEGER, orientation INTEGER
);"""


class KnownImages:
    def __init__(self, database: sqlite3.Connection, state: CrawlState | None, takedowns: Takedowns) -> None:
        self.state, self.takedowns = state, takedowns
        # Gives the id under which these bytes were first kept. Workers that share a crawl ask each other.
        self.claim_content: Callable[[str, str], str] = lambda sha256, image_id: image_id
        self._database, self._cache = database, ImageCache(database)
        self.kept = ImageIndex(database, is_sole_writer=True)

    @classmethod
    def temporary(cls, state: CrawlState | None = None) -> Self:
        """A memory that is no part of a job."""
        (database := sqlite3.connect("")).executescript(SCHEMA + FINGERPRINTS)
        return cls(database, state, state.takedowns if state else Takedowns())

    def get(self, url: str) -> ImageInfo | None:
        return self._cache.get(image_key(url))

    def put(self, url: str, info: ImageInfo) -> None:
        self._cache.put(image_key(url), info)

    def add_fingerprint(self, sha256: str, image: Fingerprint) -> None:
        row = sha256, f"{image.phash:x}", image.sketch, *image.size, image.lossless, image.orientation
        self._database.execute("INSERT OR IGNORE INTO fingerprints VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def fingerprint(self, sha256: str | None) -> Fingerprint | None:
        if not (row := self._database.execute("SELECT * FROM fingerprints WHERE sha256 = ?", (sha256,)).fetchone()):
            return None
        _, phash, sketch, width, height, lossless, orientation = row
        return Fingerprint(int(phash, 16), sketch, Size(width, height), bool(lossless), orientation)

    def mark_delivered(self, urls: Iterable[str]) -> None:
        """For a run that does not settle. Only these reach the state, or it would call unchanged what nobody got."""
        if self.state:
            keys = [(image_key(url),) for url in urls]
            self._database.executemany("INSERT OR IGNORE INTO for_history VALUES (?)", keys)

    def save_to_state(self) -> None:
        if self.state:
            keys = [key for (key,) in self._database.execute("SELECT key FROM for_history")]
            self._database.execute("DELETE FROM for_history")
            self.state.save((key, info, self.kept.get(key)) for key in keys if (info := self._cache.get(key)))

    def close(self) -> None:
        """For a temporary one."""
        self._database.close()
        if self.state:
            self.state.close()
