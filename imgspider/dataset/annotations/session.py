"""A catalog's kept pictures beside what is stored of them, with the means to work out and save the rest."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from imgspider.batches import batched
from imgspider.dataset.annotations.annotator import Runner, answers, run_here
from imgspider.dataset.annotations.tables import Tables
from imgspider.dataset.annotations.vectors import CONTENT_KEY, Vectors
from imgspider.dataset.progress import with_progress
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record, warn
from imgspider.storage.locations import Location

_SAVE_SECONDS = 3
# An index is written whole, so the larger it grows, the more rarely it is saved.
_WORK_FOR_A_SAVE = 20
_ROWS_AT_ONCE = 2000


class Session:
    """Adds the table `wanted`. `elsewhere` are further folders whose annotations are read."""

    def __init__(
        self,
        catalog: Catalog,
        model: str,
        elsewhere: Sequence[Location] = (),
        runner: Runner = run_here,
        pictures: str = "kept",
    ) -> None:
        self.catalog, self.model, self._runner = catalog, model, runner
        self.places = list(dict.fromkeys([*catalog.homes, *elsewhere]))
        self.vectors = Vectors(model, self.places, catalog.scratch)
        self.tables: Tables | None = None
        self.faults: dict[str, str] = {}
        catalog.all(
            f"CREATE TABLE wanted AS SELECT sha256, {CONTENT_KEY} AS key, (?::INTEGER[])[output + 1] AS home, output, "
            f"path, place, width * height AS area, picture, identity FROM {pictures}",
            [self.places.index(each.home) for each in catalog.outputs],
        )

    def file(self, row: Record) -> Location:
        """As a worker with another working folder can find it."""
        file = self.catalog.file(row)
        return replace(file, address=str(file.local.absolute())) if file.local else file

    def batches(self, query: str, *values: object) -> Iterator[list[Record]]:
        return batched(self.catalog.rows(query, *values), _ROWS_AT_ONCE)

    def mark_embedded(self) -> None:
        """Adds the table `unembedded`."""
        batches = ([row["key"] for row in batch] for batch in self.batches("SELECT key FROM wanted"))
        keys = (key for batch in batches for key, has in zip(batch, self.vectors.has(batch), strict=True) if not has)
        self.catalog.create_table("unembedded", {"key": "BIGINT"}, ({"key": key} for key in keys))

    def work(self, method: str, rows: Iterable[Record], total: int, name: str) -> Iterator[Record]:
        """What is added to `vectors` and `tables` meanwhile is saved as it goes, so that a kill loses little."""
        if not total:
            return
        due = time.monotonic() + _SAVE_SECONDS
        try:
            for row in with_progress(self.ask(method, rows), total, name):
                if fault := row.get("fault"):
                    self.faults[row["sha256"]] = fault
                yield row
                if (start := time.monotonic()) >= due:
                    self.save()
                    due = time.monotonic() + max(_SAVE_SECONDS, _WORK_FOR_A_SAVE * (time.monotonic() - start))
        finally:
            self.save()

    def ask(self, method: str, rows: Iterable[Record]) -> Iterator[Record]:
        return answers(self._runner, self.model, method, rows)

    def keep_vector(self, row: Record) -> None:
        if row.get("vector") is not None:
            self.vectors.add(row["home"], [row["key"]], np.asarray(row["vector"])[None])

    def embed_the_rest(self) -> None:
        self.mark_embedded()
        if total := self.catalog.one("SELECT count(*) FROM unembedded"):
            warn(f"indexing {total} new pictures")
        rows = self.catalog.rows("FROM wanted SEMI JOIN unembedded USING (key) ORDER BY place")
        for row in self.work("embed", (row | {"file": self.file(row)} for row in rows), total, "pictures"):
            self.keep_vector(row)

    def save(self) -> None:
        self.vectors.save()
        if self.tables:
            self.tables.save()
