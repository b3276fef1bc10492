"""Write harvests as a dataset."""

import os
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path

import orjson

from imgspider.dataset import writers
from imgspider.dataset.card import dataset_card
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.conditions import choose, choose_pictures
from imgspider.dataset.inputs import KEPT_AND_COPIES, Inputs
from imgspider.dataset.output import Record
from imgspider.dataset.samples import NEEDS_A_PLUGIN, Sample, StoredThumbnails, Treatment, make_sample
from imgspider.dataset.selection import find_kept
from imgspider.dataset.texts import describe_kept
from imgspider.extras import optional
from imgspider.reasons import LinkError, SetupError
from imgspider.storage.locations import Location

FORMATS = ("parquet", "webdataset", "imagefolder")
DEFAULT_SHARD_SIZE = 1000
_ROWS_AT_ONCE = 50_000
_OFTEN_NULL = (
    *("license", "license_id", "license_source", "picture_kind", "caption", "alt", "other_inputs", "final_url"),
    *("creator", "texts", "pages"),
)
_STORED_FORMAT = "CASE WHEN path = thumbnail_path THEN 'jpeg' ELSE format END"


@dataclass(frozen=True, slots=True)
class ExportOptions:
    target: Location
    format: str
    condition: str | None = None
    shard_size: int | None = None

    @property
    def is_one_file(self) -> bool:
        return self.format == "parquet" and (not self.shard_size or self.target.address.endswith(".parquet"))

    def check_target(self) -> None:
        if self.target.is_file() or any(self.target.children()):
            raise SetupError(f"{self.target} exists already; remove it, or name another.")


def export_previews(catalog: Catalog, options: ExportOptions) -> int:
    inputs = Inputs(catalog, "previews")
    choose(catalog, "previews", inputs.as_sql(options.condition or ""), options.condition)
    catalog.database.sql(
        f"SELECT * EXCLUDE (place, output) REPLACE ({inputs.as_sql()} AS input, candidates::VARCHAR "
        "AS candidates) FROM previews SEMI JOIN chosen USING (place)"
    ).write_parquet(str(file := catalog.scratch / "previews.parquet"), row_group_size=20_000)
    options.target.write(file)
    return int(catalog.one("SELECT count(*) FROM chosen"))


def export_pictures(catalog: Catalog, options: ExportOptions, how: Treatment) -> tuple[int, list[str]]:
    """Gives the count, and what is wrong with each file that was left out.

    A local target appears only when it is whole. In S3, the card comes last.
    """
    if options.format == "parquet":
        optional("pyarrow", "parquet")
    find_kept(catalog, match_crops=True)
    inputs = Inputs(catalog, KEPT_AND_COPIES)
    how = replace(how, caption_column=inputs.caption_column(how.caption_column))
    describe_kept(catalog, inputs, how.caption_column)
    choose_pictures(catalog, inputs.as_sql(options.condition or ""), options.condition)
    count, target = int(catalog.one("SELECT count(*) FROM chosen")), options.target
    formats = {
        name for (name,) in catalog.all(f"SELECT DISTINCT {_STORED_FORMAT} FROM kept SEMI JOIN chosen USING (place)")
    }
    if options.format == "webdataset" and not how.format and (len(formats) > 1 or formats & {*NEEDS_A_PLUGIN, "avif"}):
        how = replace(how, format="jpeg")  # Hugging Face datasets wants the same members in every sample
    if options.format == "imagefolder" and not how.format:
        how = replace(how, unreadable=(*NEEDS_A_PLUGIN, "avif"))  # nor does it know that ending
    damaged: dict[int, str] = {}
    samples = _with_progress(_samples(catalog, _records(catalog, inputs), how, damaged), count)
    if target.local:
        target.local.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.local and target.local.parent, prefix=".partial-") as scratch:
        (folder := Path(scratch, "export")).mkdir()
        for file in _files(catalog, options, samples, folder, inputs):
            if options.is_one_file:
                if target.local and target.local.is_dir():
                    target.local.rmdir()
                target.write(file)
            elif not target.local:
                (target / file.name).write(file)
        catalog.all("DELETE FROM chosen WHERE place IN (SELECT unnest(?::BIGINT[]))", [*damaged])
        catalog.all(
            "UPDATE all_images SET path = NULL, status = 'failed', reason = 'corrupt' "
            "WHERE rowid IN (SELECT unnest(?::BIGINT[]))",
            [*damaged],
        )
        count -= len(damaged)
        card = dataset_card(catalog, count, options.condition).encode()
        if options.is_one_file:
            replace(target, address=f"{target}.README.md").write(card)
        elif target.local:
            (folder / "README.md").write_bytes(card)
            folder.replace(target.local)
        else:
            (target / "README.md").write(card)
    return count, list(damaged.values())


def _files(
    catalog: Catalog, options: ExportOptions, samples: Iterator[Sample], folder: Path, inputs: Inputs
) -> Iterator[Path]:
    if options.format == "parquet":
        input_type = inputs.struct.as_arrow(optional("pyarrow", "parquet"))
        return writers.parquet_files(samples, folder, None if options.is_one_file else options.shard_size, input_type)
    if options.format == "webdataset":
        return writers.webdataset_files(samples, folder, options.shard_size or DEFAULT_SHARD_SIZE)
    return writers.image_folder_files(samples, folder)


def _records(catalog: Catalog, inputs: Inputs) -> Iterator[Record]:
    catalog.all(
        "CREATE TABLE others AS SELECT kept_id AS id, to_json(list(input))::VARCHAR AS other_inputs FROM copies "
        "JOIN images USING (id) WHERE json_type(input) = 'OBJECT' AND input IS DISTINCT FROM "
        "(SELECT input FROM kept WHERE kept.id = kept_id) GROUP BY kept_id"
    )

    def rows(columns: str, condition: str, *values: object) -> Iterator[Record]:
        return catalog.rows(
            f"SELECT {columns} FROM (SELECT rowid AS place, * EXCLUDE (creator) FROM all_images WHERE {condition}) "
            "SEMI JOIN chosen USING (place) JOIN details USING (id) LEFT JOIN others USING (id) ORDER BY place",
            *values,
        )

    def in_order(columns: str) -> Iterator[Record]:
        for start in range(0, (catalog.one("SELECT max(place) FROM chosen") or 0) + 1, _ROWS_AT_ONCE):
            yield from rows(columns, "rowid >= ? AND rowid < ?", start, start + _ROWS_AT_ONCE)

    first = _most_telling(in_order(f"place, input, {', '.join(_OFTEN_NULL)}"))
    telling = sorted(rows("*", "rowid IN (SELECT unnest(?::BIGINT[]))", [*first]), key=lambda row: -first[row["place"]])
    for row in chain(telling, (row for row in in_order("*") if row["place"] not in first)):
        yield row | {"input": inputs.conform(row["input"])}


def _most_telling(rows: Iterator[Record]) -> dict[int, int]:
    """Readers guess types from the first rows. For each field, the fullest row that has it, and how full that is."""
    best: dict[tuple[str, ...], tuple[int, int]] = {}
    for row in rows:
        filled = set(_filled(row | {"input": orjson.loads(row["input"] or "null")}, ()))
        for path in filled:
            if len(filled) > best.get(path, (0, 0))[1]:
                best[path] = row["place"], len(filled)
    return dict(best.values())


def _filled(value: object, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(value, dict | list):
        for name, each in value.items() if isinstance(value, dict) else (("", each) for each in value):
            yield from _filled(each, (*path, name))
    elif value is not None:
        yield path


def _samples(catalog: Catalog, records: Iterator[Record], how: Treatment, damaged: dict[int, str]) -> Iterator[Sample]:
    """In order, from every core. Pillow lets go of the interpreter while it works."""

    def make(batch: list[Record]) -> list[Sample]:
        made = []
        for record in batch:
            if ready := thumbnails.as_resized(record):
                made.append(make_sample(record, ready, how, is_resized=True))
                continue
            file = catalog.file(record)
            try:
                made.append(make_sample(record, file.read(), how))
            except LinkError as error:
                damaged[record["place"]] = f"{file}: {error.detail}"
        return made

    thumbnails, threads = StoredThumbnails(catalog, how), os.cpu_count() or 1
    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[list[Sample]]] = deque()
        while batch := list(islice(records, 8)):
            waiting.append(pool.submit(make, batch))
            if len(waiting) > threads:
                yield from waiting.popleft().result()
        yield from chain.from_iterable(each.result() for each in waiting)


def _with_progress(samples: Iterator[Sample], total: int) -> Iterator[Sample]:
    is_live = sys.stderr.isatty()
    interval = 0.25 if is_live else 5
    due = time.monotonic() + interval
    for done, sample in enumerate(samples):
        if time.monotonic() >= due:
            print(f"{done:,} of {total:,} pictures", end="\r" if is_live else "\n", file=sys.stderr, flush=True)
            due = time.monotonic() + interval
        yield sample
