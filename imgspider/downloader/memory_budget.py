"""One budget for what a crawler holds: bodies in flight, inflated bytes, files that wait, and the work on them."""

import asyncio
import contextlib
import gc
from collections.abc import AsyncIterator

_MEGABYTE = 1024 * 1024
_SHARED_BYTES = 64 * _MEGABYTE
_SMALL_BYTES = 3 * _MEGABYTE
_COLLECT_AFTER_BYTES = 16 * _MEGABYTE


class NoMemoryError(Exception):
    """A large download was stopped for want of room. It is to be made again, with a reservation."""


class MemoryBudget:
    """A small body and a small picture never wait, so ordinary links pass the large ones."""

    def __init__(self) -> None:
        self._reservations = asyncio.Semaphore(2)
        self._heavy_work = asyncio.Lock()
        self._held = self._waiting = self._abandoned = 0

    def room_for(self, size: int) -> int:
        """How large a body of this size may become."""
        return max(_SMALL_BYTES, size + _SHARED_BYTES - self._held - self._waiting)

    def grow(self, before: int, after: int) -> None:
        self._held += after - before

    def release(self, size: int, *, abandoned: bool) -> None:
        """Bodies and stopped downloads are left in reference cycles, and the collector counts objects, not bytes."""
        self._held -= size
        self._abandoned += size * (abandoned or size > _SMALL_BYTES)
        if self._abandoned > _COLLECT_AFTER_BYTES:
            self._abandoned = 0
            asyncio.get_running_loop().call_later(0.05, gc.collect)

    @contextlib.asynccontextmanager
    async def reservation(self) -> AsyncIterator[None]:
        """For a download that may pass the budget. It starts once the files before it have been dealt with."""
        async with self._reservations:
            await asyncio.sleep(0.05)  # the last one's file is on its way to be counted
            while self._waiting > _SHARED_BYTES // 2:
                await asyncio.sleep(0.05)
            yield

    @contextlib.asynccontextmanager
    async def working_on(self, size: int, *, is_heavy: bool) -> AsyncIterator[None]:
        """Heavy work, on a huge picture or in a process that draws, takes hundreds of megabytes: one at a time."""
        self._waiting += size
        try:
            async with self._heavy_work if is_heavy else contextlib.nullcontext():
                yield
        finally:
            self._waiting -= size
