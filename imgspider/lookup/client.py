"""A pool for callers in any thread, on any event loop or none.

Twisted's reactor is global, cannot be restarted and does not survive a fork. In a worker it leaves the caller's event
loop, logging and signal handlers alone, and a page that is slow to parse holds up none of its threads.
"""

import asyncio
import contextlib
import os
import threading
import time
import weakref
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, InvalidStateError, wait
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, cast

from pydantic import Field

from imgspider.config import values
from imgspider.config.arguments import CRAWL_ARGUMENTS, Arguments
from imgspider.config.values import language_tag
from imgspider.items import PreviewItem
from imgspider.lookup.pool import Lookup, Pool
from imgspider.lookup.protocol import Answer, Query, Setup
from imgspider.lookup.settings import lookup_settings
from imgspider.previews.records import failed_preview
from imgspider.reasons import LinkError, Reason, SetupError
from imgspider.seeds.links import seed

_SECONDS = Annotated[float, Field(ge=0, le=10**6)]
_clients: "weakref.WeakSet[PoolClient]" = weakref.WeakSet()
# After a fork these are the parent's. Collecting one would take its sockets out of the parent's event loop.
_inherited: list["_PoolThread"] = []


class _PoolThread:
    def __init__(self, setup: Setup) -> None:
        self.pool, self._loop = Pool(setup), asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="imgspider", daemon=True)
        self._thread.start()
        self.started = asyncio.run_coroutine_threadsafe(self.pool.start(1), self._loop)

    def submit(self, query: Query, deadline: float | None) -> Future[PreviewItem]:
        self._loop.call_soon_threadsafe(self._look_up, query, deadline, future := Future[PreviewItem]())
        return future

    def _look_up(self, query: Query, deadline: float | None, future: Future[PreviewItem]) -> None:
        def answer(item: PreviewItem) -> None:
            with contextlib.suppress(InvalidStateError):  # the caller was cancelled, or its time is up
                future.set_result(item)

        def give_up(_: object) -> None:
            if future.cancelled():
                with contextlib.suppress(RuntimeError):  # the loop is closed
                    self._loop.call_soon_threadsafe(self.pool.give_up, lookup)

        def answer_early() -> None:
            answer(_unfinished(lookup))
            self.pool.give_up(lookup)

        if not future.cancelled():
            (lookup := self.pool.look_up(query)).result.add_done_callback(
                lambda done: answer(cast("Answer", done.result()).item)
            )
            future.add_done_callback(give_up)
            if deadline is not None:
                timer = self._loop.call_later(deadline - time.monotonic(), answer_early)
                lookup.result.add_done_callback(lambda _: timer.cancel())

    async def _stop(self) -> None:
        await asyncio.gather(asyncio.wrap_future(self.started), return_exceptions=True)
        await self.pool.stop()

    def close(self) -> None:
        stopping = asyncio.run_coroutine_threadsafe(self._stop(), self._loop)
        stopping.add_done_callback(lambda _: self._loop.call_soon_threadsafe(self._loop.stop))
        if threading.current_thread() is not self._thread:
            self._thread.join()
            self._loop.close()


def _unfinished(lookup: Lookup) -> PreviewItem:
    if lookup.partial:
        detail = "The time was up before the pictures came."
        return replace(lookup.partial.item, candidates=[], pending=False, retryable=True, detail=detail)
    return failed_preview("none", lookup.query.page, LinkError(Reason.TIMEOUT, "The time was up before the page came."))


class PoolClient:
    """Starts the pool on first use, and again if this process has been forked."""

    def __init__(self, settings: Mapping[str, Any], arguments: Mapping[str, Any]) -> None:
        self._language = language_tag("language", (arguments := dict(arguments)).pop("language", None))
        self._timeout = _seconds(arguments.pop("timeout", None))
        _check(arguments)
        self._setup = Setup(partial(lookup_settings, dict(settings)), arguments)
        self._thread: _PoolThread | None = None
        self._starting, self._pid = threading.Lock(), os.getpid()
        self._is_closed = False
        _clients.add(self)

    @property
    def is_running(self) -> bool:
        return bool(self._thread and self._thread.started.done() and self._pid == os.getpid())

    def start(self, deadline: float | None = None) -> _PoolThread:
        """At the deadline it is given whether or not it is ready. Raises SetupError."""
        if self._pid != os.getpid():  # uWSGI forks without telling Python
            self.forget_pool()
        with self._starting:
            if self._is_closed:
                raise RuntimeError("The previewer is closed.")
            if not (thread := self._thread):
                thread = self._thread = _PoolThread(self._setup)
                self._close_thread = weakref.finalize(self, thread.close)
        if wait([thread.started], deadline and max(0, deadline - time.monotonic())).done and thread.started.exception():
            with self._starting:
                if self._thread is thread:
                    self._close_thread()
                    self._thread = None
            thread.started.result()
        return thread

    def deadline_for(self, timeout: float | None) -> float | None:
        seconds = self._timeout if timeout is None else _seconds(timeout)
        return None if seconds is None else time.monotonic() + seconds

    def submit(
        self, urls: Iterable[str], deadline: float | None, given: Mapping[str, Any]
    ) -> list[Future[PreviewItem]]:
        if isinstance(urls, str):
            raise TypeError("This takes a list of links; for one, use preview.")
        language = language_tag("language", (arguments := dict(given)).pop("language", None)) or self._language
        _check(arguments)
        if fixed := arguments.keys() & {"cookies", "archive", "missing"}:
            raise SetupError(f"{min(fixed)} is an argument of the previewer, not of one call.")
        asked = partial(Query, reports_progress=deadline is not None, wants_source=True)
        queries = [asked(*seed(str(url), Arguments()), arguments, language) for url in urls]
        thread = self.start(deadline)
        return [thread.submit(query, deadline) for query in queries]

    def close(self) -> None:
        if self._pid != os.getpid():
            self.forget_pool()
        with self._starting:
            self._is_closed = True
            if self._thread:
                self._close_thread()
                self._thread = None

    def forget_pool(self) -> None:
        """After a fork, when a lock may be held by a thread that is gone."""
        self._starting, self._pid = threading.Lock(), os.getpid()
        if self._thread:
            self._close_thread.detach()
            for child in self._thread.pool.children:
                child.socket.close()  # or the worker would outlive a parent that is killed
            _inherited.append(self._thread)
            self._thread = None


def _seconds(timeout: object) -> float | None:
    return None if timeout is None else float(values.read("timeout", timeout, _SECONDS))


def _check(arguments: Mapping[str, Any]) -> None:
    if crawl_only := CRAWL_ARGUMENTS.intersection(arguments):
        raise SetupError(f"{min(crawl_only)} is an argument for crawls; a previewer takes one link at a time.")
    if arguments:
        Arguments.parse(arguments)


def _after_fork() -> None:
    for client in _clients:
        client.forget_pool()


os.register_at_fork(after_in_child=_after_fork)
