"""Fit or crop a picture to a box."""

import io
from dataclasses import dataclass
from typing import NamedTuple

from PIL import Image

from imgspider.imaging.resample import Box, resized
from imgspider.imaging.size import Size

# A photograph more elongated than the first ratio would become a sliver, so it is cut to the second.
_SLIVER_ASPECT, _SANE_ASPECT = 3, 2
JPEG_QUALITY = 85


class Subject(NamedTuple):
    """Places are shares of the picture's width and height."""

    focus: tuple[float, float]
    # What must not be cut, if anything: words, a chart, or a thing on a plain ground.
    box: Box | None
    ground: tuple[int, int, int]


@dataclass(frozen=True, slots=True)
class Frame:
    """The box that a thumbnail fits in or, with `crop`, fills."""

    box: Size
    crop: bool = False

    def window(self, size: Size) -> tuple[float, float]:
        """The least of a picture that its thumbnail shows."""
        if self.crop:
            shape = self.box.width / self.box.height
        elif size.aspect > _SLIVER_ASPECT:
            shape = _SANE_ASPECT if size.width > size.height else 1 / _SANE_ASPECT
        else:
            return size
        return min(size.width, size.height * shape), min(size.height, size.width / shape)

    def scale(self, size: Size) -> float:
        width, height = self.window(size)
        return min(self.box.width / width, self.box.height / height)


def make_thumbnail(pixels: Image.Image, frame: Frame, size: Size, subject: Subject) -> Image.Image:
    """`size` is that of the source picture. Only a crop is ever enlarged, because its shape is promised."""
    is_whole = not frame.crop and (size.aspect <= _SLIVER_ASPECT or subject.box is not None)
    width, height = size if is_whole else frame.window(size)
    scale = min(1.0, frame.box.width / width, frame.box.height / height)
    target = frame.box if frame.crop else Size(max(1, round(width * scale)), max(1, round(height * scale)))
    if is_whole:
        return pixels if pixels.size == target else resized(pixels, target, (0, 0, *pixels.size))
    return _part(pixels, target, _window(subject, width / size.width, height / size.height), subject.ground)


def _window(subject: Subject, width: float, height: float) -> Box:
    """Around the focus. It grows past the picture's edges rather than cut what must stay whole."""
    left, top, right, bottom = subject.box or subject.focus * 2
    growth = max(1, (right - left) / width, (bottom - top) / height)
    width, height = width * growth, height * growth
    left, top = _start((left + right) / 2, width), _start((top + bottom) / 2, height)
    return left, top, left + width, top + height


def _start(middle: float, length: float) -> float:
    return (1 - length) / 2 if length >= 1 else min(max(0, middle - length / 2), 1 - length)


def _part(pixels: Image.Image, target: Size, window: Box, ground: tuple[int, int, int]) -> Image.Image:
    left, top, right, bottom = (min(1, max(0, side)) for side in window)
    shares = (right - left) / (window[2] - window[0]), (bottom - top) / (window[3] - window[1])
    width, height = (max(1, round(side * share)) for side, share in zip(target, shares, strict=True))
    inside = left * pixels.width, top * pixels.height, right * pixels.width, bottom * pixels.height
    part = resized(pixels, (width, height), inside)
    if part.size == target:
        return part
    filled = Image.new(pixels.mode, target, (*ground, 0)[: len(pixels.mode)])
    filled.paste(part, ((target.width - width) // 2, (target.height - height) // 2))
    return filled


def as_jpeg(pixels: Image.Image) -> bytes:
    pixels.save(out := io.BytesIO(), "JPEG", quality=JPEG_QUALITY, comment=b"")
    return out.getvalue()
