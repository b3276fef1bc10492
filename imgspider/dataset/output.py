"""A run's output folder: where its records and its image store are."""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import PurePosixPath
from typing import Any

import orjson

from imgspider.reasons import SetupError
from imgspider.record_format import RECORD_FILES
from imgspider.storage.locations import Location
from imgspider.storage.run_notes import CUT_SHORT, RunNote, notes_in

Record = dict[str, Any]
_MOST_LEVELS = 4


def schema_of(record_type: str) -> dict[str, Any]:
    return dict(orjson.loads(files("imgspider").joinpath("schemas", f"{record_type}.json").read_bytes()))


def warn(message: str) -> None:
    print(f"imgspider: {message}", file=sys.stderr)


@dataclass(frozen=True, slots=True)
class Output:
    folder: Location
    given_store: Location | None = None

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

    def notes(self) -> list[RunNote]:
        return notes_in(self.home)

    def is_unfinished(self) -> bool:
        """An output from before runs left notes has only its summary to tell by."""
        if notes := self.notes():
            return any(note.unfinished for note in notes)
        if not (summary := self.home / "summary.json").is_file():
            return True
        with contextlib.suppress(ValueError, KeyError, TypeError):
            return orjson.loads(summary.read())["finish_reason"] in CUT_SHORT
        return False

    def stores(self) -> Iterator[Location]:
        """Where the images may be, likeliest first: a folder is often moved, with its store or without."""
        if self.given_store:
            yield self.given_store
            return
        yield self.folder / "images"
        name = "images"
        summaries = (folder / "summary.json" for folder in (self.folder, self.cluster_run) if folder)
        if summary := next((each for each in summaries if each.is_file()), None):
            try:
                named = Location.of(orjson.loads(summary.read())["images_store"])
            except (ValueError, KeyError, TypeError):
                raise SetupError(f"{summary} does not say where the images are; name them with --store.") from None
            name = named.name
            yield Location(named.address, self.folder.options)
        noted = (note.store for note in self.notes())
        yield from (Location(each, self.folder.options) for each in noted if each and is_readable(each))
        above = self.folder
        for _ in range(_MOST_LEVELS):
            yield (above := above.parent) / name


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
    given = [note.arguments for output in outputs for note in output.notes()]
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
