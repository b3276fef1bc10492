"""Mend the faults of a file that a browser overlooks, and that no one could see in its picture."""

import io
import re
import struct
import zlib
from typing import NamedTuple

from PIL import Image

_PNG_SIGNATURE_BYTES = 8
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_MOST_CHUNKS = 100_000
_SCAN = re.compile(rb"\xff\xda\0([\x08\x0a\x0c\x0e])")
_END_OF_JPEG = b"\xff\xd9"
# A JPEG may lack the blocks of this many bytes, if they are all in its last row.
_MOST_LOST_BYTES = 600
_BLOCK, _LARGEST_UNIT = 8, 16
_NO_DATA = b"\x80"  # the grey of a block that never came


class Mended(NamedTuple):
    data: bytes
    # The corner where its missing end starts, as shares of the width and the height.
    lost: tuple[float, float] | None = None


def repaired(data: bytes, format_name: str) -> Mended | None:
    """None if there is nothing to try."""
    if format_name == "png":
        return Mended(_without_bad_chunks(data))
    if format_name != "jpeg" or data.endswith(_END_OF_JPEG):
        return None
    data = with_end_marker(data)
    try:
        return Mended(data) if _has_every_scan(data) else _if_nearly_whole(data)
    except (OSError, ValueError, SyntaxError):
        return None


def with_end_marker(jpeg: bytes) -> bytes:
    return jpeg.removesuffix(b"\xff") + _END_OF_JPEG


def _if_nearly_whole(data: bytes) -> Mended | None:
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        (width, height), is_progressive = image.size, image.info.get("progressive")
        image.draft("L", (max(1, width // _BLOCK), max(1, height // _BLOCK)))
        blocks = image.convert("L")
    last_row = (height - 1) // _LARGEST_UNIT * _LARGEST_UNIT
    values, across = blocks.tobytes(), blocks.width
    # The unit in which the data ends is half read, so it counts as lost too.
    whole = len(values[-across:].rstrip(_NO_DATA)) * width / across - _LARGEST_UNIT
    lost_bytes = len(data) * (1 - whole / width) * _LARGEST_UNIT / height
    above = last_row * blocks.height // height
    is_within_the_row = whole > 0 or (above and values[(above - 1) * across : above * across][-2:] != _NO_DATA * 2)
    if is_progressive or not is_within_the_row or lost_bytes > _MOST_LOST_BYTES + len(data) / 1000:
        return None
    return Mended(data, (max(0, whole) / width, last_row / height))


def cover(image: Image.Image, lost: tuple[float, float]) -> None:
    """Draw the last line above the missing corner down over it."""
    left, top = int(lost[0] * image.width), max(1, int(lost[1] * image.height) - 1)
    line = image.crop((left, top - 1, image.width, top))
    image.paste(line.resize((line.width, max(1, image.height - top))), (left, top))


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
