"""A semaphore whose limit can change."""

import asyncio
from collections import deque


class Gate:
    def __init__(self, limit: int) -> None:
        self.limit, self.inside = limit, 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    def set_limit(self, limit: int) -> None:
        """Those who are inside stay."""
        self.limit = limit
        self._admit()

    @property
    def is_full(self) -> bool:
        return self.inside >= self.limit

    async def enter(self) -> None:
        if not self.is_full:
            self.inside += 1
            return
        self._waiting.append(turn := asyncio.Future[None]())
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.leave()
            raise

    def leave(self) -> None:
        self.inside -= 1
        self._admit()

    def _admit(self) -> None:
        while self._waiting and not self.is_full:
            if not (turn := self._waiting.popleft()).cancelled():
                self.inside += 1
                turn.set_result(None)
