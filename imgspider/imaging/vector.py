"""Draw SVG and PDF. Both can be written to take for ever, so a child process does it, under limits."""

import json
from dataclasses import dataclass
from typing import Any

from imgspider.children import messages_of
from imgspider.imaging.size import Size
from imgspider.reasons import LinkError, Reason

DRAW_SECONDS = 5


@dataclass(frozen=True, slots=True)
class PdfFront:
    title: str | None
    author: str | None
    subject: str | None
    created: str | None
    picture: bytes | None  # None when the first page could not be drawn in time


def draw_svg(data: bytes, size: Size) -> bytes:
    """A PNG of a drawing that states that size for itself."""
    facts, picture = _draw(data, "svg", *map(str, size))
    if not facts:
        raise LinkError(Reason.CORRUPT, "The svg file is cut off or damaged.")
    if not picture:
        raise LinkError(Reason.TOO_LARGE, f"The SVG could not be drawn in {DRAW_SECONDS} seconds and 400 MB.")
    if not picture.startswith(b"\x89PNG"):
        raise LinkError(Reason.NOT_IMAGE, f"The SVG cannot be drawn as a browser shows it: {picture.decode()}.")
    return picture


def read_pdf(data: bytes) -> PdfFront:
    facts, picture = _draw(data, "pdf")
    return PdfFront(facts.get("Title"), facts.get("Author"), facts.get("Subject"), facts.get("CreationDate"), picture)


def _draw(data: bytes, *arguments: str) -> tuple[dict[str, Any], bytes | None]:
    """The child says the facts, and then the picture: the facts survive a slow drawing."""
    try:
        said = messages_of("imgspider.imaging.vector_child", " ".join(arguments).encode() + b"\n" + data, DRAW_SECONDS)
    except OSError as error:
        raise LinkError(Reason.INTERNAL, f"No process could be started to draw the file: {error.strerror}.") from None
    return json.loads(said[0]) if said else {}, said[1] if said[1:] else None
