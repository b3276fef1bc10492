"""Distinct JPEGs of the sizes that tables of web pictures have."""

import io
import random
from functools import cache
from pathlib import Path

from PIL import Image, ImageOps

from tests.support.pictures import photo


def write_pictures(folder, count, widths, sources=None):
    """Generated ones or, from a folder of `sources`, collages of parts of two real pictures."""
    folder.mkdir()
    real = sorted(file for file in Path(sources).rglob("*.jpg") if min(_opened(file).size) >= 300) if sources else []
    for number in range(count):
        chance = random.Random(number)
        width = round(widths[0] * (widths[1] / widths[0]) ** chance.random())
        size = width, round(width * chance.choice((2 / 3, 2 / 3, 3 / 4, 9 / 16, 1)))
        data = _collage(chance, size, real) if real else photo(number, size, grain=20, quality=85)
        (folder / f"{number}.jpg").write_bytes(data)
    return folder


@cache
def _opened(file):
    with Image.open(file) as picture:
        return picture.convert("RGB")


def _collage(chance, size, files):
    width, height = size
    whole, seam = Image.new("RGB", size), round(width * chance.uniform(0.35, 0.65))
    for left, right in ((0, seam), (seam, width)):
        part = ImageOps.fit(_opened(chance.choice(files)), (right - left, height), centering=(chance.random(), 0.5))
        whole.paste(ImageOps.mirror(part) if chance.random() < 0.5 else part, (left, 0))
    whole.save(out := io.BytesIO(), "JPEG", quality=85)
    return out.getvalue()
