"""What the subcommands that read finished output have in common."""

import argparse
from pathlib import Path

from imgspider import values


def add_output_arguments(parser: argparse.ArgumentParser, count: str | None = None) -> None:
    parser.add_argument("output", metavar="OUTPUT", type=Path, nargs=count, help="a run's output folder")
    parser.add_argument("--store", type=Path, metavar="FOLDER", help="where the images are, if they have been moved")


def positive(text: str) -> int:
    try:
        return values.whole(1)(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"expected {error}") from None
