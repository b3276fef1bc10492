"""What the subcommands that read finished output have in common."""

import argparse


def add_output_arguments(parser: argparse.ArgumentParser, count: str | None = None) -> None:
    parser.add_argument("output", metavar="OUTPUT", nargs=count, help="a run's output folder, here or in S3")
    parser.add_argument("--store", metavar="FOLDER", help="where the images are, if they have been moved")


def positive(text: str) -> int:
    if not text.replace("_", "").strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("expected a whole number, 1 or more")
    return int(text)
