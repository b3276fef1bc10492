"""The image pipeline's memory: what this crawl has learnt of each image, and what earlier runs knew."""

import sqlite3
from collections.abc import Callable, Iterable

from imgspider.imaging.fingerprint import Fingerprint
from imgspider.storage import image_cache, picture_index
from imgspider.storage.database import key_of
from imgspider.storage.image_cache import ImageCache, ImageInfo, image_key
from imgspider.storage.picture_index import Kept, PictureIndex
from imgspider.storage.state import CrawlState

SCHEMA = image_cache.SCHEMA + picture_index.SCHEMA + "CREATE TABLE for_history (key INTEGER PRIMARY KEY);"


class KnownImages:
    def __init__(self, database: sqlite3.Connection, state: CrawlState | None) -> None:
        self.state = state
        # Gives the id under which these bytes were first kept. Workers that share a crawl ask each other.
        self.claim_content: Callable[[str, str], str] = lambda sha256, image_id: image_id
        self._database = database
        self._cache = ImageCache(database)
        self._pictures = PictureIndex(database)
        self._indexes = [self._pictures, *([state.pictures] if state else [])]

    def in_this_crawl(self, url: str) -> ImageInfo | None:
        known = self._cache.get(image_key(url))
        return known[0] if known else None

    def get(self, url: str) -> ImageInfo | None:
        return self.in_this_crawl(url) or (self.state.image(image_key(url)) if self.state else None)

    def put(self, url: str, info: ImageInfo) -> None:
        self._cache.put(image_key(url), info)

    def copies_of(self, sha256: str, mark: Fingerprint) -> list[Kept]:
        return [kept for index in self._indexes for kept in index.copies_of(sha256, mark)]

    def has_content(self, sha256: str) -> bool:
        return any(index.with_content(sha256) for index in self._indexes)

    def picture(self, image_id: str) -> Kept | None:
        return next(filter(None, (index.get(key_of(image_id)) for index in self._indexes)), None)

    def was_kept_earlier(self, image_id: str, sha256: str) -> bool:
        earlier = self.state and self.state.pictures.get(key_of(image_id))
        return bool(earlier and earlier.sha256 == sha256)

    def has_only_thumbnail(self, image_id: str) -> bool:
        known = self._cache.get(key := key_of(image_id))
        info = known[0] if known else self.state and self.state.image(key)
        return bool(info and info.has_only_thumbnail)

    def keep(self, kept: Kept) -> None:
        self._pictures.add(kept)

    def mark_delivered(self, urls: Iterable[str]) -> None:
        """Only these reach the state: otherwise the next night could call unchanged what nobody was given."""
        if self.state:
            keys = [(image_key(url),) for url in urls]
            self._database.executemany("INSERT OR IGNORE INTO for_history VALUES (?)", keys)

    def save_to_state(self) -> None:
        if self.state:
            keys = [key for (key,) in self._database.execute("SELECT key FROM for_history")]
            self._database.execute("DELETE FROM for_history")
            self.state.save((key, seen[0], self._pictures.get(key)) for key in keys if (seen := self._cache.get(key)))

    def close(self) -> None:
        """For a memory that is no part of a job."""
        self.save_to_state()
        self._database.close()
        if self.state:
            self.state.close()
