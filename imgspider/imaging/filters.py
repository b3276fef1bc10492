"""Which pictures are worth keeping."""

import re
from dataclasses import dataclass

from imgspider.imaging.appearance import Style
from imgspider.imaging.candidates import Candidate, Clue, Source
from imgspider.imaging.size import Size
from imgspider.reasons import LinkError, Reason
from imgspider.urls.parsing import file_name_of, path_of

_SHEET_WORDS = re.compile(
    r"\.\w+$|[\da-f]{6,}|sprites?|sheets?|icons?|nav|menu|buttons?|flags|social|main|global|common|site|header|footer|css|img"
    r"|images?|retina|large|small|big|all|ui|bg|[\W\d_vx]"
)
_PLACEHOLDER_NAME = re.compile(
    r"(?:(?:default|image|img|photo|lazy|lazyload)[-_]?)?"
    r"(?:placeholder|spacer|blank|transparent|removed|missing|unavailable|not[-_]?(?:found|available)|lazy[-_]?load"
    r"|no[-_]?(?:image|img|photo|picture|pic)(?:[-_]available)?)"
    r"(?:[-_]?(?:image|img|photo|pixel|small|medium|large|\d+x\d+|\d))*(?:\.\w+)*",
    re.I,
)

SPRITE = LinkError(Reason.SPRITE, "The picture is a sprite sheet, by its name and its use or its pixels.")


def is_sprite(candidate: Candidate) -> bool:
    """The word in the address is not enough, since it names a drink too: the use, the name or the pixels must agree."""
    if "sprite" not in (path := path_of(candidate.url).lower()) or Clue.KEPT_BY_RULE in candidate.clues:
        return False
    is_subject, is_flat = Clue.SHOWS_A_SPRITE in candidate.clues, candidate.style not in (None, Style.RICH)
    named_as_sheet = "sprite" not in (name := path.rpartition("/")[2]) or not _SHEET_WORDS.sub("", name)
    if candidate.source is Source.CSS:
        return True
    return (named_as_sheet and is_flat) if is_subject else (named_as_sheet or is_flat)


def is_named_placeholder(url: str) -> bool:
    return bool(_PLACEHOLDER_NAME.fullmatch(file_name_of(url)[:80]))


STAND_IN = LinkError(Reason.PLACEHOLDER, "The host answers with a stand-in for a missing picture.")


def placeholder_fault(url: str, final_url: str, style: Style | None) -> LinkError | None:
    """What can be told from one file and the way to it."""
    if style is Style.BLANK:
        return LinkError(Reason.PLACEHOLDER, "The picture is blank.")
    is_redirected = file_name_of(url) != file_name_of(final_url)
    return STAND_IN if is_named_placeholder(final_url) and (is_redirected or style is Style.FLAT) else None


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
