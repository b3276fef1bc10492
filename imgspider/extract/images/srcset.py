"""The `srcset` attribute, split as the HTML standard says: an address may contain commas."""

import re
from typing import NamedTuple

_ENTRY = re.compile(r"[\s,]*+(\S*[^\s,])(?:,+(?=\s|$)|\s*+([^,]*+))")
_DESCRIPTOR = re.compile(r"(\d{1,6}(?:\.\d+)?)([wx])\b")
_MOST_READ = 50_000


class Rendition(NamedTuple):
    url: str
    width: float | None
    density: float


def parse_srcset(srcset: str) -> list[Rendition]:
    renditions, position = [], 0
    while entry := _ENTRY.match(srcset, position, _MOST_READ):
        position = entry.end()
        size = _DESCRIPTOR.match(entry[2] or "")
        if size and size[2] == "w":
            renditions.append(Rendition(entry[1], float(size[1]), 1))
        else:
            renditions.append(Rendition(entry[1], None, float(size[1]) if size else 1))
    return renditions
