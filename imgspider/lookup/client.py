"""A pool for callers in any thread, on any event loop or none.

Twisted's reactor is global, cannot be restarted and does not survive a fork. In a worker it leaves the caller's event
loop, logging and signal handlers alone, and a page that is slow to parse holds up none of its threads.
"""

import asyncio
import contextlib
import os
import threading
import weakref
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, InvalidStateError
from functools import partial
from typing import Any, cast

from imgspider.config.arguments import CRAWL_ARGUMENTS, Arguments
from imgspider.items import PreviewItem
from imgspider.lookup.pool import Pool
from imgspider.lookup.protocol import Answer, Query, Setup
from imgspider.lookup.settings import lookup_settings
from imgspider.reasons import SetupError
from imgspider.seeds.links import seed

_clients: "weakref.WeakSet[PoolClient]" = weakref.WeakSet()
# After a fork these are the parent's. Collecting one would take its sockets out of the parent's event loop.
_inherited: list["_PoolThread"] = []


class _PoolThread:
    def __init__(self, setup: Setup) -> None:
        self.pool, self._loop = Pool(setup), asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="imgspider", daemon=True)
        self._thread.start()
        try:
            asyncio.run_coroutine_threadsafe(self.pool.start(1), self._loop).result()
        except BaseException:
            self.close()
            raise

    def submit(self, query: Query) -> Future[PreviewItem]:
        self._loop.call_soon_threadsafe(self._look_up, query, future := Future[PreviewItem]())
        return future

    def _look_up(self, query: Query, future: Future[PreviewItem]) -> None:
        def answer(result: asyncio.Future[Answer | None]) -> None:
            with contextlib.suppress(InvalidStateError):  # the caller was cancelled
                future.set_result(cast("Answer", result.result()).item)

        def give_up(_: object) -> None:
            if future.cancelled():
                with contextlib.suppress(RuntimeError):  # the loop is closed
                    self._loop.call_soon_threadsafe(self.pool.give_up, lookup)

        if not future.cancelled():
            (lookup := self.pool.look_up(query)).result.add_done_callback(answer)
            future.add_done_callback(give_up)

    def close(self) -> None:
        stopping = asyncio.run_coroutine_threadsafe(self.pool.stop(), self._loop)
        stopping.add_done_callback(lambda _: self._loop.call_soon_threadsafe(self._loop.stop))
        if threading.current_thread() is not self._thread:
            self._thread.join()
            self._loop.close()


class PoolClient:
    """Starts the pool on first use, and again if this process has been forked."""

    def __init__(self, settings: Mapping[str, Any], arguments: Mapping[str, Any]) -> None:
        _check(arguments)
        self._setup = Setup(partial(lookup_settings, dict(settings)), dict(arguments))
        self._thread: _PoolThread | None = None
        self._starting = threading.Lock()
        self._is_closed = False
        _clients.add(self)

    @property
    def is_running(self) -> bool:
        return self._thread is not None

    def start(self) -> _PoolThread:
        with self._starting:
            if self._is_closed:
                raise RuntimeError("The previewer is closed.")
            if not self._thread:
                self._thread = _PoolThread(self._setup)
                self._close_thread = weakref.finalize(self, self._thread.close)
            return self._thread

    def submit(self, urls: Iterable[str], arguments: Mapping[str, Any]) -> list[Future[PreviewItem]]:
        if isinstance(urls, str):
            raise TypeError("This takes a list of links; for one, use preview.")
        _check(arguments)
        if "cookies" in arguments:
            raise SetupError("cookies is an argument of the previewer, not of one call.")
        queries = [Query(*seed(str(url), Arguments()), arguments) for url in urls]
        return list(map(self.start().submit, queries))

    def close(self) -> None:
        with self._starting:
            self._is_closed = True
            if self._thread:
                self._close_thread()
                self._thread = None

    def forget_pool(self) -> None:
        """After a fork, when a lock may be held by a thread that is gone."""
        self._starting = threading.Lock()
        if self._thread:
            self._close_thread.detach()
            for child in self._thread.pool.children:
                child.socket.close()  # or the worker would outlive a parent that is killed
            _inherited.append(self._thread)
            self._thread = None


def _check(arguments: Mapping[str, Any]) -> None:
    if crawl_only := CRAWL_ARGUMENTS.intersection(arguments):
        raise SetupError(f"{min(crawl_only)} is an argument for crawls; a previewer takes one link at a time.")
    if arguments:
        Arguments.parse(arguments)


def _after_fork() -> None:
    for client in _clients:
        client.forget_pool()


os.register_at_fork(after_in_child=_after_fork)
