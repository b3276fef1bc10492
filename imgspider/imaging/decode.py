"""Bytes to upright sRGB pixels, at no more than the size that is needed."""

import contextlib
import io
import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import cast

import imagesize
from PIL import ExifTags, IcoImagePlugin, Image, ImageCms

from imgspider.imaging import cicp, plugins
from imgspider.imaging.animation import pass_blank_start
from imgspider.imaging.repair import Mended, cover, repaired
from imgspider.imaging.resample import Box, can_shrink, resized, shrunk
from imgspider.imaging.size import Size, image_format, probe_size
from imgspider.imaging.vector import draw_svg
from imgspider.reasons import LinkError, Reason

MAX_PIXELS = 52_000_000

TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
HUGE_AREA = 12_000_000
_one_huge_at_a_time = threading.Lock()


@dataclass(frozen=True, slots=True)
class Decoded:
    pixels: Image.Image  # RGB and upright; often smaller than `size`
    size: Size
    format: str
    with_alpha: Image.Image | None  # the same in RGBA, if any of it is transparent
    orientation: int = 1  # by EXIF, before it was turned

    @property
    def transparent(self) -> bool:
        return self.with_alpha is not None


def check_pixels(size: Size, max_pixels: int) -> None:
    if size.area > max_pixels:
        raise LinkError(Reason.TOO_LARGE, f"{size} is more than IMGSPIDER_MAX_PIXELS={max_pixels}.")


def decode(data: bytes, scale_for: Callable[[Size], float], max_pixels: int = MAX_PIXELS) -> Decoded:
    """Decode one frame. `scale_for` says what fraction of the upright size is enough."""
    if (kind := image_format(data)) is None:
        raise not_an_image(data, "The file is")
    stated, drawn_size = probe_size(data), None
    if stated and kind == "svg":
        data, drawn_size = draw_svg(data, stated), stated
    elif stated:
        check_pixels(stated, max_pixels)
    elif kind == "jxl":
        raise LinkError(Reason.CORRUPT, "The jxl file is cut off or damaged.")
    try:
        decoded = _decode(Mended(data), "png" if drawn_size else kind, scale_for, max_pixels)
    except LinkError as error:
        if error.reason is not Reason.CORRUPT or not (mended := repaired(data, kind)):
            raise
        decoded = _decode(mended, kind, scale_for, max_pixels)
    return replace(decoded, size=drawn_size, format=kind) if drawn_size else decoded


def out_of_memory() -> LinkError:
    """No fault of the file's, so it is retryable."""
    return LinkError(Reason.INTERNAL, "There was not enough memory to decode it.")


def not_an_image(head: bytes, subject: str) -> LinkError:
    if name := plugins.plugin_format(head):
        return LinkError(Reason.NOT_IMAGE, f'Reading {name} needs the media extra: pip install ".[media]"')
    return LinkError(Reason.NOT_IMAGE, f"{subject} not a picture in a known format.")


def _decode(file: Mended, kind: str, scale_for: Callable[[Size], float], max_pixels: int) -> Decoded:
    data = file.data
    # Our limit is checked before any pixel is decoded. Pillow's own must not be the lower of the two.
    if Image.MAX_IMAGE_PIXELS and max_pixels > Image.MAX_IMAGE_PIXELS:
        Image.MAX_IMAGE_PIXELS = max_pixels
    try:
        if kind == "ico":
            check_pixels(_icon_size(data), min(max_pixels, HUGE_AREA))
        with Image.open(io.BytesIO(data), formats=[plugins.pillow_name(kind)]) as image:
            check_pixels(Size(*image.size), max_pixels)
            with _one_huge_at_a_time if image.width * image.height > HUGE_AREA else contextlib.nullcontext():
                pass_blank_start(image, MAX_PIXELS)
                pixels, size, orientation = _upright(image, file, scale_for)
            profile = image.info.get("icc_profile")
        # PNG says that its code points outrank its profile, and AVIF the opposite.
        coded = cicp.code_points(data, kind) if kind == "png" or not profile else None
        pixels = cicp.to_srgb(pixels, *coded) if coded else _to_srgb(pixels, profile)
        flat, transparent = _on_background(pixels)
    except LinkError:
        raise
    except Image.DecompressionBombError:
        raise LinkError(Reason.TOO_LARGE, "The picture has too many pixels to decode.") from None
    except Exception as error:  # Pillow's plug-ins raise many unrelated types on damaged files
        if isinstance(error, MemoryError) or "out of memory" in str(error).lower():
            raise out_of_memory() from None
        raise LinkError(Reason.CORRUPT, f"The {kind} file is cut off or damaged.") from error
    return Decoded(flat, size, kind, pixels if transparent else None, orientation)


def _icon_size(data: bytes) -> Size:
    """An icon's directory need not tell the truth, and Pillow decodes the picture inside as it opens the file."""
    offset = IcoImagePlugin.IcoFile(io.BytesIO(data)).entry[0].offset
    with Image.open(io.BytesIO(data[offset:]), formats=["PNG", "DIB"]) as inner:
        return Size(*inner.size)


def _upright(image: Image.Image, file: Mended, scale_for: Callable[[Size], float]) -> tuple[Image.Image, Size, int]:
    data = file.data
    if image.format not in ("JPEG", "MPO"):
        image.load()  # the TIFF plug-in turns the picture here; PNG may keep its EXIF after the pixels
    orientation = _orientation(image, data)
    size = Size(image.height, image.width) if orientation > 4 else Size(*image.size)
    scale = min(1.0, scale_for(size))
    target = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    drafted = image.draft(None, target)
    # In one call: between blocks, a thread has to win the interpreter's lock back.
    image.decodermaxblock = max(len(data), 1)  # type: ignore[attr-defined]
    if file.lost:
        cover(image, file.lost)
    box = drafted[1] if drafted else (0, 0, image.width, image.height)
    factor = max(1, int(image.width / target[0] / 2))
    pixels = _plain_jpeg(image, data, target, box) if factor == 1 and not file.lost else None
    # Always a new image, since the file's own is closed.
    pixels = pixels or resized(_reduced(image, factor), target, (0, 0, box[2] / factor, box[3] / factor))
    return (pixels.transpose(TURNS[orientation]) if orientation in TURNS else pixels), size, orientation


def _plain_jpeg(image: Image.Image, data: bytes, target: tuple[int, int], box: Box) -> Image.Image | None:
    """The pixels that Pillow would give, with fewer copies on the way. None leaves the file to Pillow."""
    if image.format != "JPEG" or image.mode != "RGB" or not can_shrink(image.size, target, box):
        return None
    import simplejpeg

    try:
        # The buffer holds it to the size that was checked, should the two libraries read the header differently.
        room = bytearray(4 * image.width * image.height)
        rgbx = simplejpeg.decode_jpeg(data, "RGBX", min_width=image.width, min_height=image.height, buffer=room)
    except ValueError:  # also for a fault that could be overlooked
        return None
    return shrunk(bytes(room), image.size, target, box) if rgbx.shape[1::-1] == image.size else None


def _orientation(image: Image.Image, data: bytes) -> int:
    if image.format in ("HEIF", "JXL"):
        return 1  # their decoders turn the picture, and the EXIF tag only repeats that
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation)
        if image.format == "AVIF" and orientation == 1:
            # Pillow reads only AVIF's own rotation boxes, but converters often leave just the EXIF tag.
            orientation = imagesize.get_info(io.BytesIO(data)).rotation
    except Exception:  # broken EXIF costs only the rotation
        return 1
    return int(orientation) if orientation in TURNS else 1


def _reduced(image: Image.Image, factor: int) -> Image.Image:
    """Shrink by a whole factor, in strips, so that a change of mode never copies a huge picture whole."""
    white = _white_of(image)
    if factor == 1:
        return _plain_mode(image, white)
    rows = factor * 64
    reduced = None
    for top in range(0, image.height, rows):
        strip = _plain_mode(image.crop((0, top, image.width, min(top + rows, image.height))), white).reduce(factor)
        reduced = reduced or Image.new(strip.mode, (strip.width, math.ceil(image.height / factor)))
        reduced.paste(strip, (0, top // factor))
    assert reduced is not None
    return reduced


def _white_of(image: Image.Image) -> float:
    """Scanners and microscopes put 10, 12 or 14 bits in a TIFF's 16 or 32, and do not say so."""
    if image.format != "TIFF" or image.mode[0] not in "IF":
        return 1 if image.mode == "F" else 1 << 16
    rows = range(0, image.height, 256)
    strips = (image.crop((0, top, image.width, min(top + 256, image.height))).convert("F") for top in rows)
    lightest = max(cast("tuple[float, float]", strip.getextrema())[1] for strip in strips)
    return 1 if image.mode == "F" and lightest < 2 else 1 << max(8, (int(lightest).bit_length() + 1) // 2 * 2)


def _plain_mode(image: Image.Image, white: float) -> Image.Image:
    if image.mode[0] in "IF":  # convert() alone would clip it
        return image.convert(image.mode[0]).point(lambda value: value * (256 / white)).convert("L")
    if image.has_transparency_data:
        return image.convert("RGBA")
    return image if image.mode in ("L", "CMYK", "RGB") else image.convert("RGB")


def _to_srgb(pixels: Image.Image, profile: object) -> Image.Image:
    if isinstance(profile, bytes) and (transform := _transform(profile, pixels.mode)):
        return transform.apply(pixels)
    return pixels if pixels.mode in ("RGB", "RGBA") else pixels.convert("RGB")


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the profile is sRGB already, or is unusable: a browser ignores it too."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if (source.profile.profile_description or "").startswith("sRGB IEC"):
            return None
        output = "RGBA" if mode == "RGBA" else "RGB"
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, output)
    except (OSError, ValueError, ImageCms.PyCMSError):
        return None


def _on_background(pixels: Image.Image) -> tuple[Image.Image, bool]:
    if pixels.mode != "RGBA":
        return pixels, False
    transparent = any(pixels.getchannel("A").histogram()[:128])
    # White artwork would vanish on white, so it gets grey.
    for shade in (255, 160):
        flat = Image.new("RGB", pixels.size, (shade,) * 3)
        flat.paste(pixels, mask=pixels)
        if not transparent or any(flat.convert("L").histogram()[:240]):
            break
    return flat, transparent
