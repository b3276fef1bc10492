"""Bound the memory that downloads hold together. Each has a cap, but dozens of large ones may come at once."""

import asyncio
import gc

_MEGABYTE = 1024 * 1024
_SHARED_BYTES = 64 * _MEGABYTE
_SMALL_BYTES = 3 * _MEGABYTE
_RESERVATIONS = 2
_COLLECT_AFTER_BYTES = 16 * _MEGABYTE


class NoMemoryError(Exception):
    """A large download was stopped for want of room. It is to be made again, with a reservation."""


class MemoryBudget:
    def __init__(self) -> None:
        self.reservations = asyncio.Semaphore(_RESERVATIONS)
        self._held = self._abandoned = 0

    def grow(self, before: int, after: int) -> bool:
        """Note that a body has grown. False if it is large and there is no room."""
        self._held += after - before
        return after <= _SMALL_BYTES or self._held <= _SHARED_BYTES

    def release(self, size: int, *, abandoned: bool) -> None:
        """A stopped download's buffer is left in a reference cycle, and the collector counts objects, not bytes."""
        self._held -= size
        self._abandoned += size * abandoned
        if self._abandoned > _COLLECT_AFTER_BYTES:
            self._abandoned = 0
            asyncio.get_running_loop().call_later(0.05, gc.collect)
