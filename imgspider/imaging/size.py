"""A picture's format and size, from its first bytes."""

import io
import re
from functools import lru_cache
from typing import NamedTuple

import filetype
import imagesize

from imgspider.imaging import plugins

# Format names as records give them, by the extension that `filetype` reports.
_FORMATS = {"jpg": "jpeg", "apng": "png", "tif": "tiff"} | {
    name: name for name in ("png", "gif", "webp", "avif", "bmp", "ico")
}
_SVG_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?[^>]*+>|<!--(?>.*?-->)|<!DOCTYPE\s+svg[^>\[]*+(?:\[[^\]]*+\])?\s*>)*+<(?:svg:)?svg[\s>]",
    re.I | re.S,
)
_SVG_ATTRIBUTE = re.compile(rb"""\s(width|height|viewBox)\s*=\s*["']([^"']{0,80})""")
_SVG_LENGTH = re.compile(rb"\s*(\d{0,9}\.?\d{1,20})([a-z]*)\s*")
_PIXELS_PER_UNIT = {b"pt": 4 / 3, b"pc": 16, b"in": 96, b"cm": 96 / 2.54, b"mm": 96 / 25.4, b"em": 16}
_OS2_HEADER = b"\x0c\0\0\0"
SNIFF_BYTES = 4096


class Size(NamedTuple):
    width: int
    height: int

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def aspect(self) -> float:
        """Long side over short side."""
        return max(self) / min(self)

    @property
    def is_good(self) -> bool:
        """What the scheduler hunts for and the report counts."""
        return min(self) >= 200 and self.aspect <= 2

    def __str__(self) -> str:
        return f"{self.width}×{self.height}"


def image_format(head: bytes) -> str | None:
    """The name of a format that can be decoded, or None."""
    return "jpeg" if head.startswith(b"\xff\xd8\xff") else _format_of(head[:SNIFF_BYTES])


@lru_cache(maxsize=32)  # each step of a file's way asks
def _format_of(head: bytes) -> str | None:
    if {b"avif", b"avis"}.intersection(plugins.brands(head)):
        return "avif"
    if name := plugins.plugin_format(head):
        return name if plugins.is_installed(name) else None
    if match := filetype.image_match(head):
        return _FORMATS.get(match.extension)
    return "svg" if _SVG_START.match(head) else None


def probe_size(head: bytes) -> Size | None:
    """The size that the file's header states, or None when more bytes are needed.

    The rotation of a PNG, WebP or AVIF is known only from the whole file, so its two sides can still swap.
    """
    kind = image_format(head)
    if kind == "svg":
        return _svg_size(head)
    if kind == "jxl":
        return Size(*stated) if (stated := plugins.jxl_size(head)) else None
    if kind in (None, "ico", "heic"):
        return None
    if kind == "bmp" and head[14:18] == _OS2_HEADER:  # its sides have 16 bits, which imagesize reads as 32
        width, height = (int.from_bytes(head[at : at + 2], "little") for at in (18, 20))
        return Size(width, height) if width and height and len(head) >= 22 else None
    # imagesize fails on an AVIF with a rotation box if it is asked about rotation.
    width, height = imagesize.get(io.BytesIO(head), exif_rotation=kind != "avif")
    if kind == "webp" and head[12:16] == b"VP8 " and width > 0:
        width, height = width & 0x3FFF, height & 0x3FFF  # the top two bits are a scaling hint
    return Size(width, height) if width > 0 and height > 0 else None


def _svg_size(head: bytes) -> Size | None:
    start = _SVG_START.match(head)
    if not start or (end := head.find(b">", start.end() - 1)) < 0:
        return None
    stated = dict(_SVG_ATTRIBUTE.findall(head, start.end() - 1, end))
    box = [_svg_length(number) for number in stated.get(b"viewBox", b"").replace(b",", b" ").split()[2:]]
    box_width, box_height = box if len(box) == 2 and all(box) else (300, 150)  # a browser's default
    width, height = (_svg_length(stated.get(side, b"")) for side in (b"width", b"height"))
    width = width or (height * box_width / box_height if height else box_width)
    return Size(max(1, round(width)), max(1, round(height or width * box_height / box_width)))


def _svg_length(text: bytes) -> float:
    found = _SVG_LENGTH.fullmatch(text)
    return float(found[1]) * _PIXELS_PER_UNIT.get(found[2], 1) if found else 0
