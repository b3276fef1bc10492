"""An image store's log of removed files, for the records that still name them. Each entry is a file of its own.

An entry is pending until its files are gone, so a removal that was interrupted can be finished.
"""

import uuid
from collections.abc import Collection, Iterator

import orjson

from imgspider.reasons import SetupError
from imgspider.record_format import HELD, SERVED_ICONS, SERVED_SOURCES, hash_in
from imgspider.storage.locations import Location

TOMBSTONES_VERSION = 2
_FOLDER = ".withdrawn"


def held_folders(parent: Location) -> list[Location]:
    return [each for each in parent.children()[1] if each.name.startswith(HELD)]


class Tombstones:
    def __init__(self, store: Location) -> None:
        self._store, self._entry = store, store / _FOLDER / f"{uuid.uuid4().hex}.json"

    def hashes(self, *, only_pending: bool = False) -> set[str]:
        """A file may have come back since, with its owner's leave."""
        return {name for _, names, is_pending in self._entries() if is_pending or not only_pending for name in names}

    def announce(self, hashes: Collection[str]) -> None:
        if hashes:
            self._write(self._entry, hashes, is_pending=True)

    def remove(self, hashes: Collection[str]) -> None:
        """Delete every file of these pictures. Of the pending entries, those that this fulfils are closed."""
        if not hashes:
            return
        store = self._store
        folders = [store / name for name in ("full", "icons", SERVED_ICONS, SERVED_SOURCES)]
        folders += [*(store / "thumbs").children()[1], *(held / "full" for held in held_folders(store))]
        prefixes = {name[:2] for name in hashes if name.isalnum()}
        listed = (each for folder in folders for prefix in prefixes for each in (folder / prefix).children()[0])
        if files := [each for each in listed if hash_in(each.name) in hashes]:
            self.announce(hashes)
        for file in files:
            file.delete()
        for entry, names, is_pending in self._entries():
            if is_pending and any(name in hashes for name in names):
                self._write(entry, names, is_pending=False)

    def _write(self, entry: Location, hashes: Collection[str], *, is_pending: bool) -> None:
        entry.write(
            orjson.dumps({"withdrawals_version": TOMBSTONES_VERSION, "pending": is_pending, "sha256": sorted(hashes)})
        )

    def _entries(self) -> Iterator[tuple[Location, list[str], bool]]:
        for file in (each for each in (self._store / _FOLDER).children()[0] if each.address.endswith(".json")):
            if (entry := orjson.loads(file.read()))["withdrawals_version"] > TOMBSTONES_VERSION:
                raise SetupError(f"{file} was written by a newer imgspider; upgrade to read it.")
            yield file, entry["sha256"], entry.get("pending", False)
