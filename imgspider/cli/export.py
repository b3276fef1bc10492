"""`imgspider export`."""

import argparse

from imgspider.cli.outputs import add_output_arguments, outputs_to_read, positive
from imgspider.dataset.export.documents import export_documents
from imgspider.dataset.export.exporter import export_images, export_previews
from imgspider.dataset.export.options import DEFAULT_SHARD_SIZE, FORMATS, ExportOptions
from imgspider.dataset.export.samples import ResizeMode, Treatment
from imgspider.dataset.export.splits import BY_PLACE, parse_shares
from imgspider.reasons import SetupError
from imgspider.resolver.outputs import warn
from imgspider.resolver.verdicts import resolved
from imgspider.storage.locations import Location


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser, "+")
    add = parser.add_argument
    add("--format", choices=FORMATS, help="the layout; --documents and --previews are always parquet")
    add("--to", required=True, metavar="PATH", help="a new folder, or for parquet a new file; may be s3://")
    add("--where", metavar="SQL", help='a condition on the record, such as "width >= 512 and license is not null"')
    add("--split", metavar="NAME=SHARE,…", help="such as train=0.9,test=0.1; near copies stay on one side")
    add("--split-by", metavar="page|site|COLUMN", help="pictures that share it stay in one split too")
    add(
        "--join",
        type=Location.of,
        metavar="FILE",
        help="add the columns of a table that has each picture's id or sha256",
    )
    add("--seed", type=int, default=0, metavar="N", help="of the split and of the shards' order (default: %(default)s)")
    add("--exclude", action="append", default=[], metavar="FOLDER", help="leave out near copies of its pictures")
    add("--previews", action="store_true", help="write the previews as one Parquet table, and no pictures")
    add("--documents", action="store_true", help="write each page's text with its pictures in place, as in OBELICS")
    add("--shard-size", type=positive, metavar="N", help=f"pictures in a shard (webdataset: {DEFAULT_SHARD_SIZE})")
    add("--caption-column", metavar="NAME", help="the list's column that is each sample's text")
    add("--keep-metadata", action="store_true", help="leave files as they were served, with any GPS position")
    add("--resize", type=positive, metavar="PIXELS", help="at most this long side, or as --resize-mode says")
    add("--resize-mode", choices=[each.value for each in ResizeMode], help="as in img2dataset")
    add("--resize-only-if-bigger", action="store_true", help="with --resize-mode, enlarge nothing")
    add("--encode-format", choices=("jpg", "png", "webp"), help="default: jpg where a picture has to be encoded")
    add("--encode-quality", type=int, choices=range(1, 101), default=85, metavar="1..100", help="default: %(default)s")
    add("--dataset-url", metavar="URL", help="where you will publish it, for the Croissant file")
    add("--creator", metavar="NAME", help="who publishes it, for the Croissant file")


def _check(given: argparse.Namespace) -> None:
    table = "--previews" if given.previews else "--documents" if given.documents else None
    if not (given.format or table):
        raise SetupError(f"Name the layout with --format: {', '.join(FORMATS)}.")
    if table and given.format not in (None, "parquet"):
        raise SetupError(f"{table} writes a table, so it needs --format parquet.")
    if given.resize_mode not in (None, "no") and not given.resize:
        raise SetupError("--resize-mode needs the size, as --resize 256.")
    if given.previews and (given.split or given.exclude or given.join or given.documents):
        raise SetupError("--split, --exclude, --join and --documents are for pictures, and not for --previews.")
    if given.documents and (given.resize or given.encode_format):
        raise SetupError("--documents says where each stored file is, so it cannot resize or encode one.")
    if given.split_by and not given.split:
        raise SetupError("--split-by needs the shares, as --split train=0.9,test=0.1.")
    if given.documents and given.split_by not in (None, *BY_PLACE):
        raise SetupError("--documents can be split only by page or by site.")


def run(given: argparse.Namespace) -> int:
    _check(given)
    options = ExportOptions(
        Location.of(given.to),
        given.format or "parquet",
        given.where,
        given.shard_size,
        given.caption_column,
        {} if given.split is None else parse_shares(given.split),
        given.seed,
        list(map(Location.of, given.exclude)),
        given.split_by,
        given.join,
        given.dataset_url,
        given.creator,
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
    with resolved(outputs) as catalog:
        if given.previews or given.documents:
            count, damaged = (export_previews if given.previews else export_documents)(catalog, options), list[str]()
        else:
            count, damaged = export_images(catalog, options, how)
    rows = "previews" if given.previews else "documents" if given.documents else "pictures"
    print(f"Wrote {count} {rows} to {options.target}")
    for fault in damaged:
        warn(f"left out {fault}")
    if given.documents and not count:
        warn("Only runs with documents=true keep the text of pages.")
    elif not (count or damaged or given.previews):
        warn(
            "No kept picture meets the condition."
            if given.where or given.exclude
            else "Only runs with images=all keep pictures."
        )
    return int(bool(damaged))
