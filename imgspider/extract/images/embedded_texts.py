"""What a picture's own file says that it shows, and who made it: in XMP, IPTC and EXIF."""

import contextlib
import io
from collections.abc import Iterator
from typing import NamedTuple

from PIL import ExifTags, Image, IptcImagePlugin

from imgspider.extract.html.text import clean, shorten, to_text, without_markup
from imgspider.extract.site_files.xml_reader import elements
from imgspider.imaging.texts import LONGEST_NAME, LONGEST_TEXT, Text, TextSource

# For each standard: the fields that describe, and those that name the maker, the best first.
_XMP = ("AltTextAccessibility", "description", "ExtDescrAccessibility", "Headline", "title"), ("creator", "Credit")
_IPTC = ((2, 120), (2, 105), (2, 5)), ((2, 80), (2, 110))
_EXIF = (ExifTags.Base.ImageDescription,), (ExifTags.Base.Artist,)
# Most pictures on the web have none, and are not opened for it. In JPEG it stands before the pixels.
_MARKS, _HEAD = (b"Exif\0", b"Photoshop 3.0\0", b"eXIf"), 200_000
_START_OF_SCAN = b"\xda"
_MOST_XMP = 200_000


class Embedded(NamedTuple):
    texts: list[Text]
    creator: str | None


def embedded_in(data: bytes, xmp: bytes) -> Embedded:
    texts: dict[str, Text] = {}
    creators: list[str] = []
    for source, fields, (describing, naming) in _standards(data, xmp):
        for text in filter(None, (_as_text(fields.get(name), LONGEST_TEXT) for name in describing)):
            texts.setdefault(text, Text(text, source))
        creators += filter(None, (_as_text(fields.get(name), LONGEST_NAME) for name in naming))
    return Embedded(list(texts.values()), next(iter(creators), None))


def _standards(
    data: bytes, xmp: bytes
) -> Iterator[tuple[TextSource, dict[object, object], tuple[tuple[object, ...], ...]]]:
    if xmp:
        yield TextSource.XMP, _xmp_fields(xmp[:_MOST_XMP]), _XMP
    is_webp_with_exif = data.startswith(b"VP8X", 12) and data[20:21] >= b"\x08"
    end = _end_of_jpeg_head(data) or _HEAD
    if not (is_webp_with_exif or any(data.find(mark, 0, end) >= 0 for mark in _MARKS)):
        return
    iptc, exif = {}, {}
    with contextlib.suppress(Exception), Image.open(io.BytesIO(data)) as image:  # damaged metadata says nothing
        exif = {name: Image.Image.getexif(image).get(name) for names in _EXIF for name in names}
        iptc = IptcImagePlugin.getiptcinfo(image) or {}
    yield TextSource.IPTC, dict(iptc.items()), _IPTC
    # Pillow reads EXIF's text as Latin-1, whatever the camera or the editor wrote.
    yield TextSource.EXIF, {n: v.encode("latin-1") if isinstance(v, str) else v for n, v in exif.items()}, _EXIF


def _end_of_jpeg_head(data: bytes) -> int | None:
    """None for any other file, and where a segment is not where the one before it says."""
    at = 2 if data.startswith(b"\xff\xd8") else _HEAD
    while at < _HEAD and data[at : at + 1] == b"\xff":
        if data[at + 1 : at + 2] == _START_OF_SCAN:
            return at
        at += 2 + int.from_bytes(data[at + 2 : at + 4])
    return None


def _xmp_fields(xmp: bytes) -> dict[object, object]:
    """A field is an attribute of a description, its element, or the first of a list in that element."""
    fields: dict[object, object] = {}
    for element, path in elements(xmp):
        if len(path) == 2:
            fields |= {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
        elif (len(path) == 3 or (len(path) == 5 and path[4] == "li")) and (element.text or "").strip():
            fields.setdefault(path[2], element.text)
    return fields


def _as_text(value: object, longest: int) -> str | None:
    value = value[0] if isinstance(value, list | tuple) and value else value
    return shorten(without_markup(clean(to_text(value[:10_000]) if isinstance(value, bytes) else value)), longest)
