"""Tell whether two pictures show the same thing once one is moved, scaled or mirrored onto the other.

This is wider than a duplicate: both are kept, and belong on one side of a split. Edges are compared, since they stay
where they are when the colours change.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from PIL import Image

Array = Any

# The side of a square with as many pixels as are read, searched and finally compared.
READ_SIDE, _COARSE, _FINE = 192, 32, 96
_ZOOMS = (1, 1.1, 1.21, 1.33, 1.46, 1.61, 1.77, 1.95)
_LEAST_OVERLAP = 0.55  # of the smaller one
_PROMISING, _ALIKE, _MOST_UNLIKE_TILE = 0.55, 0.9, 0.6
_TILES, _RIM = 6, 0.02


class Outline:
    """A picture's edges."""

    def __init__(self, pixels: Image.Image) -> None:
        self._pixels = pixels.resize(_size_for(pixels.size, READ_SIDE), Image.Resampling.LANCZOS, reducing_gap=3)
        self.width, self.height = self._pixels.size
        self._coarse: dict[float, Array] = {}

    @cached_property
    def mirrored(self) -> "Outline":
        return Outline(self._pixels.transpose(Image.Transpose.FLIP_LEFT_RIGHT))

    @cached_property
    def has_colour(self) -> bool:
        return bool(np.ptp(np.asarray(self._pixels), axis=2).max() > 8)

    @cached_property
    def grey(self) -> "Outline":
        return Outline(self._pixels.convert("L").convert("RGB"))

    def coarse(self, zoom: float) -> Array:
        if zoom not in self._coarse:
            size = _size_for((self.width, self.height), _COARSE / zoom)
            self._coarse[zoom] = self.edges((0, 0, self.width, self.height), size)
        return self._coarse[zoom]

    def edges(self, box: tuple[float, float, float, float], size: tuple[int, int]) -> Array:
        colours = np.asarray(self._pixels.resize(size, Image.Resampling.BILINEAR, box), np.float32)
        down, across = np.gradient(colours, axis=(0, 1))
        # The fourth root of the energy, so that one strong edge does not outweigh all the others.
        return np.sqrt(np.sqrt((down * down + across * across) @ np.ones(3, np.float32) + 9))


@dataclass(frozen=True)
class _Placement:
    """Where the corner of `part` lies in `whole`, and how large it is there."""

    whole: Outline
    part: Outline
    left: float
    top: float
    width: float
    height: float

    def overlap(self, side: int) -> tuple[Array, Array]:
        """The edges of each, where both have any."""
        left, top = max(0, self.left), max(0, self.top)
        right, bottom = min(self.whole.width, self.left + self.width), min(self.whole.height, self.top + self.height)
        # A frame or a filled margin leaves an edge of its own at the rim.
        x, y = (right - left) * _RIM, (bottom - top) * _RIM
        left, top, right, bottom = left + x, top + y, right - x, bottom - y
        across, down = self.part.width / self.width, self.part.height / self.height
        own = (left - self.left) * across, (top - self.top) * down
        own_end = min(self.part.width, (right - self.left) * across), min(self.part.height, (bottom - self.top) * down)
        size = _size_for((right - left, bottom - top), side)
        return self.whole.edges((left, top, right, bottom), size), self.part.edges((*own, *own_end), size)

    def nudged(self, step: float) -> Iterator["_Placement"]:
        for by in (step, -step):
            yield replace(self, left=self.left + by)
            yield replace(self, top=self.top + by)
            yield replace(self, left=self.left - by, width=self.width + 2 * by)
            yield replace(self, top=self.top - by, height=self.height + 2 * by)


def is_variant(first: Outline, second: Outline) -> bool:
    if first.has_colour != second.has_colour:  # an edge between two hues may be gone in grey
        first, second = first.grey, second.grey
    pairs = [(first, second), (first, second.mirrored)]
    found = [_best_shift(whole, part, zoom) for pair in pairs for whole, part, zoom in _zoomed(*pair)]
    # A symmetric picture fits about as well either way round, until it is seen in detail.
    best = sorted((each for each in found if each[0] >= _PROMISING), key=lambda each: -each[0])[:3]
    return any(_agree(*_refined(place).overlap(_FINE)) for score, place in best if score > best[0][0] - 0.1)


def _zoomed(first: Outline, second: Outline) -> Iterator[tuple[Outline, Outline, float]]:
    yield from ((first, second, zoom) for zoom in _ZOOMS)
    yield from ((second, first, zoom) for zoom in _ZOOMS[1:])


def _best_shift(whole: Outline, part: Outline, zoom: float) -> tuple[float, _Placement]:
    """The correlation at every shift at once, each over its own overlap."""
    fixed, moved = whole.coarse(1), part.coarse(zoom)
    (rows, own_rows), (columns, own_columns) = map(_overlaps, fixed.shape, moved.shape)
    shape = len(rows), len(columns)
    products = np.fft.irfft2(np.fft.rfft2(fixed, shape) * np.fft.rfft2(moved[::-1, ::-1], shape), shape)
    count = np.maximum(1, np.outer(rows.sum(1), columns.sum(1)))
    sums, squares = (rows @ each @ columns.T for each in (fixed, fixed * fixed))
    own_sums, own_squares = (own_rows @ each @ own_columns.T for each in (moved, moved * moved))
    spreads = np.maximum(1, squares - sums * sums / count) * np.maximum(1, own_squares - own_sums * own_sums / count)
    scores = (products - sums * own_sums / count) / np.sqrt(spreads) * (count >= _LEAST_OVERLAP * moved.size)
    row, column = divmod(int(scores.argmax()), shape[1])
    across, down = whole.width / fixed.shape[1], whole.height / fixed.shape[0]
    left, top = (column + 1 - moved.shape[1]) * across, (row + 1 - moved.shape[0]) * down
    return float(scores.max()), _Placement(whole, part, left, top, part.width / zoom, part.height / zoom)


@lru_cache(maxsize=2048)
def _overlaps(fixed: int, moved: int) -> tuple[Array, Array]:
    """For each shift along one side, which pixels of each lie on the other. Padded to a length that is quick."""
    starts = np.arange(-(-(fixed + moved) // 8) * 8)[:, None] + 1 - moved
    on_moved, on_fixed = np.arange(fixed) - starts, np.arange(moved) + starts
    return np.float32((on_moved >= 0) & (on_moved < moved)), np.float32((on_fixed >= 0) & (on_fixed < fixed))


def _refined(place: _Placement) -> _Placement:
    for step, side in ((3, 40), (1.5, 48), (0.6, 64)):
        best = _correlation(*place.overlap(side))
        for _ in range(4):
            step = min(step, place.width / 16, place.height / 16)
            tried = [(_correlation(*each.overlap(side)), each) for each in place.nudged(step)]
            if (found := max(tried, key=lambda each: each[0]))[0] <= best:
                break
            best, place = found
        if best < _ALIKE - 0.1 * step:
            break
    return place


def _agree(first: Array, second: Array) -> bool:
    """Everywhere: two icons in one frame, or two plots on one grid, differ only in a part."""
    if _correlation(first, second) < _ALIKE:
        return False
    errors = Image.fromarray((_standard(first) - _standard(second)) ** 2 / 2)
    return bool(np.asarray(errors.resize((_TILES, _TILES), Image.Resampling.BOX)).max() <= _MOST_UNLIKE_TILE)


def _correlation(first: Array, second: Array) -> float:
    return float((_standard(first) * _standard(second)).mean())


def _standard(edges: Array) -> Array:
    return (edges - edges.mean()) / max(edges.std(), 0.01)


def _size_for(size: tuple[float, float], side: float) -> tuple[int, int]:
    shape = math.sqrt(max(1 / 16, min(16, size[0] / size[1])))
    return max(4, round(side * shape)), max(4, round(side / shape))
