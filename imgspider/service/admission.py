"""Which new fetches there is room for. One caller or one host may use all that is idle, but not the last of it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager


class OverloadedError(Exception):
    pass


class OverShareError(OverloadedError):
    """There is room, but it is kept for other callers and hosts."""


class Admission:
    def __init__(self, most: int) -> None:
        self._most = most
        self._callers: Counter[str] = Counter()
        self._hosts: Counter[str] = Counter()
        self.active = 0

    @contextmanager
    def admitted(self, caller: str, host: str) -> Iterator[None]:
        """Raises OverloadedError."""
        free = self._most - self.active
        if free <= 0:
            raise OverloadedError
        # Each is refused once it holds this many times what is left for everyone else.
        if self._hosts[host] >= max(2, 2 * free) or self._callers[caller] >= max(2, 7 * free):
            raise OverShareError
        self._count(caller, host, 1)
        try:
            yield
        finally:
            self._count(caller, host, -1)

    def _count(self, caller: str, host: str, change: int) -> None:
        self.active += change
        for counts, name in ((self._callers, caller), (self._hosts, host)):
            counts[name] += change
            if not counts[name]:
                del counts[name]
