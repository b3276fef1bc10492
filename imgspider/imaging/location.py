"""Take the place where a photo was made out of its file, and leave its pixels and its credits as they are."""

import contextlib
import io
import re
import struct
import zlib
from typing import Any

from PIL import ExifTags, Image, PngImagePlugin

from imgspider.imaging.rights import xmp_in

# EXIF is a TIFF structure in every format, and a file may hold several: one for each picture in it.
_TIFF = re.compile(rb"II\*\0|MM\0\*")
_GPS_TAG = 0x8825
_VALUE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}
_MOST_ENTRIES = 500
# In XMP, as an attribute or an element; and in the video at the end of a motion photo.
_AS_TEXT = re.compile(
    rb"""(?::(?:GPS|Gps)\w+|:L(?:at|ong?)itude)(?:\s*=\s*["']|>)([^"'<]{1,80})|\xa9xyz.{4}([+-][\d.+-]{6,40})""", re.S
)
_PNG_EXIF, _PNG_TEXT = (b"eXIf", b"exIf"), (b"tEXt", b"zTXt", b"iTXt")
# Converters write any of a photo's fields as PNG text, under names of their own. These alone are known to be harmless.
_HARMLESS = re.compile(
    r"(?:exif:|tiff:|dc:)?(?:Title|Author|Artist|Creator|(?:Image)?Description|Copyright|Rights|Disclaimer|Warning|"
    r"Software|Creation Time|License)|XML:com\.adobe\.xmp",
    re.I,
)
_CREDIT_TAGS = (ExifTags.Base.ImageDescription, ExifTags.Base.Artist, ExifTags.Base.Copyright)


def without_location(data: bytes) -> bytes:
    if data.startswith(b"\x89PNG"):
        return _png_without_location(data)
    return _blanked(data)


def _blanked(data: bytes) -> bytes:
    """Overwritten in place, so that every length and offset holds."""
    spans = [span for header in _TIFF.finditer(data) for span in _gps_spans(data, header.start())]
    has_text = b"<rdf:" in data or b"\xa9xyz" in data
    texts = [found.span(found.lastindex or 1) for found in _AS_TEXT.finditer(data)] if has_text else []
    if not (spans or texts):
        return data
    changed = bytearray(data)
    for filling, places in ((b"\0", spans), (b" ", texts)):
        for start, end in places:
            changed[start:end] = filling * len(changed[start:end])
    return bytes(changed)


def _gps_spans(data: bytes, base: int) -> list[tuple[int, int]]:
    """The GPS directory and its values. Zeroed, it is a directory with no entries."""
    order = "<" if data[base] == ord("I") else ">"

    def entries(at: int) -> list[tuple[int, ...]]:
        (count,) = struct.unpack_from(order + "H", data, at)
        return [
            struct.unpack_from(order + "HHII", data, at + 2 + 12 * n) for n in range(count * (count < _MOST_ENTRIES))
        ]

    with contextlib.suppress(struct.error):  # the four bytes were pixels
        for tag, kind, count, offset in entries(base + struct.unpack_from(order + "I", data, base + 4)[0]):
            if (tag, count) == (_GPS_TAG, 1) and kind in (4, 13) and offset >= 8:
                fields = entries(start := base + offset)
                values = [
                    (base + at, size) for _, of, n, at in fields if 4 < (size := n * _VALUE_BYTES.get(of, 1)) < 999
                ]
                is_gps = fields and all(each[0] < 64 for each in fields)
                return [(at, at + size) for at, size in [(start, 2 + 12 * len(fields)), *values] if is_gps]
    return []


def _png_without_location(data: bytes) -> bytes:
    chunks, at = [data[:8]], 8
    while at + 12 <= len(data):
        length, name = struct.unpack_from(">I4s", data, at)
        chunk, at = data[at : at + length + 12], at + length + 12
        if name in _PNG_TEXT and not _HARMLESS.fullmatch(chunk[8:].partition(b"\0")[0].decode("latin-1")):
            continue
        if name in (*_PNG_EXIF, *_PNG_TEXT):
            if (body := _blanked(chunk[4:-4])) != chunk[4:-4]:
                chunk = chunk[:4] + body + zlib.crc32(body).to_bytes(4)
            elif b"<rdf:" not in chunk and _AS_TEXT.search(xmp_in(data[:8] + chunk)):
                continue  # compressed XMP
        chunks.append(chunk)
    return b"".join([*chunks, data[at:]])


def credits_for(data: bytes, format_name: str) -> dict[str, Any]:
    """Options for Pillow's `save` that carry a file's maker, description and rights over to a new encoding."""
    exif, texts = Image.Exif(), PngImagePlugin.PngInfo()
    with contextlib.suppress(OSError, ValueError, SyntaxError), Image.open(io.BytesIO(data)) as image:
        exif.update({tag: value for tag, value in image.getexif().items() if tag in _CREDIT_TAGS})
        for name, text in getattr(image, "text", {}).items():
            if not name.startswith("XML:"):  # XMP may say that the pixels are still to be turned
                texts.add_itxt(name, text)
    return ({"exif": exif.tobytes()} if exif else {}) | ({"pnginfo": texts} if format_name == "png" else {})
