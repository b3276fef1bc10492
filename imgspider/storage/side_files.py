"""The files beside the records. Each is made when it gets its first line, and is written through the job's outbox."""

from pathlib import Path

import orjson

from imgspider.storage.outbox import LineFile, Outbox


class SideFile:
    def __init__(self, path: Path, outbox: Outbox) -> None:
        self._path, self._outbox = path, outbox
        self._is_attached = False
        if path.exists():  # a killed run may owe it lines
            self._attach()

    def _attach(self) -> None:
        self._outbox.attach(self._path.name, LineFile(self._path))
        self._is_attached = True

    def add(self, line: object) -> None:
        if not self._is_attached:
            self._attach()
        self._outbox.post(self._path.name, orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
