"""A kept picture as an export holds it: resized and encoded as asked, with its text."""

import hashlib
import io
from dataclasses import dataclass
from enum import StrEnum

from PIL import Image, ImageOps

from imgspider.dataset.output import Record
from imgspider.imaging.decode import decode
from imgspider.imaging.size import Size

EXPORT_VERSION = 1
TEXT_COLUMNS = (
    *("id", "url", "page_url", "fetched_at", "crawl_id", "source", "alt", "caption", "license", "format", "sha256"),
    *("phash", "text", "other_inputs"),
)
NUMBER_COLUMNS = ("export_version", "width", "height", "original_width", "original_height", "byte_size")
# Readers of datasets decode with Pillow alone.
NEEDS_A_PLUGIN = ("svg", "heic", "heif", "jxl")
_DRAWING_SIDE = 800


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
    quality: int = 85
    caption_column: str | None = None

    def scale(self, size: Size) -> float:
        by_short_side = self.mode in (ResizeMode.KEEP_RATIO, ResizeMode.CENTER_CROP)
        return self.side / (min(size) if by_short_side else max(size)) if self.side else 1


@dataclass(frozen=True, slots=True)
class Sample:
    """`metadata` describes the exported file; `original_*` is the size before any resize."""

    metadata: Record
    data: bytes

    @property
    def file_name(self) -> str:
        return f"{self.metadata['id']}.{self.metadata['format'].replace('jpeg', 'jpg')}"


def make_sample(record: Record, data: bytes, how: Treatment) -> Sample:
    """Raises LinkError for a file that cannot be decoded."""
    given = record["input"].get(how.caption_column) if record["input"] else None
    record = record | {
        "text": str(given) if given not in (None, "") else record["caption"] or record["alt"] or "",
        "export_version": EXPORT_VERSION,
        "original_width": record["width"],
        "original_height": record["height"],
    }
    metadata = {name: record[name] for name in (*TEXT_COLUMNS, *NUMBER_COLUMNS, "input")}
    if how.side or record["format"] in NEEDS_A_PLUGIN or how.format not in (None, record["format"]):
        pixels, format_name = _pixels(record, data, how), how.format or "jpeg"
        pixels.save(encoded := io.BytesIO(), format_name, quality=how.quality)
        data = encoded.getvalue()
        metadata |= {"format": format_name, "width": pixels.width, "height": pixels.height, "byte_size": len(data)}
        metadata["sha256"] = hashlib.sha256(data).hexdigest()
    return Sample(metadata, data)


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
    return pixels.resize((max(1, round(size.width * scale)), max(1, round(size.height * scale))))
