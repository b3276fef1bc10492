"""A queue in which hosts take turns, so that one with many links cannot hold up the others."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Waiter = TypeVar("Waiter", bound=Hashable)


class Turns(Generic[Waiter]):
    def __init__(self) -> None:
        self._hosts: OrderedDict[str, OrderedDict[Waiter, None]] = OrderedDict()
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def add(self, host: str, waiter: Waiter) -> None:
        self._hosts.setdefault(host, OrderedDict())[waiter] = None
        self._count += 1

    def remove(self, host: str, waiter: Waiter) -> bool:
        """Whether it was waiting."""
        if waiter not in self._hosts.get(host, ()):
            return False
        del self._hosts[host][waiter]
        self._count -= 1
        if not self._hosts[host]:
            del self._hosts[host]
        return True

    def take(self, has_room: Callable[[str], bool] = lambda host: True) -> Waiter | None:
        """The oldest of the next host that has room."""
        if (host := next(filter(has_room, self._hosts), None)) is None:
            return None
        self._hosts.move_to_end(host)
        self.remove(host, waiter := next(iter(self._hosts[host])))
        return waiter
