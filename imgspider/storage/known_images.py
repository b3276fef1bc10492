"""The image pipeline's memory: what this crawl has learnt of each image, and what earlier runs knew."""

import sqlite3
from collections.abc import Callable, Iterable
from typing import Self

from imgspider.imaging.fingerprint import Fingerprint
from imgspider.reasons import is_temporary
from imgspider.storage import image_cache, picture_index
from imgspider.storage.database import key_of
from imgspider.storage.image_cache import ImageCache, ImageInfo, image_key
from imgspider.storage.picture_index import Kept, PictureIndex
from imgspider.storage.state import CrawlState
from imgspider.storage.takedowns import Takedowns

SCHEMA = image_cache.SCHEMA + picture_index.SCHEMA + "CREATE TABLE for_history (key INTEGER PRIMARY KEY);"


class KnownImages:
    def __init__(self, database: sqlite3.Connection, state: CrawlState | None, takedowns: Takedowns) -> None:
        self.state, self.takedowns = state, takedowns
        # Gives the id under which these bytes were first kept. Workers that share a crawl ask each other.
        self.claim_content: Callable[[str, str], str] = lambda sha256, image_id: image_id
        self._database = database
        self._cache = ImageCache(database)
        self._pictures = PictureIndex(database, is_sole_writer=True)

    @classmethod
    def temporary(cls, state: CrawlState | None = None) -> Self:
        """A memory that is no part of a job."""
        (database := sqlite3.connect("")).executescript(SCHEMA)
        return cls(database, state, state.takedowns if state else Takedowns())

    def get(self, url: str) -> ImageInfo | None:
        return self._cache.get(image_key(url))

    def put(self, url: str, info: ImageInfo) -> None:
        self._cache.put(image_key(url), info)

    def is_superseded(self, image_id: str) -> bool:
        """Whether this crawl has found that what an earlier run kept under this id is no longer at its address."""
        key = key_of(image_id)
        if not (self.state and (info := self._cache.get(key)) and (earlier := self.state.pictures.get(key))):
            return False
        return not is_temporary(info.reason, info.http_status) and bool(info.reason or info.sha256 != earlier.sha256)

    def copies_of(self, sha256: str, mark: Fingerprint) -> list[Kept]:
        earlier = self.state.pictures.copies_of(sha256, mark) if self.state else []
        return [*self._pictures.copies_of(sha256, mark), *(each for each in earlier if not self.is_superseded(each.id))]

    def picture(self, image_id: str) -> Kept | None:
        key = key_of(image_id)
        return self._pictures.get(key) or (self.state.pictures.get(key) if self.state else None)

    def was_kept_earlier(self, image_id: str, sha256: str) -> bool:
        earlier = self.state and self.state.pictures.get(key_of(image_id))
        return bool(earlier and earlier.sha256 == sha256)

    def info_of(self, kept: Kept) -> ImageInfo | None:
        key = key_of(kept.id)
        known = self._cache.get(key), self.state.image(key, at_any_age=True) if self.state else None
        return next((info for info in known if info and info.path and info.sha256 == kept.sha256), None)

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
            self.state.save((key, info, self._pictures.get(key)) for key in keys if (info := self._cache.get(key)))

    def close(self) -> None:
        """For a temporary one."""
        self._database.close()
        if self.state:
            self.state.close()
