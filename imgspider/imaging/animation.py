"""Which frame of an animation stands for it."""

import contextlib

from PIL import Image

from imgspider.imaging.appearance import is_blank

# One that fades in has usually done so by the first number. One that is still blank gets until the second.
_SETTLED, _MOST_FRAMES = 15, 60


def pass_blank_start(image: Image.Image, most_pixels: int) -> None:
    """Seek to a later frame if the first shows nothing."""
    if image.format not in ("GIF", "WEBP", "PNG", "AVIF", "JXL") or not getattr(image, "is_animated", False):
        return
    most, shown = min(_MOST_FRAMES, most_pixels // (image.width * image.height) - 1), 0
    if most <= 0 or not is_blank(image.convert("RGBA")):
        return
    with contextlib.suppress(EOFError):
        for frame in range(1, most + 1):
            image.seek(frame)
            shown = shown if is_blank(image.convert("RGBA")) else frame
            if shown and frame >= _SETTLED:
                break
    image.seek(shown)
