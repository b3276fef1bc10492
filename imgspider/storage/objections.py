"""The opt-outs and reservations of rights that a state knows. Each holds until its source is read without it."""

import sqlite3
import time
from collections.abc import Iterable
from typing import NamedTuple

SCHEMA = """
CREATE TABLE objections (url TEXT, page TEXT, sha256 TEXT, kind TEXT, detail TEXT, seen REAL,
    PRIMARY KEY (url, page, sha256, kind)) WITHOUT ROWID;
CREATE INDEX objections_by_file ON objections (sha256)
"""


class Objection(NamedTuple):
    """With no `kind`, it only says that the address has had this file."""

    url: str  # of the image that it was made for
    page: str = ""  # the id of the page that made it, unless the image or its host did
    sha256: str = ""  # one of the picture's files
    kind: str = ""  # opted_out, reserved or credited
    detail: str = ""


class Objections:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def about(self, url: str, hashes: Iterable[str | None]) -> list[Objection]:
        sources = "SELECT ? UNION SELECT url FROM objections WHERE sha256 IN ({})"
        listed = list(filter(None, hashes))
        query = f"SELECT url, page, sha256, kind, detail FROM objections WHERE url IN ({sources})"
        return [
            Objection(*row) for row in self._database.execute(query.format(",".join("?" * len(listed))), (url, *listed))
        ]

    def replace(self, reconsidered: Iterable[str], holding: Iterable[Objection]) -> None:
        with self._database as database:
            database.executemany("DELETE FROM objections WHERE url = ?", ((url,) for url in reconsidered))
            rows = ((*each, time.time()) for each in holding)
            database.executemany("INSERT OR REPLACE INTO objections VALUES (?, ?, ?, ?, ?, ?)", rows)
