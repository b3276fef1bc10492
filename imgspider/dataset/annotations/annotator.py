"""The work on pixels and words, a batch at a time. It runs in this process, or in each of a cluster's."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from imgspider.batches import batched
from imgspider.dataset.annotations.kinds import KindNamer
from imgspider.dataset.annotations.models import Array, Classifier, Embedder
from imgspider.imaging import alignment, sharpness
from imgspider.imaging.classifier import observe, probabilities
from imgspider.imaging.decode import Decoded, decode
from imgspider.imaging.size import Size
from imgspider.reasons import LinkError
from imgspider.resolver.outputs import Record
from imgspider.storage.locations import Location

BATCH = 16


class Task(NamedTuple):
    """Each of its rows names a `file`. The answer has the same rows with more keys, or with a `fault`."""

    method: str
    rows: list[Record]


# Gives the answers in the order of the tasks.
Runner = Callable[[str, Iterable[Task]], Iterator[list[Record]]]


def run_here(model: str, tasks: Iterable[Task]) -> Iterator[list[Record]]:
    return map(annotator_for(model).do, tasks)


def answers(runner: Runner, model: str, method: str, rows: Iterable[Record]) -> Iterator[Record]:
    tasks = (Task(method, batch) for batch in batched(rows, BATCH))
    return (row for batch in runner(model, tasks) for row in batch)


class Annotator:
    """Loads a model only when there is work for it."""

    def __init__(self, model: str) -> None:
        self._model, self._threads = model, ThreadPoolExecutor(os.cpu_count())
        self._classifier = lru_cache(maxsize=None)(Classifier)
        self._outline = lru_cache(maxsize=256)(_outline)

    @cached_property
    def embedder(self) -> Embedder:
        return Embedder(self._model)

    @cached_property
    def _kinds(self) -> KindNamer:
        self.embedder.check_reads_text()
        return KindNamer(self.embedder)

    def do(self, task: Task) -> list[Record]:
        getattr(self, task.method)(task.rows)
        return task.rows

    def embed(self, rows: list[Record]) -> list[tuple[Record, Decoded]]:
        opened = self._opened(rows)
        if new := [(row, picture) for row, picture in opened if row.get("vector") is None]:
            vectors = self.embedder.embed_images([picture.pixels for _, picture in new])
            _fill([row for row, _ in new], "vector", vectors)
        return opened

    def describe(self, rows: list[Record]) -> None:
        kinds = self._kinds
        if opened := self.embed(rows):
            whole, pictures = zip(*opened, strict=True)
            by_pixels = np.stack(
                [probabilities(*observe(each.pixels, each.size, each.transparent)) for each in pictures]
            )
            vectors = np.stack([row["vector"] for row in whole]).astype(np.float32)
            _fill(whole, "picture_kind", kinds.name(vectors / np.linalg.norm(vectors, axis=1)[:, None], by_pixels))
            _fill(whole, "sharpness", self._threads.map(sharpness.sharpness, (each.pixels for each in pictures)))

    def read(self, rows: list[Record]) -> None:
        _fill(rows, "vector", self.embedder.embed_texts([row["text"] for row in rows]))

    def list_labels(self, rows: list[Record]) -> None:
        _fill(rows, "labels", (self._classifier(row["model"]).labels for row in rows))

    def classify(self, rows: list[Record]) -> None:
        if opened := self._opened(rows):
            scores = self._classifier(rows[0]["model"]).score([picture.pixels for _, picture in opened])
            _fill([row for row, _ in opened], "scores", scores.round(4).tolist())

    def compare(self, rows: list[Record]) -> None:
        """`others` are those of a row's `suspects` that are variants of it."""
        for row in rows:
            pairs = ((name, self._outline(row["file"]), self._outline(file)) for name, file in row["suspects"].items())
            row["others"] = [name for name, own, other in pairs if own and other and alignment.is_variant(own, other)]

    def _opened(self, rows: list[Record]) -> list[tuple[Record, Decoded]]:
        def opened(row: Record) -> Decoded | None:
            try:
                return decode(row["file"].read(), _enough)
            except LinkError as error:
                row["fault"] = f"{row['file']}: {error.detail}"
                return None

        return [(row, each) for row, each in zip(rows, self._threads.map(opened, rows), strict=True) if each]


@lru_cache(maxsize=1)
def annotator_for(model: str) -> Annotator:
    return Annotator(model)


def _enough(size: Size) -> float:
    return max(sharpness.SIDE / max(size), 256 / min(size))


def _outline(file: Location) -> alignment.Outline | None:
    try:
        return alignment.Outline(decode(file.read(), lambda size: 2 * alignment.READ_SIDE / size.area**0.5).pixels)
    except LinkError:
        return None


def _fill(rows: Sequence[Record], key: str, values: Iterable[Any] | Array) -> None:
    for row, value in zip(rows, values, strict=True):
        row[key] = value
