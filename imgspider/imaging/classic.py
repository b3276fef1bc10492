"""The rule that Reddit's scraper used, for `picker=reddit`."""

from collections.abc import Iterable

from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.rank import Ranked

_TRUSTED = (Source.LINK, Source.OPEN_GRAPH, Source.IMAGE_SRC)
_MIN_AREA, _MAX_ASPECT = 5000, 1.5
_TRUSTED_SCORE = 1e9


def trusted(candidates: Iterable[Candidate]) -> Candidate | None:
    """The declared picture that wins unseen."""
    declared = (candidate for candidate in candidates if candidate.source in _TRUSTED)
    return min(declared, key=lambda candidate: _TRUSTED.index(candidate.source), default=None)


def rank_classic(candidates: list[Candidate]) -> list[Ranked]:
    winner = trusted(candidates)
    return sorted((_judge(candidate, winner) for candidate in candidates), key=lambda each: -each.score)


def _judge(candidate: Candidate, winner: Candidate | None) -> Ranked:
    if candidate is winner:
        return Ranked(candidate, _TRUSTED_SCORE, f"declared as {candidate.source}, trusted unseen")
    if winner or candidate.source is not Source.IMG:
        return Ranked(candidate, 0, "not considered by the classic rule")
    if candidate.problem or not (size := candidate.size):
        return Ranked(candidate, 0, candidate.problem or "size not checked")
    if size.area < _MIN_AREA:
        return Ranked(candidate, 0, f"too_small: {size} is under {_MIN_AREA} pixels")
    if size.aspect > _MAX_ASPECT:
        return Ranked(candidate, 0, f"bad_aspect: {size} is more elongated than {_MAX_ASPECT}")
    if "sprite" in candidate.url.lower():
        return Ranked(candidate, size.area / 10, f"area of {size}; sprite, counts a tenth")
    return Ranked(candidate, size.area, f"area of {size}")
