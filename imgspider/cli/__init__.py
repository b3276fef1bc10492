"""The installed `imgspider` command. Each subcommand is a module, imported only when it is run."""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from imgspider import __version__
from imgspider.reasons import SetupError

COMMANDS = {
    "crawl": "preview a list or harvest a site: `scrapy crawl preview`, from any folder",
    "cluster": "run the same crawl on Ray, on every core or on many machines",
    "serve": "run the preview service and the link composer",
    "report": "write a page that shows a finished run",
    "changes": "list what a night added, replaced and removed, and check its yield",
    "annotate": "add columns to filter on, and groups of near copies, with an image-text model",
    "export": "turn harvests into Parquet, WebDataset shards or an image folder",
    "search": "find pictures in a harvest by words, or by another picture",
    "forget": "take a link, a site or a picture out of harvests",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SetupError(f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if arguments[0] == "crawl":
        return int(importlib.import_module("imgspider.cli.crawl").run_scrapy(arguments[1:]))
    if arguments[0] in COMMANDS:
        name = arguments.pop(0)
        parser = _Parser(prog=f"imgspider {name}", description=COMMANDS[name].capitalize() + ".")
    else:
        name = "preview"
        parser = _Parser(
            prog="imgspider",
            description="Print a link's preview as JSON.",
            epilog="other commands:\n" + "\n".join(f"  imgspider {name:8} {text}" for name, text in COMMANDS.items()),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=f"imgspider {__version__}")
    command = importlib.import_module(f"imgspider.cli.{name}")
    command.add_arguments(parser)
    stopped_by = int(signal.SIGINT)

    def unwind(number: int, _: object) -> None:
        """As Ctrl-C does, so that no temporary file stays. Crawls and the service set their own handlers."""
        nonlocal stopped_by
        stopped_by = number
        raise KeyboardInterrupt

    usual = signal.signal(signal.SIGTERM, unwind)
    try:
        return int(command.run(parser.parse_args(arguments)))
    except SetupError as error:
        print(f"imgspider: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        print(f"imgspider: {error.filename or 'error'}: {error.strerror or error}.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + stopped_by
    finally:
        signal.signal(signal.SIGTERM, usual)
