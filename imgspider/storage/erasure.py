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

from imgspider.items import as_item
from imgspider.record_format import RECORD_FILES, TRAP_LINKS_FILE
from imgspider.storage.database import key_of, open_database
from imgspider.storage.feed_journal import JOURNAL_FILE
from imgspider.storage.image_cache import field
from imgspider.storage.job import JOB_FORMAT
from imgspider.storage.outbox import LineFile, Outbox
from imgspider.storage.takedowns import Takedowns

_AMONG = "IN (SELECT value FROM json_each(?))"
# A record's id is the first string of its kind in its pickle. Unpickling would run the code of the job's own project.
_PICKLED_ID = re.compile(rb"\x8c\x20([0-9a-f]{32})\x94")


@contextlib.contextmanager
def stopped_job(folder: Path) -> Iterator[sqlite3.Connection]:
    """With the lines that a killed run still owed its files delivered, so that a resume cannot bring them back."""
    with contextlib.closing(open_database(folder / "job.sqlite3", JOB_FORMAT, "JOBDIR", exclusive=True)) as database:
        output = Path(*database.execute("SELECT value FROM facts WHERE name = 'output'").fetchone() or ["output"])
        files = {name: output / file for name, file in RECORD_FILES.items()}
        files |= {TRAP_LINKS_FILE: output / TRAP_LINKS_FILE, "feeds": folder / JOURNAL_FILE}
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
            found = _PICKLED_ID.search(base64.b64decode(entry["item"]))
            if not found or (key := found[1].decode()) not in changes:
                yield line
            elif record := changes[key]:
                item = base64.b64encode(pickle.dumps(as_item(record), protocol=4)).decode()
                yield orjson.dumps(entry | {"item": item}, option=orjson.OPT_APPEND_NEWLINE)
