"""Draw SVG and PDF. Both can be written to take for ever, so a child process does it, under limits."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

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
        raise LinkError(Reason.TOO_LARGE, f"The SVG could not be drawn in {DRAW_SECONDS} seconds and 1 GB.")
    return picture


def read_pdf(data: bytes) -> PdfFront:
    facts, picture = _draw(data, "pdf")
    return PdfFront(facts.get("Title"), facts.get("Author"), facts.get("Subject"), facts.get("CreationDate"), picture)


def _draw(data: bytes, *arguments: str) -> tuple[dict[str, Any], bytes | None]:
    """The child writes a line of facts, then the picture: the facts survive a slow drawing."""
    command = [sys.executable, "-S", "-m", "imgspider.imaging.vector_child", *arguments]
    # The search path is passed on because under scrapyd the package is in an egg that only this process knows.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([*sys.path, _package_root()]), "PYTHONSAFEPATH": "1"}
    try:
        # In a session of its own, or Ctrl-C would reach it too and make a good file look damaged.
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=DRAW_SECONDS, env=environment, start_new_session=True
        )
        output, whole = done.stdout, done.returncode == 0
    except subprocess.TimeoutExpired as late:
        output, whole = late.stdout or b"", False
    except OSError as error:
        raise LinkError(Reason.INTERNAL, f"No process could be started to draw the file: {error.strerror}.") from None
    facts, newline, picture = output.partition(b"\n")
    return (json.loads(facts) if newline else {}), (picture if whole else None)


def _package_root() -> str:
    return __file__.rsplit(os.sep, 3)[0]
