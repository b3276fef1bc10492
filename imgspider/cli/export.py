"""`imgspider export`."""

import argparse
from pathlib import Path

from imgspider.cli.outputs import add_output_arguments, positive
from imgspider.dataset.export import WRITERS, export
from imgspider.dataset.output import Output, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser, "+")
    parser.add_argument("--format", choices=WRITERS, required=True)
    parser.add_argument(
        "--to", type=Path, required=True, metavar="PATH", help="a new file for parquet, else a new folder"
    )
    parser.add_argument("--resize", type=positive, metavar="PIXELS", help="write JPEGs with at most this long side")
    parser.add_argument(
        "--shard-size",
        type=positive,
        default=1000,
        metavar="N",
        help="pictures in a WebDataset shard (default: %(default)s)",
    )


def run(options: argparse.Namespace) -> int:
    outputs = [Output(folder, options.store) for folder in options.output]
    count = export(outputs, options.to, options.format, options.resize, options.shard_size)
    print(f"Wrote {count} pictures to {options.to}")
    if not count:
        warn("No record names a kept picture. Only runs with images=all keep any.")
    return 0
