"""`imgspider export`."""

import argparse

from imgspider.cli.outputs import add_output_arguments, outputs_to_read, positive
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.export import export_pictures, export_previews
from imgspider.dataset.export_options import DEFAULT_SHARD_SIZE, FORMATS, ExportOptions
from imgspider.dataset.output import warn
from imgspider.dataset.samples import ResizeMode, Treatment
from imgspider.dataset.splits import parse_shares
from imgspider.reasons import SetupError
from imgspider.storage.locations import Location


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser, "+")
    add = parser.add_argument
    add("--format", choices=FORMATS, required=True)
    add("--to", required=True, metavar="PATH", help="a new folder, or for parquet a new file; may be s3://")
    add("--where", metavar="SQL", help='a condition on the record, such as "width >= 512 and license is not null"')
    add("--split", metavar="NAME=SHARE,…", help="such as train=0.9,test=0.1; near copies stay on one side")
    add("--seed", type=int, default=0, metavar="N", help="of the split and of the shards' order (default: %(default)s)")
    add("--exclude", action="append", default=[], metavar="FOLDER", help="leave out near copies of its pictures")
    add("--previews", action="store_true", help="write the previews as one Parquet table, and no pictures")
    add("--shard-size", type=positive, metavar="N", help=f"pictures in a shard (webdataset: {DEFAULT_SHARD_SIZE})")
    add("--caption-column", metavar="NAME", help="the list's column that is each sample's text")
    add("--keep-metadata", action="store_true", help="leave files as they were served, with any GPS position")
    add("--resize", type=positive, metavar="PIXELS", help="at most this long side, or as --resize-mode says")
    add("--resize-mode", choices=[each.value for each in ResizeMode], help="as in img2dataset")
    add("--resize-only-if-bigger", action="store_true", help="with --resize-mode, enlarge nothing")
    add("--encode-format", choices=("jpg", "png", "webp"), help="default: jpg where a picture has to be encoded")
    add("--encode-quality", type=int, choices=range(1, 101), default=85, metavar="1..100", help="default: %(default)s")


def run(given: argparse.Namespace) -> int:
    if given.previews and given.format != "parquet":
        raise SetupError("--previews writes a table, so it needs --format parquet.")
    if given.resize_mode not in (None, "no") and not given.resize:
        raise SetupError("--resize-mode needs the size, as --resize 256.")
    if given.previews and (given.split or given.exclude):
        raise SetupError("--split and --exclude are for pictures, and not for --previews.")
    options = ExportOptions(
        Location.of(given.to),
        given.format,
        given.where,
        given.shard_size,
        given.caption_column,
        {} if given.split is None else parse_shares(given.split),
        given.seed,
        list(map(Location.of, given.exclude)),
    )
    outputs = outputs_to_read(given)
    options.check_target()
    how = Treatment(
        side=None if given.resize_mode == "no" else given.resize,
        mode=ResizeMode(given.resize_mode or ResizeMode.KEEP_RATIO_LARGEST),
        enlarges=bool(given.resize_mode) and not given.resize_only_if_bigger,
        format=given.encode_format and given.encode_format.replace("jpg", "jpeg"),
        quality=given.encode_quality,
        keeps_metadata=given.keep_metadata,
    )
    with Catalog(outputs) as catalog:
        count, damaged = (
            (export_previews(catalog, options), []) if given.previews else export_pictures(catalog, options, how)
        )
    print(f"Wrote {count} {'previews' if given.previews else 'pictures'} to {options.target}")
    for fault in damaged:
        warn(f"left out {fault}")
    if not (count or damaged or given.previews):
        warn(
            "No kept picture meets the condition."
            if given.where or given.exclude
            else "Only runs with images=all keep pictures."
        )
    return int(bool(damaged))
