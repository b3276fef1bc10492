"""Values that are made once for all who wait for them, and kept for a while."""

import asyncio
import math
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class Memo(Generic[Key, Value]):
    """`lifetime` gives each value's seconds. An exception is passed to those who wait, and not kept."""

    def __init__(self, most: int, lifetime: Callable[[Value], float]) -> None:
        self._most, self._lifetime = most, lifetime
        self._entries: OrderedDict[Key, tuple[float, asyncio.Task[Value]]] = OrderedDict()

    async def get(self, key: Key, make: Callable[[], Coroutine[Any, Any, Value]]) -> Value:
        """A caller who is cancelled leaves the work to go on for the others."""
        task = self.task(key, make)
        return task.result() if task.done() else await asyncio.shield(task)

    def task(self, key: Key, make: Callable[[], Coroutine[Any, Any, Value]]) -> asyncio.Task[Value]:
        expires, task = self._entries.get(key, (0, None))
        if not task or expires <= time.monotonic():
            task = asyncio.create_task(make())
            task.add_done_callback(lambda done: self._settle(key, done))
            self._entries[key] = math.inf, task
            self._entries.move_to_end(key)
            if len(self._entries) > self._most:
                self._entries.popitem(last=False)
        return task

    def peek(self, key: Key) -> Value | None:
        """The value, if it is ready."""
        expires, task = self._entries.get(key, (0, None))
        return task.result() if task and time.monotonic() < expires < math.inf else None

    def forget(self, key: Key) -> None:
        self._entries.pop(key, None)

    def _settle(self, key: Key, task: asyncio.Task[Value]) -> None:
        seconds = 0 if task.cancelled() or task.exception() else self._lifetime(task.result())
        if self._entries.get(key, (0, None))[1] is task:
            self._entries[key] = time.monotonic() + seconds, task
