"""Child processes that run a function within limits. One that dies is replaced, and costs only its own task."""

import asyncio
import contextlib
import importlib
import logging
import os
import pickle
import resource
import signal
import sys
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from imgspider.children import Child, parent_connection, tune_memory
from imgspider.turns import Turns

logger = logging.getLogger(__name__)

Result = TypeVar("Result")


class Limits(NamedTuple):
    cpu_seconds: float
    memory: int | None = None


class ProcessDiedError(Exception):
    """It passed a limit, crashed, or was killed from outside."""


class ProcessPool:
    """Its owner says when a process is worth adding. Callers with different keys take turns."""

    def __init__(self, name: str, module: str, most: int, most_for_a_key: int | None = None) -> None:
        """`module` is imported before a process counts as ready, and `name` shows in the list of processes."""
        self._arguments, self.most, self._most_for_a_key = (name, module), most, most_for_a_key or most
        self._children: set[Child] = set()
        self._idle: list[Child] = []
        self._starting: set[asyncio.Task[None]] = set()
        self._waiting: Turns[tuple[str, asyncio.Future[Child]]] = Turns()
        self._busy: Counter[str] = Counter()
        self._is_closed = False

    def __len__(self) -> int:
        return len(self._children)

    @property
    def ready(self) -> int:
        return len(self._children) - len(self._starting)

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def grow(self) -> None:
        if len(self._children) >= self.most or self._is_closed:
            return
        try:
            self._children.add(child := Child(__name__, *self._arguments, is_quiet=True))
        except OSError as error:
            if self._waiting and not self._children:
                logger.warning("No %s can be started (%s). Trying again in a second.", self._arguments[0], error)
                asyncio.get_running_loop().call_later(1, self.grow)
            return
        self._starting.add(starting := asyncio.create_task(self._offer_when_ready(child)))
        starting.add_done_callback(self._starting.discard)

    async def warm_up(self) -> None:
        for _ in range(self.most):
            self.grow()
        await asyncio.gather(*self._starting)

    async def run(
        self, function: Callable[..., Result], *arguments: object, limits: Limits, key: str = "", slow: float = 3600
    ) -> Result:
        """Raises ProcessDiedError. A task that takes over `slow` seconds gets a process added beside it."""
        task, reply = pickle.dumps((function, arguments, *limits)), None
        child = await self._take(key)
        beside_a_slow_task = asyncio.get_running_loop().call_later(slow, self.grow)
        try:
            await child.send(task)
            reply = await child.receive()
        finally:
            beside_a_slow_task.cancel()
            self._busy -= Counter([key])
            self._offer(child) if reply else self._replace(child)
        if not reply:
            raise ProcessDiedError
        result: Result = pickle.loads(reply)
        return result

    async def _take(self, key: str) -> Child:
        for child in [each for each in self._idle if each.process.poll() is not None]:
            self._idle.remove(child)  # the system killed it while it was idle, which is no fault of this task
            self._replace(child)
        if self._idle and self._has_room(key):
            self._busy[key] += 1
            return self._idle.pop()
        self._waiting.add(key, waiter := (key, turn := asyncio.Future[Child]()))
        if not self._children:
            self.grow()
        try:
            return await turn
        except asyncio.CancelledError:
            if not self._waiting.remove(key, waiter) and not turn.cancelled():
                self._busy -= Counter([key])
                self._offer(turn.result())
            raise

    def _has_room(self, key: str) -> bool:
        return self._busy[key] < self._most_for_a_key

    def _offer(self, child: Child) -> None:
        while waiter := self._waiting.take(self._has_room):
            key, turn = waiter
            if not turn.cancelled():
                self._busy[key] += 1
                turn.set_result(child)
                return
        self._idle.append(child)

    def _replace(self, child: Child) -> None:
        child.kill()
        self._children.discard(child)
        self.grow()

    async def _offer_when_ready(self, child: Child) -> None:
        """Not sooner, or a task would wait for its imports while another process is free."""
        await child.receive()
        self._offer(child)

    def close(self) -> None:
        self._is_closed = True
        for starting in self._starting:
            starting.cancel()
        for child in self._children:
            child.kill()


def _serve() -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or NumPy starts a thread for each core, and each spins for a while
    parent: Any = parent_connection()
    importlib.import_module(sys.argv[-1])
    tune_memory()
    with contextlib.suppress(EOFError, ConnectionError):
        parent.send("ready")
        while True:
            function, arguments, seconds, memory = parent.recv()
            if memory:
                with contextlib.suppress(ValueError):  # macOS has no such limit
                    resource.setrlimit(resource.RLIMIT_DATA, (memory, resource.getrlimit(resource.RLIMIT_DATA)[1]))
            signal.setitimer(signal.ITIMER_PROF, seconds)  # it has no handler, so it also ends a call into C
            parent.send(function(*arguments))


if __name__ == "__main__":
    _serve()
