"""`scrapy crawl`, with one line for a bad argument and an exit status that tells when output was lost."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scrapy.commands import crawl

from imgspider.config.stock_settings import check_typed_settings
from imgspider.reasons import STORAGE_ERRORS, SetupError
from imgspider.runner import run_crawl


class Command(crawl.Command):
    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        with _one_line(opts):
            for name in ("url", "urls_file"):  # Scrapy would keep the last and say nothing
                if sum(given.startswith(f"{name}=") for given in opts.spargs) > 1:
                    raise SetupError(f"-a {name} is given twice; put several links in one file, for -a urls_file.")
            super().process_options(args, opts)
            assert self.settings is not None
            check_typed_settings(self.settings)

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        process = self.crawler_process
        assert process
        with _one_line(opts):
            if len(args) != 1:
                raise SetupError("Name the spider alone, and give a link as -a url=https://example.com.")
            if args[0] not in process.spider_loader.list():
                raise SetupError(f"There is no spider {args[0]!r}. Known: {', '.join(process.spider_loader.list())}.")
            self.exitcode = run_crawl(process, process.create_crawler(args[0]), opts.spargs)


@contextmanager
def _one_line(opts: argparse.Namespace) -> Iterator[None]:
    try:
        yield
    except SetupError as error:
        _say(str(error), opts)
        sys.exit(2)
    except STORAGE_ERRORS as error:
        _say(f"The output or the job state cannot be written: {getattr(error, 'strerror', None) or error}.", opts)
        sys.exit(1)


def _say(problem: str, opts: argparse.Namespace) -> None:
    """In the log too, which is all that scrapyd shows of a job."""
    print(line := f"imgspider: {problem}", file=sys.stderr)
    if name := opts.logfile or dict(each.partition("=")[::2] for each in opts.set).get("LOG_FILE"):
        with suppress(OSError), Path(name).open("a", encoding="utf-8", errors="replace") as log:
            print(line, file=log)
