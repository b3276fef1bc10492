"""Say how far a long command has come."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def with_progress(things: Iterable[T], total: int, name: str) -> Iterator[T]:
    is_live = sys.stderr.isatty()
    interval = 0.25 if is_live else 5
    due = time.monotonic() + interval
    for done, thing in enumerate(things, 1):
        yield thing
        if time.monotonic() >= due:
            print(f"{done:,} of {total:,} {name}", end="\033[K\r" if is_live else "\n", file=sys.stderr, flush=True)
            due = time.monotonic() + interval
