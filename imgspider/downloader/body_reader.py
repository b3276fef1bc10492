"""Watch a response's body as it arrives, and hang up once there is enough of it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from scrapy.http import Headers

from imgspider.downloader import decompress

CUT = "cut"  # a response flag: the body is only the start of what the server had

# Reading this much more is cheaper than losing the connection.
_WORTH_DRAINING = 32 * 1024
_LARGEST_BLOCK = 256 * 1024
_MOST_SNIFFED = 512 * 1024


@dataclass(frozen=True, slots=True)
class BodyLimit:
    """How much of a body is wanted.

    `decide` sees the first bytes, the headers and the whole length if that is known. It answers with
    a number of bytes, or with None to be asked again when more have come. Of a body that had to be
    cut, only the first `useful_part` bytes are kept.
    """

    ceiling: int
    decide: Callable[[bytes, Headers, int | None], int | None] | None = None
    useful_part: int = sys.maxsize


class BodyReader:
    """The client keeps the bytes as they were sent. This keeps a copy only of what it has to decompress."""

    def __init__(self, limit: BodyLimit) -> None:
        self._limit = limit
        self._wanted = limit.ceiling
        self._headers = Headers()
        self._encoding = b""
        self._decode: decompress.Step | None = None
        self._expected: int | None = None
        self._received = 0
        # The bytes that wait for a decision, and how many there must be before it is asked for again.
        self._start: bytearray | None = bytearray() if limit.decide else None
        self._ask_at, self._room = 1, sys.maxsize
        self._decoded = bytearray()
        self.cut = False
        self.undecodable = False
        self.over_budget = False

    @property
    def size(self) -> int:
        """The bytes that are held for it, or are going to be."""
        return max(self._received + len(self._decoded), self.final_size or 0)

    @property
    def final_size(self) -> int | None:
        """Where it is known."""
        is_known = self._expected is not None and self._start is None and not self._decode
        return min(self._expected or 0, self._wanted + _WORTH_DRAINING) if is_known else None

    @property
    def has_enough(self) -> bool:
        return self.cut or (self._start is None and self._received >= self._wanted)

    def begin(self, headers: Headers, length: int | None) -> None:
        self._headers = headers
        self._expected = length
        self._encoding = b",".join(headers.getlist("Content-Encoding"))
        self._decode = decompress.decoder(self._encoding)

    def take(self, data: bytes, room: int = sys.maxsize) -> bool:
        """Whether to go on reading. Past `room`, nothing more is inflated and the body is over budget."""
        self._room = room
        self._received += len(data)
        try:
            if not (self.cut or self.undecodable):
                self._add(data)
        except decompress.ERRORS:
            self.undecodable = True
        if not self.cut and (len(self._decoded) > room or (self.size > room and not self._is_nearly_over())):
            self.over_budget = True
            return False
        return not (self.cut or self.undecodable) or self._is_nearly_over()

    def body(self, as_sent: bytes) -> bytes:
        if self._decode and self._start:
            self._ask_at = 0  # it ended before the question was asked again
            self.take(b"")
        end = min(self._wanted, self._limit.useful_part) if self.cut else None
        return bytes(memoryview(self._decoded)[:end]) if self._decode else as_sent[:end]

    def _is_nearly_over(self) -> bool:
        return self._expected is not None and self._expected - self._received <= _WORTH_DRAINING

    def _add(self, data: bytes) -> None:
        if self._start is not None:
            self._start += data
            if len(self._start) < self._ask_at or not self._decide(data := bytes(self._start)):
                return
            self._start = None
        if self._decode:
            most = min(self._wanted, self._room) + _WORTH_DRAINING - len(self._decoded)
            self._decoded += self._decode(data, max(most, _WORTH_DRAINING))
            # An endless stream of empty blocks adds nothing to the body.
            self.cut = len(self._decoded) > self._wanted or self._received > 2 * self._wanted + _LARGEST_BLOCK
        elif self._received > self._wanted:
            self.cut = not (self._is_nearly_over() and (self._expected or 0) <= self._limit.ceiling)

    def _decide(self, start: bytes) -> bool:
        """A decoder of its own peeks at the start, so that a bomb is not inflated before it is known for a page."""
        assert self._limit.decide
        peek = decompress.decoder(self._encoding)
        head = peek(start, _MOST_SNIFFED) if peek else start
        wanted = self._limit.decide(head, self._headers, None if peek else self._expected)
        if wanted is not None:
            self._wanted = min(self._wanted, wanted)
        elif self._ask_at and max(len(head), len(start)) < min(_MOST_SNIFFED, self._wanted):
            self._ask_at = 2 * len(start)
            return False
        return True
