"""The larger files that lightbox and zoom scripts are told of, on a picture or on what holds it."""

import re
from collections.abc import Iterator

from imgspider.extract.html.document import Document
from imgspider.extract.html.layout import Spot
from imgspider.extract.images.renditions import IMAGE_FILE, size_rank
from imgspider.extract.images.srcset import parse_srcset
from imgspider.imaging.candidates import Guess

_LIGHTBOX = re.compile(r"data-(?:\w+-)*(?:src|srcset|href|url|image|img|lightbox|fancybox|featherlight|photo)")


def guesses_around(document: Document, spot: Spot) -> Iterator[Guess]:
    """The likeliest first. Which attribute a site really uses is learnt by trying."""
    found = []
    for level, holder in enumerate(spot.upwards(3)):
        if level and (sum(1 for _ in zip(holder.node.iter(), range(9), strict=False)) > 8 or _holds_several(holder)):
            break
        for name, value in holder.node.attributes.items():
            if not (value and name.startswith("data-") and len(value) < 4000):
                continue
            if name.endswith("srcset"):
                value = max(parse_srcset(value), key=lambda each: each.width or each.density, default=[""])[0]
            if (rank := size_rank(name)) < 0 or not (rank or (level and _LIGHTBOX.fullmatch(name))):
                continue
            is_address = IMAGE_FILE.search(value) or (rank and value.startswith(("/", "http")))
            if is_address and "{" not in value and (url := document.resolve(value)):
                found.append((-rank, level, Guess(name, url)))
    yield from (guess for *_, guess in sorted(found))


def _holds_several(holder: Spot) -> bool:
    return len(holder.node.css("img:not(noscript *)")) > 1
