"""`imgspider forget`."""

import argparse
import contextlib
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

from imgspider.cli.outputs import add_output_arguments
from imgspider.dataset import forget, similar
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.output import find_outputs, warn
from imgspider.dataset.selection import fingerprint_of
from imgspider.locations import Location
from imgspider.reasons import SetupError
from imgspider.storage.state import CrawlState, parts_folder
from imgspider.storage.takedowns import Takedowns
from imgspider.urls import InvalidUrlError, domain_in, parse_link

_MOST_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser, "+")
    for flag, name, text in (
        ("--url", "URL", "a page or a picture"),
        ("--site", "HOST", "everything on or from this host and its subdomains"),
        ("--image", "FILE", "this picture and its near copies"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=name, help=f"{text}; may be repeated")
    parser.add_argument("--state", type=Path, metavar="FILE", help="the IMGSPIDER_STATE in which to keep it out")
    parser.add_argument("--yes", action="store_true", help="do not ask")


def run(options: argparse.Namespace) -> int:
    takedowns = _takedowns(options)
    states = [options.state, *parts_folder(options.state).glob("*.sqlite3")] if options.state else []
    if states and not states[-1].is_file():
        raise SetupError(f"--state {options.state} does not exist; name the file that the crawls use.")
    with Catalog(find_outputs(options.output, options.store)) as catalog:
        plan = forget.make_plan(catalog, takedowns)
        for url in islice(dict.fromkeys(plan.records.values()), _MOST_LISTED):
            print(f"  {url!a}"[:300].replace("'", ""))
        print(
            f"To remove: {len(plan.records)} records and the files of {len(plan.files)} pictures. "
            f"{plan.previews_changed} other previews lose a picture."
        )
        if not (plan.records or plan.files or plan.previews_changed or states):
            return 0
        if not (options.yes or _is_confirmed()):
            warn("nothing was removed; answer yes, or give --yes.")
            return 1
        # Its other sizes, and a site's pictures on other hosts, must not come back under their own addresses.
        kept_out = replace(
            takedowns, urls=takedowns.urls | {url for url in plan.records.values() if not takedowns.covers(url)}
        )
        for path in states:
            with contextlib.closing(CrawlState(path, 0)) as state:
                state.forget(kept_out, plan.records, plan.files)
        forget.carry_out(catalog, plan)
        for folder in {Location.of(name) for name in options.output} | {each.folder for each in catalog.outputs}:
            similar.remove_from_indexes(folder, plan.files)
            (folder / "report.html").delete()
        forget.finish(catalog)
    print("Done. Exports and feeds that were made earlier are as they were.")
    return 0


def _takedowns(options: argparse.Namespace) -> Takedowns:
    if not (options.url or options.site or options.image):
        raise SetupError("Say what to forget, with --url, --site or --image.")
    try:
        urls = {form for url in options.url for link in [parse_link(url)] for form in (link.url, link.shown)}
        sites = set(map(domain_in, options.site))
    except InvalidUrlError as error:
        raise SetupError(f"{error.shown}: {error}") from None
    return Takedowns(urls, sites, [fingerprint_of(Location.of(name)) for name in options.image])


def _is_confirmed() -> bool:
    print("Remove them for good? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
