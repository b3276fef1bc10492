"""What a picture looks like at a glance: blank, a lone mark, a flat graphic or a photograph."""

from enum import StrEnum
from typing import cast

import blurhash
from PIL import Image, ImageChops

_SAMPLE = 48
_COARSE = bytes((value & 0xE0) | 0x10 for value in range(256))
_INK = bytes(255 * (value > 32) for value in range(256))

Colour = tuple[int, int, int]


class Style(StrEnum):
    BLANK = "blank"
    MARK = "mark"  # one flat emblem or word on a plain ground: how logos look
    FLAT = "flat"  # few colours, spread out: social cards, charts, screenshots
    RICH = "rich"


def appearance(pixels: Image.Image, transparent: bool) -> tuple[Style, str]:
    """The style, and the dominant colour as #rrggbb."""
    sample = pixels.resize((_SAMPLE, _SAMPLE), Image.Resampling.NEAREST)
    exact = cast("list[tuple[int, Colour]]", sample.getcolors(_SAMPLE**2 // 4))
    coarse = sorted(cast("list[tuple[int, Colour]]", _mapped(sample, _COARSE).getcolors(512)), reverse=True)
    share, colour = max(exact or [(0, coarse[0][1])])
    if share < _SAMPLE**2 / 5:
        share, colour = 0, _mean_near(sample, coarse[0][1])
    if len(coarse) <= 8 and all(high - low <= 8 for low, high in _ranges(pixels)):
        style = Style.BLANK
    elif not share or sum(count for count, _ in coarse[:4]) < 0.85 * _SAMPLE**2:
        style = Style.RICH
    else:
        style = Style.MARK if _is_lone_mark(pixels, transparent) else Style.FLAT
    return style, "#{:02x}{:02x}{:02x}".format(*colour)


def _mapped(pixels: Image.Image, table: bytes) -> Image.Image:
    """As `point` does, which takes longer to prepare its table than to map so small a picture."""
    return Image.frombytes(pixels.mode, pixels.size, pixels.tobytes().translate(table))


def _ranges(pixels: Image.Image) -> tuple[tuple[int, int], ...]:
    return cast("tuple[tuple[int, int], ...]", pixels.getextrema())


def _difference(pixels: Image.Image, colour: Colour) -> Image.Image:
    """For each pixel, how far its furthest channel is from the colour."""
    red, green, blue = ImageChops.difference(pixels, Image.new("RGB", pixels.size, colour)).split()
    return ImageChops.lighter(ImageChops.lighter(red, green), blue)


def _mean_near(sample: Image.Image, colour: Colour) -> Colour:
    near = ImageChops.invert(_mapped(_difference(sample, colour), _INK))
    tinted = sample.copy()
    tinted.putalpha(near)
    red, green, blue, _ = cast("tuple[int, ...]", tinted.reduce(_SAMPLE).getpixel((0, 0)))
    return red, green, blue


def _is_lone_mark(pixels: Image.Image, transparent: bool) -> bool:
    """A logo sits in the middle with room around it. A designed card spreads lines of text over its area."""
    width, height = pixels.size
    ink = _mapped(_difference(pixels, cast("Colour", pixels.getpixel((0, 0)))), _INK)
    if not (box := ink.getbbox()):
        return False
    left, top, right, bottom = box
    centred = abs(left + right - width) < 0.15 * width and abs(top + bottom - height) < 0.2 * height
    lines = bytes(ink.getprojection()[1]).replace(b"\0", b" ").split()
    if not centred or len(lines) > 2:
        return False
    squarish = max(width, height) < 1.25 * min(width, height)
    emblem = right - left < 0.6 * width and max(map(len, lines)) > 0.12 * height
    return transparent or squarish or emblem


def placeholder_hash(pixels: Image.Image) -> str:
    """A BlurHash, to paint while the thumbnail loads."""
    across, down = (4, 3) if pixels.width >= pixels.height else (3, 4)
    return str(blurhash.encode(pixels.resize((12, 12), Image.Resampling.BOX), across, down))
