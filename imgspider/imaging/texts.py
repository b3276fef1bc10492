"""The words that go with a picture, and where each was found."""

from dataclasses import dataclass
from enum import StrEnum

LONGEST_TEXT, LONGEST_NAME = 1000, 200


class TextSource(StrEnum):
    INPUT = "input"
    CAPTION = "caption"
    DATA_CAPTION = "data-caption"
    ALT = "alt"
    JSON_LD = "json-ld"
    XMP = "xmp"
    IPTC = "iptc"
    EXIF = "exif"
    DATA_TITLE = "data-title"
    TITLE = "title"
    ARIA_LABEL = "aria-label"
    NAME = "name"  # of the product or the item that it stands with


@dataclass(frozen=True)
class Text:
    text: str
    source: TextSource
