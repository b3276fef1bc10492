"""What a picture's own file says that it shows, and who made it: in XMP, IPTC, EXIF and a PNG's texts."""

import contextlib
import io
from collections.abc import Iterator
from typing import NamedTuple

from PIL import ExifTags, Image, IptcImagePlugin

from imgspider.extract.html.text import clean, shorten, to_text, without_markup
from imgspider.extract.images.descriptions import is_a_devices_note
from imgspider.extract.site_files.xml_reader import elements
from imgspider.imaging.rights import end_of_jpeg_head
from imgspider.imaging.texts import LONGEST_NAME, LONGEST_TEXT, Text, TextSource

# For each standard: the fields that describe, those that name the maker, and those that state rights, the best first.
_XMP = (
    ("AltTextAccessibility", "description", "ExtDescrAccessibility", "Headline", "title"),
    ("creator", "Credit"),
    ("Credit",),
)
_IPTC = ((2, 120), (2, 105), (2, 5)), ((2, 80), (2, 110)), ((2, 116), (2, 110))
_TAG = ExifTags.Base
_WINDOWS = _TAG.XPTitle, _TAG.XPSubject, _TAG.XPComment, _TAG.XPAuthor
_EXIF = (_TAG.ImageDescription, *_WINDOWS[:3]), (_TAG.Artist, _TAG.XPAuthor), (_TAG.Copyright,)
_PNG = ("Description", "Title"), ("Author",), ("Copyright",)
# Most pictures on the web have none, and are not opened for it. In JPEG it stands before the pixels.
_MARKS, _HEAD = (b"Exif\0", b"Photoshop 3.0\0", b"eXIf", b"tEXt", b"iTXt", b"zTXt"), 200_000
_MOST_XMP = 200_000


class Embedded(NamedTuple):
    texts: list[Text]
    creator: str | None
    notices: list[str]  # of copyright, and credits


def embedded_in(data: bytes, xmp: bytes) -> Embedded:
    texts: dict[str, Text] = {}
    creators: list[str] = []
    notices: list[str] = []
    for source, fields, (describing, naming, stating) in _standards(data, xmp):
        for text in filter(None, (_as_text(fields.get(name), LONGEST_TEXT) for name in describing)):
            texts.setdefault(text, Text(text, source))
        names = (_as_text(fields.get(name), LONGEST_NAME) for name in naming)
        creators += (name for name in names if name and not (is_a_devices_note(name) and len(name) > 3))
        notices += filter(None, (_as_text(fields.get(name), LONGEST_TEXT) for name in stating))
    return Embedded(list(texts.values()), next(iter(creators), None), notices)


def _standards(
    data: bytes, xmp: bytes
) -> Iterator[tuple[TextSource, dict[object, object], tuple[tuple[object, ...], ...]]]:
    if xmp:
        yield TextSource.XMP, _xmp_fields(xmp[:_MOST_XMP]), _XMP
    is_webp_with_exif = data.startswith(b"VP8X", 12) and data[20:21] >= b"\x08"
    end = end_of_jpeg_head(data) or _HEAD
    if not (is_webp_with_exif or any(data.find(mark, 0, end) >= 0 for mark in _MARKS)):
        return
    iptc, exif, png = {}, {}, {}
    with contextlib.suppress(Exception), Image.open(io.BytesIO(data)) as image:  # damaged metadata says nothing
        exif = {name: Image.Image.getexif(image).get(name) for names in _EXIF for name in names}
        png = {name: image.info.get(name) for names in _PNG for name in names}
        iptc = IptcImagePlugin.getiptcinfo(image) or {}
    yield TextSource.IPTC, dict(iptc.items()), _IPTC
    yield TextSource.EXIF, {tag: _exif_text(tag, value) for tag, value in exif.items()}, _EXIF
    yield TextSource.PNG, dict(png.items()), _PNG


def _exif_text(tag: int, value: object) -> object:
    """Windows writes its fields in UTF-16. Pillow reads the others as Latin-1, whatever the camera wrote."""
    if tag in _WINDOWS and isinstance(value, bytes | tuple):
        with contextlib.suppress(TypeError, ValueError):
            return bytes(value).decode("utf-16-le", "ignore").rstrip("\0")
    return value.encode("latin-1", "replace") if isinstance(value, str) else value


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
