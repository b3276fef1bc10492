"""A field is an ordered table of named rules; the first that finds something wins."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from imgspider.extract.html.layout import Layout
from imgspider.extract.html.placeholders import is_placeholder

Rule = tuple[str, Callable[[Layout], str | None]]


class Found(NamedTuple):
    value: str
    source: str


def first(page: Layout, rules: Iterable[Rule], tidy: Callable[[str], str | None] = str) -> Found | None:
    for source, rule in rules:
        if (raw := rule(page)) and not is_placeholder(raw) and (value := tidy(raw)):
            return Found(value, source)
    return None


def meta(name: str) -> Rule:
    return name if ":" in name else f"meta {name}", lambda page: page.document.meta(name)


def json_ld(key: str, *inner_keys: str) -> Rule:
    return f"json-ld {key}", lambda page: page.document.linked_data.text(key, *inner_keys)


def microdata(name: str) -> Rule:
    return f"microdata {name}", lambda page: page.document.item(name.lower())
