"""Write harvests as a dataset."""

import hashlib
import os
import tempfile
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path

from imgspider.dataset import writers
from imgspider.dataset.annotations.columns import Columns
from imgspider.dataset.batches import batched
from imgspider.dataset.card import card_files
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.conditions import PictureRows, choose, choose_pictures
from imgspider.dataset.exclusions import exclude
from imgspider.dataset.export_options import DEFAULT_SHARD_SIZE, ExportOptions
from imgspider.dataset.export_rows import ExportRows
from imgspider.dataset.inputs import KEPT_AND_COPIES, Inputs
from imgspider.dataset.output import Record, warn
from imgspider.dataset.progress import with_progress
from imgspider.dataset.samples import NEEDS_A_PLUGIN, Sample, StoredThumbnails, Treatment, make_sample
from imgspider.dataset.selection import find_crops, find_kept
from imgspider.dataset.splits import assign_sides
from imgspider.dataset.texts import describe_kept
from imgspider.extras import optional
from imgspider.reasons import LinkError
from imgspider.storage.locations import Location

_STORED_FORMAT = "CASE WHEN path = thumbnail_path THEN 'jpeg' ELSE format END"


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
    pictures = _choose(catalog, options)
    how = replace(
        _fitted(catalog, options, how), more_columns=(*pictures.columns.names, *["split"] * bool(options.shares))
    )
    rows = ExportRows(catalog, pictures, options.seed if options.is_sharded else None, is_split=bool(options.shares))
    target, damaged, digests = options.target, dict[int, str](), dict[str, str]()
    if target.local:
        target.local.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.local and target.local.parent, prefix=".partial-") as scratch:
        (folder := Path(scratch, "export")).mkdir()
        for side in rows.sides() if options.shares and not options.is_one_file else [""]:
            (folder / side).mkdir(exist_ok=True)
            samples = with_progress(
                _samples(catalog, rows.of(side, is_typed=options.format == "parquet"), how, damaged),
                rows.count(side),
                f"{side} pictures".strip(),
            )
            for file in _files(options, samples, folder / side, rows, how):
                name = target.name if options.is_one_file else file.relative_to(folder).as_posix()
                if file.suffix in (".parquet", ".tar", ".jsonl"):
                    with file.open("rb") as written:
                        digests[name] = hashlib.file_digest(written, "sha256").hexdigest()
                _deliver(file, name, options)
        _leave_out_damaged(catalog, [*damaged])
        count = int(catalog.one("SELECT count(*) FROM chosen"))
        beside = card_files(catalog, options, pictures.columns, rows.types(how.more_columns), digests)
        for name, content in beside.items():
            own = replace(target, address=f"{target}.{name}") if options.is_one_file else None
            (own or (Location.of(folder) if target.local else target) / name).write(content)
        if target.local and not options.is_one_file:
            folder.replace(target.local)
    return count, list(damaged.values())


def _choose(catalog: Catalog, options: ExportOptions) -> PictureRows:
    find_kept(catalog)
    find_crops(catalog)
    inputs, columns = Inputs(catalog, KEPT_AND_COPIES), Columns(catalog)
    pictures = PictureRows(inputs, inputs.caption_column(options.caption_column), columns)
    if subject := "--split" if options.shares else "--exclude" if options.excluded else None:
        if columns.model:
            columns.require_groups(subject)
        else:
            warn(f"For {subject} to know shifted and off-centre copies too, first run: {columns.command}")
    elif columns.lacking:
        warn(f"{columns.lacking} pictures have no annotations. To add them, run: {columns.command}")
    describe_kept(catalog, inputs, pictures.caption_column)
    choose_pictures(catalog, pictures, options.condition)
    if options.excluded:
        exclude(catalog, columns, options.excluded)
    if options.shares:
        assign_sides(catalog, columns, options.shares, options.seed)
        filled = {side for (side,) in catalog.all("SELECT DISTINCT split FROM sides SEMI JOIN chosen USING (place)")}
        for side in options.shares.keys() - filled:
            warn(f"No picture fell to the split {side}.")
    return pictures


def _fitted(catalog: Catalog, options: ExportOptions, how: Treatment) -> Treatment:
    """So that Hugging Face datasets can load the layout."""
    query = f"SELECT DISTINCT {_STORED_FORMAT} FROM kept SEMI JOIN chosen USING (place)"
    formats = {name for (name,) in catalog.all(query)}
    if options.format == "webdataset" and not how.format and (len(formats) > 1 or formats & {*NEEDS_A_PLUGIN, "avif"}):
        return replace(how, format="jpeg")  # it wants the same members in every sample
    if options.format == "imagefolder" and not how.format:
        return replace(how, unreadable=(*NEEDS_A_PLUGIN, "avif"))  # it does not know that ending
    return how


def _files(
    options: ExportOptions, samples: Iterator[Sample], folder: Path, rows: ExportRows, how: Treatment
) -> Iterator[Path]:
    if options.format == "parquet":
        shard_size = None if options.is_one_file else options.shard_size
        return writers.parquet_files(samples, folder, shard_size, rows.arrow_fields(how.more_columns))
    if options.format == "webdataset":
        return writers.webdataset_files(samples, folder, options.shard_size or DEFAULT_SHARD_SIZE)
    return writers.image_folder_files(samples, folder)


def _deliver(file: Path, name: str, options: ExportOptions) -> None:
    """The files of a local folder are moved together, at the end."""
    target = options.target
    if options.is_one_file:
        if target.local and target.local.is_dir():
            target.local.rmdir()
        target.write(file)
    elif not target.local:
        (target / name).write(file)


def _leave_out_damaged(catalog: Catalog, places: list[int]) -> None:
    among = "IN (SELECT unnest(?::BIGINT[]))"
    catalog.all(f"DELETE FROM chosen WHERE place {among}", places)
    catalog.all(f"UPDATE all_images SET path = NULL, status = 'failed', reason = 'corrupt' WHERE rowid {among}", places)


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
        for batch in batched(records, 8):
            waiting.append(pool.submit(make, batch))
            if len(waiting) > threads:
                yield from waiting.popleft().result()
        yield from chain.from_iterable(each.result() for each in waiting)
