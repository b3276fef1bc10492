"""The largest copy of each picture in some harvests. The sorting is done on disk, so memory stays flat."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import orjson

from imgspider.dataset.output import Output, Record
from imgspider.imaging.fingerprint import Fingerprint, same_picture
from imgspider.imaging.process import process
from imgspider.imaging.size import Size
from imgspider.reasons import LinkError, Reason, SetupError
from imgspider.storage import picture_index

_SCHEMA = """
CREATE TABLE copies (id TEXT PRIMARY KEY, fetched_at TEXT, area INTEGER, file TEXT, record BLOB);
CREATE TABLE families (first_id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE contents (sha256 TEXT PRIMARY KEY, file TEXT) WITHOUT ROWID;
"""


def largest_copies(outputs: Sequence[Output]) -> Iterator[tuple[Record, Path]]:
    with closing(sqlite3.connect("")) as database:
        database.executescript(_SCHEMA + picture_index.SCHEMA)
        _gather(database, outputs)
        index = picture_index.PictureIndex(database)
        for file, data in database.execute("SELECT file, record FROM copies ORDER BY area DESC, id"):
            record = orjson.loads(data)
            new_family = database.execute(
                "INSERT OR IGNORE INTO families VALUES (?)", (record["duplicate_of"] or record["id"],)
            ).rowcount
            new_bytes = database.execute(
                "INSERT OR IGNORE INTO contents VALUES (?, ?)", (record["sha256"], file)
            ).rowcount
            # Only the hash is indexed: a file is decoded just when another's hash is near its own.
            hashed = Fingerprint(int(record["phash"], 16), b"", Size(record["width"], record["height"]), False)
            if new_family and new_bytes and not _has_larger_copy(database, index, hashed, file):
                index.add(picture_index.Kept(record["id"], record["id"], record["sha256"], hashed))
                yield record, Path(file)


def _gather(database: sqlite3.Connection, outputs: Sequence[Output]) -> None:
    """One row for each id: workers and nights repeat them, and the latest is the truth."""
    for output in outputs:
        for record in output.kept_images():
            if (file := output.file(record["path"])).is_file():
                database.execute(
                    "INSERT INTO copies VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE "
                    "SET fetched_at = ?2, area = ?3, file = ?4, record = ?5 WHERE ?2 > fetched_at",
                    (
                        record["id"],
                        record["fetched_at"],
                        record["width"] * record["height"],
                        str(file),
                        orjson.dumps(record),
                    ),
                )
    for output in outputs:
        for record in output.kept_images():
            if not database.execute("SELECT 1 FROM copies WHERE id = ?", (record["id"],)).fetchone():
                raise SetupError(
                    f"{output.file(record['path'])} is missing. If the images are elsewhere, name their folder with "
                    "--store; if an earlier run stored this one, add that run's output."
                )
    for output in outputs:
        withdrawn = (record for record in output.records("image") if record["reason"] == Reason.OPTED_OUT)
        database.executemany("DELETE FROM copies WHERE id = :id AND fetched_at <= :fetched_at", withdrawn)


def _has_larger_copy(
    database: sqlite3.Connection, index: picture_index.PictureIndex, hashed: Fingerprint, file: str
) -> bool:
    """Separate runs and separate workers have not compared their pictures with each other's."""
    for suspect in index.suspects(hashed.phash, hashed.size):
        (other,) = database.execute("SELECT file FROM contents WHERE sha256 = ?", (suspect.sha256,)).fetchone()
        if same_picture(_stored_fingerprint(file), _stored_fingerprint(other)):
            return True
    return False


def fingerprint_of(file: str) -> Fingerprint:
    try:
        mark = process(Path(file).read_bytes(), {}).fingerprint
    except LinkError as error:
        raise SetupError(f"{file}: {error.detail}") from None
    assert mark
    return mark


# A stored file is named by its content, so it never changes.
_stored_fingerprint = lru_cache(maxsize=2048)(fingerprint_of)
