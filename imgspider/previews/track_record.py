"""Whether something that costs requests has paid off on a site so far."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

_PROOFS = _TRIALS_AT_ONCE = 3


class TrackRecord:
    def __init__(self) -> None:
        self.hits = self._misses = self._in_a_row = 0
        self._trials = asyncio.Semaphore(_TRIALS_AT_ONCE)

    def note(self, paid: bool) -> None:
        self.hits, self._misses = self.hits + paid, self._misses + (not paid)
        self._in_a_row = self._in_a_row + 1 if paid else 0

    def take_back(self) -> None:
        """What looked like a hit was none."""
        self.hits -= 1
        self.note(False)

    @property
    def is_stopped(self) -> bool:
        return self._misses >= 4 + 3 * self.hits

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """Only a few try at once until it has proved itself, so that the others learn from them."""
        if self._in_a_row < _PROOFS:
            async with self._trials:
                if self._in_a_row < _PROOFS:
                    yield
                    return
        yield
