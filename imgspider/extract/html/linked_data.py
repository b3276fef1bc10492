"""JSON-LD, flattened so that `@graph`, lists and `@id` references read like plain objects."""

import contextlib
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from imgspider.extract.html.text import clean

Node = dict[str, Any]

_MOST_NODES = 500
_MOST_TEXTS, _MOST_TEXT = 50, 10_000
_LENIENT = json.JSONDecoder(strict=False)
_TRAILING_COMMA = re.compile(r",\s*+([}\]])")
_CONTENT_TYPES = re.compile(
    r"Article|Posting|Report|Review|Recipe|Product|Event|Book|Movie|Episode|Course|Question|HowTo|Software|Dataset"
    r"|CreativeWork|MusicAlbum|MusicRecording",
    re.I,
)
_LESSER_TYPES = re.compile(r"Page|VideoObject|AudioObject|Gallery", re.I)


def as_list(value: object) -> list[Any]:
    return value[:_MOST_NODES] if isinstance(value, list) else [] if value is None else [value]


def type_of(node: Node) -> str:
    return " ".join(name for name in as_list(node.get("@type")) if isinstance(name, str))


class LinkedData:
    def __init__(self, blocks: Iterable[str]) -> None:
        self.nodes: list[Node] = []
        for block in blocks:
            self._add(_parse(block), 0)
        self._by_id = {node["@id"]: node for node in self.nodes if isinstance(node.get("@id"), str) and len(node) > 2}
        content = [node for node in self.nodes if _CONTENT_TYPES.search(type_of(node))]
        # The nodes that describe the page itself, the most specific first.
        self.subjects = content[:2] + [node for node in self.nodes if _LESSER_TYPES.search(type_of(node))][:2]
        self.subjects = self.subjects or [node for node in self.nodes if node.get("representativeOfPage")][:1]

    def _add(self, value: object, depth: int) -> None:
        for node in as_list(value) if depth < 4 else ():
            if isinstance(node, list):
                self._add(node, depth + 1)
            elif isinstance(node, dict) and len(self.nodes) < _MOST_NODES:
                self.nodes.append(node)
                self._add(node.get("@graph"), depth + 1)
                self._add(node.get("mainEntity"), depth + 1)

    def values(self, node: Node, key: str) -> list[Any]:
        """A property's values, with references replaced by what they refer to."""
        return [
            self._by_id.get(value["@id"], {}) | value
            if isinstance(value, dict) and isinstance(value.get("@id"), str)
            else value
            for value in as_list(node.get(key))
        ]

    def texts(self, node: Node, key: str, *inner_keys: str) -> list[str]:
        """A property's values as text; of an object, the first of `inner_keys` that it has."""
        found = []
        for value in self.values(node, key):
            if isinstance(value, dict):
                value = next((value[name] for name in (*inner_keys, "@value") if value.get(name)), None)
            found += [
                text for each in as_list(value) if (text := clean(each[:_MOST_TEXT] if isinstance(each, str) else each))
            ]
            if len(found) >= _MOST_TEXTS:
                break
        return found

    def text(self, key: str, *inner_keys: str) -> str | None:
        return next((text for node in self.subjects for text in self.texts(node, key, *inner_keys)), None)

    def of_type(self, name: str) -> Iterator[Node]:
        return (node for node in self.nodes if name in type_of(node))


def _parse(block: str) -> object:
    """Tolerate the comment wrappers, raw line breaks and trailing commas that templates produce."""
    start = re.search(r"\{|(?<!CDATA)\[\s*+[{\[]", block)
    if start:
        with contextlib.suppress(ValueError, RecursionError):
            return _LENIENT.raw_decode(block, start.start())[0]
        with contextlib.suppress(ValueError, RecursionError):
            return _LENIENT.raw_decode(_TRAILING_COMMA.sub(r"\1", block[start.start() :]))[0]
    return None
