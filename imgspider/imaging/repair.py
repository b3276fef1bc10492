"""Mend the faults of a file that a browser overlooks. Nothing here makes up for a missing part of the picture."""

import re
import struct
import zlib

_PNG_SIGNATURE_BYTES = 8
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_MOST_CHUNKS = 100_000
_SCAN = re.compile(rb"\xff\xda\0([\x08\x0a\x0c\x0e])")
# The decoder reads a few bytes ahead of the last pixel.
_READ_AHEAD = bytes(8)


def repaired(data: bytes, format_name: str) -> bytes | None:
    """None if there is nothing to try."""
    if format_name == "png":
        return _without_bad_chunks(data)
    if format_name != "jpeg" or data.endswith(b"\xff\xd9"):
        return None
    data = data.removesuffix(b"\xff")
    return data + b"\xff\xd9" if _has_every_scan(data) else data + _READ_AHEAD


def _without_bad_chunks(data: bytes) -> bytes:
    """Drop text, and any other optional chunk whose checksum is wrong."""
    kept, at = [data[:_PNG_SIGNATURE_BYTES]], _PNG_SIGNATURE_BYTES
    while at + 12 <= len(data) and len(kept) < _MOST_CHUNKS:
        length, name = struct.unpack_from(">I4s", data, at)
        chunk, at = data[at : at + length + 12], at + length + 12
        is_optional = name[:1].islower()
        if not (is_optional and (name in _TEXT_CHUNKS or zlib.crc32(chunk[4:-4]) != int.from_bytes(chunk[-4:]))):
            kept.append(chunk)
    return b"".join(kept)


def _has_every_scan(data: bytes) -> bool:
    """Whether a progressive JPEG has come as far as the last bit of every component's finest detail."""
    if (frame := data.rfind(b"\xff\xc2\0")) < 0 or len(data) < frame + 10:
        return False
    finished = set()
    for scan in _SCAN.finditer(data, frame):
        header = data[scan.end() : scan.end() + scan[1][0] - 2]
        if len(header) == scan[1][0] - 2 and header[-2] == 63 and not header[-1] & 0x0F:
            finished.add(header[1])
    return len(finished) == data[frame + 9]
