"""The pictures that are kept, indexed by content hash and by perceptual hash."""

import sqlite3
from dataclasses import dataclass
from functools import cached_property

import orjson

from imgspider.imaging.copies import is_copy
from imgspider.imaging.crops import strip_hashes
from imgspider.imaging.fingerprint import (
    BAND_BITS,
    BANDS,
    MAX_DISTANCE,
    MOST_COMPARED,
    MOST_SUSPECTS,
    SHAPE_MARGIN,
    Fingerprint,
    band_keys,
    nearby_keys,
)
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
_SIGN = 1 << 63  # SQLite's integers are signed
_KINDS_OF_HASH = 3  # of the whole, and of its two strips
_COLUMNS = "id, sha256, phash, width, height, lossless, sketch"


@dataclass(frozen=True, slots=True)
class Kept:
    id: str
    sha256: str
    fingerprint: Fingerprint


def _bands(image: Fingerprint) -> list[tuple[int, int]]:
    """Each with the hash that it is a part of: the whole picture's, or a strip's."""
    hashes = [(0, image.phash), *((1 + down, each) for down, each in strip_hashes(image))]
    return [(band, each) for kind, each in hashes for band in band_keys(each, kind)]


class _UsedBands:
    """A bit for every possible band, 2.4 MB in all. A picture asks for two hundred, most of them empty."""

    def __init__(self) -> None:
        self._bits = bytearray(_KINDS_OF_HASH * BANDS << BAND_BITS - 3)

    def add(self, band: int) -> None:
        self._bits[band >> 3] |= 1 << (band & 7)

    def among(self, bands: list[int]) -> list[int]:
        bits = self._bits
        return [band for band in bands if bits[band >> 3] >> (band & 7) & 1]


class ImageIndex:
    def __init__(self, database: sqlite3.Connection, *, is_sole_writer: bool = False) -> None:
        self._database, self._is_sole_writer = database, is_sole_writer

    @cached_property
    def _used(self) -> _UsedBands | None:
        if not self._is_sole_writer:
            return None
        used = _UsedBands()
        for (band,) in self._database.execute("SELECT DISTINCT band FROM bands"):
            used.add(band)
        return used

    def add(self, kept: Kept) -> None:
        key, image = key_of(kept.id), kept.fingerprint
        phash = image.phash - _SIGN
        self._database.execute(
            "INSERT OR REPLACE INTO pictures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (key, kept.id, kept.id, bytes.fromhex(kept.sha256), phash, *image.size, image.lossless, image.sketch),
        )
        shape = image.size.width / image.size.height
        rows = [(band, key, each - _SIGN, shape) for band, each in _bands(image)]
        self._database.executemany("INSERT OR REPLACE INTO bands VALUES (?, ?, ?, ?)", rows)
        if self._used:
            for band, *_ in rows:
                self._used.add(band)

    def remove(self, key: int) -> None:
        if kept := self.get(key):
            self._database.execute("DELETE FROM pictures WHERE key = ?", (key,))
            rows = [(band, key) for band, _ in _bands(kept.fingerprint)]
            self._database.executemany("DELETE FROM bands WHERE band = ? AND key = ?", rows)

    def get(self, key: int) -> Kept | None:
        return self._one("key = ?", key)

    def with_content(self, sha256: str) -> Kept | None:
        return self._one("sha256 = ?", bytes.fromhex(sha256))

    def copies_of(self, sha256: str, image: Fingerprint) -> list[Kept]:
        if same_bytes := self.with_content(sha256):
            return [same_bytes]
        suspects = self.suspects(image.phash, image.size)
        for down, phash in strip_hashes(image):
            suspects += self.suspects(phash, image.size, 1 + down)
        return [kept for kept in {kept.id: kept for kept in suspects}.values() if is_copy(image, kept.fingerprint)]

    def suspects(self, phash: int, size: Size, kind: int = 0) -> list[Kept]:
        """The pictures with the nearest hashes: of that shape for a whole picture's hash, of another for a strip's."""
        shape, bands = size.width / size.height, nearby_keys(phash, kind)
        if self._used and not (bands := self._used.among(bands)):
            return []
        rows = self._database.execute(
            "SELECT key, phash FROM bands WHERE band IN (SELECT value FROM json_each(?)) "
            f"AND shape {'NOT' if kind else ''} BETWEEN ? AND ? LIMIT ?",
            (
                orjson.dumps(bands).decode(),
                shape * (1 - SHAPE_MARGIN),
                shape * (1 + SHAPE_MARGIN),
                MOST_SUSPECTS,
            ),
        )
        nearest = sorted({((phash ^ (stored + _SIGN)).bit_count(), key) for key, stored in rows})[:MOST_COMPARED]
        return [kept for distance, key in nearest if distance <= MAX_DISTANCE and (kept := self.get(key))]

    def _one(self, condition: str, value: object) -> Kept | None:
        if not (
            row := self._database.execute(f"SELECT {_COLUMNS} FROM pictures WHERE {condition}", (value,)).fetchone()
        ):
            return None
        image_id, sha256, phash, width, height, lossless, sketch = row
        return Kept(image_id, sha256.hex(), Fingerprint(phash + _SIGN, sketch, Size(width, height), bool(lossless)))
