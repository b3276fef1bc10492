"""`imgspider forget`."""

import argparse
import contextlib
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path

from imgspider.cli.outputs import add_output_arguments
from imgspider.dataset.annotations.tables import remove_from_tables
from imgspider.dataset.annotations.vectors import remove_from_indexes
from imgspider.dataset.forget.erasure import erase, stopped_job
from imgspider.dataset.forget.inventory import Inventory
from imgspider.dataset.forget.plan import Plan, interrupted_files, make_plan
from imgspider.dataset.forget.rewriting import carry_out
from imgspider.reasons import SetupError
from imgspider.resolver.old_files import fingerprint_of
from imgspider.resolver.outputs import Output, find_outputs, in_store, is_readable, warn
from imgspider.resolver.verdicts import resolved
from imgspider.service.takedowns import CACHE_FILE, LINKS_FILE, ServiceTakedown
from imgspider.storage.locations import Location
from imgspider.storage.manifests import alone_in
from imgspider.storage.state import CrawlState
from imgspider.storage.takedowns import FORGOTTEN, Takedowns
from imgspider.urls.parsing import InvalidUrlError, domain_in, parse_link, without_secrets

_MOST_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_output_arguments(parser, "+")
    for flag, name, text in (
        ("--url", "URL", "a page or a picture"),
        ("--site", "HOST", "everything on or from this host and its subdomains"),
        ("--image", "FILE", "this picture and its near copies"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=name, help=f"{text}; may be repeated")
    parser.add_argument("--state", type=Path, metavar="FILE", help="an IMGSPIDER_STATE that the outputs do not name")
    parser.add_argument("--yes", action="store_true", help="do not ask")


def run(options: argparse.Namespace) -> int:
    takedowns, targets = _takedowns(options)
    held = Inventory()
    for name in options.output:
        is_served = (Location.of(name) / CACHE_FILE).is_file() or (Location.of(name) / LINKS_FILE).is_file()
        served = [Output(Location.of(name), Location.of(options.store) if options.store else None)]
        held.add_outputs(served if is_served else find_outputs([name], options.store))
    if options.state and not held.add_state(options.state):
        raise SetupError(f"--state {options.state} does not exist; name the file that the crawls use.")
    with contextlib.ExitStack() as stack:
        for folder in filter(None, {place.local for each in held.outputs for place in (each.folder, each.home)}):
            stack.enter_context(alone_in(folder))
        memories = [stack.enter_context(stopped_job(folder)) for folder in held.jobs]
        memories += [stack.enter_context(contextlib.closing(CrawlState(path, 0))).database for path in held.states]
        catalog = stack.enter_context(resolved(held.outputs))
        plan = make_plan(catalog, takedowns, memories)
        plan.stores |= {Location.of(name) for name in held.stores if is_readable(name)}
        services = _in_services(held, plan)
        plan.files |= (interrupted := interrupted_files(catalog, plan))
        _say_what_goes(held, plan, sum(map(len, services)))
        has_changes = bool(plan.records or plan.files or plan.previews_changed or any(services))
        earlier = Takedowns.load(*memories)  # what has been forgotten already is no mistake
        plan.matched |= {*earlier.urls, *earlier.sites, *filter(earlier.shows, takedowns.pictures)}
        is_known = interrupted or any(services)
        unmatched = [name for name, forms in targets.items() if not is_known and plan.matched.isdisjoint(forms)]
        later = " Later runs with this state or job leave it out." * bool(memories)
        for name in unmatched:
            warn(f"{name} matches nothing here.{later}")
        if not (has_changes or memories):
            return 1
        if not (options.yes or _is_confirmed()):
            warn("nothing was removed; answer yes, or give --yes.")
            return 1
        # Its other sizes, and a site's pictures on other hosts, must not come back under their own addresses.
        others = {url for url in plan.records.values() if not takedowns.covers(url)} - plan.reusable
        kept_out = replace(takedowns, urls=takedowns.urls | others)
        for database in memories:
            erase(database, kept_out, plan.records, plan.files)
        for place in (
            {Location.of(name) for name in options.output}
            | {each.folder for each in catalog.outputs}
            | {*catalog.homes}
        ):
            if plan.files:
                remove_from_indexes(place, plan.files, catalog.scratch)
                remove_from_tables(place, plan.files)
            (place / "report.html").delete()
        for service in services:
            service.carry_out()
        unchanged = _clear_archives(held, plan)
        carry_out(catalog, plan, held.jobs)
    feeds = [name for name in held.feeds if "://" in name or "%(" in name or Path(name).is_file()]
    out_of_reach = sorted([*feeds, *(name for name in held.stores if not is_readable(name))]) if has_changes else []
    for name in (out_of_reach := out_of_reach + unchanged):
        warn(f"{name} may still hold it, and cannot be changed from here; remove it there.")
    is_done = not (out_of_reach or unmatched)
    print(f"{'Done' if is_done else 'Done, but for the above'}. Exports that were made earlier are as they were.")
    return int(not is_done)


def _clear_archives(held: Inventory, plan: Plan) -> list[str]:
    """Gives those that could not be changed."""
    if not held.archives:
        return []
    from imgspider.downloader.archives.removal import remove_from

    def objection(url: str, sha256: str | None) -> str | None:
        is_gone = plan.covers(url) or (sha256 and (sha256 in plan.files or plan.is_shown_at(url)))
        return FORGOTTEN.detail if is_gone else None

    return [each for name in sorted(held.archives) for each in remove_from(name, objection)]


def _in_services(held: Inventory, plan: Plan) -> list[ServiceTakedown]:
    def read(path: str) -> bytes | None:
        return next((file.read() for store in plan.stores if (file := in_store(store, path)).is_file()), None)

    services = [ServiceTakedown(each.folder.local, plan.takedowns, read) for each in held.outputs if each.folder.local]
    plan.files.update(*(each.files for each in services))
    return services


def _say_what_goes(held: Inventory, plan: Plan, served: int) -> None:
    for url in islice(dict.fromkeys(plan.records.values()), _MOST_LISTED):
        print(f"  {url!a}"[:300].replace("'", ""))
    print(
        f"Records to remove: {len(plan.records)}. Pictures whose files go: {len(plan.files)}. "
        f"Other previews that lose a picture: {plan.previews_changed + served}."
    )
    places = {str(each.home) for each in held.outputs} | held.archives | set(map(str, held.states | held.jobs))
    if len(places) > 1:
        print("From:", ", ".join(sorted(places)))


def _takedowns(options: argparse.Namespace) -> tuple[Takedowns, dict[str, set[object]]]:
    """With the forms that each target has in it, by the name that it was given."""
    if not (options.url or options.site or options.image):
        raise SetupError("Say what to forget, with --url, --site or --image.")
    try:
        urls = {url: {link.url, link.shown} for url in options.url for link in [parse_link(url)]}
        sites = {name: domain_in(name) for name in options.site}
    except InvalidUrlError as error:
        raise SetupError(f"{error.shown}: {error}") from None
    pictures = {name: fingerprint_of(Location.of(name)) for name in options.image}
    targets: dict[str, set[object]] = {without_secrets(url): {*forms} for url, forms in urls.items()}
    targets |= {name: {each} for name, each in (*sites.items(), *pictures.items())}
    return Takedowns(set().union(*urls.values()), set(sites.values()), list(pictures.values())), targets


def _is_confirmed() -> bool:
    print("Remove them for good? [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
