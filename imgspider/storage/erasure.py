"""Carry a takedown out in a state or a job."""

import base64
import contextlib
import pickle
import re
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import orjson

from imgspider.items import SightingsItem, as_item
from imgspider.record_format import RECORD_FILES, SIDE_FILES, record_id
from imgspider.storage.database import key_of, open_database
from imgspider.storage.feed_journal import JOURNAL_FILE
from imgspider.storage.image_cache import field
from imgspider.storage.job import JOB_FORMAT
from imgspider.storage.outbox import LineFile, Outbox
from imgspider.storage.takedowns import Takedowns

_AMONG = "IN (SELECT value FROM json_each(?))"
# A record's id is the first string of its kind in its pickle. Unpickling would run the code of the job's own project.
_PICKLED_ID = re.compile(rb"\x8c\x20([0-9a-f]{32})\x94")
_SIGHTINGS = b"imgspider.items\x94\x8c\rSightingsItem"


@contextlib.contextmanager
def stopped_job(folder: Path) -> Iterator[sqlite3.Connection]:
    """With the lines that a killed run still owed its files delivered, so that a resume cannot bring them back."""
    with contextlib.closing(open_database(folder / "job.sqlite3", JOB_FORMAT, "JOBDIR", exclusive=True)) as database:
        output = Path(*database.execute("SELECT value FROM facts WHERE name = 'output'").fetchone() or ["output"])
        files = {name: output / file for name, file in RECORD_FILES.items()}
        files |= {name: output / name for name in SIDE_FILES} | {"feeds": folder / JOURNAL_FILE}
        with contextlib.closing(Outbox(database, None, durable=True)) as outbox, database:
            for name, file in files.items():
                if file.is_file():
                    outbox.attach(name, LineFile(file))
        yield database


def pictures_known(database: sqlite3.Connection, takedowns: Takedowns, keys: Collection[int]) -> set[str]:
    """The hashes of the files that came from the addresses that go, also where no record names them any more."""
    rows = database.execute(f"SELECT key, {field('final_url')}, {field('sha256')} FROM looks")
    return {sha256 for key, url, sha256 in rows if sha256 and (key in keys or takedowns.covers(url))}


def erase(database: sqlite3.Connection, takedowns: Takedowns, ids: Collection[str], hashes: Collection[str]) -> None:
    """Keep these out from now on, and drop what is known of them and of their duplicates."""
    keys, id_list, contents = (orjson.dumps(list(each)).decode() for each in (map(key_of, ids), ids, hashes))
    run = database.execute
    run("PRAGMA secure_delete = ON")
    with database:
        takedowns.save(database)
        condition = f"key {_AMONG} OR {field('duplicate_of')} {_AMONG} OR {field('sha256')} {_AMONG}"
        gone = run(f"SELECT key FROM looks WHERE {condition}", (keys, id_list, contents)).fetchall()
        for table in ("looks", "pictures", "bands"):
            for listed in (keys, orjson.dumps([key for (key,) in gone]).decode()):
                run(f"DELETE FROM {table} WHERE key {_AMONG}", (listed,))
        if run("SELECT 1 FROM sqlite_master WHERE name = 'dead_pages'").fetchone():  # a state: its pages are copies
            run(f"DELETE FROM pages WHERE key {_AMONG}", (keys,))
    run("PRAGMA wal_checkpoint(TRUNCATE)")


def journal_after(folder: Path, changes: Mapping[str, dict[str, Any] | None]) -> Iterator[bytes]:
    """The lines of a job's feed journal, with each record that has changed replaced, or left out."""
    with (folder / JOURNAL_FILE).open("rb") as lines:
        for line in lines:
            entry = orjson.loads(line)
            found = _PICKLED_ID.search(pickled := base64.b64decode(entry["item"]))
            if _SIGHTINGS in pickled[:60]:  # these hold only classes of ours
                if (item := _without_forgotten(pickle.loads(pickled), changes)) is not None:
                    yield _journal_line(entry, item)
            elif not found or (key := found[1].decode()) not in changes:
                yield line
            elif record := changes[key]:
                yield _journal_line(entry, as_item(record))


def _without_forgotten(item: SightingsItem, changes: Mapping[str, dict[str, Any] | None]) -> SightingsItem | None:
    def stays(key: str) -> bool:
        return changes.get(key, True) is not None

    item.pictures = [each for each in item.pictures if stays(record_id("image", each.url))]
    return item if stays(item.id) else None


def _journal_line(entry: dict[str, Any], item: object) -> bytes:
    pickled = base64.b64encode(pickle.dumps(item, protocol=4)).decode()
    return orjson.dumps(entry | {"item": pickled}, option=orjson.OPT_APPEND_NEWLINE)
