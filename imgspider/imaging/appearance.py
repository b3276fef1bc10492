"""What a picture looks like at a glance: blank, a flat graphic or rich in colours."""

from enum import StrEnum
from typing import cast

from PIL import Image, ImageChops

_SAMPLE = 48
_COARSE = bytes((value & 0xE0) | 0x10 for value in range(256))
_INK = bytes(255 * (value > 32) for value in range(256))

Colour = tuple[int, int, int]


class Style(StrEnum):
    BLANK = "blank"
    FLAT = "flat"  # few colours, as a sprite sheet or a host's notice has
    RICH = "rich"


def appearance(pixels: Image.Image) -> tuple[Style, str]:
    """The style, and the dominant colour as #rrggbb."""
    sample = pixels.resize((_SAMPLE, _SAMPLE), Image.Resampling.NEAREST)
    exact = cast("list[tuple[int, Colour]]", sample.getcolors(_SAMPLE**2 // 4))
    coarse = sorted(cast("list[tuple[int, Colour]]", _mapped(sample, _COARSE).getcolors(512)), reverse=True)
    share, colour = max(exact or [(0, coarse[0][1])])
    if share < _SAMPLE**2 / 5:
        share, colour = 0, _mean_near(sample, coarse[0][1])
    if len(coarse) <= 8 and is_blank(pixels):
        style = Style.BLANK
    elif not share or sum(count for count, _ in coarse[:4]) < 0.85 * _SAMPLE**2:
        style = Style.RICH
    else:
        style = Style.FLAT
    return style, "#{:02x}{:02x}{:02x}".format(*colour)


def _mapped(pixels: Image.Image, table: bytes) -> Image.Image:
    """As `point` does, which takes longer to prepare its table than to map so small a picture."""
    return Image.frombytes(pixels.mode, pixels.size, pixels.tobytes().translate(table))


def is_blank(pixels: Image.Image) -> bool:
    return all(high - low <= 8 for low, high in cast("tuple[tuple[int, int], ...]", pixels.getextrema()))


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
