"""Calendars, facets and session ids make endless addresses. Stop following a shape that brings nothing."""

import logging
import re

from scrapy.utils.datatypes import LocalCache

logger = logging.getLogger(__name__)

_DATED = re.compile(r"(?<!\d)\d{4}[-/_]\d\d?(?:[-/_]\d\d?)?(?:/|\.\w+)?$|/calendar/")
_TOKEN = re.compile(r"(?<![\w-])(?=[a-z]*+\d)[a-z\d]{16,}|\d+", re.I)


class Traps:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._pages_without_images: LocalCache[str, tuple[int, str | None]] = LocalCache(50_000)

    def is_trap(self, url: str) -> bool:
        return bool(
            self._limit and (shape := _shape(url)) and self._pages_without_images.get(shape, (0,))[0] >= self._limit
        )

    def note(self, url: str, picture_url: str | None) -> None:
        """A page counts for its shape if it brought a picture, and not the one that the last page brought."""
        if self._limit and (shape := _shape(url)):
            count, last = self._pages_without_images.get(shape, (0, None))
            count = count + 1 if picture_url in (None, last) else 0
            self._pages_without_images[shape] = count, picture_url or last
            if count == self._limit:
                logger.warning(
                    "No longer following links like %s: IMGSPIDER_TRAP_PAGES=%d in a row had no new image.", url, count
                )


def _shape(url: str) -> str | None:
    """What the addresses of one trap have in common; None for an address that does not look generated."""
    scheme_and_path, _, query = url.partition("?")
    _, _, host, *segments = scheme_and_path.split("/")
    path = "/" + "/".join(segments)
    if len(segments) - len(set(segments)) >= 3:
        return f"{host} repeating"
    if not (
        query or _DATED.search(path) or any(_TOKEN.fullmatch(segment) for segment in segments[:-1] if len(segment) > 15)
    ):
        return None
    names = sorted({pair.partition("=")[0] for pair in query.split("&")})
    return f"{host}{_TOKEN.sub('0', path)}?{'&'.join(names[:2])}"
