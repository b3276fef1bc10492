"""The body's pictures as they are met: each once, in its place, until there are enough to choose from."""

from imgspider.imaging.candidates import IMPLAUSIBLE, Candidate, Clue

# How many unlikely pictures a shortlist holds, in case every likely one turns out to be dead.
_SPARES = 2


class Shortlist:
    def __init__(self, enough: int | None, has_declared: bool) -> None:
        """Without `enough`, it takes every picture."""
        self.candidates: list[Candidate] = []
        self._enough, self._has_declared = enough, has_declared
        self._by_address: dict[str, Candidate] = {}
        self._above: list[Candidate] = []
        self._likely = self._unlikely = 0

    @property
    def has_its_spares(self) -> bool:
        wanted = _SPARES if self._likely or self._has_declared else self._enough
        return bool(self._enough and wanted and self._unlikely >= wanted)

    def is_complete(self, is_after_text: bool) -> bool:
        return bool(self._enough and self._likely >= self._enough) or (is_after_text and self.has_its_spares)

    def add(self, candidate: Candidate, aliases: list[str], is_above: bool) -> Candidate:
        """Gives the candidate that stands for it."""
        if twin := self._by_address.get(aliases[-1]) or self._by_address.get(candidate.url):
            _merge(twin, candidate)
            return twin
        self._by_address |= dict.fromkeys((*aliases, candidate.url), candidate)
        self.candidates.append(candidate)
        self._above += [candidate] * is_above
        if _is_plausible(candidate) and Clue.AFTER_TEXT not in candidate.clues:
            self._likely += not is_above
        else:
            self._unlikely += 1
        return candidate

    def number(self) -> None:
        """Count places from the headline. The last plausible picture above it may be the lead picture."""
        lead = next(filter(_is_plausible, reversed(self._above)), None)
        place, is_above = 0, set(map(id, self._above))
        for candidate in self.candidates:
            near = candidate.clues & {Clue.MAIN_CONTENT, Clue.BESIDE_HEADLINE, Clue.HERO, Clue.PRIORITY}
            if id(candidate) in is_above and not (near and (candidate is lead or Clue.MAIN_CONTENT in candidate.clues)):
                candidate.clues.add(Clue.BEFORE_HEADLINE)
                candidate.place = int(candidate is not lead)
                continue
            candidate.place = place
            place += _is_plausible(candidate)


def _is_plausible(candidate: Candidate) -> bool:
    return not candidate.clues & IMPLAUSIBLE and (candidate.stated_width or 999) >= 150


def _merge(first: Candidate, again: Candidate) -> None:
    """A picture shown twice, say in a menu and in the story, is judged by its better place."""
    if len(again.clues & IMPLAUSIBLE) < len(first.clues & IMPLAUSIBLE) or Clue.HIDDEN in first.clues:
        first.clues = again.clues | (first.clues & {Clue.LOGO, Clue.CREDITED})
        first.stated_width, first.stated_height = again.stated_width, again.stated_height
    first.clues |= again.clues & {Clue.CREDITED, Clue.KEPT_BY_RULE}
    first.license = first.license or again.license
    first.guesses = first.guesses or again.guesses
    first.take_texts(again)
