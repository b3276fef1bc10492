"""The caller's side of the Python API. The engine runs in a child process.

Twisted's reactor is global, cannot be restarted and does not survive a fork. In a process of its own it leaves the
caller's event loop, logging and signal handlers alone, and a page that is slow to parse holds up none of its threads.
"""

import contextlib
import itertools
import logging
import os
import pickle
import signal
import subprocess
import threading
import weakref
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, InvalidStateError
from typing import Any

from imgspider.children import start_connected_child
from imgspider.config.arguments import CRAWL_ARGUMENTS, Arguments
from imgspider.items import PreviewItem
from imgspider.reasons import Reason, SetupError
from imgspider.record_format import Status, record_id
from imgspider.urls.parsing import without_secrets

_CLOSE_SECONDS = 10
_clients: "weakref.WeakSet[EngineClient]" = weakref.WeakSet()


class _Engine:
    """One child process, and the thread that reads its answers."""

    def __init__(self, start: bytes) -> None:
        self._process, self.connection = start_connected_child("imgspider.api.engine")
        self._pid = os.getpid()
        self._numbers = itertools.count()
        self._waiting: dict[int, tuple[str, Future[PreviewItem]]] = {}
        self._sending = threading.Lock()
        self._ready: Future[None] = Future()
        self.is_running = True
        self._reader = threading.Thread(target=self._read, name="imgspider", daemon=True)
        self._reader.start()
        try:
            with contextlib.suppress(OSError):
                self.connection.send_bytes(start)
            self._ready.result()
        except BaseException:
            self.close()
            raise

    def submit(self, url: str, arguments: Mapping[str, Any]) -> Future[PreviewItem]:
        future: Future[PreviewItem] = Future()
        with self._sending:
            self._waiting[number := next(self._numbers)] = url, future
            with contextlib.suppress(OSError):
                self.connection.send((number, url, arguments))
        future.add_done_callback(lambda _: self._cancel(number) if future.cancelled() else None)
        if not self.is_running:
            self._fail_waiting()
        return future

    def _cancel(self, number: int) -> None:
        with self._sending, contextlib.suppress(OSError):
            if self._waiting.pop(number, None):
                self.connection.send((number,))

    def _read(self) -> None:
        try:
            with contextlib.suppress(EOFError, OSError):
                while True:
                    self._receive(self.connection.recv())
        finally:
            self.is_running = False
            if not self._ready.done():
                self._ready.set_exception(SetupError("The engine's process did not start; see its output above."))
            self._fail_waiting()

    def _receive(self, message: object) -> None:
        match message:
            case (int() as number, PreviewItem() as item):
                with contextlib.suppress(KeyError, InvalidStateError):  # the caller was cancelled
                    self._waiting.pop(number)[1].set_result(item)
            case logging.LogRecord():
                if (logger := logging.getLogger(message.name)).isEnabledFor(message.levelno):
                    logger.handle(message)
            case SetupError():
                self._ready.set_exception(message)
            case _:
                self._ready.set_result(None)

    def _fail_waiting(self) -> None:
        with contextlib.suppress(KeyError):
            while True:
                url, future = self._waiting.popitem()[1]
                shown = without_secrets(url) or "(blank)"
                item = PreviewItem(id=record_id("preview", shown), crawl_id="none", url=shown, status=Status.FAILED)
                item.reason, item.detail = Reason.INTERNAL, "The previewer was closed, or its process was killed."
                with contextlib.suppress(InvalidStateError):
                    future.set_result(item)

    def close(self) -> None:
        if self._pid != os.getpid():
            return
        with self._sending, contextlib.suppress(OSError):
            self.connection.send(None)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLOSE_SECONDS)
        with contextlib.suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)  # whatever it has left behind
        self._process.wait()
        if threading.current_thread() is not self._reader:
            self._reader.join()
        self.connection.close()


class EngineClient:
    """Starts the engine on first use, and again if it has died or this process has been forked."""

    def __init__(self, settings: Mapping[str, Any], arguments: Mapping[str, Any]) -> None:
        _check(arguments)
        try:
            self._start = pickle.dumps((dict(settings), dict(arguments)))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise SetupError(f"Settings must be plain values; name a component by its import path ({error}).") from None
        self._engine: _Engine | None = None
        self._starting = threading.Lock()
        self._closed = False
        _clients.add(self)

    @property
    def is_running(self) -> bool:
        return bool(self._engine and self._engine.is_running)

    def start(self) -> _Engine:
        with self._starting:
            if self._closed:
                raise RuntimeError("The previewer is closed.")
            if not (self._engine and self._engine.is_running):
                self._stop()
                self._engine = _Engine(self._start)
                self._close_engine = weakref.finalize(self, self._engine.close)
            return self._engine

    def submit(self, urls: Iterable[str], arguments: Mapping[str, Any]) -> list[Future[PreviewItem]]:
        if isinstance(urls, str):
            raise TypeError("preview_many takes a list of links; for one, use preview.")
        _check(arguments)
        if "cookies" in arguments:
            raise SetupError("cookies is an argument of the previewer, not of one call.")
        engine = self.start()
        return [engine.submit(str(url), arguments) for url in urls]

    def close(self) -> None:
        with self._starting:
            self._closed = True
            self._stop()

    def _stop(self) -> None:
        if self._engine:
            self._close_engine()
            self._engine = None

    def forget_engine(self) -> None:
        """After a fork the engine is the parent's, and a lock may be held by a thread that is gone."""
        self._starting = threading.Lock()
        if self._engine:
            self._close_engine.detach()
            self._engine.connection.close()
            self._engine = None


def _check(arguments: Mapping[str, Any]) -> None:
    if crawl_only := CRAWL_ARGUMENTS.intersection(arguments):
        raise SetupError(f"{min(crawl_only)} is an argument for crawls; a previewer takes one link at a time.")
    if arguments:
        Arguments.parse(arguments)


def _after_fork() -> None:
    for client in _clients:
        client.forget_engine()


os.register_at_fork(after_in_child=_after_fork)
