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

from imgspider.batches import batched
from imgspider.dataset.conditions import DescribedImages, leave_out, select
from imgspider.dataset.export import writers
from imgspider.dataset.export.card import card_files
from imgspider.dataset.export.declared_types import TYPED_LISTING, typed_listing, webdataset_features
from imgspider.dataset.export.exclusions import exclude
from imgspider.dataset.export.options import DEFAULT_SHARD_SIZE, ExportOptions
from imgspider.dataset.export.rows import ExportRows
from imgspider.dataset.export.samples import NEEDS_A_PLUGIN, Sample, StoredThumbnails, Treatment, ending_of, make_sample
from imgspider.dataset.export.splits import assign_splits
from imgspider.dataset.inputs import Inputs
from imgspider.dataset.progress import with_progress
from imgspider.extras import optional
from imgspider.reasons import LinkError
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record, warn
from imgspider.storage.locations import Location

_STORED_FORMAT = "CASE WHEN path = thumbnail_path THEN 'jpeg' ELSE format END"


def export_previews(catalog: Catalog, options: ExportOptions) -> int:
    inputs = Inputs(catalog, "previews")
    select(catalog, "previews", inputs, options.condition)
    catalog.database.sql(
        f"SELECT * EXCLUDE (place, output) REPLACE ({inputs.as_sql()} AS input, candidates::VARCHAR "
        "AS candidates) FROM previews SEMI JOIN selected USING (place) ORDER BY url, id"
    ).write_parquet(str(file := catalog.scratch / "previews.parquet"), row_group_size=20_000)
    options.target.write(file)
    return int(catalog.one("SELECT count(*) FROM selected"))


def export_images(catalog: Catalog, options: ExportOptions, how: Treatment) -> tuple[int, list[str]]:
    """Gives the count, and what is wrong with each file that was left out.

    A local target appears only when it is whole. In S3, the card comes last.
    """
    if options.format == "parquet":
        optional("pyarrow", "parquet")
    pictures = choose_images(catalog, options)
    how = replace(
        _fitted(catalog, options, how), more_columns=(*pictures.more_columns, *["split"] * bool(options.shares))
    )
    rows = ExportRows(catalog, pictures, options.seed if options.is_sharded else None, is_split=bool(options.shares))
    target, damaged, digests = options.target, dict[int, str](), dict[str, str]()
    if target.local:
        target.local.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.local and target.local.parent, prefix=".partial-") as scratch:
        (folder := Path(scratch, "export")).mkdir()
        splits = rows.splits() if options.shares and not options.is_one_file else [""]
        records = {split: rows.of(split, is_typed=options.format == "parquet") for split in splits}
        for split in splits:
            (folder / split).mkdir(exist_ok=True)
            samples = with_progress(
                _samples(catalog, records[split], how, damaged),
                rows.count(split),
                f"{split} pictures".strip(),
            )
            for file in _files(options, samples, folder / split, rows, how):
                name = target.name if options.is_one_file else file.relative_to(folder).as_posix()
                if file.suffix == ".jsonl" and rows.differ_in_types:
                    shape = {"file_name": "VARCHAR"} | writers.without_file_names(
                        rows.shape(how.more_columns, for_sql=True)
                    )
                    _deliver(typed_listing(catalog, file, shape), f"{split}/{TYPED_LISTING}", options)
                if file.suffix in (".parquet", ".tar", ".jsonl"):
                    with file.open("rb") as written:
                        digests[name] = hashlib.file_digest(written, "sha256").hexdigest()
                _deliver(file, name, options)
        leave_out(catalog, f"SELECT unnest({[*damaged]}::BIGINT[])", "failed: corrupt")
        count = int(catalog.one("SELECT count(*) FROM chosen"))
        beside = card_files(
            catalog,
            options,
            pictures.columns,
            rows.types(how.more_columns),
            digests,
            _loading(catalog, options, rows, how, splits),
        )
        for name, content in beside.items():
            own = replace(target, address=f"{target}.{name}") if options.is_one_file else None
            (own or (Location.of(folder) if target.local else target) / name).write(content)
        if target.local and not options.is_one_file:
            folder.replace(target.local)
    return count, list(damaged.values())


def choose_images(catalog: Catalog, options: ExportOptions) -> DescribedImages:
    """Adds `chosen`."""
    pictures = DescribedImages(catalog, options.caption_column, options.join)
    pictures.choose(options.condition)
    columns = pictures.columns
    if subject := "--split" if options.shares else "--exclude" if options.excluded else None:
        if columns.model:
            columns.require_groups(subject)
        else:
            warn(f"{subject} can also find shifted and off-centre copies, if you first run: {columns.command}")
    elif lacking := columns.lacking_in("chosen"):
        warn(f"{lacking} pictures have no annotations. To add them, run: {columns.command}")
    if options.excluded:
        exclude(catalog, columns, options.excluded)
    if options.shares:
        assign_splits(catalog, pictures, options)
        filled = {split for (split,) in catalog.all("SELECT DISTINCT split FROM splits SEMI JOIN chosen USING (place)")}
        for split in options.shares.keys() - filled:
            warn(f"No picture fell to the split {split}.")
    return pictures


def _fitted(catalog: Catalog, options: ExportOptions, how: Treatment) -> Treatment:
    """So that Hugging Face datasets can load the layout."""
    query = f"SELECT DISTINCT {_STORED_FORMAT} FROM chosen"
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


def _loading(catalog: Catalog, options: ExportOptions, rows: ExportRows, how: Treatment, splits: list[str]) -> Record:
    """Tells Hugging Face datasets which files are samples, of which split, and of which types."""
    listing = TYPED_LISTING if rows.differ_in_types else "metadata.jsonl"
    patterns = {"parquet": ["*.parquet"], "webdataset": ["*.tar"], "imagefolder": ["[0-9a-f][0-9a-f]*.*", listing]}
    files = [
        {"split": split or "train", "path": [f"{split}/{each}".lstrip("/") for each in patterns[options.format]]}
        for split in splits or [""]
    ]
    config: Record = {"configs": [{"config_name": "default", "data_files": files}]}
    if options.format == "webdataset" and rows.differ_in_types:
        stored = how.format or ("jpeg" if how.side else catalog.one(f"SELECT {_STORED_FORMAT} FROM chosen"))
        shape = rows.shape(how.more_columns, for_sql=False)
        config["dataset_info"] = {"features": webdataset_features(shape, ending_of(stored))}
    return config


def _deliver(file: Path, name: str, options: ExportOptions) -> None:
    """The files of a local folder are moved together, at the end."""
    target = options.target
    if options.is_one_file:
        if target.local and target.local.is_dir():
            target.local.rmdir()
        target.write(file)
    elif not target.local:
        (target / name).write(file)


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
