"""The pictures that CSS uses as backgrounds."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import tinycss2

_BACKGROUND = re.compile(r"background(?:-image)?|--[\w-]{0,30}(?:bg|image|img)", re.I)
_MOST_READ = 5000


def inline_background(declarations: str) -> str | None:
    """The first one in a `style` attribute, or in the block of a rule."""
    if "url(" not in declarations.lower() and "image-set(" not in declarations:
        return None
    try:
        parsed = tinycss2.parse_declaration_list(declarations[:_MOST_READ], skip_comments=True, skip_whitespace=True)
        values = (each.value for each in parsed if each.type == "declaration" and _BACKGROUND.fullmatch(each.name))
        return next((url for tokens in values for url in _addresses(tokens)), None)
    except RecursionError:
        return None


def bare_address(value: str) -> str:
    """An attribute that a script turns into a background holds an address, or CSS for one."""
    return inline_background(f"background: {value}") or inline_background(value) or value.strip()


def _addresses(tokens: Iterable[Any]) -> Iterator[str]:
    for token in tokens:
        if token.type in ("url", "string"):
            yield token.value
        elif token.type == "function" and token.lower_name == "url":
            yield from _addresses(token.arguments)
        elif token.type == "function" and token.lower_name.endswith("image-set"):
            yield from reversed(list(_addresses(token.arguments)))  # the densest is usually last


def sheet_backgrounds(sheet: str) -> Iterator[tuple[str, str]]:
    """Selectors, each with a reference. Sheets run to megabytes, so only blocks that name a file are tokenised."""
    for rule in sheet.split("}"):
        selectors, _, block = rule.rpartition("{")
        if "url(" in block and "background" in block and (reference := inline_background(block)):
            yield selectors.rpartition("{")[2].rpartition("*/")[2].rpartition(";")[2], reference
