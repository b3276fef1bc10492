"""Whether something that costs requests has paid off on a site so far."""

from dataclasses import dataclass

_PROOFS = 3


@dataclass(slots=True)
class TrackRecord:
    hits: int = 0
    misses: int = 0
    in_a_row: int = 0

    def note(self, paid: bool) -> None:
        self.hits, self.misses = self.hits + paid, self.misses + (not paid)
        self.in_a_row = self.in_a_row + 1 if paid else 0

    @property
    def is_stopped(self) -> bool:
        return self.misses >= 4 + 3 * self.hits

    @property
    def is_trusted(self) -> bool:
        return self.in_a_row >= _PROOFS
