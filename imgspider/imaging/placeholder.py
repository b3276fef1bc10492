"""A BlurHash, to paint while a thumbnail loads. The libraries for it either need a compiler or take milliseconds."""

import numpy as np
from PIL import Image

_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz#$%*+,-.:;=?@[]^_{|}~"
_SIDE = 12
_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_COSINES = np.cos(np.pi * np.outer(range(4), range(_SIDE)) / _SIDE) / _SIDE
_WAVES = {(across, down): np.kron(_COSINES[:down], _COSINES[:across]) for across, down in ((4, 3), (3, 4))}


def placeholder_hash(pixels: Image.Image) -> str:
    across, down = (4, 3) if pixels.width >= pixels.height else (3, 4)
    sample = np.frombuffer(pixels.resize((_SIDE, _SIDE), Image.Resampling.BOX).convert("RGB").tobytes(), np.uint8)
    strengths = _WAVES[across, down] @ _LINEAR[sample].reshape(-1, 3)
    mean, waves = strengths[0].tolist(), 2 * strengths[1:]
    scale = min(82, max(0, int(abs(waves).max() * 166 - 0.5)))
    levels = (np.sign(waves) * np.sqrt(abs(waves) * 166 / (scale + 1)) * 9 + 9.5).clip(0, 18).astype(int)
    red, green, blue = (
        int(255 * (12.92 * x if x <= 0.0031308 else 1.055 * x ** (1 / 2.4) - 0.055) + 0.5) for x in mean
    )
    numbers = [(across - 1 + 9 * (down - 1), 1), (scale, 1), (red << 16 | green << 8 | blue, 4)]
    numbers += [(each, 2) for each in (levels @ (361, 19, 1)).tolist()]
    return "".join(_DIGITS[number // 83**place % 83] for number, length in numbers for place in reversed(range(length)))
