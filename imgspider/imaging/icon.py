"""A site's icon, made safe to show."""

import io

from imgspider.imaging.decode import decode

ICON_SIDE = 128


def make_icon(data: bytes, max_pixels: int) -> bytes | None:
    """A PNG that keeps its transparency; None for a picture that is no icon. Raises LinkError for a damaged file."""
    decoded = decode(data, lambda size: ICON_SIDE / max(size), max_pixels)
    pixels = decoded.with_alpha or decoded.pixels
    is_empty = decoded.with_alpha is not None and not decoded.with_alpha.getchannel("A").getbbox()
    if is_empty or min(decoded.size) < 8 or decoded.size.aspect > 2:
        return None
    pixels.save(png := io.BytesIO(), "PNG", icc_profile=None)
    return png.getvalue()
