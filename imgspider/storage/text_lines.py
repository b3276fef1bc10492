"""The lines of a text file, in whatever encoding and with whatever line ends it was saved."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import IO

from imgspider.extract.html.text import to_text

MAX_LINE_BYTES = 256 * 1024 * 1024  # a JSON array may be one line
_BLOCK = 1 << 20
_NOT_TEXT = {
    b"PK\x03\x04": "a spreadsheet or archive",
    b"\xd0\xcf\x11\xe0": "a spreadsheet",
    b"\x1f\x8b": "compressed twice",
    b"{\\rtf": "rich text",
    b"%PDF": "a PDF",
}


def lines_of(file: IO[bytes]) -> Iterator[str]:
    """Raises ValueError."""
    rest = ""
    for text in _texts(file):
        if "\0" in text:
            raise ValueError("is not text, or is UTF-16 without a byte order mark; save it as UTF-8")
        text = rest + text
        held = "\r" * text.endswith("\r")  # it may be half of a line break
        *lines, rest = text.removesuffix("\r").replace("\r\n", "\n").replace("\r", "\n").split("\n")
        rest += held
        yield from lines
    yield rest.rstrip("\x1a\r")


def _texts(file: IO[bytes]) -> Iterator[str]:
    blocks = chain([first := file.read(_BLOCK)], iter(lambda: file.read(_BLOCK), b""))
    for signature, what in _NOT_TEXT.items():
        if first.startswith(signature):
            raise ValueError(f"is {what}; save it as CSV or plain text")
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from codecs.iterdecode(blocks, "utf-32" if first[2:4] == b"\0\0" else "utf-16", "replace")
        return
    held = bytearray()
    for block in blocks:
        if end := max(block.rfind(b"\n"), block.rfind(b"\r")) + 1:  # so that no character is cut in two
            yield to_text(bytes(held + block[:end]))
            held.clear()
        held += block[end:]
        if len(held) > MAX_LINE_BYTES:
            raise ValueError(f"has a line of over {MAX_LINE_BYTES >> 20} MB")
    yield to_text(bytes(held))


def whole_text(lines: Iterator[str], what: str) -> str:
    """For a form that cannot be streamed."""
    held, size = [], 0
    for line in lines:
        held.append(line)
        if (size := size + len(line)) > MAX_LINE_BYTES:
            raise ValueError(f"is one {what} document of over {MAX_LINE_BYTES >> 20} MB; save it as JSON Lines")
    return "\n".join(held).lstrip("\ufeff")


def is_blank(line: str) -> bool:
    return not line.strip(" \t\xa0\ufeff\u200b")


def is_remark(line: str) -> bool:
    """A comment, or the fence around a list pasted from a chat."""
    return line.lstrip(" \t\xa0\ufeff\u200b").startswith(("#", "// ", "```"))
