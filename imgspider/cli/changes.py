"""`imgspider changes`."""

import argparse
from collections import Counter

import orjson

from imgspider.dataset.changes import compare
from imgspider.resolver.outputs import Record, find_outputs, unfinished, warn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("old", metavar="OLD", nargs="+", help="the output folder of the night before, or of several")
    parser.add_argument("new", metavar="NEW", help="that of the night to judge")
    parser.add_argument("--check", action="store_true", help="exit with 1 if a site's yield has collapsed")


def run(options: argparse.Namespace) -> int:
    counts = Counter(dict.fromkeys(("added", "replaced", "removed", "opted_out"), 0))

    def report(change: Record) -> None:
        counts[change["change"]] += 1
        print(orjson.dumps(change).decode())

    yields, untold = compare(find_outputs(options.old), new := find_outputs([options.new]), report)
    warn(", ".join(f"{count} {change.replace('_', ' ')}" for change, count in counts.items()) + ".")
    if untold:
        warn(f"{untold} more could not be told: a page or a host that may have them failed, or was not read.")
    faults = unfinished(new)
    faults += [
        f"{each.site} gave {each.now} pictures, down from {each.before}." for each in yields if each.has_collapsed
    ]
    if not (faults or any(each.now for each in yields)):
        faults.append(f"{options.new} has no pictures.")
    for fault in faults:
        warn(fault)
    return int(options.check and bool(faults))
