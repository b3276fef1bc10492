"""A contact sheet: rows of small pictures under their headings, as one picture."""

import contextlib
import io
import math
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont, ImageOps

from imgspider.imaging.decode import decode
from imgspider.reasons import LinkError
from imgspider.storage.locations import Location

MOST_IMAGES = 500
_SIDE, _GAP, _LINE, _MOST_COLUMNS = 192, 8, 24, 8


def contact_sheet(sections: Sequence[tuple[str, Sequence[tuple[Location, str]]]], format_name: str) -> bytes:
    """Each section has a heading, and pictures with a label each."""
    columns = max(3, min(_MOST_COLUMNS, max((len(pictures) for _, pictures in sections), default=0)))
    across, down = _SIDE + _GAP, _SIDE + _LINE + _GAP
    heights = [_LINE + _GAP + math.ceil(len(pictures) / columns) * down for _, pictures in sections]
    sheet = Image.new("RGB", (_GAP + columns * across, _GAP + sum(heights)), "#e9ebe9")
    draw, top = ImageDraw.Draw(sheet), _GAP
    for (heading, pictures), height in zip(sections, heights, strict=True):
        _write(draw, (_GAP, top), heading, 18, sheet.width - 2 * _GAP)
        for number, (file, label) in enumerate(pictures):
            x, y = _GAP + number % columns * across, top + _LINE + _GAP // 2 + number // columns * down
            with contextlib.suppress(LinkError):  # a damaged file leaves a gap
                pixels = decode(file.read(), lambda size: _SIDE / max(size)).pixels
                sheet.paste(ImageOps.pad(pixels, (_SIDE, _SIDE), color="white"), (x, y))
            _write(draw, (x, y + _SIDE + 3), label, 13, _SIDE)
        top += height
    sheet.save(encoded := io.BytesIO(), format_name, quality=85)
    return encoded.getvalue()


def _write(draw: ImageDraw.ImageDraw, place: tuple[int, int], text: str, size: int, width: int) -> None:
    font, text = ImageFont.load_default(size), " ".join(text[:300].split())
    while draw.textlength(text, font) > width:
        text = text[:-2] + "…"
    draw.text(place, text, "#111", font)
