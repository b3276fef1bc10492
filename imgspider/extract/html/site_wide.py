"""What a page says that its site may say on every page. Only a crawl, which sees the others, can tell."""

import zlib
from dataclasses import dataclass, field


def mark_of(value: str) -> int:
    """The same in every process."""
    return zlib.crc32(value.encode(errors="replace"))


@dataclass(slots=True)
class Claims:
    """The titles, descriptions and pictures that the rules have asked about, by their marks."""

    # What the site's other pages are known to repeat.
    site_wide: frozenset[int] = frozenset()
    # Each with how many pages it takes to make it the site's.
    made: dict[int, int] = field(default_factory=dict)
    # Pages with one headline are one page, in parts or under several addresses.
    subject: int = 0

    def is_site_wide(self, value: str, pages: int = 2) -> bool:
        self.made[mark := mark_of(value)] = pages
        return mark in self.site_wide
