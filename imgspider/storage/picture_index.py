"""The pictures that are kept, indexed by content hash and by perceptual hash."""

import sqlite3
from dataclasses import dataclass

import orjson

from imgspider.imaging.fingerprint import MAX_DISTANCE, Fingerprint, band_keys, nearby_keys, same_picture
from imgspider.imaging.size import Size
from imgspider.storage.database import key_of

SCHEMA = """
CREATE TABLE pictures (
    key INTEGER UNIQUE, id TEXT, first_id TEXT, sha256 BLOB, phash INTEGER, width INTEGER, height INTEGER,
    lossless INTEGER, sketch BLOB
);
CREATE INDEX pictures_by_content ON pictures (sha256);
CREATE TABLE bands (band INTEGER, key INTEGER, phash INTEGER, shape REAL, PRIMARY KEY (band, key)) WITHOUT ROWID;
"""
# Thousands of screenshots can share a hash; the work for one look-up stays bounded all the same.
_MOST_SUSPECTS, _MOST_COMPARED = 2000, 24
_SIGN = 1 << 63  # SQLite's integers are signed
_COLUMNS = "id, first_id, sha256, phash, width, height, lossless, sketch"


@dataclass(frozen=True, slots=True)
class Kept:
    id: str
    first_id: str  # the first copy of this picture that was kept
    sha256: str
    fingerprint: Fingerprint


class PictureIndex:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, kept: Kept) -> None:
        key, mark = key_of(kept.id), kept.fingerprint
        phash = mark.phash - _SIGN
        self._database.execute(
            "INSERT OR REPLACE INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (key, kept.id, kept.first_id, bytes.fromhex(kept.sha256), phash, *mark.size, mark.lossless, mark.sketch),
        )
        rows = [(band, key, phash, mark.size.width / mark.size.height) for band in band_keys(mark.phash)]
        self._database.executemany("INSERT OR REPLACE INTO bands VALUES (?, ?, ?, ?)", rows)

    def get(self, key: int) -> Kept | None:
        return self._one("key = ?", key)

    def copies_of(self, sha256: str, mark: Fingerprint) -> list[Kept]:
        if same_bytes := self._one("sha256 = ?", bytes.fromhex(sha256)):
            return [same_bytes]
        return [kept for kept in self.suspects(mark.phash, mark.size) if same_picture(mark, kept.fingerprint)]

    def suspects(self, phash: int, size: Size) -> list[Kept]:
        """The pictures of that shape with the nearest hashes."""
        shape = size.width / size.height
        rows = self._database.execute(
            "SELECT key, phash FROM bands "
            "WHERE band IN (SELECT value FROM json_each(?)) AND shape BETWEEN ? AND ? LIMIT ?",
            (orjson.dumps(nearby_keys(phash)).decode(), shape * 0.95, shape * 1.05, _MOST_SUSPECTS),
        )
        nearest = sorted({((phash ^ (stored + _SIGN)).bit_count(), key) for key, stored in rows})[:_MOST_COMPARED]
        return [kept for distance, key in nearest if distance <= MAX_DISTANCE and (kept := self.get(key))]

    def _one(self, condition: str, value: object) -> Kept | None:
        if not (
            row := self._database.execute(f"SELECT {_COLUMNS} FROM pictures WHERE {condition}", (value,)).fetchone()
        ):
            return None
        image_id, first_id, sha256, phash, width, height, lossless, sketch = row
        return Kept(
            image_id, first_id, sha256.hex(), Fingerprint(phash + _SIGN, sketch, Size(width, height), bool(lossless))
        )
