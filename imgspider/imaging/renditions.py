"""A thumbnail at another size, or in another format."""

import io

from imgspider.imaging.decode import decode
from imgspider.imaging.size import Size
from imgspider.imaging.thumbnails import Frame, make_thumbnail

_OPTIONS: dict[str, dict[str, object]] = {
    "jpeg": {"quality": 85},
    "webp": {"quality": 82},
    "avif": {"quality": 65, "speed": 9, "max_threads": 1},
    "png": {},
}
FORMATS = tuple(_OPTIONS)


def resized(data: bytes, shape: Size, most: Size, format_name: str, max_pixels: int) -> bytes:
    """The part of the picture that a thumbnail of `shape` shows, within `most` and never enlarged."""

    def frame_for(size: Size) -> Frame:
        is_whole = abs(size.width * shape.height - size.height * shape.width) <= max(size)
        width, height = size if is_whole else Frame(shape, crop=True).window(size)
        scale = min(1, most.width / width, most.height / height)
        box = Size(
            *(max(1, min(limit, round(side * scale))) for side, limit in zip((width, height), most, strict=True))
        )
        # A caller who has worked out both sides gets exactly those.
        is_exact = scale < 1 and all(limit - side <= 1 for side, limit in zip(box, most, strict=True))
        return Frame(most if is_exact else box, crop=True)

    decoded = decode(
        data,
        lambda size: max(frame_for(size).box.width / size.width, frame_for(size).box.height / size.height),
        max_pixels,
    )
    pixels = decoded.with_alpha if decoded.with_alpha and format_name != "jpeg" else decoded.pixels
    picture = make_thumbnail(pixels, frame_for(decoded.size), decoded.size)
    picture.info = {}
    picture.save(encoded := io.BytesIO(), format_name, **_OPTIONS[format_name])
    return encoded.getvalue()
