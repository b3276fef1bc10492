"""The worker processes, and the links that wait for them. Hosts take turns, and a worker that dies is replaced."""

import asyncio
import contextlib
import itertools
import logging
import os
import pickle
import signal
import socket
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial

from imgspider.children import Child
from imgspider.items import CandidateRecord
from imgspider.lookup.protocol import Answer, Assignment, Done, Progress, Query, Ready, Setup
from imgspider.previews.records import failed_preview
from imgspider.reasons import LinkError, Reason, SetupError
from imgspider.turns import Turns

logger = logging.getLogger(__name__)

_MOST_ATTEMPTS = 3
_CLOSE_SECONDS = 10


@dataclass(eq=False, slots=True)
class Lookup:
    query: Query
    number: int
    # None if there was no room for it.
    result: asyncio.Future[Answer | None] = field(default_factory=asyncio.Future)
    # The text and the pictures so far, and a future for their next change.
    partial: Answer | None = None
    changed: asyncio.Future[None] = field(default_factory=asyncio.Future)
    attempts: int = 0

    def update(self, news: Answer | CandidateRecord) -> None:
        if isinstance(news, Answer):
            self.partial = news
        elif self.partial:
            best_first = sorted([*self.partial.item.candidates, news], key=lambda each: -each.score)
            item = replace(self.partial.item, candidates=best_first)
            self.partial = self.partial._replace(item=item)
        changed, self.changed = self.changed, asyncio.Future()
        changed.set_result(None)

    def fail(self, reason: Reason, detail: str) -> None:
        self.result.set_result(Answer(failed_preview("none", self.query.page, LinkError(reason, detail))))


@dataclass(eq=False, slots=True)
class _Worker:
    room: int
    open: dict[int, Lookup] = field(default_factory=dict)
    outbox: asyncio.Queue[Assignment] = field(default_factory=asyncio.Queue)


class Pool:
    def __init__(self, setup: Setup) -> None:
        try:
            self._setup = pickle.dumps(setup)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise SetupError(f"Settings must be plain values; name a component by its import path ({error}).") from None
        self.children: set[Child] = set()
        self._workers: list[_Worker] = []
        self._keepers: list[asyncio.Task[None]] = []
        self._numbers = itertools.count(1)
        self._waiting: Turns[Lookup] = Turns()
        self._open_of: Counter[str] = Counter()
        self._is_stopping = False

    @property
    def running(self) -> int:
        return len(self._workers)

    async def start(self, count: int) -> None:
        """Raises SetupError."""
        for batch in (1, count - 1):  # the first alone, so that a bad setting is said once
            for child, room in await asyncio.gather(*(self._start_child() for _ in range(batch))):
                self._keepers.append(asyncio.create_task(self._keep(child, room)))
        await asyncio.sleep(0)

    def look_up(self, query: Query) -> Lookup:
        lookup = Lookup(query, next(self._numbers))
        self._waiting.add(query.page.host, lookup)
        self._hand_out()
        return lookup

    def give_up(self, lookup: Lookup) -> None:
        """It makes no further request, and its result is what it has by then."""
        lookup.attempts = _MOST_ATTEMPTS
        if self._waiting.remove(lookup.query.page.host, lookup):
            lookup.fail(Reason.TIMEOUT, "The link was given up before its turn.")
        for worker in self._workers:
            if lookup.number in worker.open:
                worker.outbox.put_nowait(Assignment(lookup.number, None))

    async def stop(self) -> None:
        self._is_stopping = True
        for child in self.children:
            with contextlib.suppress(OSError):
                child.socket.shutdown(socket.SHUT_WR)
        await asyncio.gather(*self._keepers)
        await asyncio.gather(*map(self._end, list(self.children)))
        self._hand_out()

    def _hand_out(self) -> None:
        while self._is_stopping and (lookup := self._waiting.take()):
            lookup.fail(Reason.INTERNAL, "The previewer was closed.")
        while self._waiting and (free := sum(each.room - len(each.open) for each in self._workers)) > 0:
            if not (lookup := self._waiting.take(partial(self._has_room, free))):
                return
            worker = min(self._workers, key=lambda each: len(each.open))
            worker.open[lookup.number] = lookup
            self._open_of[lookup.query.page.host] += 1
            lookup.attempts += 1
            worker.outbox.put_nowait(Assignment(lookup.number, lookup.query))

    def _has_room(self, free: int, host: str) -> bool:
        """A host may use what is idle, but not the last of it."""
        return self._open_of[host] < 2 * free

    def _close(self, worker: _Worker, number: int) -> Lookup:
        host = (lookup := worker.open.pop(number)).query.page.host
        self._open_of[host] -= 1
        if not self._open_of[host]:
            del self._open_of[host]
        return lookup

    async def _start_child(self) -> tuple[Child, int]:
        self.children.add(child := Child("imgspider.lookup.worker"))
        await child.send(self._setup)
        if isinstance(reply := await _receive(child), Ready):
            return child, reply.room
        await self._end(child)
        raise reply if isinstance(reply, SetupError) else SetupError("A worker did not start; see its output above.")

    async def _keep(self, child: Child, room: int) -> None:
        while True:
            await self._listen(child, _Worker(room))
            await self._end(child)
            if not self._is_stopping:
                logger.warning("A worker ended with status %s, and is being replaced.", child.process.returncode)
            if not (started := await self._start_again()):
                return
            child, room = started

    async def _start_again(self) -> tuple[Child, int] | None:
        while not self._is_stopping:
            try:
                return await self._start_child()
            except (SetupError, OSError) as error:
                logger.warning("No worker could be started: %s", error)
                while not self._workers and (lookup := self._waiting.take()):
                    lookup.fail(Reason.INTERNAL, f"No worker could be started: {error}")
                await asyncio.sleep(2)
        return None

    async def _listen(self, child: Child, worker: _Worker) -> None:
        async def send_all() -> None:
            while True:
                await child.send(pickle.dumps(await worker.outbox.get()))

        sending = asyncio.create_task(send_all())
        self._workers.append(worker)
        self._hand_out()
        while message := await _receive(child):
            if isinstance(message, Progress):
                worker.open[message.number].update(message.news)
            elif isinstance(message, Done):
                self._close(worker, message.number).result.set_result(message.answer)
                self._hand_out()
        sending.cancel()
        self._workers.remove(worker)
        for lookup in [self._close(worker, number) for number in list(worker.open)]:
            if lookup.attempts < _MOST_ATTEMPTS:
                self._waiting.add(lookup.query.page.host, lookup)
            else:
                lookup.fail(Reason.INTERNAL, "Each process that worked on this link was killed.")
        self._hand_out()

    async def _end(self, child: Child) -> None:
        with contextlib.suppress(TimeoutError):  # not in a thread, since none can be started as the interpreter exits
            async with asyncio.timeout(_CLOSE_SECONDS):
                while child.process.poll() is None:
                    await asyncio.sleep(0.01)
        with contextlib.suppress(OSError):
            os.killpg(child.process.pid, signal.SIGKILL)  # whatever it has left behind
        child.kill()
        self.children.discard(child)


async def _receive(child: Child) -> object:
    """The next message that is no line for the log."""
    while data := await child.receive():
        if not isinstance(message := pickle.loads(data), logging.LogRecord):
            return message
        if (log := logging.getLogger(message.name)).isEnabledFor(message.levelno):
            log.handle(message)
    return None
