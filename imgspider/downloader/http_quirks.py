"""What browsers accept of HTTP/1 and Twisted does not."""

import re
from collections.abc import Callable

from twisted.web.http_headers import Headers

REDIRECTS = (301, 302, 303, 307, 308)
_STATUS = re.compile(rb".{0,4}HTTP(/1\.0)?\S*\s*(\d{3})?", re.I)
_CHUNK_SIZE = re.compile(rb"([\da-f]{1,15})[ \t]*(?:;.*)?", re.I)
_MOST_LINE_BYTES = 16 * 1024


def status_line(line: bytes) -> bytes:
    found = _STATUS.match(line.strip())
    return b"HTTP%b %b " % (found[1] or b"/1.1", found[2] or b"200") if found else line


def settle_framing(status: int, headers: Headers, framing: Headers, received: int) -> None:
    """Leave in `framing` only what says soundly where the body ends."""
    codings = b",".join(framing.getRawHeaders(b"transfer-encoding", [])).lower().replace(b" ", b"").split(b",")
    lengths = {each.strip() for each in b",".join(framing.getRawHeaders(b"content-length", [])).split(b",")}
    length = int(min(lengths)) if len(lengths) == 1 and min(lengths).isdigit() and len(min(lengths)) < 19 else None
    framing.removeHeader(b"transfer-encoding")
    is_chunked = b"chunked" in codings
    if status in REDIRECTS and headers.hasHeader(b"location") and (is_chunked or length is None or length > received):
        # Nobody reads a redirect's body, so it is not waited for.
        framing.setRawHeaders(b"content-length", [b"0"])
        framing.setRawHeaders(b"connection", [b"close"])
    elif is_chunked:
        framing.setRawHeaders(b"transfer-encoding", [b"chunked"])
    elif length is None and len(lengths) == 1:  # lengths that disagree stay an error, as in a browser
        framing.removeHeader(b"content-length")


class ChunkedDecoder:
    """Takes bare line feeds and padded sizes."""

    def __init__(self, on_data: Callable[[bytes], None], on_end: Callable[[bytes], None]) -> None:
        self._on_data, self._on_end = on_data, on_end
        self._rest, self._left = b"", 0
        self.has_last_chunk = self._is_over = False

    def dataReceived(self, data: bytes) -> None:
        data, at, pieces = self._rest + data, 0, []
        while at < len(data) and not self._is_over:
            if self._left:
                pieces.append(data[at : at + self._left])
                at, self._left = at + len(pieces[-1]), self._left - len(pieces[-1])
                continue
            if (end := data.find(b"\n", at)) < 0:
                break
            line, at = data[at:end].strip(), end + 1
            if self.has_last_chunk:
                self._is_over = not line
            elif line:
                if not (size := _CHUNK_SIZE.fullmatch(line)):
                    self._on_data(b"".join(pieces))
                    raise ValueError("bad chunk size")
                self._left = int(size[1], 16)
                self.has_last_chunk = not self._left
        self._rest = data[at:]
        if pieces:
            self._on_data(b"".join(pieces))
        if self._is_over:
            self._on_end(self._rest)
        elif len(self._rest) > _MOST_LINE_BYTES:
            raise ValueError("endless chunk size")
