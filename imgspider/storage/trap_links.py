"""The links that were dropped as a trap's, kept beside the records for `retry`."""

from pathlib import Path

import orjson

from imgspider.record_format import SCHEMA_VERSION, TRAP_LINKS_FILE
from imgspider.storage.outbox import LineFile, Outbox
from imgspider.storage.page_request import PageRequest


class TrapLinks:
    def __init__(self, output: Path, outbox: Outbox) -> None:
        self._path, self._outbox = output / TRAP_LINKS_FILE, outbox
        self._is_attached = False
        if self._path.exists():  # a killed run may owe it lines
            self._attach()

    def _attach(self) -> None:
        self._outbox.attach(TRAP_LINKS_FILE, LineFile(self._path))
        self._is_attached = True

    def add(self, page: PageRequest) -> None:
        if not self._is_attached:
            self._attach()
        line = {"schema_version": SCHEMA_VERSION, "id": page.id, "url": page.url, "input": page.input}
        self._outbox.post(TRAP_LINKS_FILE, orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
