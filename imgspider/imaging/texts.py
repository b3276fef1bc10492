"""The words that go with a picture, and where each was found."""

from dataclasses import dataclass
from enum import StrEnum

LONGEST_TEXT, LONGEST_NAME = 1000, 200


class TextSource(StrEnum):
    INPUT = "input"
    RULE = "site rule"
    CAPTION = "caption"
    DATA_CAPTION = "data-caption"
    ALT = "alt"
    JSON_LD = "json-ld"
    XMP = "xmp"
    IPTC = "iptc"
    EXIF = "exif"
    PNG = "png"
    DATA_TITLE = "data-title"
    TITLE = "title"
    ARIA_LABEL = "aria-label"
    NAME = "name"  # of the product or the item that it stands with


IN_THE_FILE = frozenset({TextSource.XMP, TextSource.IPTC, TextSource.EXIF, TextSource.PNG})


@dataclass(frozen=True)
class Text:
    text: str
    source: TextSource
