"""Tell whether two files show one picture, whatever their size and compression.

A 64-bit perceptual hash finds suspects. It cannot tell two charts apart, so a small sketch then
confirms: copies agree everywhere, while look-alikes differ sharply somewhere.
"""

import math
import zlib
from array import array
from dataclasses import dataclass, field
from functools import lru_cache
from typing import cast

from PIL import Image, ImageChops

from imgspider.imaging.decode import TURNS
from imgspider.imaging.size import Size

SKETCH_SIDE = 64
# The index finds every hash within five bits, and most of those up to this many.
MAX_DISTANCE = 12

SHAPE_MARGIN = 0.05
# Thousands of screenshots can share a hash; the work for one picture stays bounded all the same.
MOST_SUSPECTS, MOST_COMPARED = 2000, 24
_HASH_SIDE = 16
_UNIT = 1 << 22
BANDS, BAND_BITS = 3, 21
FLIPS = (0, *(1 << bit for bit in range(BAND_BITS)))


def _cosines(side: int, waves: range, unit: int) -> "array[int]":
    angles = (math.pi * (2 * x + 1) * wave / (2 * side) for x in range(side) for wave in waves)
    return array("q", (round(unit * math.cos(angle)) for angle in angles))


_COSINES, _FINE_COSINES = _cosines(_HASH_SIDE, range(8), _UNIT), _cosines(SKETCH_SIDE, range(2, 18), 1 << 16)


@dataclass(frozen=True, slots=True)
class Fingerprint:
    phash: int
    sketch: bytes  # deflated: 64×64 grey, then 16×16 RGB
    size: Size
    lossless: bool
    orientation: int = 1  # how EXIF turned the file
    # What `strip_hashes` and `fine_hash` give, where that has been worked out ahead.
    strips: list[tuple[int, int]] | None = field(default=None, compare=False)
    fine_hash: str | None = field(default=None, compare=False)

    def distance(self, phash: int) -> int:
        return (self.phash ^ phash).bit_count()


def fingerprint(pixels: Image.Image, size: Size, format_name: str) -> Fingerprint:
    small = pixels.resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BILINEAR)
    grey = small.convert("L")
    is_lossless = format_name in ("png", "bmp", "tiff", "svg")
    return Fingerprint(perceptual_hash(grey), _pack(grey, small.reduce(4)), size, is_lossless)


def perceptual_hash(grey: Image.Image) -> int:
    """Which of the 8×8 lowest cosine waves are stronger than their median."""
    import numpy as np  # not at start-up, which it would slow by a tenth of a second

    # In whole numbers, so that every machine gives the same bits.
    values = np.frombuffer(grey.reduce(grey.width // _HASH_SIDE).tobytes(), np.uint8).reshape(-1, _HASH_SIDE)
    cosines = np.frombuffer(_COSINES, np.int64).reshape(_HASH_SIDE, 8)
    waves = (cosines.T @ values @ cosines).ravel()
    # The margin keeps the many near-zero waves of a symmetric picture from flipping with noise.
    threshold = sum(np.sort(waves)[31:33].tolist()) // 2 + 16 * _UNIT**2
    return int.from_bytes(np.packbits(waves > threshold).tobytes())


def fine_hash(image: Fingerprint) -> str:
    """256 bits, in hexadecimal, of the next 16×16 waves. They tell apart pages of text, whose lowest waves agree."""
    if image.fine_hash:
        return image.fine_hash
    import numpy as np

    values = np.frombuffer(unpack(image.sketch)[0].tobytes(), np.uint8).reshape(SKETCH_SIDE, SKETCH_SIDE)
    # Floats multiply faster, and are exact here, since no sum passes 2**52.
    cosines = np.frombuffer(_FINE_COSINES, np.int64).reshape(SKETCH_SIDE, 16).astype(np.float64)
    return str(np.packbits(cosines.T @ values @ cosines > 0).tobytes().hex())


def as_stored(upright: Fingerprint) -> Fingerprint:
    """The picture before EXIF turned it, which is how a resizer that ignores EXIF copies it."""
    back = TURNS[{6: 8, 8: 6}.get(upright.orientation, upright.orientation)]
    grey, colour = (each.transpose(back) for each in unpack(upright.sketch))
    size = Size(*upright.size[::-1]) if upright.orientation > 4 else upright.size
    return Fingerprint(perceptual_hash(grey), _pack(grey, colour), size, False)


def band_keys(phash: int, kind: int = 0) -> list[int]:
    """The keys under which a hash is indexed: one for each third of its bits. Each kind of hash has keys of its own."""
    mask = (1 << BAND_BITS) - 1
    return [(kind * BANDS + band) << BAND_BITS | (phash >> band * BAND_BITS) & mask for band in range(BANDS)]


def nearby_keys(phash: int, kind: int = 0) -> list[int]:
    """Two hashes within five bits differ by at most one bit in some third."""
    return [key ^ flip for key in band_keys(phash, kind) for flip in FLIPS]


def same_picture(first: Fingerprint, second: Fingerprint) -> bool:
    shortest = min(*first.size, *second.size)
    shapes = _ratio_of_shapes(first, second)
    if first.distance(second.phash) > MAX_DISTANCE or abs(math.log(shapes)) > 0.01 + 1.5 / shortest:
        return False
    (grey, colour), (other_grey, other_colour) = unpack(first.sketch), unpack(second.sketch)
    contrast = max(contrast_of(grey), contrast_of(other_grey))
    if first.size == second.size and first.lossless and second.lossless:
        # Neither was resampled nor blurred, so any visible difference is a real one.
        allowed = 2.0
    elif first.size == second.size:
        allowed = 10 + contrast * 0.01
    else:
        # Resampling moves edges by a fraction of a pixel, which shows more in a small copy.
        allowed = 11 + contrast * min(0.12, 0.01 + 6 / shortest)
    return peak_difference(grey, other_grey) <= allowed and peak_difference(colour, other_colour) <= allowed + 4


def looks_alike(first: Fingerprint, second: Fingerprint) -> bool:
    """For two files that a page says are one picture. Sharpening, or resizing in linear light, moves the edges."""
    if first.distance(second.phash) > MAX_DISTANCE or abs(math.log(_ratio_of_shapes(first, second))) > 0.03:
        return False
    return peak_difference(unpack(first.sketch)[1], unpack(second.sketch)[1]) <= 40


def _ratio_of_shapes(first: Fingerprint, second: Fingerprint) -> float:
    return first.size.width * second.size.height / (first.size.height * second.size.width)


def _pack(grey: Image.Image, colour: Image.Image) -> bytes:
    """Pixels repeat in runs or not at all, so a search for further matches would be wasted."""
    deflater = zlib.compressobj(1, strategy=zlib.Z_RLE)
    return deflater.compress(grey.tobytes() + colour.tobytes()) + deflater.flush()


@lru_cache(maxsize=512)
def unpack(sketch: bytes) -> tuple[Image.Image, Image.Image]:
    raw, side = zlib.decompress(sketch), SKETCH_SIDE
    return Image.frombytes("L", (side, side), raw), Image.frombytes("RGB", (side // 4, side // 4), raw[side * side :])


def contrast_of(grey: Image.Image) -> int:
    darkest, lightest = cast("tuple[int, int]", grey.getextrema())
    return lightest - darkest


def peak_difference(first: Image.Image, second: Image.Image) -> int:
    return max(ImageChops.difference(first, second).tobytes())
