"""Colours that a file states by the code points of ITU-T H.273, with no ICC profile: wide gamuts and HDR.

They are brought to sRGB as Chromium does on an ordinary screen.
"""

import re
import struct
from functools import lru_cache
from typing import Any

from PIL import Image, ImageFilter

Array = Any

_HEAD_BYTES = 64 * 1024
# In the property box of AVIF and HEIC, and in PNG's chunk.
_NCLX, _CHUNK = re.compile(rb"\0\0\0\x13colrnclx(....)", re.S), re.compile(rb"\0\0\0\x04cICP(..)", re.S)
_BT2020, _DCI_P3, _DISPLAY_P3 = 9, 11, 12
_LINEAR, _PQ, _HLG = 8, 16, 18
_FROM_P3 = ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0983))
# To sRGB's primaries, in linear light.
_MATRICES = {
    _BT2020: ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)),
    _DCI_P3: _FROM_P3,
    _DISPLAY_P3: _FROM_P3,
}
_WHITE_NITS, _PEAK_NITS = 203, 1000
_TABLE_SIDE = 52  # so that its points fall on every fifth level


def code_points(data: bytes, format_name: str) -> tuple[int, int] | None:
    """The primaries and the transfer function, unless they are sRGB's or unstated."""
    if format_name == "png" and (found := _CHUNK.search(data[:_HEAD_BYTES].partition(b"IDAT")[0])):
        primaries, transfer = found[1]
    elif format_name in ("avif", "heic") and (found := _NCLX.search(data, 0, _HEAD_BYTES)):
        primaries, transfer = struct.unpack(">HH", found[1])
    else:
        return None
    return (primaries, transfer) if primaries in _MATRICES or transfer in (_LINEAR, _PQ, _HLG) else None


def to_srgb(pixels: Image.Image, primaries: int, transfer: int) -> Image.Image:
    return (pixels if pixels.mode == "RGBA" else pixels.convert("RGB")).filter(_table(primaries, transfer))


@lru_cache(maxsize=4)
def _table(primaries: int, transfer: int) -> ImageFilter.Color3DLUT:
    import numpy as np

    levels = np.linspace(0, 1, _TABLE_SIDE)
    light = _light(np.stack(np.meshgrid(levels, levels, levels, indexing="ij")[::-1], -1), transfer)
    if transfer in (_PQ, _HLG):
        # The white of paper gets half of the screen's light, and the highlights share the other half.
        brightest = light.max(-1, keepdims=True).clip(1)
        light *= (0.5 + 0.5 * (np.log(brightest) / np.log(_PEAK_NITS / _WHITE_NITS)).clip(0, 1) ** 0.9) / brightest
    light = (light @ np.array(_MATRICES.get(primaries, np.eye(3))).T).clip(0, 1)
    coded = np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    return ImageFilter.Color3DLUT(_TABLE_SIDE, coded.astype(np.float32))


def _light(signal: Array, transfer: int) -> Array:
    """Linear, with white at 1. The constants are those of ITU-R BT.2100 and of sRGB."""
    import numpy as np

    if transfer == _PQ:
        root = signal ** (1 / 78.84375)
        return (
            ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125) * 10_000 / _WHITE_NITS
        )
    if transfer == _HLG:
        scene = np.where(signal > 0.5, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12, signal**2 / 3)
        return scene * (scene @ np.array([0.2627, 0.678, 0.0593]))[..., None] ** 0.2 * _PEAK_NITS / _WHITE_NITS
    if transfer == _LINEAR:
        return signal
    return np.where(signal > 0.04045, ((signal + 0.055) / 1.055) ** 2.4, signal / 12.92)
