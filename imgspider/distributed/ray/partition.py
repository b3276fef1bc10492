"""Give each row of a list a bucket by its site, group the buckets into parts, and write each part's rows."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import orjson

from imgspider.storage.locations import Location
from imgspider.urls.parsing import InvalidUrlError, hostname_of, parse_link
from imgspider.urls.public_suffix import registered_domain

BUCKETS = 4096
_CHUNK_ROWS = 50_000
# A row as it is spilled: {"url": …, "input": …}, or with "type": "image" the record of a picture to try again.
Entry = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Part:
    """The buckets from `first` up to `end`. A bucket that is too large for one task is cut into `pieces`."""

    first: int
    end: int
    piece: int = 0
    pieces: int = 1

    @property
    def name(self) -> str:
        return f"part-{self.first:04}-{self.piece:04}"


def _keys(text: str) -> tuple[int, int]:
    """A row's bucket, and a hash that chooses its piece."""
    try:
        url = parse_link(text).url
        site = registered_domain(hostname_of(url).rstrip("."))
    except InvalidUrlError:
        url = site = text
    return zlib.crc32(site.encode(errors="replace")) % BUCKETS, zlib.crc32(url.encode(errors="replace"))


def without_login(entry: Entry, logins: dict[str, str]) -> Entry:
    """Nothing with a password is written down. `logins` gets the link as it was given, by the one that is."""
    if "@" not in entry["url"]:
        return entry
    try:
        shown = link.shown if (link := parse_link(entry["url"])).authorization else entry["url"]
    except InvalidUrlError as error:
        shown = error.shown
    if shown != entry["url"]:
        logins.setdefault(shown, entry["url"])
    return entry | {"url": shown}


def spill(
    entries: Iterable[Entry], folder: Location, prefix: str, logins: dict[str, str]
) -> tuple[list[str], list[int]]:
    """Write chunks of rows, each after its keys. Gives their names, and how many rows each bucket has."""
    names: list[str] = []
    counts, entries = [0] * BUCKETS, iter(entries)
    while chunk := [(*_keys(each["url"]), without_login(each, logins)) for each in islice(entries, _CHUNK_ROWS)]:
        names.append(f"{prefix}-{len(names)}")
        (folder / names[-1]).write(
            b"".join(b"%d %d %b\n" % (bucket, key, orjson.dumps(row)) for bucket, key, row in chunk)
        )
        for bucket, _, _ in chunk:
            counts[bucket] += 1
    return names, counts


def first_links(folder: Location, chunks: Iterable[str], count: int) -> list[str]:
    entries = (orjson.loads(line.split(b" ", 2)[2]) for name in chunks for line in (folder / name).read().splitlines())
    return [each["url"] for each in islice((each for each in entries if "type" not in each), count)]


def split(folder: Location, chunks: Iterable[str], parts: Sequence[Part]) -> None:
    """Write each part's rows, in the list's order, to a file of its name. DuckDB sorts them, on disk if need be."""
    from imgspider.resolver.scratch import lines_query, scratch_database  # slow to import, and only the driver splits

    with scratch_database() as (database, scratch):
        database.execute("CREATE TABLE rows (bucket INTEGER, key BIGINT, entry VARCHAR)")
        for name in chunks:
            (file := scratch / "chunk").write_bytes(data := (folder / name).read())
            database.execute(
                "INSERT INTO rows SELECT split_part(line, ' ', 1), split_part(line, ' ', 2), line[instr(line, '{'):] "
                f"FROM {lines_query(file, max(map(len, data.splitlines())))}"
            )
        # A bucket's pieces follow each other among the parts.
        database.execute("CREATE TABLE buckets (bucket INTEGER, part INTEGER, pieces INTEGER)")
        for at, part in enumerate(parts):
            if not part.piece:
                database.execute(
                    "INSERT INTO buckets SELECT range, ?, ? FROM range(?, ?)", [at, part.pieces, part.first, part.end]
                )
        database.execute(
            "SELECT part + key % pieces AS at_part, entry FROM rows JOIN buckets USING (bucket) ORDER BY 1, rows.rowid"
        )
        rows = (row for batch in iter(lambda: database.fetchmany(10_000), []) for row in batch)
        for at, own in groupby(rows, itemgetter(0)):
            (folder / parts[at].name).write("".join(f"{entry}\n" for _, entry in own).encode())


def entries_in_version_2(chunk: Location) -> Iterator[Entry]:
    """A chunk then started with the offset of each bucket, and each row with one key."""
    return (orjson.loads(line.partition(b" ")[2]) for line in chunk.read()[8 * (BUCKETS + 1) :].splitlines())


def plan_parts(counts: list[int], part_rows: int, most_uncut: float) -> list[Part]:
    """Every bucket is in some part, so that another night's list fits the same plan."""
    parts: list[Part] = []
    first = rows = share = 0
    for bucket, count in enumerate(counts):
        is_cut = count > max(most_uncut, 1.5 * part_rows)
        # By the running total, so that what one part lacks does not pile up as a small part at the end.
        own_share = (rows + count // 2) // part_rows
        if count and (is_cut or own_share > share) and any(counts[first:bucket]):
            parts.append(Part(first, bucket))
            first = bucket
        if is_cut:
            pieces = -(-count // part_rows)
            parts += [Part(first, bucket + 1, piece, pieces) for piece in range(pieces)]
            first = bucket + 1
        elif count:
            rows, share = rows + count, own_share
    return [*parts, Part(first, BUCKETS)] if first < BUCKETS else parts
