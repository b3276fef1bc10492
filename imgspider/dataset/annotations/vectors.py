"""One model's embeddings, in a usearch index in each output's `search/`."""

import hashlib
import importlib.util
import uuid
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from imgspider.dataset.annotations.models import Array
from imgspider.extras import optional
from imgspider.reasons import SetupError
from imgspider.storage.locations import Location

INDEX_VERSION = 1
_FOLDER = "search"
# What an index knows a file by.
CONTENT_KEY = "('0x' || sha256[:15])::BIGINT"
_AT_ONCE = 20_000


class Vectors:
    def __init__(self, model: str, places: Sequence[Location], scratch: Path) -> None:
        self._usearch, self._scratch = optional("usearch.index", "search"), scratch
        name = f"v{INDEX_VERSION}-{hashlib.sha256(model.encode()).hexdigest()[:16]}.usearch"
        self._files = [place / _FOLDER / name for place in places]
        stored = ((number, file) for number, file in enumerate(self._files) if file.is_file())
        self._indexes = {number: _restored(file, scratch, view=True) for number, file in stored}
        self._writable: set[int] = set()
        self._changed: set[int] = set()

    def has(self, keys: Sequence[int], place: int | None = None) -> Array:
        found, wanted = np.zeros(len(keys), bool), np.array(keys, np.uint64)
        for number, index in self._indexes.items():
            if place in (None, number) and len(keys):
                found |= index.contains(wanted)
        return found

    def get(self, keys: Sequence[int]) -> Array:
        """A row for each, of zeros where there is none."""
        wanted = np.array(keys, np.uint64)
        rows = np.zeros((len(keys), max((each.ndim for each in self._indexes.values()), default=0)), np.float16)
        for index in self._indexes.values():
            for start in range(0, len(keys), _AT_ONCE):
                if len(there := start + np.flatnonzero(index.contains(wanted[start : start + _AT_ONCE]))):
                    rows[there] = np.vstack(index.get(wanted[there], "f16"))
        return rows

    def add(self, place: int, keys: Sequence[int], vectors: Array) -> None:
        if place not in self._indexes:
            self._indexes[place] = _new_index(vectors.shape[1])
        elif place not in self._writable:
            self._indexes[place] = _restored(self._files[place], self._scratch, view=False)
        self._writable.add(place)
        if (new := ~self.has(keys, place)).any():
            self._indexes[place].add(np.array(keys, np.uint64)[new], vectors[new])
            self._changed.add(place)

    def save(self) -> None:
        for place in self._changed:
            _save(self._indexes[place], self._files[place], self._scratch)
        self._changed.clear()

    def neighbours(self, vectors: Array, count: int) -> list[dict[int, float]]:
        """For each, the keys that are about the nearest, with their cosines. It takes far less than a scan."""
        found: list[dict[int, float]] = [{} for _ in vectors]
        for index in (each for each in self._indexes.values() if len(each) and found):
            matches = index.search(vectors, count)
            for number, near in enumerate(found):
                own = matches[number] if len(found) > 1 else matches
                near |= {int(key): 1 - float(distance) for key, distance in own.to_list()}
        return found


def nearest(rows: Array, vector: Array, count: int) -> list[tuple[int, float]]:
    """The numbers of the rows, with their cosines. A scan, since an index of pictures misses much that a text fits."""
    if not len(rows):
        return []
    search = optional("usearch.index", "search").search
    matches = search(rows, vector.astype(np.float16), min(count, len(rows)), "cos", exact=True)
    return [(int(number), 1 - float(distance)) for number, distance in matches.to_list()]


def remove_from_indexes(home: Location, hashes: Collection[str], scratch: Path) -> None:
    """Built anew, because usearch would only mark a removed vector. Without usearch, the next command builds it."""
    gone = np.array([int(each[:15], 16) for each in hashes], np.uint64)
    for file in (home / _FOLDER).children()[0]:
        if not (importlib.util.find_spec("usearch") and file.name.endswith(".usearch")):
            file.delete()
        elif (old := _restored(file, scratch, view=True)).contains(gone).any():
            new, left = _new_index(old.ndim), np.setdiff1d(np.asarray(old.keys[:], np.uint64), gone)
            for keys in _in_parts(left):
                new.add(keys, np.vstack(old.get(keys, "f16")))
            _save(new, file, scratch)


def _in_parts(keys: Array) -> Iterable[Array]:
    return (keys[start : start + _AT_ONCE] for start in range(0, len(keys), _AT_ONCE))


def _new_index(dimensions: int) -> Any:
    return optional("usearch.index", "search").Index(ndim=dimensions, metric="cos", dtype="f16")


def _restored(file: Location, scratch: Path, *, view: bool) -> Any:
    try:
        index = optional("usearch.index", "search").Index.restore(file.fetched(scratch), view=view)
    except (ValueError, RuntimeError):
        index = None
    if index is None:
        raise SetupError(f"{file} is damaged. Delete it, and it will be built again.")
    return index


def _save(index: Any, file: Location, scratch: Path) -> None:
    index.save(partial := scratch / uuid.uuid4().hex)
    file.write(partial)
