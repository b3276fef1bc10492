"""Which record answers each address. The index is an SQLite file, so that an archive's size costs no memory."""

import hashlib
import os
import re
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import astuple, replace
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import orjson
from scrapy.http import Headers

from imgspider.downloader.archives.files import WarcFile
from imgspider.downloader.archives.reader import Place, WarcRecord, check_kind, scan
from imgspider.downloader.archives.records import OWN_URN
from imgspider.downloader.curl.reply import REDIRECTS, stated_length
from imgspider.downloader.fetch import WITHHELD, content_range, header
from imgspider.extract.sniff import PAGE_TYPES, Kind, media_type, sniff
from imgspider.storage.locations import Location
from imgspider.urls.parsing import path_of, resolve

# Tools differ in what they escape. These few mean something else when they are not: # % & + / = ?
_NEEDLESS_ESCAPE = re.compile(rb"%(?!2[356BFbf]|3[DFdf])([\da-fA-F]{2})")
_SITE_FILES = ("/robots.txt", "/.well-known/tdmrep.json", "/favicon.ico", "/sitemap.xml")
_SCHEMA = """
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
    CREATE TABLE files (id INTEGER PRIMARY KEY, description BLOB);
    CREATE TABLE found (
        file, offset, length, key, time, worth, url, is_page, digest, id, partner,
        is_a_form, has_own_head, refers_to, refers_from, refers_until
    )"""
# A `revisit` record has its body, and perhaps its head, in the record with its digest or else the one it refers to.
_CHOOSE = """
    CREATE TEMP TABLE forms AS SELECT id FROM found WHERE is_a_form UNION SELECT partner FROM found WHERE is_a_form;
    DELETE FROM found WHERE id IN forms OR partner IN forms;
    CREATE INDEX by_key ON found (key, time);
    CREATE TEMP TABLE payloads (digest INTEGER PRIMARY KEY, original);
    INSERT INTO payloads SELECT digest, min(rowid) FROM found WHERE refers_to IS NULL AND digest NOT NULL GROUP BY 1;
    CREATE TEMP TABLE usable AS SELECT rowid AS own, CASE WHEN refers_to IS NULL THEN rowid ELSE coalesce(
        (SELECT original FROM payloads WHERE digest = f.digest),
        (SELECT rowid FROM found WHERE key = f.refers_to AND refers_to IS NULL AND worth >= {whole}
            AND time BETWEEN f.refers_from AND f.refers_until ORDER BY time DESC LIMIT 1)
    ) END AS original FROM found f;
    CREATE TEMP TABLE chosen AS SELECT own, original FROM (
        SELECT own, original, row_number() OVER (PARTITION BY key ORDER BY worth DESC, time DESC, own DESC) AS place
        FROM usable JOIN found ON found.rowid = own WHERE original NOT NULL
    ) WHERE place = 1 ORDER BY own;
    CREATE TABLE captures (key INTEGER PRIMARY KEY, time, worth, has_own_head, file, offset, length, b_file, b_offset,
        b_length);
    INSERT INTO captures SELECT f.key, f.time, f.worth, f.has_own_head, f.file, f.offset, f.length, b.file, b.offset,
        b.length
    FROM chosen JOIN found f ON f.rowid = own JOIN found b ON b.rowid = original ORDER BY 1;
    CREATE TABLE pages AS SELECT f.url FROM chosen JOIN found f ON f.rowid = own JOIN found b ON b.rowid = original
    WHERE CASE WHEN f.has_own_head THEN f.is_page ELSE b.is_page END ORDER BY own;
    DROP TABLE found; DROP TABLE forms; DROP TABLE payloads; DROP TABLE usable; DROP TABLE chosen"""


class Worth(IntEnum):
    """Of an address's captures the latest counts, unless an earlier one is worth more."""

    NO_REPLY = 0
    ERROR = 1  # that says nothing of what is there
    PART = 2
    WHOLE = 3


class Capture(NamedTuple):
    time: float
    worth: Worth
    head: Place
    body: Place


class _Found(NamedTuple):
    key: int | None
    time: float = 0
    worth: int = Worth.WHOLE
    url: str | None = None
    is_page: bool = False
    digest: int | None = None
    id: int | None = None
    partner: int | None = None
    is_a_form: bool = False  # a request that is no GET, whose reply is not what the address holds
    has_own_head: bool = True
    refers_to: int | None = None
    refers_from: float = 0
    refers_until: float = 0


def address_key(url: str, kind: object = "") -> int:
    """`kind` tells a rendering, or a range by its start, from the reply itself."""
    address, _, fragment = url.partition("#")
    plain = _NEEDLESS_ESCAPE.sub(
        lambda found: bytes.fromhex(found[1].decode()), _bytes(resolve(address, address) or "")
    )
    return _hash(b"%b %b %b" % (_bytes(str(kind)), plain, _bytes(fragment) if kind else b""))


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")


def _hash(text: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)


def is_cut(record: WarcRecord, headers: Headers) -> bool:
    """Asked after its head has been read."""
    is_short = b"Transfer-Encoding" not in headers and (stated_length(headers) or 0) > record.bytes_left
    return "warc-truncated" in record.fields or is_short


class ArchiveIndex:
    """Add each file, or merge the indexes of single files, and then finish it."""

    def __init__(self, path: Path | None, like: Location) -> None:
        """With no path, SQLite deletes the file afterwards. `like` lends its credentials for S3."""
        self._database, self._like = sqlite3.connect(path or "", check_same_thread=False), like
        if not self._database.execute("SELECT 1 FROM sqlite_master").fetchone():
            self._database.executescript(_SCHEMA)
        self._files: dict[int, WarcFile] = {}

    def add(
        self, location: Location, on_damage: Callable[[str], None], goes_on: Callable[[], bool] = lambda: True
    ) -> None:
        ids: dict[WarcFile, int] = {}
        run = self._database.execute
        try:
            check_kind(location)
            for (file, offset, length), found in scan(location, _describe, on_damage):
                if not goes_on():
                    break
                if file not in ids:
                    ids[file] = _hash(
                        text := orjson.dumps([os.fsencode(file.location.address).hex(), *astuple(file)[1:]])
                    )
                    run("INSERT OR IGNORE INTO files VALUES (?, ?)", (ids[file], text))
                if found:
                    run(f"INSERT INTO found VALUES (?, ?, ?{', ?' * len(found)})", (ids[file], offset, length, *found))
        except (OSError, ValueError) as error:
            on_damage(f"{location} {f'cannot be read: {error.strerror}' if isinstance(error, OSError) else error}.")
        self._database.commit()

    def merge(self, other: Path) -> None:
        self._database.execute("ATTACH ? AS other", (str(other),))
        self._database.executescript(
            "INSERT OR IGNORE INTO files SELECT * FROM other.files; INSERT INTO found SELECT * FROM other.found; "
            "DETACH other"
        )

    def finish(self) -> None:
        self._database.executescript(_CHOOSE.format(whole=int(Worth.WHOLE)))

    def pages(self) -> Iterator[str]:
        """Their addresses, in the order of the files."""
        return (url for (url,) in self._database.execute("SELECT url FROM pages"))

    def drop_pages(self) -> None:
        """For an index that is copied to many workers."""
        self._database.executescript("DROP TABLE pages; VACUUM")

    def find(self, url: str, kind: object = "") -> Capture | None:
        query = "SELECT * FROM captures WHERE key = ?"
        if not (row := self._database.execute(query, (address_key(url, kind),)).fetchone()):
            return None
        own, body = (Place(self._file(row[at]), *row[at + 1 : at + 3]) for at in (4, 7))
        return Capture(row[1], Worth(row[2]), own if row[3] else body, body)

    def _file(self, key: int) -> WarcFile:
        if key not in self._files:
            (text,) = self._database.execute("SELECT description FROM files WHERE id = ?", (key,)).fetchone()
            address, *rest = orjson.loads(text)
            self._files[key] = WarcFile(replace(self._like, address=os.fsdecode(bytes.fromhex(address))), *rest)
        return self._files[key]

    def close(self) -> None:
        self._database.close()


def _describe(record: WarcRecord) -> _Found | None:
    own, partner, digest = (
        _hash(_bytes(value)) if (value := record.fields.get(name)) else None
        for name in ("warc-record-id", "warc-concurrent-to", "warc-payload-digest")
    )
    if record.type == "request":
        is_a_form = record.bytes_left and record.block.read(4) != b"GET "
        return _Found(None, id=own, partner=partner, is_a_form=True) if is_a_form else None
    if record.type not in ("response", "resource", "revisit"):
        return None
    if (time := record.time()) is None:
        raise ValueError("it has no date")
    if urn := OWN_URN.fullmatch(record.uri):
        if urn[1] == "failure":
            return _Found(address_key(urn[2]), time, Worth.NO_REPLY)
        return _Found(address_key(urn[2], urn[1]), time)
    if not (url := resolve(record.uri, record.uri)):
        return None
    found, head = _Found(address_key(url), time, url=url, digest=digest, id=own, partner=partner), record.read_head()
    if record.type == "revisit" and (not head or head[0] == 304 or head[0] < 300):
        found = _as_revisit(found, record, is_unchanged=not head or head[0] == 304)
    if not found.has_own_head:
        return found
    if not head:
        raise ValueError("it holds no HTTP reply")
    return None if head[0] == 304 else _with_head(found, record, url, *head)


def _as_revisit(found: _Found, record: WarcRecord, *, is_unchanged: bool) -> _Found:
    """Where it states a digest, a capture of another time may have another body."""
    then, other = record.time("warc-refers-to-date"), record.address("warc-refers-to-target-uri")
    earliest = then - 1 if then else found.time if found.digest and not is_unchanged else 0
    return found._replace(
        has_own_head=not is_unchanged,
        refers_to=address_key(other) if other else found.key,
        refers_from=earliest,
        refers_until=then + 1 if then else found.time,
    )


def _with_head(found: _Found, record: WarcRecord, url: str, status: int, headers: Headers) -> _Found:
    if status >= 300:
        is_a_loop = status in REDIRECTS and resolve(url, header(headers, "Location")) == url
        is_final = status in (*REDIRECTS, 404, 410) and not is_a_loop
        # Browsers' archives refer to an error page's body as to any other.
        digest = None if record.type == "revisit" else found.digest
        return found._replace(worth=Worth.WHOLE if is_final else Worth.ERROR, url=None, digest=digest)
    if WITHHELD in headers:
        return found._replace(url=None, digest=None)
    start, length = content_range(headers) if status == 206 else (0, None)
    if start:
        return found._replace(key=address_key(url, start), url=None, digest=None)
    is_whole = record.type == "revisit" or not (
        is_cut(record, headers) or (status == 206 and length != record.bytes_left)
    )
    stated = media_type(header(headers, "Content-Type"))
    is_html = stated in PAGE_TYPES if stated else sniff(record.block.read(1024), None).kind is Kind.PAGE
    is_page = status == 200 and is_html and path_of(url) not in _SITE_FILES
    return found._replace(
        worth=Worth.WHOLE if is_whole or is_page else Worth.PART,  # a page's start is of use, and a picture's is not
        url=url if is_page else None,
        is_page=is_page,
        digest=found.digest if is_whole else None,
    )
