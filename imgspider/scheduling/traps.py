"""Calendars, facets and session ids make endless addresses. Stop following a series that brings nothing.

A series is endless only if its own pages lead on. So a link is dropped when pages of its shape have long brought
nothing new, and neither have those of the shape that it was found on. A list, however dull, is read to its end.
"""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from scrapy.utils.datatypes import LocalCache

from imgspider.storage.page_request import PageRequest

logger = logging.getLogger(__name__)

Record = Mapping[str, Any]

_DATED = re.compile(r"(?<!\d)\d{4}[-/_]\d\d?(?:[-/_]\d\d?)?(?:/|\.\w+)?$|/calendar/")
_TOKEN = re.compile(r"(?<![\w-])(?=[a-z]*+\d)[a-z\d]{16,}|\d+", re.I)
_WORD = re.compile(r"(?<!\w)[^\W\d]{3,}(?!\w)")
# A page whose pictures could not be had for now may have had a new one.
_IN_DOUBT = 0.1
_MOVES = -1


class Traps:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._barren_pages: LocalCache[str, float] = LocalCache(50_000)
        self._seen: LocalCache[int, bool] = LocalCache(100_000)
        # Where each folder name stands in its host's paths. A facet's has no one place.
        self._places: LocalCache[int, int] = LocalCache(100_000)
        self._reported: set[str | None] = set()

    def is_trap(self, page: PageRequest) -> bool:
        if not (self._is_barren(page.via) and self._is_barren(shape := self._shape(page.url))):
            return False
        if shape not in self._reported:
            self._reported.add(shape)
            logger.warning(
                "No longer following links like %s: IMGSPIDER_TRAP_PAGES=%d in a row brought nothing new.",
                *(page.url, self._limit),
            )
        return True

    def note(self, page: PageRequest, previews: Sequence[Record], images: Sequence[Record]) -> str | None:
        """Gives the page's shape."""
        if not (self._limit and page.site and previews):
            return None
        for place, segment in enumerate(page.url.partition("?")[0].split("/")[3:]):
            if self._places.setdefault(key := hash((page.host, segment)), place) != place:
                self._places[key] = _MOVES
        if not ((shape := self._shape(page.url)) or page.via):
            return None
        yielded = {hash((page.host, each)) for each in _yield_of(previews[0], images)}
        if new := [each for each in yielded if each not in self._seen]:
            for each in new:
                self._seen[each] = True
            for fruitful in filter(None, (shape, page.via)):
                self._barren_pages.pop(fruitful, None)
        elif shape and previews[0].get("kind") != "image":  # it leads nowhere, and may be the original of a copy
            in_doubt = any(each.get("retryable") for each in images)
            self._barren_pages[shape] = self._barren_pages.pop(shape, 0) + (_IN_DOUBT if in_doubt else 1)
        return shape

    def _is_barren(self, shape: str | None) -> bool:
        return bool(self._limit and shape and self._barren_pages.get(shape, 0) >= self._limit)

    def _shape(self, url: str) -> str | None:
        """What the addresses of one trap have in common; None for an address that does not look generated."""
        scheme_and_path, _, query = url.partition("?")
        _, _, host, *segments = scheme_and_path.split("/")
        path = "/" + "/".join(segments)
        if len(segments) - len(set(segments)) >= 3:
            return f"{host} repeating"
        fixed = [each for each in segments if not each or self._places.get(hash((host, each))) != _MOVES]
        if len(segments) - len(fixed) >= 2:
            return f"{host}/{_TOKEN.sub('0', '/'.join(fixed))} facets"
        has_token = any(_TOKEN.fullmatch(segment) for segment in segments[:-1] if len(segment) > 15)
        if not (query or has_token or _DATED.search(path)):
            return None
        names = sorted({pair.partition("=")[0] for pair in query.split("&")})
        return f"{host}{_TOKEN.sub('0', path)}?{'&'.join(names[:2])}"


def _yield_of(preview: Record, images: Sequence[Record]) -> Iterable[str]:
    """Its pictures, by their content where that is known, and the words of its title."""
    yield from (image["path"] for image in images if image.get("path"))
    if not images and (shown := preview.get("thumbnail_path") or preview.get("thumbnail_url")):
        yield shown.partition("?")[0]
    yield from _WORD.findall(str(preview.get("title") or "").lower())
