"""Rows of a list that repeat an earlier row's link with other columns. Each gets a copy of that link's records."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from imgspider.items import Record, as_item
from imgspider.record_format import RECORD_FILES, Status, record_id
from imgspider.storage.database import key_of

# A resumed job reads its list again, so these need not outlive the process.
_SCHEMA = (
    "CREATE TEMP TABLE IF NOT EXISTS first_rows (key INTEGER PRIMARY KEY, digest INTEGER)",
    "CREATE TEMP TABLE IF NOT EXISTS later_rows (key INTEGER, input BLOB, PRIMARY KEY (key, input)) WITHOUT ROWID",
)


class RepeatedRows:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._run = database.execute
        for statement in _SCHEMA:
            self._run(statement)

    def is_first(self, key: int, columns: dict[str, Any] | None) -> bool:
        digest = hash(text := orjson.dumps(columns))
        if self._run("INSERT OR IGNORE INTO first_rows VALUES (?, ?)", (key, digest)).rowcount:
            return True
        if not columns:
            return False
        self._run(
            "INSERT OR IGNORE INTO later_rows SELECT key, ? FROM first_rows WHERE key = ? AND digest <> ?",
            (text, key, digest),
        )
        return False

    def has_any(self) -> bool:
        return self._run("SELECT 1 FROM later_rows").fetchone() is not None

    def records(self, output: Path, crawl_id: str) -> Iterator[Record]:
        """Of a link to a picture, both the preview and the image record are copied."""
        for path in (output / name for name in RECORD_FILES.values()):
            left = path.stat().st_size if path.exists() else 0  # the copies are appended meanwhile
            with path.open("a+b") as lines:
                lines.seek(0)
                for line in lines:
                    if (left := left - len(line)) < 0:
                        break
                    if orjson.dumps(crawl_id) in line:
                        yield from self._copies(orjson.loads(line))

    def _copies(self, record: dict[str, Any]) -> Iterator[Record]:
        is_image = record["type"] == "image"
        if is_image and record["source"] != "link":
            return
        key = key_of(record_id("preview", record["url"]) if is_image else record["id"])
        digest = hash(orjson.dumps(record["input"]))
        if (
            is_image
            and not self._run("SELECT 1 FROM first_rows WHERE key = ? AND digest = ?", (key, digest)).fetchone()
        ):
            return  # a copy that was made before the job was resumed
        for (text,) in self._run("SELECT input FROM later_rows WHERE key = ?", (key,)).fetchall():
            changes = {"id": record_id(record["id"], text.decode()), "input": orjson.loads(text)}
            if is_image and record["path"]:
                changes |= {"status": Status.DUPLICATE, "path": None, "duplicate_of": record["id"]}
                changes["duplicate_sha256"] = record["sha256"]
            yield as_item(record | changes)
