"""A thumbnail at another size, or in another format."""

import io

from PIL import Image, ImageOps

from imgspider.imaging import resample
from imgspider.imaging.decode import MAX_PIXELS, decode
from imgspider.imaging.process import recognise
from imgspider.imaging.size import Size, image_format, probe_size
from imgspider.imaging.thumbnails import Frame, make_thumbnail

_OPTIONS: dict[str, dict[str, object]] = {
    "jpeg": {"quality": 85},
    "webp": {"quality": 82},
    "avif": {"quality": 65, "speed": 9, "max_threads": 1},
    "png": {},
}
FORMATS = tuple(_OPTIONS)
_ENOUGH_FOR_A_SUBJECT = 400
LARGEST = Size(1200, 4800)
_LIGHT_BYTES, _LIGHT_PIXELS = 512 * 1024, 4_000_000


def light_source(data: bytes, max_pixels: int) -> bytes:
    """The picture itself or, where that would burden a caller's process, a copy that is enough for `at_width`."""
    size = probe_size(data)
    if (
        size
        and size.area <= _LIGHT_PIXELS
        and len(data) <= _LIGHT_BYTES
        and image_format(data) in ("jpeg", "png", "webp")
    ):
        return data
    decoded = decode(data, Frame(LARGEST, crop=False).scale, max_pixels)
    return _encoded(ImageOps.contain(decoded.pixels, Size(*map(min, decoded.pixels.size, LARGEST))), "jpeg")


def at_width(thumbnail: bytes, source: bytes, width: int) -> bytes:
    return resized(
        source, Size(*Image.open(io.BytesIO(thumbnail)).size), Size(width, LARGEST.height), "jpeg", MAX_PIXELS
    )


def resized(data: bytes, shape: Size, most: Size, format_name: str, max_pixels: int) -> bytes:
    """The part of the picture that a thumbnail of `shape` shows, within `most` and never enlarged."""

    def is_whole(size: Size) -> bool:
        return abs(size.width * shape.height - size.height * shape.width) <= max(size)

    def box_for(size: Size) -> Size:
        width, height = size if is_whole(size) else Frame(shape, crop=True).window(size)
        scale = min(1, most.width / width, most.height / height)
        box = Size(
            *(max(1, min(limit, round(side * scale))) for side, limit in zip((width, height), most, strict=True))
        )
        # A caller who has worked out both sides gets exactly those.
        return most if scale < 1 and all(limit - side <= 1 for side, limit in zip(box, most, strict=True)) else box

    def scale_for(size: Size) -> float:
        # The same part at every size needs the same subject, which a few pixels do not show.
        return max(Frame(box_for(size), crop=True).scale(size), 0 if is_whole(size) else Frame(shape, True).scale(size))

    decoded = decode(data, scale_for, max_pixels)
    pixels = decoded.with_alpha if decoded.with_alpha and format_name != "jpeg" else decoded.pixels
    if is_whole(decoded.size):
        picture = resample.resized(pixels, box_for(decoded.size), (0, 0, *pixels.size))
    else:
        ((_, subject),) = recognise([decoded])
        picture = make_thumbnail(pixels, Frame(box_for(decoded.size), crop=True), decoded.size, subject)
    return _encoded(picture, format_name)


def covering(data: bytes, box: Size, format_name: str, max_pixels: int) -> bytes:
    """It fills the box exactly, cut around its focus. Words and charts are padded instead."""
    frame = Frame(box, crop=True)
    decoded = decode(data, lambda size: max(frame.scale(size), _ENOUGH_FOR_A_SUBJECT / max(size)), max_pixels)
    pixels = decoded.with_alpha if decoded.with_alpha and format_name != "jpeg" else decoded.pixels
    ((_, subject),) = recognise([decoded])
    return _encoded(make_thumbnail(pixels, frame, decoded.size, subject), format_name)


def _encoded(picture: Image.Image, format_name: str) -> bytes:
    picture.info = {}
    picture.save(encoded := io.BytesIO(), format_name, **_OPTIONS[format_name])
    return encoded.getvalue()
