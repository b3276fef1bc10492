"""Tell whether one file is cut from another's picture, or is that picture between bars.

A thumbnail keeps either the whole width or the whole height. So a strip through the middle, across or down, is the
same in both, and its hash finds the one from the other. All of it is worked out from the stored sketch.
"""

from collections.abc import Iterator
from functools import lru_cache
from operator import sub

from PIL import Image

from imgspider.imaging.fingerprint import (
    SKETCH_SIDE,
    Fingerprint,
    contrast_of,
    peak_difference,
    perceptual_hash,
    unpack,
)

_STRIP = 0.5  # its breadth, as a share of its length
_GRID = 24
# Of a picture that is mostly one tone, such as a chart, a part says too little about the whole.
_MOST_PLAIN = 0.8


@lru_cache(maxsize=1024)
def strip_hashes(image: Fingerprint) -> list[tuple[int, int]]:
    """Each strip's direction, 0 across or 1 down, and its hash."""
    if image.strips is not None:
        return image.strips
    grey = unpack(image.sketch)[0]
    strips = [
        (down, _part(grey, down, share, 0.5, 16)) for down in (0, 1) if (share := _STRIP / _breadth(image, down)) <= 1
    ]
    return [(down, perceptual_hash(strip)) for down, strip in strips if not _is_plain(strip)]


def is_cut_from(first: Fingerprint, second: Fingerprint, *, anywhere: bool = False) -> bool:
    """Either from the other; from its middle, unless `anywhere`."""
    return any(_agree(first, second, down, anywhere) for down in (0, 1))


def compare_cuts(first: Fingerprint, second: Fingerprint) -> float:
    """For two copies: above 0 if the first is the better to keep, and 0 if they show the same at one size.

    The one that shows more is better. Bars show nothing, so there the side that both have whole decides.
    """
    if abs(_breadth(first, 0) / _breadth(second, 0) - 1) > 0.03:
        for down in (0, 1):
            if _agree(first, second, down, False):
                narrow, broad = sorted((first, second), key=lambda each: _breadth(each, down))
                # A thumbnail of the whole does not make up for a cut with over twice its detail.
                is_worth_more = 2 * broad.size[down] >= narrow.size[down] and not _has_bars(broad, narrow, down)
                if is_worth_more:
                    return 1 if broad is first else -1
                if abs(first.size[down] - second.size[down]) > 1:
                    return first.size[down] - second.size[down]
    return first.size.area - second.size.area


def _has_bars(broad: Fingerprint, narrow: Fingerprint, down: int) -> bool:
    margin, grey = (1 - _breadth(narrow, down) / _breadth(broad, down)) / 2, unpack(broad.sketch)[0]
    return all(contrast_of(_part(grey, down, margin / 2, at, 8)) <= 8 for at in (margin / 4, 1 - margin / 4))


def _breadth(image: Fingerprint, down: int) -> float:
    return image.size[1 - down] / image.size[down]


def _agree(first: Fingerprint, second: Fingerprint, down: int, anywhere: bool) -> bool:
    narrow, broad = sorted((first, second), key=lambda image: _breadth(image, down))
    share = _breadth(narrow, down) / _breadth(broad, down)
    if not 0.3 < share < 0.97:
        return False
    (grey, colour), (broad_grey, broad_colour) = unpack(narrow.sketch), unpack(broad.sketch)
    # The edge is left out, because a bar may bleed into it.
    grey, colour = _part(grey, down, 0.92, 0.5, _GRID), _part(colour, down, 0.75, 0.5, 4)
    allowed = 9 + contrast_of(grey) * 0.07
    return not _is_plain(grey) and any(
        peak_difference(grey, _part(broad_grey, down, share * 0.92, middle, _GRID)) <= allowed
        and peak_difference(colour, _part(broad_colour, down, share * 0.75, middle, 4)) <= 14
        for middle in _middles(share, anywhere)
    )


def _middles(share: float, anywhere: bool) -> Iterator[float]:
    yield 0.5
    steps = round(2 * SKETCH_SIDE * (1 - share)) if anywhere else 0
    yield from (share / 2 + (1 - share) * step / steps for step in range(steps + 1) if steps)


def _part(sketch: Image.Image, down: int, share: float, middle: float, side: int) -> Image.Image:
    whole = sketch.width
    low, high = max(0, whole * (middle - share / 2)), min(whole, whole * (middle + share / 2))
    box = (low, 0, high, whole) if down else (0, low, whole, high)
    return sketch.resize((side, side), Image.Resampling.BILINEAR, box)


def _is_plain(grey: Image.Image) -> bool:
    values = sorted(grey.tobytes())
    span = int(len(values) * _MOST_PLAIN)
    return int(min(map(sub, values[span:], values))) <= 20
