"""Sort a list's rows into buckets by site, and group the buckets into parts."""

import zlib
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Any

import orjson

from imgspider.storage.locations import Location
from imgspider.urls.parsing import InvalidUrlError, hostname_of, parse_link
from imgspider.urls.public_suffix import registered_domain

BUCKETS = 4096
_CHUNK_ROWS = 50_000
_INDEX_BYTES = 8 * (BUCKETS + 1)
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
    """Write chunks that start with each bucket's offset. Gives their names, and how many rows each bucket has."""
    names: list[str] = []
    counts, entries = [0] * BUCKETS, iter(entries)
    while True:
        buckets = [bytearray() for _ in range(BUCKETS)]
        for entry in islice(entries, _CHUNK_ROWS):
            bucket, key = _keys(entry["url"])
            buckets[bucket] += b"%d %b\n" % (key, orjson.dumps(without_login(entry, logins)))
            counts[bucket] += 1
        if not any(buckets):
            return names, counts
        names.append(f"{prefix}-{len(names)}")
        index = array("q", accumulate(map(len, buckets), initial=_INDEX_BYTES))
        (folder / names[-1]).write(b"".join([index.tobytes(), *buckets]))


def entries_of(part: Part, folder: Location, chunks: Iterable[str]) -> Iterator[bytes]:
    for chunk in (folder / name for name in chunks):
        index = array("q", chunk.read(8 * part.first, 8 * part.end + 8))
        for line in chunk.read(index[0], index[-1]).splitlines(keepends=True) if index[-1] > index[0] else ():
            key, _, entry = line.partition(b" ")
            if int(key) % part.pieces == part.piece:
                yield entry


def plan_parts(counts: list[int], part_rows: int, may_cut: bool) -> list[Part]:
    """Every bucket is in some part, so that another night's list fits the same plan. A harvested site is never cut."""
    parts: list[Part] = []
    first = rows = share = 0
    for bucket, count in enumerate(counts):
        is_cut = may_cut and count > 1.5 * part_rows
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
