"""Order a page's candidates as a person would. A signal is one function; add it to SIGNALS.

A candidate that has not been measured is scored as if its size were good. So a score can only fall
as more is learnt, and the leader is the winner as soon as it has been seen whole.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from imgspider.imaging.appearance import Style
from imgspider.imaging.candidates import DECLARED, IMPLAUSIBLE, Candidate, Clue, Source
from imgspider.imaging.filters import Filters, is_sprite
from imgspider.imaging.kinds import PictureKind

Points = Iterator[tuple[str, float]]

_BASE, _FIRST_PLACE = 50.0, 35
_FULL_MARKS_AREA = 600 * 400
_CLUE_WEIGHTS = {
    Clue.MAIN_CONTENT: 6,
    Clue.BESIDE_HEADLINE: 10,
    Clue.FIGURE: 5,
    Clue.CAPTION: 4,
    Clue.HERO: 12,
    Clue.PRIORITY: 8,
    Clue.RESPONSIVE: 3,
    Clue.ECHOES_TITLE: 8,
    Clue.FURNITURE: -22,
    Clue.TEASER: -16,
    Clue.LINKS_AWAY: -20,
    Clue.ADVERT: -40,
    Clue.AVATAR: -35,
    Clue.ICON: -35,
    Clue.HIDDEN: -8,
    Clue.BEFORE_HEADLINE: -12,
    Clue.AFTER_TEXT: -16,
}
# How sure the classifier must be that a picture is furniture.
_EVEN, _STRONG, _CERTAIN = 0.5, 0.57, 0.95
# To overrule an author. Replacing a product that is cut out on white is a worse mistake than keeping a logo.
_VERY_STRONG = 0.85
_NAMED = {Clue.NAMED_BY_LINK: 200, Clue.NAMED_BY_RULE: 300}
# What a photo that can be zoomed counts as. A shop's gallery comes before the headline, and offers after it.
_LEAD = frozenset({Clue.HERO, Clue.BESIDE_HEADLINE, Clue.MAIN_CONTENT})
_NEVER_ALONE = frozenset({Clue.ADVERT, Clue.AVATAR, Clue.BADGE})


# No picture of the body can score more, so a declared one that does wins without the body being read.
MOST_FOR_THE_BODY = _BASE + _FIRST_PLACE + sum(weight for weight in _CLUE_WEIGHTS.values() if weight > 0)


def declaration(candidate: Candidate) -> Points:
    if candidate.declared:
        yield f"declared as {candidate.source}", 100 - 2 * DECLARED.index(candidate.source)


def named(candidate: Candidate) -> Points:
    yield from ((clue.value, weight) for clue, weight in _NAMED.items() if clue in candidate.clues)


def screenshot(candidate: Candidate) -> Points:
    """It is taken only where the others are the site's."""
    if candidate.source is Source.SCREENSHOT:
        yield "a screenshot", 100


def markup(candidate: Candidate) -> Points:
    if not candidate.declared:
        clues = candidate.clues - {Clue.BEFORE_HEADLINE} | _LEAD if Clue.ZOOMED in candidate.clues else candidate.clues
        yield from ((clue.value, weight) for clue, weight in _CLUE_WEIGHTS.items() if clue in clues)


def position(candidate: Candidate) -> Points:
    if not candidate.declared and Clue.ZOOMED in candidate.clues:
        yield Clue.ZOOMED.value, _FIRST_PLACE
    elif not candidate.declared and candidate.source is not Source.SITEMAP:
        weight = 7 if candidate.clues & IMPLAUSIBLE else _FIRST_PLACE
        yield f"picture {candidate.place + 1} from the headline", weight / (1 + candidate.place)


def logo(candidate: Candidate) -> Points:
    """Low enough to lose to any picture of the page's own, and still the last resort."""
    if candidate.source in (Source.LINK, Source.EMBEDDED, Source.SCREENSHOT):
        return
    if Clue.LOGO in candidate.clues:
        yield "logo, by its name or markup", -108 if candidate.declared else -45
    elif is_furniture(candidate):
        yield f"{candidate.kind}, by its pixels", -100 if candidate.declared else -45
    elif Clue.SITE_WIDE in candidate.clues:
        yield Clue.SITE_WIDE.value, -82 if candidate.declared else -40


def is_furniture(candidate: Candidate) -> bool:
    """The more a page does for a picture, the more it takes to overrule it."""
    clues = candidate.clues
    if Clue.SITE_WIDE in clues:
        doubt = _EVEN
    elif candidate.declared:
        doubt = _CERTAIN if clues & {Clue.OF_A_PRODUCT, Clue.MAIN_CONTENT} else _VERY_STRONG
    else:
        doubt = (
            _CERTAIN if clues & {Clue.CAPTION, Clue.ECHOES_TITLE} else _STRONG if Clue.MAIN_CONTENT in clues else _EVEN
        )
    return candidate.furniture > doubt


def size(candidate: Candidate) -> Points:
    if candidate.size and candidate.size.area < _FULL_MARKS_AREA:
        halvings = math.log2(_FULL_MARKS_AREA / candidate.size.area)
        yield f"only {candidate.size}", -(2 if candidate.declared else 11) * halvings
        if candidate.declared and max(candidate.size) < 200:
            yield "icon-sized", -80


def shown_size(candidate: Candidate) -> Points:
    """A large file that the page shows small is an avatar or a teaser."""
    if not candidate.declared and candidate.stated_width and candidate.stated_width < 300:
        yield f"shown {candidate.stated_width} wide", -8 * math.log2(300 / max(candidate.stated_width, 30))


def shape(candidate: Candidate) -> Points:
    if candidate.size and candidate.size.aspect > 3:
        yield "elongated", -85 if candidate.declared and candidate.size.aspect > 4 else -25


SIGNALS: tuple[Callable[[Candidate], Points], ...] = (
    declaration,
    named,
    screenshot,
    markup,
    position,
    logo,
    size,
    shown_size,
    shape,
)


@dataclass(frozen=True, slots=True)
class Ranked:
    candidate: Candidate
    score: float  # 0 for a picture that cannot be the thumbnail
    why: str


def disqualification(candidate: Candidate, filters: Filters) -> str | None:
    if candidate.problem or candidate.source in (Source.LINK, Source.EMBEDDED):
        return candidate.problem
    if candidate.style is Style.BLANK:
        return "placeholder: the picture is blank"
    is_chosen = candidate.declared or candidate.clues & _NAMED.keys() or candidate.source is Source.SCREENSHOT
    if not is_chosen and (fault := _worse_than_none(candidate)):
        return fault
    if candidate.size and (objection := filters.objection(candidate.size)):
        # A declared banner, a tall infographic or a strip can be cropped; a thin banner in the body is decoration.
        width, height = candidate.size
        is_strip = height >= 250 and Filters().max_aspect <= filters.max_aspect < width / height < 3.5
        croppable = candidate.declared or Clue.NAMED_BY_RULE in candidate.clues or height > width >= 300 or is_strip
        if not (croppable and objection.reason == "bad_aspect"):
            return f"{objection.reason}: {objection.detail.rstrip('.')}"
    return None


def _worse_than_none(candidate: Candidate) -> str | None:
    clues = candidate.clues
    is_the_lead = Clue.HERO in clues and Clue.FURNITURE not in clues
    if (marks := clues & _NEVER_ALONE) and not is_the_lead:
        return f"{min(marks)}, by its name or markup"
    if Clue.IN_A_POP_UP in clues:
        return Clue.IN_A_POP_UP.value
    if Clue.LOGO in clues:
        return None
    if Clue.BESIDE_A_STORY in clues:
        return Clue.BESIDE_A_STORY.value
    # A logo in the text may be what the text is about. Elsewhere it is a sponsor's.
    if is_furniture(candidate) and (candidate.kind is not PictureKind.LOGO or clues & IMPLAUSIBLE):
        return f"{candidate.kind}, by its pixels"
    return None


def judge(candidate: Candidate, filters: Filters) -> Ranked:
    if fault := disqualification(candidate, filters):
        return Ranked(candidate, 0, fault)
    points = [point for signal in SIGNALS for point in signal(candidate)]
    why = [f"{name} {weight:+.0f}" for name, weight in points]
    score = _BASE + sum(weight for _, weight in points)
    if score < 10:
        score = 10 / (2 - score / 10)  # stays above zero, in the same order
    if is_sprite(candidate):
        score /= 10
        why.append("sprite, counts a tenth")
    if not candidate.size:
        why.append("size not checked")
    return Ranked(candidate, score, "; ".join(why))


def rank(candidates: Iterable[Candidate], filters: Filters | None = None) -> list[Ranked]:
    """Best first; equal scores keep the page's order."""
    filters = filters or Filters()
    return sorted((judge(candidate, filters) for candidate in candidates), key=lambda each: -each.score)
