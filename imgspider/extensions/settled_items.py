"""The items of a feed journal as the feeds get them: each record once, with its final verdict."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from imgspider.items import CandidateRecord, Record, as_record, to_json, update_record
from imgspider.storage.feed_journal import entries, item_in

if TYPE_CHECKING:
    from imgspider.resolver.catalog import Catalog


class SettledFields:
    """An image's are found by its address and its row, because settling may give its record another id."""

    def __init__(self) -> None:
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE settled (subject TEXT, row BLOB, fields TEXT, PRIMARY KEY (subject, row))")

    def load(self, catalog: "Catalog") -> None:
        from imgspider.resolver.settling import as_json

        query = f"""
            SELECT subject, if(source = 'link', input, NULL) AS input, {as_json("images", "image")} AS fields
            FROM images
            UNION ALL SELECT url, NULL, NULL FROM all_images ANTI JOIN images USING (url)
            UNION ALL SELECT id, NULL, {as_json("m", "preview")} FROM mended_cards m JOIN all_previews USING (place)"""
        rows = (
            (row["subject"], orjson.dumps(orjson.loads(row["input"] or "null")), row["fields"])
            for row in catalog.rows(query)
        )
        self._database.executemany("INSERT OR IGNORE INTO settled VALUES (?, ?, ?)", rows)

    def apply(self, item: Any) -> bool:
        """False for an item whose record has been settled away, or has been given already."""
        record, run = as_record(item), self._database.execute
        plain = orjson.loads(to_json(item))
        subjects = (record["id"], record["url"]) if record["type"] == "image" else (record["id"],)
        subject = next(
            (each for each in subjects if run("SELECT 1 FROM settled WHERE subject = ?", (each,)).fetchone()), None
        )
        if subject is None:
            return True
        key = subject, orjson.dumps(plain.get("input") if plain.get("source") == "link" else None)
        (fields,) = run("SELECT fields FROM settled WHERE subject = ? AND row = ?", key).fetchone() or (None,)
        run("UPDATE settled SET fields = NULL WHERE subject = ? AND row = ?", key)
        changes = {
            name: value for name, value in orjson.loads(fields or "{}").items() if plain.get(name, value) != value
        }
        if "candidates" in changes and isinstance(item, Record):
            changes["candidates"] = [CandidateRecord(**each) for each in changes["candidates"]]
        update_record(record, changes)
        return fields is not None


def final_items(journal: Path, settled: SettledFields) -> Iterator[Any]:
    """A card that was built twice, and its sightings, count as they were the second time."""
    with contextlib.closing(sqlite3.connect("")) as database:
        database.execute("CREATE TABLE last (type TEXT, id TEXT, number INTEGER, PRIMARY KEY (type, id)) WITHOUT ROWID")
        ours = ((each["type"], each["id"], number) for number, each in enumerate(entries(journal)) if each["type"])
        database.executemany("INSERT OR REPLACE INTO last VALUES (?, ?, ?)", ours)
        for number, entry in enumerate(entries(journal)):
            last = database.execute(
                "SELECT number FROM last WHERE type = ? AND id = ?", (entry["type"], entry["id"])
            ).fetchone()
            if last in (None, (number,)) and (as_record(item := item_in(entry)) is None or settled.apply(item)):
                yield item
