"""`imgspider crawl`: `scrapy crawl preview`, from any folder."""

import os
import textwrap
from collections.abc import Sequence
from enum import Enum

_USAGE = """usage: imgspider crawl -a NAME=VALUE ... [-s SETTING=VALUE ...] [-o FEED]

Preview links, and harvest the images of pages and whole sites. The records go to output/.

examples:
  imgspider crawl -a url=https://example.com/post
  imgspider crawl -a urls_file=links.csv -a images=best
  imgspider crawl -a url=https://example.com -a depth=5 -s JOBDIR=job
  imgspider crawl -a archive=crawl.warc.gz -a missing=fetch

arguments, each given as -a NAME=VALUE:
{}

options:
  -s NAME=VALUE  A setting, such as IMGSPIDER_OUTPUT=FOLDER.
  -o FILE        Also write the records to this file, such as records.csv.

The other options of `scrapy crawl` work too; `scrapy crawl --help` lists them."""


def run_scrapy(options: Sequence[str]) -> int:
    """The options are Scrapy's own, so they are left for it to parse."""
    if {"-h", "--help"} & set(options):
        print(_USAGE.format("\n".join(_arguments())))
        return 0
    from scrapy.cmdline import execute

    os.environ.setdefault("SCRAPY_SETTINGS_MODULE", "imgspider.settings")
    execute(["scrapy", "crawl", "preview", *options])
    return 0


def _arguments() -> list[str]:
    from imgspider.config.arguments import Arguments

    lines = []
    for name, field in Arguments.model_fields.items():
        choices = (
            f" One of {', '.join(each.value for each in type(field.default))}."
            if isinstance(field.default, Enum)
            else ""
        )
        default = "" if field.default is None else f" Default: {str(field.default).lower()}."
        text = f"{field.description}{choices}{default}"
        lines.append(textwrap.fill(text, 100, initial_indent=f"  {name:13}", subsequent_indent=" " * 15))
    return lines
