"""Take pictures and pages out of archives, for an opt-out or a takedown."""

import hashlib
import os
import shutil
from collections.abc import Callable, Container, Mapping
from functools import partial
from pathlib import Path
from typing import IO

from imgspider.downloader.archives import records
from imgspider.downloader.archives.files import BLOCK, find_archives
from imgspider.downloader.archives.reader import Place, WarcRecord, scan
from imgspider.downloader.archives.recorder import NAMES, alone_with
from imgspider.downloader.fetch import header
from imgspider.extract.sniff import Kind, sniff
from imgspider.reasons import SetupError
from imgspider.storage.locations import Location
from imgspider.urls.parsing import resolve

# Is given a record's address and, if it holds a picture, the SHA-256 of that. Says why it has to go, if it has.
Objection = Callable[[str, str | None], str | None]


def remove_from(name: str, objection: Objection) -> list[str]:
    """`name` is a file, a folder or a glob. Gives the files that may still hold any of it.

    Another tool's archive is left as it is, since its indexes and signatures would no longer fit.
    """
    if not Location.of(name).local:
        return [name]
    try:
        files = find_archives(name)
    except SetupError:  # it has been deleted
        return []
    return [str(each) for each in files if not _is_cleared(Path(each.address), objection)]


def remove_opted_out(folder: Path, addresses: Mapping[str, str], hashes: Container[str]) -> None:
    """A run learns of some opt-outs only after it has recorded the picture. `addresses` has each one's reason.

    A file that another run is still writing is left to that run.
    """

    def objection(url: str, sha256: str | None) -> str | None:
        return sha256 and (addresses.get(url) or ("A copy of it has opted out." if sha256 in hashes else None))

    for path in folder.glob(NAMES) if addresses or hashes else ():
        _is_cleared(path, objection)


def _is_cleared(path: Path, objection: Objection) -> bool:
    location = Location.of(path)
    try:
        with alone_with(path):
            found = scan(location, partial(_replacement, objection), lambda _: None)
            if not (changes := [(place, data) for place, data in found if data is not None]):
                return True
            if not _is_ours(location) or any(place.file.packing or place.file.member for place, _ in changes):
                return False
            _rewrite(path, changes)
    except FileNotFoundError:
        return True
    except (OSError, ValueError):
        return False
    return True


def _is_ours(location: Location) -> bool:
    starts = scan(location, lambda record: record.block.read(len(records.SOFTWARE)), lambda _: None)
    return location.read(0, 1) == b"\x1f" and next(starts)[1] == records.SOFTWARE


def _replacement(objection: Objection, record: WarcRecord) -> bytes | None:
    """None for a record that stays. A reply keeps its head, which then says why it has no body."""
    urn = records.OWN_URN.fullmatch(record.uri)
    url = resolve(address := urn[2] if urn else record.uri, address)
    if not url or record.type not in ("response", "resource") or not (head := record.read_head()):
        return None
    status, headers = head
    if not (data := (body := record.body(headers)).read(BLOCK)):
        return None
    digest = None
    if sniff(data, header(headers, "Content-Type")).kind is Kind.IMAGE:
        digest = hashlib.sha256(data)
        while data := body.read(BLOCK):
            digest.update(data)
    if not (why := objection(url, digest.hexdigest() if digest else None)):
        return None
    fields = {name: record.fields.get(name.lower(), "") for name in ("WARC-Record-ID", "WARC-Target-URI", "WARC-Date")}
    return b"" if urn else records.withheld_record(fields, status, headers, why)


def _rewrite(path: Path, changes: list[tuple[Place, bytes]]) -> None:
    partial_file = path.with_name(f".{path.name}.partial")
    try:
        with path.open("rb") as source, partial_file.open("wb") as target:
            for place, data in changes:
                _copy(source, target, place.offset)
                target.write(data)
                source.seek(place.offset + place.length)
            shutil.copyfileobj(source, target)
            target.flush()
            os.fsync(target.fileno())
        shutil.copymode(path, partial_file)
        partial_file.replace(path)
    finally:
        partial_file.unlink(missing_ok=True)


def _copy(source: IO[bytes], target: IO[bytes], end: int) -> None:
    while data := source.read(min(BLOCK, end - source.tell())):
        target.write(data)
