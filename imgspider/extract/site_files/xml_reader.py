"""Read XML as publishers write it, one element at a time."""

import contextlib
import io
import re
from collections.abc import Iterator
from html.entities import name2codepoint
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

_MOST_DEPTH = 20
_MOST_EVENTS = 2_000_000
_AMPERSAND = re.compile(
    rb"<!\[CDATA\[(?:.*?\]\]>|.*)|&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)(?:(\w{2,8});)?", re.S
)


def _escaped(found: re.Match[bytes]) -> bytes:
    """A bare ampersand, or one of HTML's entities, would end the reading."""
    if found[0].startswith(b"<"):
        return found[0]
    code = name2codepoint.get((found[1] or b"").decode())
    return b"&#%d;" % code if code else b"&amp;" + found[0][1:]


def elements(body: bytes) -> Iterator[tuple[Element, list[str]]]:
    """Each element as it ends, with the local names from the root down to it.

    Gives what could be read before any fault. A file that declares entities gives nothing.
    """
    path: list[str] = []
    source = io.BytesIO(_AMPERSAND.sub(_escaped, body.lstrip(b"\xef\xbb\xbf \t\r\n")))
    with contextlib.suppress(ParseError, DefusedXmlException, LookupError, ValueError):
        for _, (event, element) in zip(
            range(_MOST_EVENTS), ElementTree.iterparse(source, ("start", "end")), strict=False
        ):
            if event == "start":
                path.append(element.tag.rpartition("}")[2])
                if len(path) > _MOST_DEPTH:
                    return
            else:
                yield element, path
                path.pop()
