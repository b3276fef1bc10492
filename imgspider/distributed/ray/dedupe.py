"""Find what several parts recorded or kept, and write each part's records without it.

Each part sends its keys to the reducers by hash, so no process sees all of them.
"""

import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import orjson
import ray

from imgspider.dataset.output import in_store
from imgspider.dataset.selection import MOST_COMPARED, MOST_IN_A_BAND, NEAR, fingerprint_of
from imgspider.distributed.ray.partition import Part
from imgspider.distributed.ray.tasks import ClusterJob
from imgspider.extensions.tally import Tally
from imgspider.imaging.fingerprint import same_picture
from imgspider.record_format import RECORD_FILES, Status
from imgspider.storage.withdrawals import hash_in

# Of two records with one id, the earlier in this order stays.
_PREFERRED = (Status.OK, Status.UNCHANGED, Status.DUPLICATE, Status.REJECTED, Status.FAILED)


class Picture(NamedTuple):
    """Sorts with the one to keep first."""

    rank: tuple[int, bool, str]
    part: str
    phash: int
    shape: float
    path: str

    @property
    def id(self) -> str:
        return self.rank[2]


@dataclass(slots=True)
class Keys:
    ids: list[tuple[str, int, str]] = field(default_factory=list)
    pictures: list[tuple[str, Picture]] = field(default_factory=list)


@dataclass(slots=True)
class Edits:
    dropped: set[tuple[str, str]] = field(default_factory=set)  # parts and ids
    copies: dict[str, Picture] = field(default_factory=dict)


def _records(job: ClusterJob, part: Part, record_type: str) -> Iterator[dict[str, Any]]:
    with job.crawled(part, record_type).open() as lines:
        yield from map(orjson.loads, lines)


def keys_of(job: ClusterJob, part: Part, reducers: int, bands: int) -> list[Keys]:
    shares, kept = [Keys() for _ in range(reducers)], dict[str, Picture]()
    for record_type in RECORD_FILES:
        for record in _records(job, part, record_type):
            entry = record["id"], _PREFERRED.index(record["status"]), part.name
            shares[zlib.crc32(record["id"].encode()) % reducers].ids.append(entry)
            if record.get("path"):
                rank = -record["width"] * record["height"], record["status"] != Status.UNCHANGED, record["id"]
                shape = record["width"] / record["height"]
                picture = Picture(rank, part.name, int(record["phash"], 16), shape, record["path"])
                family = record["duplicate_of"] or record["id"]
                kept[family] = min(picture, kept.get(family, picture))
    bits = 64 // bands
    for picture in kept.values():
        # The path holds the hash of the content.
        for key in (picture.path, *(f"{band} {(picture.phash >> band * bits) % (1 << bits)}" for band in range(bands))):
            shares[zlib.crc32(key.encode()) % reducers].pictures.append((key, picture))
    return shares


def find_edits(job: ClusterJob, *shares: Keys) -> Edits:
    edits, holders, groups = Edits(), dict[str, str](), defaultdict[str, list[Picture]](list)
    for record_id, _, part in sorted(entry for share in shares for entry in share.ids):
        if holders.setdefault(record_id, part) != part:
            edits.dropped.add((part, record_id))
    for key, picture in sorted(entry for share in shares for entry in share.pictures):
        groups[key].append(picture)
    mark = lru_cache(2048)(lambda path: fingerprint_of(in_store(job.store, path)))
    for group in groups.values():
        kept: list[Picture] = []
        for picture in group:
            suspects = [other for other in kept if _may_be_copy(picture, other)][:MOST_COMPARED]
            copies = (
                each
                for each in suspects
                if each.path == picture.path or same_picture(mark(picture.path), mark(each.path))
            )
            if larger := next(copies, None):
                edits.copies[picture.id] = min(larger, edits.copies.get(picture.id, larger))
            elif len(kept) < MOST_IN_A_BAND:
                kept.append(picture)
    return edits


def _may_be_copy(picture: Picture, other: Picture) -> bool:
    is_near = (picture.phash ^ other.phash).bit_count() <= NEAR and abs(picture.shape / other.shape - 1) < 0.05
    return is_near and picture.part != other.part and picture.id != other.id


def publish(job: ClusterJob, part: Part, found: list[Any]) -> Tally:
    """Gives the same files however often it is run."""
    own = {record["id"] for record_type in RECORD_FILES for record in _records(job, part, record_type)}
    dropped, copies, tally = set[str](), dict[str, Picture](), Tally()
    for reference in found:
        edits: Any = ray.get(reference)
        dropped |= {record_id for name, record_id in edits.dropped if name == part.name}
        copies |= {key: min(each, copies.get(key, each)) for key, each in edits.copies.items() if key in own}
    with tempfile.TemporaryDirectory(prefix="imgspider-") as scratch:
        for record_type in RECORD_FILES:
            with (file := Path(scratch, record_type)).open("wb") as lines:
                for record in (each for each in _records(job, part, record_type) if each["id"] not in dropped):
                    if larger := copies.get(record["id"]) or (
                        not record.get("path") and copies.get(record.get("duplicate_of") or "")
                    ):
                        status = Status.UNCHANGED if record["status"] == Status.UNCHANGED else Status.DUPLICATE
                        record.update(status=status, path=None, duplicate_of=larger.id)
                        record["duplicate_sha256"] = hash_in(larger.path)
                    tally.add(record)
                    lines.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
            job.published(part, record_type).write(file)
    return tally
