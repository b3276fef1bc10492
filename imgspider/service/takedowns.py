"""Carry a takedown out in the service's cache and saved links. The service may be running."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import orjson

from imgspider.imaging.process import fingerprint_file
from imgspider.reasons import LinkError
from imgspider.record_format import hash_in
from imgspider.service.cache import CACHE_FORMAT
from imgspider.service.composer.saved_links import LINKS_FORMAT
from imgspider.storage.database import open_database
from imgspider.storage.takedowns import Takedowns

CACHE_FILE, LINKS_FILE = "cache.sqlite3", "links.sqlite3"


class ServiceTakedown:
    """`read` gives a file of the image store, if it is there. A saved link loses only its picture."""

    def __init__(self, folder: Path, takedowns: Takedowns, read: Callable[[str], bytes | None]) -> None:
        self._folder, self._takedowns, self._read = folder, takedowns, read
        self.files: set[str] = set()
        self._entries = [
            key for key, record in self._rows(CACHE_FILE, "key, record FROM previews") if self._goes(record)
        ]
        self._links = [
            key
            for key, url, image_url, thumbnail in self._rows(LINKS_FILE, "id, url, image_url, thumbnail FROM links")
            if (image_url or thumbnail) and (takedowns.covers(url, image_url) or self._shows(thumbnail))
        ]

    def __len__(self) -> int:
        return len(self._entries) + len(self._links)

    def carry_out(self) -> None:
        for name, statement, keys in (
            (CACHE_FILE, "DELETE FROM previews WHERE key = ?", self._entries),
            (
                LINKS_FILE,
                "UPDATE links SET image_url = NULL, thumbnail = NULL, picture = NULL WHERE id = ?",
                self._links,
            ),
        ):
            if keys:
                with contextlib.closing(self._open(name)) as database:
                    database.execute("PRAGMA secure_delete = ON")
                    with database:
                        database.executemany(statement, zip(keys))
                    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _open(self, name: str) -> sqlite3.Connection:
        return open_database(self._folder / name, CACHE_FORMAT if name == CACHE_FILE else LINKS_FORMAT, "OUTPUT")

    def _rows(self, name: str, query: str) -> Iterator[Any]:
        if (self._folder / name).is_file():
            with contextlib.closing(self._open(name)) as database:
                yield from database.execute(f"SELECT {query}")

    def _goes(self, stored: bytes) -> bool:
        record = orjson.loads(stored)
        whole = self._takedowns.covers(record["url"], record["final_url"])
        pictures = {(each["url"], each["thumbnail_path"]) for each in record["candidates"]}
        gone = [
            path
            for url, path in pictures | {(record["thumbnail_url"], record["thumbnail_path"])}
            if whole
            or self._takedowns.covers(url)
            or (path and self._takedowns.pictures and self._shows(self._read(path)))
        ]
        self.files.update(hash_in(path) for path in gone if path)
        return bool(gone)

    def _shows(self, picture: bytes | None) -> bool:
        with contextlib.suppress(LinkError):
            return bool(picture and self._takedowns.pictures and self._takedowns.shows(fingerprint_file(picture)))
        return False
