"""The rule for one site, and what its selectors and patterns find."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from imgspider.extract.html.document import Document, spoken_text
from imgspider.extract.html.text import clean
from imgspider.extract.images.css import bare_address
from imgspider.extract.images.renditions import shown_by
from imgspider.imaging.candidates import Candidate, Source

SOURCE = "site rule"
TEXT_FIELDS = ("title", "description", "author", "published_at")
_ENDING = re.compile(r"(.*?)(?:::text|::attr\(\s*([\w:.-]+)\s*\))?\s*", re.S)
_MOST_MATCHES = 20


@dataclass(frozen=True)
class Selector:
    css: str
    attribute: str | None = None

    @classmethod
    def parse(cls, text: object) -> "Selector":
        """Raises ValueError."""
        if not (isinstance(text, str) and (found := _ENDING.fullmatch(text)) and "::" not in found[1]):
            raise ValueError("expected a CSS selector, with at most one ::attr(name) at its end")
        try:
            LexborHTMLParser("").css(found[1])
        except SelectolaxError:
            raise ValueError(f"{text!r} is no CSS selector") from None
        return cls(found[1], found[2])

    def texts(self, within: LexborHTMLParser | LexborNode) -> Iterator[str]:
        for node in within.css(self.css)[:_MOST_MATCHES]:
            attribute = self.attribute or ("content" if node.tag == "meta" else None)
            if text := clean(node.attrs.get(attribute) if attribute else spoken_text(node)):
                yield text

    def picture(self, document: Document) -> Candidate | None:
        for node in document.tree.css(self.css)[:_MOST_MATCHES]:
            if url := document.resolve(bare_address(self._reference_in(node) or "")):
                return Candidate(url, Source.IMG, clean(node.attrs.get("alt")))
        return None

    def _reference_in(self, node: LexborNode) -> str | None:
        if self.attribute:
            return node.attrs.get(self.attribute)
        shown = (shown_by(each, each.attributes, None) for each in (node, node.css_first("img")) if each)
        return node.attrs.get("content") or next((each.reference for each in shown if each), node.attrs.get("href"))


@dataclass(frozen=True)
class SiteRule:
    domain: str
    title: Selector | None = None
    description: Selector | None = None
    author: Selector | None = None
    published_at: Selector | None = None
    image: Selector | None = None
    first_post: Selector | None = None
    keep: Selector | None = None
    skip: Selector | None = None
    caption: Selector | None = None
    ignore: tuple[str, ...] = ()
    rewrite: tuple[str, str] | None = None
    oembed: str | None = None
    player_start: str | None = None
    render: bool | None = None
    sensitive: bool | None = None
    thumbnail: bool = True
    # A harvest wants the very site that it was given, unless its user says otherwise.
    rewrites_harvests: bool = True

    def rewritten(self, url: str) -> str:
        return str(compiled(self.rewrite[0]).sub(self.rewrite[1], url, count=1)) if self.rewrite else url

    def without_slogans(self, text: str) -> str:
        for pattern in self.ignore:
            text = compiled(pattern).sub("", text).strip()
        return text


@cache
def compiled(pattern: str) -> Any:
    """RE2 takes linear time, whatever address or text a stranger brings. Raises ValueError."""
    import re2

    (options := re2.Options()).log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        problem = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise ValueError(f"{problem} (patterns are RE2's, which has no look-around and no back-references)") from None
