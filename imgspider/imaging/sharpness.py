"""How sharp a picture is, whatever its contrast and however much of it is plain ground."""

import numpy as np
from PIL import Image, ImageFilter

SIDE = 512


def sharpness(pixels: Image.Image) -> float:
    """From 0 to 1, at a long side of at most 512: the share of its edges' energy that a slight blur takes away."""
    (grey := pixels.convert("L")).thumbnail((SIDE, SIDE), Image.Resampling.LANCZOS)
    before, after = _energy(grey), _energy(grey.filter(ImageFilter.GaussianBlur(1)))
    return round(max(0, 1 - after / before), 3) if before else 0.0


def _energy(grey: Image.Image) -> float:
    values = np.asarray(grey, np.float32)
    return float(sum(np.square(np.diff(values, axis=axis)).sum() for axis in (0, 1)))
