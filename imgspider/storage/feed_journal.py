"""Every item of a crawl that has feeds. The feeds are written from it at the end, when the records are settled."""

import base64
import copy
import io
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from imgspider.items import Record, SightingsItem, as_record, to_json
from imgspider.reasons import SetupError
from imgspider.storage.outbox import LineFile, Outbox

JOURNAL_VERSION = 2
JOURNAL_FILE = "feed-items.jsonl"


class FeedJournal:
    def __init__(self, folder: Path, outbox: Outbox) -> None:
        self.path, self._outbox = folder / JOURNAL_FILE, outbox
        # With JOBDIR the record pipeline adds each item, in the same commit as its line.
        self.is_fed_by_pipeline = False
        outbox.attach("feeds", LineFile(self.path))

    def add(self, item: Any) -> None:
        self._outbox.post("feeds", entry_for(item))


def entry_for(item: Any) -> bytes:
    """The item is pickled, because a feed may choose its items by their class. The envelope says which it is."""
    if isinstance(item, Record):
        item = copy.copy(item)
        item.__dict__ = {name: value for name, value in vars(item).items() if not name.startswith("_")}
    try:
        pickled = pickle.dumps(item, protocol=4)
    except (pickle.PicklingError, TypeError, AttributeError):
        pickled = pickle.dumps(orjson.loads(to_json(item)), protocol=4)
    line = _envelope(vars(item) if isinstance(item, SightingsItem) else as_record(item))
    return orjson.dumps(line | {"item": base64.b64encode(pickled).decode()}, str, orjson.OPT_APPEND_NEWLINE)


def _envelope(record: Any) -> dict[str, Any]:
    return {"schema_version": JOURNAL_VERSION} | {name: record and record.get(name) for name in ("type", "id", "url")}


def entries(path: Path) -> Iterator[dict[str, Any]]:
    with path.open("rb") as lines:
        for entry in map(orjson.loads, lines):
            if entry["schema_version"] > JOURNAL_VERSION:
                raise SetupError(f"{path} was written by a newer imgspider; upgrade to read it.")
            yield entry if entry["schema_version"] == JOURNAL_VERSION else entry | _envelope(_fields_in(entry))


def item_in(entry: dict[str, Any]) -> Any:
    """This runs the code of the job's own project, unless the item is one of ours."""
    return pickle.loads(base64.b64decode(entry["item"]))


class _Inert(dict[Any, Any]):
    """Stands in for any class, and keeps the fields that it is given."""

    def __init__(self, *_: object) -> None:
        super().__init__()

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)

    def __setstate__(self, state: object) -> None:
        for part in state if isinstance(state, tuple) else [state]:
            self.update(part.get("_values", part) if isinstance(part, dict) else {})

    def extend(self, _: object) -> None:
        """A list of the user's own class is filled through this."""


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type[_Inert]:
        return _Inert


def _fields_in(entry: dict[str, Any]) -> Any:
    """Version 1 had no envelope. Its items are opened with no class of theirs, so that no code is run."""
    try:
        fields = dict(_InertUnpickler(io.BytesIO(base64.b64decode(entry["item"]))).load())
    except (pickle.UnpicklingError, TypeError, ValueError, AttributeError):
        return None
    return fields if fields.get("type") == SightingsItem.type else as_record(fields)
