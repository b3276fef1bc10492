"""A run's output folder: where its records and its image store are."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any

import orjson

from imgspider.reasons import SetupError
from imgspider.record_format import RECORD_FILES
from imgspider.storage.locations import Location
from imgspider.storage.manifests import CUT_SHORT, RunManifest, manifests_in
from imgspider.storage.tombstones import held_folders

Record = dict[str, Any]
_MOST_LEVELS = 4


@cache
def schema_of(record_type: str) -> dict[str, Any]:
    return dict(orjson.loads(files("imgspider").joinpath("schemas", f"{record_type}.json").read_bytes()))


def warn(message: str) -> None:
    print(f"imgspider: {message}", file=sys.stderr)


@dataclass(frozen=True, slots=True)
class Output:
    folder: Location
    given_store: Location | None = None
    held: Location | None = None  # for a run that is settling, which looks nowhere else

    @property
    def cluster_run(self) -> Location | None:
        """The output folder of the run that this is a part of."""
        return self.folder.parent.parent if self.folder.parent.name == "parts" else None

    @property
    def home(self) -> Location:
        """Where the files about the whole run are."""
        return self.cluster_run or self.folder

    @property
    def place(self) -> object:
        """The same however the folder was named."""
        return self.folder.local.resolve() if self.folder.local else self.folder.address

    def manifests(self) -> list[RunManifest]:
        return manifests_in(self.home)

    def is_unfinished(self) -> bool:
        """An output from before runs left manifests has only its summary to tell by."""
        if manifests := self.manifests():
            return any(each.unfinished for each in manifests)
        if not (summary := self.home / "summary.json").is_file():
            return True
        with contextlib.suppress(ValueError, KeyError, TypeError):
            return orjson.loads(summary.read())["finish_reason"] in CUT_SHORT
        return False

    def stores(self) -> Iterator[Location]:
        """Where the images are, and then the files that wait for a run to settle."""
        if self.held:
            yield from filter(None, (self.held, self.given_store))
            return
        named = dict.fromkeys([self.given_store] if self.given_store else self._named_stores())
        stores = [each for each in named if not each.local or each.local.is_dir()] or list(named)[:1]
        yield from stores
        yield from (held for each in dict.fromkeys([*stores, self.home]) for held in held_folders(each))

    def _named_stores(self) -> Iterator[Location]:
        """A folder is often moved, with its store or without."""
        manifests = self.manifests()
        yield self.home / "images"
        if self.home.local:
            yield from (
                Location.of(os.path.normpath(self.home.local.resolve() / way))
                for each in manifests
                if (way := each.relative_store)
            )
        named = [each.store for each in manifests if each.store]
        if not any(each.note_version > 1 for each in manifests):
            named += self._stores_of_old_runs()
        yield from (Location(each, self.folder.options) for each in named if is_readable(each))

    def _stores_of_old_runs(self) -> list[str]:
        """They did not write down the way from the output to the store, so it is looked for in the folders above."""
        named, above = [], [self.folder]
        if (summary := self.home / "summary.json").is_file():
            try:
                named.append(orjson.loads(summary.read())["images_store"].rstrip("/"))
            except (ValueError, KeyError, TypeError, AttributeError):
                raise SetupError(f"{summary} does not say where the images are; name them with --store.") from None
        while len(above) <= _MOST_LEVELS:
            above.append(above[-1].parent)
        return named + [str(each / (named[0].rpartition("/")[2] if named else "images")) for each in above]


def find_outputs(
    names: Iterable[object], store: object | None = None, settings: Mapping[Any, Any] | None = None
) -> list[Output]:
    """A folder with no records of its own stands for the outputs under it, such as a cluster's parts."""
    outputs = []
    for name in names:
        if not (folders := list(_with_records(Location.of(name, settings), _MOST_LEVELS))):
            raise SetupError(f"{name} is no output folder: it has neither previews.jsonl nor images.jsonl.")
        outputs += [Output(folder, Location.of(store, settings) if store else None) for folder in folders]
    return list(dict.fromkeys(outputs))


def unfinished(outputs: Iterable[Output]) -> list[str]:
    """A sentence for each run that is."""
    folders = {each.home: each for each in outputs}
    return [
        f"The run in {folder.name} is unfinished, so links may be missing from it."
        for folder, output in folders.items()
        if output.is_unfinished()
    ]


def wanted_by(outputs: Iterable[Output]) -> dict[str, object]:
    """The arguments that say which pictures these runs wanted, where they agree."""
    given = [each.arguments for output in outputs for each in output.manifests()]
    return {
        name: value
        for name, value in (given[0] if given else {}).items()
        if value is not None and all(each.get(name) == value for each in given)
    }


def is_readable(store: str) -> bool:
    return "://" not in store or store.startswith("s3://")


def _with_records(folder: Location, levels: int) -> Iterator[Location]:
    found, folders = folder.children()
    if any(each.name in RECORD_FILES.values() for each in found):
        yield folder
        return
    for each in folders if levels else ():
        if each.name != "images" and each.name[0] not in "._":
            yield from _with_records(each, levels - 1)


def in_store(store: Location, path: str) -> Location:
    """Records may come from elsewhere, so a path may not lead out of the store."""
    if PurePosixPath(path).is_absolute() or ".." in path.replace("\\", "/").split("/"):
        raise SetupError(f"A record has the path {path!r}, which is outside the image store.")
    return store / path
