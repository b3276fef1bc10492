"""Choose, among all that is said of a picture, the text that describes it best."""

import hashlib
import re
from collections.abc import Mapping
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from imgspider.extract.html.text import words
from imgspider.extract.images.descriptions import is_a_devices_note, read_text
from imgspider.imaging.texts import IN_THE_FILE, TextSource

# A text that this many pictures have is an album's or a product's. In files, it is an app's or an owner's.
_SHARED, _MANY_FILES = 4, 3
# How many words a text counts for beyond its own.
_BONUS: dict[str, float] = {TextSource.CAPTION: 3, TextSource.DATA_CAPTION: 2.5, TextSource.ALT: 2, TextSource.NAME: -1}
_ENOUGH_WORDS = 12
MOST_SCORED = 30
_ASKS_TO_FOLLOW = re.compile(r"\b(?:follow|find|visit|tag) (?:me|us|my)\b|(?<!\w)@\w|https?://|\bwww\.", re.I)
_read = lru_cache(maxsize=4096)(read_text)


class Trust(IntEnum):
    NONE = 0
    NUMBERED = 1  # "K2 view 1", beside "K2 view 2"
    SHARED = 2
    FILE = 3
    PAGE = 4
    USER = 5


class Said(NamedTuple):
    text: str
    source: str
    # How many kept pictures have this text, and how many have it but for a number.
    pictures: int
    series: int
    is_on_a_page: bool  # for any picture


class Judged(NamedTuple):
    trust: Trust
    length: float
    description: str | None  # the text without its credit
    said: Said


def best_first(texts: list[Said], fits: Mapping[str, float | None]) -> list[Judged]:
    """`fits` are a model's scores, by a description's MD5. They decide once every description has one."""
    judged = sorted(map(_judged, texts), key=lambda each: each[:2], reverse=True)
    own = [each for each in judged if each.trust is Trust.USER]
    found = [each for each in judged if Trust.NONE < each.trust < Trust.USER][:MOST_SCORED]
    scores = {each: fits.get(md5_of(each.description or "")) for each in found} if fits else {}
    if not scores or None in scores.values():
        return judged
    return [*own, *sorted(found, key=lambda each: -(scores[each] or 0)), *judged[len(own) + len(found) :]]


def to_be_scored(judged: list[Judged]) -> list[str]:
    found = [each for each in judged if Trust.NONE < each.trust < Trust.USER][:MOST_SCORED]
    return [each.description for each in (*judged[:1], *found) if each.description]


def md5_of(text: str) -> str:
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def _judged(said: Said) -> Judged:
    if said.source in (TextSource.INPUT, TextSource.RULE):  # the user's own word stands as it is
        return Judged(Trust.USER, said.source == TextSource.INPUT, said.text, said)
    description = _read(said.text).description
    if not (description and (trust := _trust_in(said, description))):
        return Judged(Trust.NONE, 0, None, said)
    return Judged(trust, min(len(words(description)), _ENOUGH_WORDS) + _BONUS.get(said.source, 0), description, said)


def _trust_in(said: Said, description: str) -> Trust:
    if said.source in IN_THE_FILE:
        is_automatic = is_a_devices_note(description) or (said.series >= _MANY_FILES and not said.is_on_a_page)
        return Trust.NONE if is_automatic or _ASKS_TO_FOLLOW.search(description) else Trust.FILE
    if said.series > said.pictures:
        return Trust.NUMBERED if len(re.findall(r"[^\W\d_]{3,}", description)) > 1 else Trust.NONE
    return Trust.PAGE if said.pictures < _SHARED else Trust.SHARED
