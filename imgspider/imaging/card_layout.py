"""Whether a card shows its picture large, above the text, or small, beside it."""

from enum import StrEnum

from imgspider.imaging.kinds import FURNITURE_KINDS, READ_WHOLE, PictureKind
from imgspider.imaging.size import Size


class CardLayout(StrEnum):
    LARGE = "large"
    SMALL = "small"


# A large card is about 500 pixels wide. A picture may be stretched to that only where its page asks for it.
_LEAST_WHEN_ASKED, _LEAST = Size(300, 150), Size(480, 200)
_LANDSCAPE, _STRIP = 1.2, 4


def card_layout(asked: CardLayout | None, size: Size | None, kind: PictureKind | None) -> CardLayout:
    """`asked` is the page's own word. The other two are unknown where the picture was not looked at."""
    if asked is CardLayout.SMALL or not size:
        return asked or CardLayout.SMALL
    least = _LEAST_WHEN_ASKED if asked else _LEAST
    fits = size.width >= least.width and size.height >= least.height and size.aspect <= _STRIP
    # Words cannot be read small, whatever their shape.
    needs_room = asked or kind in READ_WHOLE or size.width >= _LANDSCAPE * size.height
    return CardLayout.LARGE if fits and needs_room and kind not in FURNITURE_KINDS else CardLayout.SMALL
