"""One budget for what a crawler holds: bodies in flight, inflated bytes, files that wait, and the work on them."""

import asyncio
import contextlib
import gc
import sys
from collections.abc import AsyncIterator, Iterator

_MEGABYTE = 1024 * 1024
# A body of up to the first size may fill the budget up to the second.
_TINY_BYTES = 576 * 1024  # a site's robots.txt or tdmrep.json fits, since files that are held may wait for one
_USUAL_BYTES, _FOR_USUAL_BODIES = 3 * _MEGABYTE, 128 * _MEGABYTE
_FOR_LARGE_BODIES = 64 * _MEGABYTE
_COLLECT_AFTER_BYTES = 16 * _MEGABYTE


class NoMemoryError(Exception):
    """A download was stopped for want of room. It is to be made again, with a reservation."""

    def __init__(self, size: int | None) -> None:
        self.size = size


class MemoryBudget:
    """A tiny body never waits, and an ordinary one passes the large ones."""

    def __init__(self) -> None:
        self._large, self._usual = asyncio.Semaphore(2), asyncio.Lock()
        self._heavy_work = asyncio.Lock()
        # A body that has stated its length counts in full from its first bytes on.
        self.arriving = 0
        self.files_waiting = 0
        self._waiting = self._in_rows = self._reserved = self._abandoned = 0

    @property
    def _used(self) -> int:
        return max(self.arriving, self._reserved) + max(self._waiting, self._in_rows)

    @property
    def is_tight(self) -> bool:
        return self._used > _FOR_USUAL_BODIES * 3 // 4 or self._usual.locked()

    def room_for(self, size: int) -> int:
        """How large a body of this size may become."""
        others = self._used - size
        return max(_TINY_BYTES, min(_USUAL_BYTES, _FOR_USUAL_BODIES - others), _FOR_LARGE_BODIES - others)

    def release(self, size: int, *, abandoned: bool) -> None:
        """Bodies and stopped downloads are left in reference cycles, and the collector counts objects, not bytes."""
        self.arriving -= size
        self._note_garbage(size * (abandoned or size > _USUAL_BYTES))

    @contextlib.contextmanager
    def holding(self, size: int) -> Iterator[None]:
        """A row's file, from its download until its records are written."""
        self._in_rows += size
        try:
            yield
        finally:
            self._in_rows -= size
            self._note_garbage(size // 4 if size > _TINY_BYTES else 0)

    def _note_garbage(self, size: int) -> None:
        self._abandoned += size
        if self._abandoned > _COLLECT_AFTER_BYTES:
            self._abandoned = 0
            asyncio.get_running_loop().call_later(0.05, gc.collect)

    @contextlib.asynccontextmanager
    async def reservation(self, size: int | None) -> AsyncIterator[int]:
        """Wait until there is room for a body of this size, and give the size that it may have."""
        if size is None or size > _USUAL_BYTES:
            async with self._large:
                await asyncio.sleep(0.05)  # the last one's file is on its way to be counted
                while self._waiting > _FOR_LARGE_BODIES // 2:
                    await asyncio.sleep(0.05)
                yield sys.maxsize
            return
        async with self._usual:
            while self._used + size > _FOR_USUAL_BODIES:
                await asyncio.sleep(0.05)
        self._reserved += size
        try:
            yield size
        finally:
            self._reserved -= size

    @contextlib.asynccontextmanager
    async def working_on(self, size: int, *, is_heavy: bool) -> AsyncIterator[None]:
        """Heavy work, on a huge picture or in a process that draws, takes hundreds of megabytes: one at a time."""
        self._waiting += size
        self.files_waiting += 1
        try:
            async with self._heavy_work if is_heavy else contextlib.nullcontext():
                yield
        finally:
            self._waiting -= size
            self.files_waiting -= 1
