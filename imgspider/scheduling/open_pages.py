"""The pages that have been handed out and are not done."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from imgspider.storage.page_request import PageRequest

# Under a budget, at most this share of it is spent while one page is still open.
_LEAD = 1 / 40


@dataclass(slots=True)
class _Host:
    started: int = 0
    # Each open page, oldest first, with how many were started before it.
    open: dict[int, int] = field(default_factory=dict)


class OpenPages:
    """A page rich in images is slow, and empty ones are quick. Left alone, they would use up a budget before
    the rich page had shown its links or taught the order anything."""

    def __init__(self, per_host: Callable[[str], int], budget: int | None) -> None:
        self._per_host = per_host
        self._lead = max(1, int(budget * _LEAD)) if budget else math.inf
        self._hosts: dict[str, _Host] = {}
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def has_room(self, name: str) -> bool:
        if not (host := self._hosts.get(name)):
            return True
        return len(host.open) < self._per_host(name) and host.started - next(iter(host.open.values())) < self._lead

    def add(self, page: PageRequest) -> None:
        host = self._hosts.setdefault(page.host, _Host())
        host.open[id(page)] = host.started
        host.started += 1
        self._count += 1

    def remove(self, page: PageRequest) -> None:
        host = self._hosts[page.host]
        del host.open[id(page)]
        self._count -= 1
        if not host.open:
            del self._hosts[page.host]
