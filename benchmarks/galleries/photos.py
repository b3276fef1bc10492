"""Known photos, named photo-NNN.jpg: real ones from a folder, or generated ones.

Among the generated ones are frames of a burst, and one product in two colours.
"""

import json
import random
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from PIL import Image, ImageDraw, ImageFilter, ImageOps

from tests.support.pictures import encode, scene

COUNT, ALBUMS = 120, 6
_SIZES = ((2400, 1600), (2400, 1600), (1600, 2400), (2400, 1800), (3000, 2000))


def known_photo(number, scale=1):
    is_twin = number % 20 in (1, 11)  # of the photo before it
    rng = random.Random(seed := number - is_twin)
    width, height = size = tuple(round(side * scale) for side in _SIZES[seed % len(_SIZES)])
    picture = scene(seed, (width // 2, height // 2))
    draw = ImageDraw.Draw(picture)
    for _ in range(40):
        x, y, radius = rng.random() * width / 2, rng.random() * height / 2, rng.uniform(0.005, 0.05) * width
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), tuple(rng.randbytes(3)))
    left = width * (0.22 + 0.015 * (number % 20 == 1))
    colour = "teal" if number % 20 == 11 else "crimson"
    draw.rectangle((left, height * 0.2, left + width * 0.06, height * 0.32), colour)
    picture = picture.filter(ImageFilter.GaussianBlur(1)).resize(size)
    grain = scene("grey", size, 60).convert("L").filter(ImageFilter.FIND_EDGES).convert("RGB")
    return Image.blend(picture, grain, 0.06)


def real_photos(corpus):
    """The photographs of a labelled corpus, the largest first."""
    cases = map(json.loads, (corpus / "cases.jsonl").read_text().splitlines())
    sizes = {}
    for file in (corpus / case["file"] for case in cases if "photo" in case["kinds"]):
        with Image.open(file) as picture:
            sizes[file] = picture.size
    return sorted((file for file, size in sizes.items() if max(size) < 2.5 * min(size)), key=lambda f: -min(sizes[f]))


def _enlarged(file):
    """To a camera's size, or the software would make no smaller copies."""
    with Image.open(file) as picture:
        return ImageOps.contain(picture.convert("RGB"), (2400, 2400))


def _write(folder, real, number):
    path = folder / f"album-{number * ALBUMS // COUNT}" / f"photo-{number:03}.jpg"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encode(_enlarged(real[number]) if real else known_photo(number), quality=92))


def write_photos(folder, corpus=None):
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(_write, folder, corpus and real_photos(corpus)), range(COUNT)))
