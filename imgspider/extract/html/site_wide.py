"""What a page says that its site may say on every page. Only a crawl, which sees the others, can tell."""

import zlib
from dataclasses import dataclass, field


def checksum(value: str) -> int:
    """The same in every process."""
    return zlib.crc32(value.encode(errors="replace"))


@dataclass(slots=True)
class Claims:
    """The titles, descriptions and images that a page has offered as its own, by their checksums."""

    # What the site's pages are known to repeat.
    site_wide: frozenset[int] = frozenset()
    # Each with how many pages it takes to make it the site's.
    made: dict[int, int] = field(default_factory=dict)
    # Those that would change this page's card if they turned out to be the site's.
    decisive: set[int] = field(default_factory=set)
    # Pages with one headline are one page, in parts or under several addresses.
    subject: int = 0

    def make(self, value: str, *, is_decisive: bool, pages: int = 2) -> None:
        self.made[checksum(value)] = pages
        self.decisive.update([checksum(value)] * is_decisive)

    def is_site_wide(self, value: str) -> bool:
        return checksum(value) in self.site_wide
