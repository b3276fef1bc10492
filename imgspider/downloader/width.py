"""How many requests are open at once. It follows what the line and the limit on open files can bear."""

import math
import resource
import time

from imgspider.downloader.gate import Gate
from imgspider.downloader.memory_budget import MemoryBudget

MOST_REQUESTS = 512
_LEAST_REQUESTS = 2
# For databases, records, child processes and the files that are being stored.
_FILES_FOR_THE_REST = 96
# Less than this is no line that is full, but hosts that say next to nothing.
_LEAST_BYTES_A_SECOND = 8000
_BYTES_FOR_HEADERS = 2000
_SHORTEST_ROUND, _LONGEST_ROUND = 0.4, 4


def most_connections() -> int:
    """Idle ones included. While one is being made, it may try two addresses."""
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return 2 * MOST_REQUESTS if files < 0 else max(4, min(2 * MOST_REQUESTS, (files - _FILES_FOR_THE_REST) * 2 // 3))


class Width:
    """It stays as it is unless `adjust` is called, as a crawl does several times a second."""

    def __init__(self, requests: int, timeout: float, memory: MemoryBudget) -> None:
        self._most, self._memory = most_connections() * 3 // 4, memory
        self.gate = Gate(min(requests, self._most))
        # A request that takes this long on average leaves room for the unlucky ones.
        self._safe_seconds = timeout / 10
        self.received = 0
        self._round_began, self._was_wanted = time.monotonic(), False
        self._best_rate = self._peak_rate = 0.0
        self._mean_seconds = self._mean_bytes = 0.0
        self._safe_width = self._first_width = self.gate.limit
        self._last_wide = -math.inf
        self.congested_seconds = 0.0

    def note_reply(self, seconds: float, size: int) -> None:
        self._mean_seconds += (seconds - self._mean_seconds) / 16
        self._mean_bytes += (size + _BYTES_FOR_HEADERS - self._mean_bytes) / 16

    def adjust(self, most: int, *, is_wanted: bool) -> None:
        """It grows while replies are quick, or while throughput grows with it."""
        self._was_wanted |= is_wanted
        now, gate = time.monotonic(), self.gate
        if gate.inside > self._first_width:
            self._last_wide = now
        if (taken := now - self._round_began) < min(_LONGEST_ROUND, max(_SHORTEST_ROUND, self._mean_seconds / 2)):
            return
        rate, self.received, self._round_began = self.received / taken, 0, now
        self._peak_rate = max(rate, self._peak_rate * 0.99**taken)
        seconds = max(self._mean_seconds, self._memory.arriving / max(rate, 1))
        if rate > max(_LEAST_BYTES_A_SECOND, self._peak_rate / 2):
            # Requests that wait for a dead host make no others slow, and so are not counted.
            size = max(self._mean_bytes, self._memory.arriving / max(1, gate.inside), 1)
            safe = max(_LEAST_REQUESTS, math.floor(0.8 * rate * self._safe_seconds / size))
            if seconds > self._safe_seconds and gate.inside > 1.25 * safe:
                self.congested_seconds, self._safe_width = self.congested_seconds + taken, safe
        pays = seconds < self._safe_seconds / 2 or rate > 1.25 * self._best_rate
        self._best_rate = max(rate, self._best_rate * 0.99**taken)
        if self._was_wanted and pays and not self._memory.is_tight:
            gate.set_limit(min(most, self._most, gate.limit * 3 // 2 + 1))
        elif gate.limit > most:
            gate.set_limit(most)
        self._was_wanted = False

    def takes_the_blame(self, congested_before: float, seconds: float) -> bool:
        """Whether a request that has just timed out may have lost to our others. If so, the width falls."""
        if self.congested_seconds - congested_before > seconds / 3:
            self.gate.set_limit(min(self.gate.limit, self._safe_width))
            return True
        # The line has room, yet all replies are late: many hosts share a proxy or a server, which we have crowded.
        if self._last_wide > time.monotonic() - seconds and self._mean_seconds > 2 * self._safe_seconds:
            self.gate.set_limit(min(self.gate.limit, self._first_width))
            return True
        return False

    def note_lack_of_files(self) -> None:
        self._most = max(_LEAST_REQUESTS, min(self._most, self.gate.inside * 3 // 4))
        self.gate.set_limit(min(self.gate.limit, self._most))
