"""Tell a picture's kind from its pixels, with a convolutional network of 250,000 weights. `training/` makes them."""

import io
import math
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from PIL import Image
from threadpoolctl import ThreadpoolController

from imgspider.imaging.kinds import FURNITURE_KINDS, READ_WHOLE, PictureKind, Verdict
from imgspider.imaging.resample import resized
from imgspider.imaging.size import Size

Array = Any

SIDE = 128
# Each convolution's width, stride and output channels. The last three are pooled for the verdict.
LAYERS = ((4, 4, 32), (3, 2, 48), (3, 1, 48), (3, 2, 96), (3, 2, 112))
POOLED = 3
_KINDS = tuple(PictureKind)
_IS_FURNITURE = np.array([kind in FURNITURE_KINDS for kind in _KINDS])
_IS_READ_WHOLE = np.array([kind in READ_WHOLE for kind in _KINDS])
# On a log scale, so that the faint shading of a photographed surface differs clearly from a flat fill.
_STEEPNESS = np.round(np.log1p(np.arange(511)) * 255 / math.log(511)).astype(np.uint8)
_LARGE = 400
# Real furniture is more varied than what can be made for training, so the network rates it too low by about this much.
_ODDS = np.where(_IS_FURNITURE, 4, 1)


def classify(square: Array, facts: Array) -> Verdict:
    chances = probabilities(square, facts) * _ODDS
    chances /= chances.sum()
    furniture = float(chances[_IS_FURNITURE].sum())
    # The group first: a mark that is half logo and half icon is no illustration.
    kind = _KINDS[int(np.argmax(chances * ((furniture > 0.5) == _IS_FURNITURE)))]
    return Verdict(kind, round(furniture, 3), float(chances[_IS_READ_WHOLE].sum()))


def observe(pixels: Image.Image, size: Size, transparent: bool) -> tuple[Array, Array]:
    """What the network is given: a square of colour and steepness, and some facts about the whole.

    `pixels` is RGB, at any scale; `size` is that of the file.
    """
    small = resized(pixels, (SIDE, SIDE), (0, 0, *pixels.size))
    square = np.frombuffer(bytearray(small.tobytes("raw", "RGBX")), np.uint8).reshape(SIDE, SIDE, 4)
    grey = np.asarray(small.convert("L"), np.int16)
    slopes = np.zeros_like(grey)
    slopes[1:] = np.abs(grey[1:] - grey[:-1])
    slopes[:, 1:] += np.abs(grey[:, 1:] - grey[:, :-1])
    square[..., 3] = _STEEPNESS.take(slopes)

    coarse = (square[::2, ::2, :3] >> 4).astype(np.int16)
    counts = np.bincount((coarse[..., 0] << 8 | coarse[..., 1] << 4 | coarse[..., 2]).ravel())
    covered = np.sort(counts[counts > 0])[::-1].cumsum() / (SIDE // 2) ** 2
    commonest = covered.take([0, 1, 3, 7, 15, 31], mode="clip")
    steep = np.bincount((square[::2, ::2, 3] >> 5).ravel(), minlength=8) / (SIDE // 2) ** 2
    shape = math.log(size.width / size.height)
    of_the_file = transparent, size.width == size.height, max(-2, min(2, shape)), math.log(min(1, max(size) / _LARGE))
    facts = [*np.sqrt(1 - commonest), math.log(len(covered)) / 6, *np.sqrt(steep), *of_the_file]
    return square, np.array(facts, np.float32)


def probabilities(square: Array, facts: Array) -> Array:
    weights = _weights()
    maps, pooled = square.astype(np.float32), []
    maps *= np.float32(1 / 128)
    maps -= np.float32(1)
    for at, (width, stride, _) in enumerate(LAYERS):
        maps = _convolved(maps, weights[f"kernel{at}"], weights[f"bias{at}"], width, stride)
        if at >= len(LAYERS) - POOLED:
            cells = maps.reshape(-1, maps.shape[2])
            pooled += [cells.mean(0), cells.max(0)]
    hidden = np.maximum(np.concatenate([*pooled, facts]) @ weights["hidden"] + weights["hidden_bias"], 0)
    scores = hidden @ weights["out"] + weights["out_bias"]
    chances = np.exp(scores - scores.max())
    return chances / chances.sum()


def _convolved(maps: Array, kernel: Array, bias: Array, width: int, stride: int) -> Array:
    """As one product of matrices, and rectified. `maps` is rows × columns × channels."""
    side, channels = len(maps) // stride, maps.shape[2]
    if width != stride:
        framed = np.zeros((len(maps) + 2, len(maps) + 2, channels), np.float32)
        framed[1:-1, 1:-1] = maps
        maps = framed
    row, column, channel = maps.strides
    patches = as_strided(maps, (side, side, width, width * channels), (row * stride, column * stride, row, channel))
    result = patches.reshape(side * side, -1) @ kernel
    result += bias
    return np.maximum(result, 0, out=result).reshape(side, side, -1)


@cache
def _weights() -> dict[str, Array]:
    # On products this small, further threads save no time, and then spin on every core.
    ThreadpoolController().select(internal_api="openblas").limit(limits=1)
    with np.load(io.BytesIO((files("imgspider.imaging") / "classifier.npz").read_bytes())) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}
