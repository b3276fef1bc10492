"""What the subcommands that crawl have in common: Scrapy's `-a` and `-s`, and the project's settings."""

import argparse

from scrapy.settings import Settings

from imgspider.spiders.setup import check_scrapy_settings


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


def project_settings(options: argparse.Namespace, **defaults: object) -> Settings:
    """Found by name, not through scrapy.cfg, so that the command works from any folder."""
    settings = Settings()
    settings.setmodule("imgspider.settings", "project")
    settings.setdict(defaults, "project")
    settings.setdict(dict(options.settings), "cmdline")
    check_scrapy_settings(settings)
    return settings
