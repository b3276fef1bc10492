"""`imgspider report`."""

import argparse
from pathlib import Path

from imgspider.cli.outputs import add_output_arguments, outputs_to_read
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.report import write_report
from imgspider.dataset.selection import find_kept
from imgspider.storage.locations import Location


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser, "+")
    parser.add_argument("--to", metavar="PATH", help="a file or a folder (default: report.html in OUTPUT)")


def run(options: argparse.Namespace) -> int:
    first = Location.of(options.output[0])
    target = Path(options.to or first.local or "")
    if target.is_dir() or options.to.endswith("/"):
        target /= "report.html"
    with Catalog(outputs_to_read(options)) as catalog:
        find_kept(catalog)
        write_report(catalog, first.name, target)
    print(target)
    return 0
