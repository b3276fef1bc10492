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

from imgspider.dataset import writers
from imgspider.dataset.card import dataset_card
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.inputs import caption_column, choose, choose_by_other_rows, typed_input
from imgspider.dataset.output import Record
from imgspider.dataset.samples import NEEDS_A_PLUGIN, Sample, StoredThumbnails, Treatment, make_sample
from imgspider.dataset.selection import find_kept
from imgspider.extras import optional
from imgspider.locations import Location
from imgspider.reasons import LinkError, SetupError

FORMATS = ("parquet", "webdataset", "imagefolder")
DEFAULT_SHARD_SIZE = 1000
_ROWS_AT_ONCE = 50_000
_STORED_FORMAT = "CASE WHEN path = thumbnail_path THEN 'jpeg' ELSE format END"
_KEPT_AND_COPIES = "(SELECT input FROM images WHERE path IS NOT NULL OR duplicate_of IS NOT NULL)"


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
    choose(catalog, "previews", input_sql := typed_input(catalog, "previews"), options.condition)
    catalog.database.sql(
        f"SELECT * EXCLUDE (place, output) REPLACE ({input_sql} AS input, candidates::VARCHAR "
        "AS candidates) FROM previews SEMI JOIN chosen USING (place)"
    ).write_parquet(str(file := catalog.scratch / "previews.parquet"), row_group_size=20_000)
    options.target.write(file)
    return int(catalog.one("SELECT count(*) FROM chosen"))


def export_pictures(catalog: Catalog, options: ExportOptions, how: Treatment) -> int:
    """A local target appears only when it is whole. In S3, the card comes last."""
    if options.format == "parquet":
        optional("pyarrow", "parquet")
    find_kept(catalog)
    choose(catalog, "kept", input_sql := typed_input(catalog, _KEPT_AND_COPIES), options.condition)
    if options.condition:
        choose_by_other_rows(catalog, input_sql, options.condition)
    count, target = int(catalog.one("SELECT count(*) FROM chosen")), options.target
    names = _input_names(catalog, input_sql)
    how = replace(how, caption_column=caption_column(names, how.caption_column))
    formats = {
        name for (name,) in catalog.all(f"SELECT DISTINCT {_STORED_FORMAT} FROM kept SEMI JOIN chosen USING (place)")
    }
    if options.format == "webdataset" and not how.format and (len(formats) > 1 or formats & set(NEEDS_A_PLUGIN)):
        how = replace(how, format="jpeg")  # Hugging Face datasets wants the same members in every sample
    samples = _with_progress(_samples(catalog, _records(catalog, input_sql, names), how), count)
    if target.local:
        target.local.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.local and target.local.parent, prefix=".partial-") as scratch:
        (folder := Path(scratch, "export")).mkdir()
        for file in _files(catalog, options, samples, folder, input_sql):
            if options.is_one_file:
                if target.local and target.local.is_dir():
                    target.local.rmdir()
                target.write(file)
            elif not target.local:
                (target / file.name).write(file)
        card = dataset_card(catalog, count, options.condition).encode()
        if options.is_one_file:
            replace(target, address=f"{target}.README.md").write(card)
        elif target.local:
            (folder / "README.md").write_bytes(card)
            folder.replace(target.local)
        else:
            (target / "README.md").write(card)
    return count


def _files(
    catalog: Catalog, options: ExportOptions, samples: Iterator[Sample], folder: Path, input_sql: str
) -> Iterator[Path]:
    if options.format == "parquet":
        input_type = catalog.database.sql(f"SELECT {input_sql} FROM all_images LIMIT 0").to_arrow_table().schema[0].type
        return writers.parquet_files(samples, folder, None if options.is_one_file else options.shard_size, input_type)
    if options.format == "webdataset":
        return writers.webdataset_files(samples, folder, options.shard_size or DEFAULT_SHARD_SIZE)
    return writers.image_folder_files(samples, folder)


def _input_names(catalog: Catalog, input_sql: str) -> list[str]:
    (found,) = catalog.database.sql(f"SELECT {input_sql} FROM all_images LIMIT 0").types
    return [name for name, _ in found.children] if found.id == "struct" else []


def _records(catalog: Catalog, input_sql: str, names: list[str]) -> Iterator[Record]:
    """Readers guess each column's type from the first rows, so rows that have a value for each come first."""
    catalog.all(
        "CREATE TABLE others AS SELECT kept_id AS id, to_json(list(input))::VARCHAR AS other_inputs FROM copies "
        "JOIN images USING (id) WHERE json_type(input) = 'OBJECT' AND input IS DISTINCT FROM "
        "(SELECT input FROM kept WHERE kept.id = kept_id) GROUP BY kept_id"
    )
    rows = (
        f"SELECT * FROM (SELECT rowid AS place, * REPLACE ({input_sql} AS input) FROM all_images WHERE {{}}) "
        "SEMI JOIN chosen USING (place) LEFT JOIN others USING (id)"
    )
    columns = [
        "license",
        "caption",
        "alt",
        "other_inputs",
        *('input."' + name.replace('"', '""') + '"' for name in names),
    ]
    filled = " + ".join(f"({column} IS NOT NULL)::INTEGER" for column in columns)
    # An empty list, or a null inside, tells no more of its type than a null does.
    has_gaps = "regexp_matches(to_json({})::VARCHAR, '\\[\\]|[:\\[,]null')::INTEGER".format
    best = ", ".join(
        f"arg_max(place, (-{has_gaps(column)}, {filled}, -place)) FILTER ({column} IS NOT NULL)" for column in columns
    )
    gaps = " + ".join(f"coalesce({has_gaps(column)}, 1)" for column in columns)
    everything = rows.replace("WHERE {}", "")
    first = sorted({place for place in catalog.all(f"SELECT {best} FROM ({everything})")[0] if place is not None})
    yield from catalog.rows(f"{everything} WHERE list_contains(?::BIGINT[], place) ORDER BY {gaps}, place", first)
    in_range = rows.replace("WHERE {}", "WHERE rowid >= ? AND rowid < ?") + " ORDER BY place"
    for start in range(0, (catalog.one("SELECT max(place) FROM chosen") or 0) + 1, _ROWS_AT_ONCE):
        yield from (row for row in catalog.rows(in_range, start, start + _ROWS_AT_ONCE) if row["place"] not in first)


def _samples(catalog: Catalog, records: Iterator[Record], how: Treatment) -> Iterator[Sample]:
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
                raise SetupError(f"{file}: {error.detail}") from None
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
