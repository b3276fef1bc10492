"""`imgspider report`."""

import argparse
from pathlib import Path

from imgspider.cli.outputs import add_output_arguments
from imgspider.dataset.output import Output
from imgspider.dataset.report import write_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser)
    parser.add_argument("--to", type=Path, metavar="FILE", help="default: report.html in OUTPUT")


def run(options: argparse.Namespace) -> int:
    target = options.to or options.output / "report.html"
    write_report(Output(options.output, options.store), target)
    print(target)
    return 0
