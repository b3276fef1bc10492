"""`imgspider report`."""

import argparse
from pathlib import Path

from imgspider.cli.outputs import add_output_arguments, outputs_to_read
from imgspider.dataset.report.page import write_report
from imgspider.resolver.verdicts import resolved
from imgspider.storage.locations import Location


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser, "+")
    parser.add_argument("--to", metavar="PATH", help="a file or a folder (default: report.html in OUTPUT)")


def run(options: argparse.Namespace) -> int:
    outputs, first = outputs_to_read(options), Location.of(options.output[0])
    target = Path(options.to or first.local or "")
    if target.is_dir() or (options.to or "").endswith("/"):
        target /= "report.html"
    with resolved(outputs) as catalog:
        write_report(catalog, first.name, target)
    print(target)
    return 0
