"""A run's output folder, read a record at a time."""

import re
import sys
from collections.abc import Iterator
from functools import cached_property
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Any

import orjson

from imgspider.items import RECORD_FILES, SCHEMA_VERSION
from imgspider.reasons import SetupError

Record = dict[str, Any]


def schema_of(record_type: str) -> dict[str, Any]:
    return dict(orjson.loads(files("imgspider").joinpath("schemas", f"{record_type}.json").read_bytes()))


_KEPT_IMAGE_FIELDS = ("id", "sha256", "phash", "format", "width", "height")
_KEPT_IMAGE = re.compile(r"[0-9a-f]{32} [0-9a-f]{64} [0-9a-f]{16} [a-z]+ [1-9]\d* [1-9]\d*")
_FIELDS = {record_type: frozenset(schema_of(record_type)["required"]) for record_type in RECORD_FILES}


def warn(message: str) -> None:
    print(f"imgspider: {message}", file=sys.stderr)


class Output:
    def __init__(self, folder: Path, store: Path | None = None) -> None:
        if not any((folder / name).is_file() for name in RECORD_FILES.values()):
            raise SetupError(f"{folder} is no output folder: it has neither previews.jsonl nor images.jsonl.")
        self.folder = folder
        self._given_store = store

    @cached_property
    def store(self) -> Path:
        """The folder that was asked for, else the one inside the output, else the one that the run names."""
        summary = self.folder / "summary.json"
        if self._given_store or (self.folder / "images").is_dir() or not summary.is_file():
            return self._given_store or self.folder / "images"
        try:
            named = str(orjson.loads(summary.read_bytes())["images_store"]).removeprefix("file://")
        except (ValueError, KeyError, TypeError):
            raise SetupError(f"{summary} does not say where the images are; name their folder with --store.") from None
        if "://" in named:
            raise SetupError(f"The images are in {named}. Copy them to a folder, and name it with --store.")
        return Path(named)

    def file(self, path: str) -> Path:
        """A record's path. Records may come from elsewhere, so it may not lead out of the store."""
        if PurePosixPath(path).is_absolute() or ".." in path.replace("\\", "/").split("/"):
            raise SetupError(f"A record in {self.folder} has the path {path!r}, which is outside the image store.")
        return self.store / path

    def records(self, record_type: str) -> Iterator[Record]:
        path = self.folder / RECORD_FILES[record_type]
        if not path.is_file():
            return
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
            for number, line in enumerate(lines, 1):
                if not line.strip():
                    continue
                try:
                    record = orjson.loads(line)
                except ValueError:
                    if line.endswith("\n") or not line.startswith("{"):
                        raise SetupError(
                            f"{path}, line {number}: expected one JSON record to a line, in UTF-8."
                        ) from None
                    warn(f"{path}: the last line is unfinished, and is left out.")
                    return
                yield _checked(record, record_type, f"{path}, line {number}")

    def kept_images(self) -> Iterator[Record]:
        for record in self.records("image"):
            if record["path"]:
                # These become file names and numbers further on.
                if not _KEPT_IMAGE.fullmatch(" ".join(str(record[name]) for name in _KEPT_IMAGE_FIELDS)):
                    raise SetupError(f"In {self.folder}, the record of {record['url']} has a damaged id, hash or size.")
                yield record


def _checked(record: Any, record_type: str, where: str) -> Record:
    if not isinstance(record, dict) or record.get("type") != record_type:
        raise SetupError(f"{where}: this is no {record_type} record.")
    if isinstance(version := record.get("schema_version"), int) and version > SCHEMA_VERSION:
        raise SetupError(f"{where}: schema_version {version} is from a newer imgspider; upgrade to read it.")
    if missing := _FIELDS[record_type] - record.keys():
        raise SetupError(f"{where}: the record lacks {', '.join(sorted(missing))}.")
    return record
