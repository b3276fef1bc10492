"""Rows of a list that repeat an earlier row's link with other columns. Each gets a copy of that link's preview."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from imgspider.items import PreviewItem, as_preview_item
from imgspider.record_format import RECORD_FILES, row_copy_id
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

    def previews(self, output: Path, crawl_id: str) -> Iterator[PreviewItem]:
        """Of a card that was built twice, the later copy comes later too."""
        path = output / RECORD_FILES["preview"]
        left = path.stat().st_size if path.exists() else 0  # the copies are appended meanwhile
        with path.open("a+b") as lines:
            lines.seek(0)
            for line in lines:
                if (left := left - len(line)) < 0:
                    break
                if orjson.dumps(crawl_id) in line:
                    yield from self._copies(orjson.loads(line))

    def _copies(self, record: dict[str, Any]) -> Iterator[PreviewItem]:
        for (text,) in self._run("SELECT input FROM later_rows WHERE key = ?", (key_of(record["id"]),)).fetchall():
            yield as_preview_item(record | {"id": row_copy_id(record["id"], row := orjson.loads(text)), "input": row})
