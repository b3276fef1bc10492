"""Which pictures are worth keeping."""

import re
from dataclasses import dataclass

from imgspider.imaging.size import Size
from imgspider.reasons import LinkError, Reason
from imgspider.urls import file_name_of, path_of

_SPRITE = re.compile(r"sprite", re.I)
_PLACEHOLDER_NAME = re.compile(
    r"(?:(?:default|image|img|photo|lazy|lazyload)[-_]?)?"
    r"(?:placeholder|spacer|blank|transparent|removed|missing|unavailable|not[-_]?(?:found|available)|lazy[-_]?load"
    r"|no[-_]?(?:image|img|photo|picture|pic)(?:[-_]available)?)"
    r"(?:[-_]?(?:image|img|photo|pixel|small|medium|large|\d+x\d+|\d))*(?:\.\w+)*",
    re.I,
)


def is_sprite(url: str) -> bool:
    return bool(_SPRITE.search(path_of(url)))


def is_named_placeholder(url: str) -> bool:
    return bool(_PLACEHOLDER_NAME.fullmatch(file_name_of(url)[:80]))


@dataclass(frozen=True, slots=True)
class Filters:
    min_area: int = 5000
    min_side: int = 0
    max_aspect: float = 3
    min_width: int = 0
    min_height: int = 0

    def objection(self, size: Size) -> LinkError | None:
        if size.area < self.min_area:
            return LinkError(Reason.TOO_SMALL, f"{size} is fewer pixels than min_area={self.min_area}.")
        if min(size) < self.min_side:
            return LinkError(Reason.TOO_SMALL, f"{size} has a side shorter than min_side={self.min_side}.")
        if size.width < self.min_width or size.height < self.min_height:
            least = Size(self.min_width, self.min_height)
            return LinkError(Reason.TOO_SMALL, f"{size} is under IMAGES_MIN_WIDTH×IMAGES_MIN_HEIGHT={least}.")
        if size.aspect > self.max_aspect:
            return LinkError(Reason.BAD_ASPECT, f"{size} is more elongated than max_aspect={self.max_aspect:g}.")
        return None
