"""Take a long stream of rows a few at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


def batched(things: Iterable[T], size: int) -> Iterator[list[T]]:
    """Python has its own only from 3.12."""
    rest = iter(things)
    while batch := list(islice(rest, size)):
        yield batch
