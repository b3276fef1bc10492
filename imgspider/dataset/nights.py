"""The other nights of a harvest, as its state knows them."""

import contextlib
from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice
from pathlib import Path

import orjson

from imgspider.resolver.outputs import Output
from imgspider.storage.locations import Location
from imgspider.storage.state import CrawlState

_MOST_EARLIER = 7


def earlier_nights(old: Sequence[Output], new: Sequence[Output]) -> list[Output]:
    """Those before `old` that have any of the sites of either, the earliest first."""
    own = {each.place for each in old}
    found: list[Output] = []
    for latest_first in _known_to(old):
        before = dropwhile(lambda each: each.place not in own, latest_first)
        found += islice(_others_alike(before, [*old, *new]), _MOST_EARLIER)
    return found[::-1]


def other_nights(outputs: Sequence[Output]) -> Iterator[Output]:
    """Those that have any of the same sites, the latest first."""
    for latest_first in _known_to(outputs):
        yield from _others_alike(iter(latest_first), outputs)


def _known_to(outputs: Sequence[Output]) -> Iterator[list[Output]]:
    for path in {Path(manifest.state) for each in outputs for manifest in each.manifests() if manifest.state}:
        if path.is_file():
            with contextlib.closing(CrawlState(path, 0)) as state:
                names = state.places("outputs")
            yield [Output(Location.of(name)) for name in names]


def _others_alike(nights: Iterator[Output], given: Sequence[Output]) -> Iterator[Output]:
    places, sites = {each.place for each in given}, set().union(*map(_sites_in, given))
    return (each for each in nights if each.place not in places and _sites_in(each) & sites)


def _sites_in(output: Output) -> set[str]:
    """None for a folder that has been deleted, or whose run was killed."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        return set(orjson.loads((output.home / "summary.json").read())["sites"])
    return set()
