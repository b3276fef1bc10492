"""What the subcommands that crawl have in common: Scrapy's `-a` and `-s`."""

import argparse


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} should be NAME=VALUE")
    return name, value


def add_engine_arguments(parser: argparse.ArgumentParser) -> None:
    for flag, name, example in (
        ("-a", "arguments", "a spider argument, such as render=never"),
        ("-s", "settings", "a setting"),
    ):
        parser.add_argument(
            flag, dest=name, type=_pair, action="append", default=[], metavar="NAME=VALUE", help=example
        )
