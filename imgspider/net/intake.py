"""Take a response's body as it arrives, and hang up once there is enough of it."""

from collections.abc import Callable
from dataclasses import dataclass

from scrapy.http import Headers

from imgspider.net import decompress

CUT = "cut"  # a response flag: the body is only the start of what the server had

# Reading this much more is cheaper than losing the connection.
_WORTH_DRAINING = 32 * 1024
_LARGEST_BLOCK = 256 * 1024
_MOST_SNIFFED = 1024 * 1024


@dataclass(frozen=True, slots=True)
class Appetite:
    """How much of a body is wanted.

    `decide` sees the first bytes, the headers and the whole length if that is known. It answers with
    a number of bytes, or with None to be asked again when more have come.
    """

    ceiling: int
    decide: Callable[[bytes, Headers, int | None], int | None] | None = None


class Intake:
    def __init__(self, appetite: Appetite) -> None:
        self._appetite = appetite
        self._wanted = appetite.ceiling
        self._ask_at: int | None = 1 if appetite.decide else None
        self._headers = Headers()
        self._decode: decompress.Step | None = None
        self._body = bytearray()
        self._expected: int | None = None
        self._received = 0
        self.cut = False
        self.undecodable = False

    @property
    def body(self) -> bytes:
        return bytes(self._body)

    def begin(self, headers: Headers, length: object) -> None:
        self._headers = headers
        self._expected = length if isinstance(length, int) else None
        self._decode = decompress.decoder(b",".join(headers.getlist("Content-Encoding")))

    def take(self, data: bytes) -> bool:
        """Whether to go on reading."""
        self._received += len(data)
        if not (self.cut or self.undecodable):
            self._add(data)
        if not (self.cut or self.undecodable):
            # An endless stream of empty compressed blocks adds nothing to the body.
            self.cut = self._received > 2 * self._appetite.ceiling + _LARGEST_BLOCK
            return not self.cut
        return self._remaining_is_small()

    def _remaining_is_small(self) -> bool:
        return self._expected is not None and self._expected - self._received <= _WORTH_DRAINING

    def _add(self, data: bytes) -> None:
        try:
            self._body += self._decode(data, self._wanted + _WORTH_DRAINING) if self._decode else data
        except decompress.ERRORS:
            self.undecodable = True
        if self._ask_at is not None and len(self._body) >= self._ask_at and self._appetite.decide:
            head = bytes(self._body[:_MOST_SNIFFED])
            wanted = self._appetite.decide(head, self._headers, None if self._decode else self._expected)
            self._ask_at = 2 * len(head) if wanted is None and len(head) < _MOST_SNIFFED else None
            self._wanted = min(self._wanted, self._wanted if wanted is None else wanted)
        nearly_whole = (
            not self._decode and self._remaining_is_small() and (self._expected or 0) <= self._appetite.ceiling
        )
        if len(self._body) > self._wanted and not nearly_whole:
            del self._body[self._wanted :]
            self.cut = True
