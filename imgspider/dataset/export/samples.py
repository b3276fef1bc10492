"""A kept picture as an export holds it: resized and encoded as asked, with its text."""

import contextlib
import hashlib
import io
from dataclasses import dataclass
from enum import StrEnum

from PIL import ExifTags, Image, ImageOps

from imgspider.imaging.decode import decode
from imgspider.imaging.location import credits_for, without_location
from imgspider.imaging.repair import with_end_marker
from imgspider.imaging.size import Size, image_format, probe_size
from imgspider.imaging.thumbnails import JPEG_QUALITY
from imgspider.reasons import LinkError, Reason, SetupError
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record

EXPORT_VERSION = 1
TEXT_COLUMNS = (
    *("id", "url", "page_url", "fetched_at", "crawl_id", "source", "alt", "caption", "license", "format", "sha256"),
    *("phash", "text", "other_inputs", "license_id", "license_source", "picture_kind", "creator", "final_url"),
    *("page_title", "heading", "language", "context"),
)
NUMBER_COLUMNS = ("export_version", "width", "height", "original_width", "original_height", "byte_size")
# Readers of datasets decode with Pillow alone.
NEEDS_A_PLUGIN = ("svg", "heic", "heif", "jxl")
_DRAWING_SIDE = 800
_MOST_MISSES = 20
_QUALITY_WHEN_TURNED = 95


class ResizeMode(StrEnum):
    """img2dataset's, by its names."""

    KEEP_RATIO_LARGEST = "keep_ratio_largest"
    KEEP_RATIO = "keep_ratio"
    CENTER_CROP = "center_crop"
    BORDER = "border"
    NO = "no"


@dataclass(frozen=True, slots=True)
class Treatment:
    side: int | None = None
    mode: ResizeMode = ResizeMode.KEEP_RATIO_LARGEST
    enlarges: bool = False
    format: str | None = None  # None keeps each file's own
    quality: int = JPEG_QUALITY
    more_columns: tuple[str, ...] = ()  # annotations, and the split
    keeps_metadata: bool = False
    unreadable: tuple[str, ...] = NEEDS_A_PLUGIN

    def scale(self, size: Size) -> float:
        by_short_side = self.mode in (ResizeMode.KEEP_RATIO, ResizeMode.CENTER_CROP)
        return self.side / (min(size) if by_short_side else max(size)) if self.side else 1

    def result(self, size: Size) -> Size:
        """Before any crop or border."""
        return Size(*(max(1, round(side * self.scale(size))) for side in size))


@dataclass(frozen=True, slots=True)
class Sample:
    """`metadata` describes the exported file; `original_*` is the size before any resize."""

    metadata: Record
    data: bytes

    @property
    def file_name(self) -> str:
        return f"{self.metadata['id']}.{ending_of(self.metadata['format'])}"


def ending_of(format_name: str) -> str:
    return format_name.replace("jpeg", "jpg")


class StoredThumbnails:
    """Where the crawl's thumbnail is the very picture that an export asks for, the original need not be decoded."""

    def __init__(self, catalog: Catalog, how: Treatment) -> None:
        self._catalog, self._how = catalog, how
        keeps_ratio = how.mode in (ResizeMode.KEEP_RATIO, ResizeMode.KEEP_RATIO_LARGEST)
        is_alike = how.side and keeps_ratio and how.format in (None, "jpeg") and how.quality == JPEG_QUALITY
        # After this many misses in a row the thumbnails are taken to be of another size, and are not read any more.
        self._tries = _MOST_MISSES if is_alike else 0

    def as_resized(self, record: Record) -> bytes | None:
        size = Size(record["width"], record["height"])
        if self._tries <= 0 or not record["thumbnail_path"] or self._how.scale(size) >= 1:
            return None
        with contextlib.suppress(SetupError):
            if probe_size(data := self._catalog.file(record, "thumbnail_path").read()) == self._how.result(size):
                self._tries = _MOST_MISSES
                return data
        self._tries -= 1
        return None


def make_sample(record: Record, data: bytes, how: Treatment, *, is_resized: bool = False) -> Sample:
    """Raises LinkError for a file that is damaged."""
    if record["path"] != record["thumbnail_path"] and not is_resized and record["byte_size"] not in (None, len(data)):
        raise LinkError(Reason.CORRUPT, f"It has {len(data)} bytes, and had {record['byte_size']} when it was stored.")
    record = record | {
        "texts": sorted(record["texts"], key=lambda each: each["source"] != "input" or each["text"] != record["text"]),
        "export_version": EXPORT_VERSION,
        "original_width": record["width"],
        "original_height": record["height"],
    }
    if record["path"] == record["thumbnail_path"] and not is_resized:
        if not (stored := probe_size(data)):
            raise LinkError(Reason.CORRUPT, "It is no picture.")
        record |= _described(data, "jpeg", stored)  # the crawl kept no original
    metadata = {
        name: record[name] for name in (*TEXT_COLUMNS, *NUMBER_COLUMNS, *how.more_columns, "texts", "pages", "input")
    }
    if how.side or record["format"] in how.unreadable or how.format not in (None, record["format"]):
        format_name, (width, height) = how.format or "jpeg", how.result(Size(record["width"], record["height"]))
        if not is_resized:
            (pixels := _pixels(record, data, how)).save(encoded := io.BytesIO(), format_name, quality=how.quality)
            data, (width, height) = encoded.getvalue(), pixels.size
        metadata |= _described(data, format_name, Size(width, height))
    elif not how.keeps_metadata and (loadable := _loadable(record, data)) != data:
        size = Size(record["width"], record["height"])
        metadata |= _described(data := loadable, image_format(loadable) or record["format"], size)
    return Sample(metadata, data)


def _loadable(record: Record, data: bytes) -> bytes:
    """Upright, whole and with no location, for a reader that does nothing but open it. Encoded anew only if need be."""
    if (format_name := record["format"]) == "jpeg" and b"\xff\xd9" not in data[data.rfind(b"\xff\xda") :]:
        data = with_end_marker(data)
    data = without_location(data)
    with contextlib.suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        with Image.open(io.BytesIO(data)) as image:
            image.verify()
        with Image.open(io.BytesIO(data)) as image:
            exif = Image.Image.getexif(image)  # a PNG's own method would decode it
            is_upright = exif.get(ExifTags.Base.Orientation, 1) not in range(2, 9)
            if (
                is_upright
                and image.size == (record["width"], record["height"])
                and not exif.get_ifd(ExifTags.IFD.GPSInfo)
            ):
                return data
    target = format_name if format_name in ("jpeg", "png", "webp") else "png"
    upright = decode(data, lambda _: 1, record["width"] * record["height"] + _DRAWING_SIDE**2)
    pixels = upright.with_alpha if upright.with_alpha and target != "jpeg" else upright.pixels
    pixels.save(encoded := io.BytesIO(), target, quality=_QUALITY_WHEN_TURNED, **credits_for(data, target))
    return encoded.getvalue()


def _described(data: bytes, format_name: str, size: Size) -> Record:
    content = {"format": format_name, "byte_size": len(data), "sha256": hashlib.sha256(data).hexdigest()}
    return content | size._asdict()


def _pixels(record: Record, data: bytes, how: Treatment) -> Image.Image:
    size = Size(record["width"], record["height"])
    scale = _DRAWING_SIDE / max(size) if record["format"] == "svg" and not how.side else how.scale(size)
    pixels = decode(data, lambda _: scale, size.area + _DRAWING_SIDE**2).pixels
    if not how.side or (scale > 1 and not how.enlarges):
        return pixels
    if how.mode is ResizeMode.CENTER_CROP:
        return ImageOps.fit(pixels, (how.side, how.side))
    if how.mode is ResizeMode.BORDER:
        return ImageOps.pad(pixels, (how.side, how.side), color="white")
    return pixels.resize(how.result(size))
