"""What the subcommands that read finished output have in common."""

import argparse

from imgspider.resolver.outputs import Output, find_outputs, unfinished, warn


def add_output_arguments(parser: argparse.ArgumentParser, count: str | None = None) -> None:
    parser.add_argument("output", metavar="OUTPUT", nargs=count, help="a run's output folder, here or in S3")
    parser.add_argument("--store", metavar="FOLDER", help="where the images are, if they have been moved")


def outputs_to_read(options: argparse.Namespace) -> list[Output]:
    for sentence in unfinished(outputs := find_outputs(options.output, options.store)):
        warn(sentence)
    return outputs


def positive(text: str) -> int:
    if not text.replace("_", "").strip().isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("expected a whole number, 1 or more")
    return int(text)
