"""Fit or crop a picture to a box."""

import io
from dataclasses import dataclass
from itertools import accumulate

from PIL import Image, ImageFilter

from imgspider.imaging.resample import resized
from imgspider.imaging.size import Size

# A picture more elongated than the first ratio would become a sliver, so it is cut to the second.
_SLIVER_ASPECT, _SANE_ASPECT = 3, 2
JPEG_QUALITY = 85


@dataclass(frozen=True, slots=True)
class Frame:
    """The box that a thumbnail fits in or, with `crop`, fills."""

    box: Size
    crop: bool = False

    def window(self, size: Size) -> tuple[float, float]:
        """How much of a picture the thumbnail shows."""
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

    def result(self, size: Size) -> Size:
        """The thumbnail's size. Only a crop is ever enlarged, because its shape is promised."""
        if self.crop:
            return self.box
        scale = min(1.0, self.scale(size))
        return Size(*(max(1, round(side * scale)) for side in self.window(size)))


def make_thumbnail(pixels: Image.Image, frame: Frame, size: Size | None = None) -> Image.Image:
    """`size` is that of the source picture, where `pixels` was decoded smaller."""
    held = Size(*pixels.size)
    width, height = frame.window(held)
    target = frame.result(size or held)
    if held == target:
        return pixels
    left = top = 0.0
    if held.width - width >= 1:
        left = _most_detailed(pixels, width / held.width) * (held.width - width)
    elif held.height - height >= 1:
        top = _most_detailed(pixels.transpose(Image.Transpose.TRANSPOSE), height / held.height) * (held.height - height)
    box = left, top, min(left + width, held.width), min(top + height, held.height)
    return resized(pixels, target, box)


def _most_detailed(pixels: Image.Image, share: float) -> float:
    """Where a window of that share of the width holds the most edges: 0 is far left, 1 far right."""
    columns = 128
    edges = pixels.convert("L").resize((columns + 2, 66), Image.Resampling.BOX).filter(ImageFilter.FIND_EDGES)
    energy = edges.crop((1, 1, columns + 1, 65)).resize((columns, 1), Image.Resampling.BOX).tobytes()
    sums = [0, *accumulate(energy)]
    width = min(max(1, round(columns * share)), columns - 1)
    slack = columns - width
    return max(range(slack + 1), key=lambda left: (sums[left + width] - sums[left], -abs(left - slack / 2))) / slack


def as_jpeg(pixels: Image.Image) -> bytes:
    pixels.save(out := io.BytesIO(), "JPEG", quality=JPEG_QUALITY, comment=b"")
    return out.getvalue()
