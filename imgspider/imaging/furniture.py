"""Whether a harvested picture is a site's furniture: only where its pixels and its place both say so."""

from imgspider.imaging.candidates import FRAME, Candidate, Clue, Source
from imgspider.imaging.filters import SPRITE, is_sprite
from imgspider.imaging.kinds import FURNITURE_KINDS
from imgspider.reasons import LinkError, Reason

# For each place, how sure the classifier must be. The more a place says by itself, the less it takes.
_DOUBTS = {Clue.LOGO: 0.05, Clue.BADGE: 0.15} | dict.fromkeys(FRAME - {Clue.LOGO, Clue.BADGE}, 0.5)
_DOUBTS |= {Clue.BEFORE_HEADLINE: 0.7, Clue.AMONG_PARTNERS: 0.7, Clue.LINKS_AWAY: 0.8}
# For a picture that the page offers for sharing and does not show.
_DOUBT_OF_A_CARD = 0.9
_SMALLEST_PORTRAIT, _LARGEST_AVATAR = 200, 512
_CONTENT = frozenset({Clue.SUBJECT, Clue.ASKED_FOR})
# Nothing that scores less is furniture, unless it is an avatar.
LEAST_SCORE = min(_DOUBTS.values())


def place_fault(candidate: Candidate) -> LinkError | None:
    """What one page's use of an image says against keeping it. Another page may know better."""
    return SPRITE if is_sprite(candidate) else furniture_fault(candidate)


def furniture_fault(candidate: Candidate) -> LinkError | None:
    clues, size = candidate.clues, candidate.size
    if candidate.source is Source.LINK or clues & _CONTENT or not (size and candidate.kind):
        return None
    # A face is a photo to the classifier. What its pixels tell is that it was cut to a small square.
    is_presented = Clue.PORTRAIT in clues and min(size) >= _SMALLEST_PORTRAIT
    if Clue.AVATAR in clues and not is_presented and size.aspect < 1.1 and max(size) <= _LARGEST_AVATAR:
        return LinkError(Reason.FURNITURE, "It is an avatar, by its size and its place. furniture=true keeps it.")
    doubts = [_DOUBTS[clue] for clue in clues & _DOUBTS.keys()]
    if candidate.furniture <= min(doubts, default=_DOUBT_OF_A_CARD if candidate.declared and not clues else 1):
        return None
    kind = candidate.kind if candidate.kind in FURNITURE_KINDS else "logo"
    return LinkError(Reason.FURNITURE, f"It is a site's {kind}, by its pixels and its place. furniture=true keeps it.")
