"""Carry a takedown out in a state or a job."""

import contextlib
import sqlite3
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import orjson

from imgspider.record_format import RECORD_FILES, SIDE_FILES
from imgspider.storage.database import key_of, open_database
from imgspider.storage.feed_journal import JOURNAL_FILE
from imgspider.storage.image_cache import field
from imgspider.storage.job import JOB_FORMAT
from imgspider.storage.outbox import LineFile, Outbox
from imgspider.storage.takedowns import Takedowns

_AMONG = "IN (SELECT value FROM json_each(?))"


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


def images_known(database: sqlite3.Connection, covers: Callable[[str], bool], keys: Collection[int]) -> set[str]:
    """The hashes of the files that came from the addresses that go, also where no record names them any more."""
    rows = database.execute(f"SELECT key, {field('final_url')}, {field('sha256')} FROM looks")
    return {sha256 for key, url, sha256 in rows if sha256 and (covers(url) or key in keys)}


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
            covered = [(url,) for (url,) in run("SELECT DISTINCT url FROM objections") if takedowns.covers(url)]
            database.executemany("DELETE FROM objections WHERE url = ?", covered)
        else:
            run(f"DELETE FROM fingerprints WHERE sha256 {_AMONG}", (contents,))
            run(f"DELETE FROM visited WHERE page {_AMONG}", (keys,))
    run("PRAGMA wal_checkpoint(TRUNCATE)")
