"""Undo Content-Encoding as the bytes arrive, never producing much more than is asked for.

Scrapy's middleware decodes after the download and drops a body that grows past the limit. Here a
cap must cut the page and keep its start, and sniffing needs the first bytes at once.
"""

import sys
import zlib
from collections.abc import Callable

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = b"gzip, deflate, br, zstd"
ERRORS = (zlib.error, brotli.error, zstd.ZstdError)

# Takes the next bytes and the most to give back. Once it has given that much, it is not called again.
Step = Callable[[bytes, int], bytes]


def decoder(content_encoding: bytes) -> Step | None:
    """None for a body that is not compressed, or has a label that browsers ignore too."""
    names = [name.strip() for name in content_encoding.lower().split(b",")]
    steps = [_STEPS[name]() for name in reversed(names) if name in _STEPS][:2]

    def decode(data: bytes, most: int) -> bytes:
        for step in steps:
            data = step(data, most)
        return data

    return decode if steps else None


def _inflate() -> Step:
    stream = None

    def step(data: bytes, most: int) -> bytes:
        nonlocal stream
        if data and (stream is None or (stream.eof and data[0] == 0x1F)):
            # "deflate" is sent both with and without its zlib header; gzip may come as several members.
            stream = zlib.decompressobj(47 if data[0] == 0x1F or data[0] & 0x0F == 8 else -15)
        if stream is None or stream.eof:
            return b""
        output = stream.decompress(data, most)
        while len(output) < most and stream.eof and (rest := stream.unused_data).startswith(b"\x1f"):
            stream = zlib.decompressobj(47)
            output += stream.decompress(rest, most - len(output))
        return output

    return step


def _unbrotli() -> Step:
    stream = brotli.Decompressor()
    return lambda data, most: b"" if stream.is_finished() else stream.process(data, output_buffer_limit=most)


def _unzstd() -> Step:
    stream = zstd.ZstdDecompressor()

    def step(data: bytes, most: int) -> bytes:
        nonlocal stream
        output = bytearray()
        while data and len(output) < most:
            if stream.eof:
                stream = zstd.ZstdDecompressor()
            output += stream.decompress(data, most - len(output))
            data = stream.unused_data if stream.eof else b""
        return bytes(output)

    return step


_STEPS = {b"gzip": _inflate, b"x-gzip": _inflate, b"deflate": _inflate, b"br": _unbrotli, b"zstd": _unzstd}
