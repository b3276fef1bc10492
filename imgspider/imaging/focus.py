"""Where in a picture its subject is: what a crop must keep."""

from typing import Any

import numpy as np

from imgspider.imaging.thumbnails import Subject

Array = Any

_CELLS = 32
_INK = 20
_PLAIN_SHARE = 0.85
_PLACES = (np.arange(_CELLS) + 0.5) / _CELLS
_NEAR = np.exp(-0.5 * ((_PLACES[:, None] - _PLACES) / 0.1) ** 2).astype(np.float32)
# Photographers keep a subject from the edges, and a head is above its body and its hands.
_CENTRAL = np.outer(*[1 - 1.6 * (_PLACES - 0.5) ** 2] * 2).astype(np.float32)
_HIGH = np.interp(_PLACES, (0, 0.15, 0.4, 0.7, 1), (0.6, 1, 1, 0.35, 0.1))[:, None].astype(np.float32)
_TO_YCC = np.array([[0.299, -0.169, 0.5], [0.587, -0.331, -0.419], [0.114, 0.5, -0.081]], np.float32)


def find_subject(square: Array, is_read_whole: bool) -> Subject:
    """`square` is the classifier's: red, green, blue and steepness, whatever the picture's shape."""
    step = len(square) // _CELLS
    rows = sum((square[at::step] for at in range(1, step)), square[::step].astype(np.uint16))
    cells = sum(rows[:, at::step] for at in range(step)) * np.float32(1 / step**2)
    colours, steepness = cells[..., :3], cells[..., 3]
    rim = np.concatenate([colours[0], colours[-1], colours[:, 0], colours[:, -1]])
    ground = np.sort(rim, 0)[len(rim) // 2]
    distance = np.abs(colours - ground).sum(2)
    is_on_a_ground = (np.abs(rim - ground).sum(1) < _INK / 2).mean() >= _PLAIN_SHARE
    box = _box_around((distance > _INK) | (steepness > 40)) if is_on_a_ground else None
    red, green, blue = map(round, ground.tolist())
    if is_read_whole:
        left, top, right, bottom = box = box or (0, 0, 1, 1)
        focus = (left + right) / 2, (top + bottom) / 2
    else:
        focus = _peak(_interest(colours, steepness, distance))
    return Subject((round(focus[0], 3), round(focus[1], 3)), box, (red, green, blue))


def _box_around(ink: Array) -> tuple[float, float, float, float] | None:
    """With a little room on each side."""
    columns, rows = ink.any(0).nonzero()[0].tolist(), ink.any(1).nonzero()[0].tolist()
    if not rows:
        return None
    left, top = (max(0, each[0] - 0.5) / _CELLS for each in (columns, rows))
    right, bottom = (min(_CELLS, each[-1] + 1.5) / _CELLS for each in (columns, rows))
    return left, top, right, bottom


def _interest(colours: Array, steepness: Array, distance: Array) -> Array:
    """Detail that stands out from the picture's rim, and above all skin."""
    detail = (steepness / 128) ** 2 + 0.01 * (steepness > 8)
    standing_out = detail * (0.3 + np.minimum(distance / 200, 1)) * _CENTRAL
    light, blue, red = (colours @ _TO_YCC).transpose(2, 0, 1)
    # Of any complexion, skin has one hue: more red than blue is missing.
    skin = (red > 9) & (red < 46) & (blue < -0.35 * red) & (blue > -1.15 * red) & (light > 35) & (distance > 2 * _INK)
    if not 0.003 < skin.mean() < 0.45:  # none, or sand and wood
        return standing_out
    # The floor is for dark faces, whose features have less contrast.
    heads = skin * np.clip(detail, 0.15, 0.6) * _HIGH
    faces = _NEAR @ (heads * _CENTRAL) @ _NEAR
    rest = _NEAR @ standing_out @ _NEAR
    return standing_out + heads * min(12, 2 * rest.max() / max(faces.max(), 1e-6))


def _peak(interest: Array) -> tuple[float, float]:
    """The middle of the strongest patch."""
    spread = _NEAR @ interest @ _NEAR
    if not spread.any():
        return 0.5, 0.5
    row, column = divmod(int(spread.argmax()), _CELLS)
    patch = interest * np.outer(_NEAR[row], _NEAR[column]) ** 0.5
    return float(patch.sum(0) @ _PLACES / patch.sum()), float(patch.sum(1) @ _PLACES / patch.sum())
