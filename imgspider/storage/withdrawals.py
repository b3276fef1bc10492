"""Take pictures out of an image store, and leave word there for the records that still name them."""

import uuid
from collections.abc import Collection
from pathlib import PurePosixPath

import orjson

from imgspider.record_format import SERVED_ICONS, SERVED_SOURCES
from imgspider.storage.locations import Location

WITHDRAWALS_VERSION = 1
_FOLDER = ".withdrawn"


def hash_in(path: str | None) -> str:
    """Every file of a picture is named by the SHA-256 of its original."""
    return PurePosixPath(path).stem if path else ""


def remove_files(store: Location, hashes: Collection[str]) -> None:
    folders = [
        *(store / name for name in ("full", "icons", SERVED_ICONS, SERVED_SOURCES)),
        *(store / "thumbs").children()[1],
    ]
    prefixes = {name[:2] for name in hashes if name.isalnum()}
    files = [each for folder in folders for prefix in prefixes for each in (folder / prefix).children()[0]]
    if files := [each for each in files if hash_in(each.name) in hashes]:
        word = {"withdrawals_version": WITHDRAWALS_VERSION, "sha256": sorted({hash_in(each.name) for each in files})}
        (store / _FOLDER / f"{uuid.uuid4().hex}.json").write(orjson.dumps(word))
    for file in files:
        file.delete()


def withdrawn_from(store: Location) -> set[str]:
    """A picture may have come back since, with its owner's leave."""
    files = (each for each in (store / _FOLDER).children()[0] if each.address.endswith(".json"))
    return {name for file in files for name in orjson.loads(file.read())["sha256"]}
