"""What a harvest has seen of each file, written beside its records for the resolver to judge."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scrapy.utils.datatypes import LocalCache

from imgspider.imaging.copies import fingerprint_fields
from imgspider.imaging.fingerprint import Fingerprint
from imgspider.record_format import (
    DOWNLOADS_FILE,
    EDITS_FILE,
    FINGERPRINTS_FILE,
    OBSERVATION_FILES,
    RECALLED_FILE,
    SCHEMA_VERSION,
    SETTLED_FIELDS,
)
from imgspider.storage.objections import Objection
from imgspider.storage.outbox import Outbox
from imgspider.storage.side_files import SideFile


class Observations:
    def __init__(self, output: Path, outbox: Outbox, crawl_id: str) -> None:
        self._files = {name: SideFile(output / name, outbox) for name in OBSERVATION_FILES}
        self._head = {"schema_version": SCHEMA_VERSION, "crawl_id": crawl_id}
        self._fingerprinted: LocalCache[tuple[object, ...], bool] = LocalCache(10_000)
        self._issued: LocalCache[str, dict[str, Any]] = LocalCache(100_000)

    def add_download(self, url: str, fields: Mapping[str, Any]) -> None:
        self._add(DOWNLOADS_FILE, {"url": url, **fields})

    def add_fingerprint(self, sha256: str, image: Fingerprint, **earlier: object) -> None:
        """The keywords are for a file that an earlier run has kept: its record's id, its path and the like."""
        if (key := (sha256, *earlier.values())) not in self._fingerprinted:
            self._fingerprinted[key] = True
            self._add(FINGERPRINTS_FILE, {"sha256": sha256, **earlier, **fingerprint_fields(image)})

    def add_recalled(self, objection: Objection) -> None:
        self._add(RECALLED_FILE, {name: value or None for name, value in objection._asdict().items()})

    def note_issued(self, image_id: str, fields: Mapping[str, Any]) -> None:
        """Remember the values that we have given a record which is on its way through the user's components."""
        self._issued[image_id] = self._issued.get(image_id, {}) | dict(fields)

    def add_edits(self, record: Mapping[str, Any]) -> None:
        """Settling leaves alone the fields that a user's component has changed."""
        issued = self._issued.pop(record["id"], {})
        if edited := [name for name in SETTLED_FIELDS if name in issued and record.get(name) != issued[name]]:
            self._add(EDITS_FILE, {"url": record["url"], "fields": edited})

    def _add(self, name: str, fields: Mapping[str, Any]) -> None:
        self._files[name].add(self._head | {key: value for key, value in fields.items() if value is not None})
