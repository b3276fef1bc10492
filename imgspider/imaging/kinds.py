"""What a picture is of."""

from enum import StrEnum
from typing import NamedTuple


class PictureKind(StrEnum):
    """In the order of the classifier's outputs."""

    PHOTO = "photo"
    ILLUSTRATION = "illustration"
    CHART = "chart"
    SCREENSHOT = "screenshot"
    TEXT = "text"
    LOGO = "logo"
    ICON = "icon"
    DECORATION = "decoration"


FURNITURE_KINDS = frozenset({PictureKind.LOGO, PictureKind.ICON, PictureKind.DECORATION})
# A crop of one of these would cut through words, or leave a part that means nothing.
READ_WHOLE = frozenset(PictureKind) - {PictureKind.PHOTO, PictureKind.ILLUSTRATION, PictureKind.DECORATION}


class Verdict(NamedTuple):
    kind: PictureKind
    # How likely it is, from 0 to 1, to be any kind of furniture; and any kind that is read whole.
    furniture: float
    read_whole: float
