"""A page as a reader goes through it: its headings, paragraphs and images in order, without menus and comments."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from selectolax.lexbor import LexborNode

from imgspider.extract.html.document import ancestors, is_in_a_fallback, spoken_text
from imgspider.extract.html.layout import Layout, is_masthead
from imgspider.extract.html.regions import OFF_TOPIC, Region, label_of, own_regions
from imgspider.extract.html.text import clean

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_INLINE = frozenset(
    """a abbr b bdi bdo big cite code data del dfn em font i ins kbd mark nobr picture q ruby s samp
    small span strike strong sub sup time tt u var wbr""".split()
)
_UNREAD = frozenset(
    """select button textarea label input iframe template video audio canvas object map datalist""".split()
)
_TAKEN_WHOLE = HEADINGS | {"p", "pre"}
_SECTIONS, _ENTRIES = frozenset({"article", "section", "li"}), frozenset({"article", "li", "tr"})
_MARGIN_NOTE = re.compile("(?:side|margin)note")
_LONGEST_FORM, _LONGEST_LABEL, _MOST_LINKS_OF_A_TITLE = 600, 200, 5
_LEAST_PARAGRAPHS = 3
# Beside the regions: inside an element whose name has proved misleading.
_VOUCHED = 1 << 30
_MOST_DEPTH, _MOST_NODES = 150, 60_000


@dataclass(slots=True)
class Span:
    """The blocks from `start` up to `end`."""

    start: int
    end: int
    node: LexborNode | None = None

    def __contains__(self, at: int) -> bool:
        return self.start <= at < self.end


@dataclass(slots=True)
class Block:
    node: LexborNode  # the image, or the element that holds the text
    tag: str  # "img" for any image
    regions: int
    loose: str | None = None  # text that has no element of its own
    linked: int = 0  # how many of its letters are in links
    last_link: LexborNode | None = None  # of loose text
    # The card or the section that it is in, whose heading and text are not about anything outside it.
    scope: Span | None = None
    _text: str | None = field(default=None, repr=False)

    @property
    def text(self) -> str:
        """Read on first use, since most pages need only the words beside their images."""
        if self._text is None:
            self._text = self.loose if self.loose is not None else _whole_text(self.node, self.tag)
        return self._text

    @property
    def link_share(self) -> float:
        linked = (
            self.linked
            if self.loose is not None
            else sum(len(each.text().strip()) for each in self.node.css("a[href]"))
        )
        return linked / max(1, len(self.text))

    @property
    def is_a_link(self) -> bool:
        return self.link_share > 0.8

    @property
    def link(self) -> LexborNode | None:
        """The element, where it is a link."""
        if not self.is_a_link:
            return None
        return self.last_link if self.loose is not None else self.node.css_first("a[href]")

    def is_about(self, at: int) -> bool:
        return self.scope is None or at in self.scope


class ReadingOrder:
    """`images` are the elements that count as images, by `mem_id`."""

    def __init__(self, page: Layout, images: Collection[LexborNode]) -> None:
        self._page, self._images = page, {node.mem_id for node in images}
        self._holders: set[int] = set()
        for node in images:
            for each in ancestors(node):
                if each.mem_id in self._holders:
                    break
                self._holders.add(each.mem_id)
        self.blocks: list[Block] = []
        self.spans: list[Span] = []  # of the elements that hold several blocks, the inner ones first
        self._words: list[str] = []
        self._linked = self._headings = 0
        self._last_link: LexborNode | None = None
        self._left = _MOST_NODES
        if body := page.document.tree.body:
            self._read_children(body, body, 0, 0, False)
            self._end_line(body, 0)

    def _read_children(self, parent: LexborNode, holder: LexborNode, regions: int, depth: int, is_linked: bool) -> None:
        node = parent.child
        while node is not None and self._left:
            self._left -= 1
            if (tag := node.tag) == "-text":
                self._words.append(text := (node.text_content or "").replace("\n", " "))
                self._linked += len(text.strip()) if is_linked else 0
            elif tag == "br":
                self._break_line(holder, regions)
            elif tag and tag[0] != "-":
                self._read_element(node, tag, holder, regions, depth, is_linked)
            node = node.next

    def _read_element(
        self, node: LexborNode, tag: str, holder: LexborNode, regions: int, depth: int, is_linked: bool
    ) -> None:
        key = node.mem_id
        if key in self._images:
            self._end_line(holder, regions)
            self.blocks.append(Block(node, "img", regions))
        has_images = key in self._holders
        if depth > _MOST_DEPTH or (tag in _UNREAD and not has_images) or node.child is None:
            return
        if tag == "math":
            self._words.append(spoken_text(node))
        elif tag in _INLINE or (tag in ("td", "th") and not (has_images or node.css_first("p, div, ul, br, table"))):
            if tag != "span" or has_images or not _is_unseen(node):
                self._last_link = node if tag == "a" else self._last_link
                self._words.append(" | " if tag in ("td", "th") and "".join(self._words[-4:]).strip() else "")
                self._read_children(node, holder, regions, depth + 1, is_linked or tag == "a")
        elif (own := self._regions_of(node, tag, regions)) is not None:
            self._end_line(holder, regions)
            self._read_block(node, tag, regions | own, depth, is_linked)

    def _regions_of(self, node: LexborNode, tag: str, around: int) -> int | None:
        """None for what is left out. A wrapper around the headline is no sidebar, whatever it is called."""
        if node.mem_id in self._page.spine or tag == "main":
            return {"nav": Region.NAVIGATION, "main": Region.ARTICLE, "article": Region.ARTICLE}.get(tag, 0)
        own = own_regions(node)
        if own & Region.HIDDEN or (tag == "h1" and is_masthead(node)):
            return None
        if tag in HEADINGS or (tag == "section" and node.id and not node.attrs.get("class")):
            return 0  # its id is made from its words, as "latest-results"
        if own & OFF_TOPIC:
            return own & ~OFF_TOPIC | _VOUCHED if self._is_content_after_all(node, tag, own, around) else None
        is_left_out = (
            (tag == "form" and len(node.text(strip=True)) < _LONGEST_FORM)
            or (tag == "header" and not around & Region.ARTICLE and len(node.css("a")) > _MOST_LINKS_OF_A_TITLE)
            or (tag == "noscript" and node.child and is_in_a_fallback(node.child))
        )
        return None if is_left_out else own

    def _is_content_after_all(self, node: LexborNode, tag: str, own: int, around: int) -> bool:
        """Names mislead: a restaurant has a "menu", a layout is "sidebar-left", and a chapter has its asides."""
        if own & Region.OVERLAY:
            return "admonition" in label_of(node.attributes)
        if own & OFF_TOPIC == Region.TEASER and around & Region.ARTICLE and tag == "div":
            # The story itself may be in a "paywall", or be called its own "teaser".
            paragraphs = [each for each in node.iter() if each.tag == "p" and len(each.text()) > _LONGEST_LABEL]
            return len(paragraphs) >= _LEAST_PARAGRAPHS
        if tag in ("nav", "footer") or own & OFF_TOPIC & ~(Region.NAVIGATION | Region.SIDEBAR):
            return False
        length = len(node.text(strip=True))
        if tag != "aside" and own & Region.SIDEBAR and length > self._page_length / 2:
            return True
        has_few_links = sum(len(each.text(strip=True)) for each in node.css("a")) < length / 3
        if own & Region.NAVIGATION:
            is_an_entry = not node.css_first("a, button") and all(map(node.css_first, ("h3, h4, h5", "p")))
            return is_an_entry or (has_few_links and (length > _LONGEST_LABEL or bool(around & _VOUCHED)))
        main = self._page.main_text
        is_amid_the_text = main is not None and node.parent == main.node
        return (has_few_links and is_amid_the_text) or (tag != "aside" and node.css_first("h1") is not None)

    @cached_property
    def _page_length(self) -> int:
        return len(body.text(strip=True)) if (body := self._page.document.tree.body) else 0

    def _read_block(self, node: LexborNode, tag: str, regions: int, depth: int, is_linked: bool) -> None:
        start, headings, has_images = len(self.blocks), self._headings, node.mem_id in self._holders
        self._headings += tag in HEADINGS
        if tag in _TAKEN_WHOLE and not (has_images or is_linked):
            self.blocks.append(Block(node, tag, regions))
            return
        self._read_children(node, node, regions, depth + 1, is_linked)
        self._end_line(node, regions)
        if len(self.blocks) > start + 1:
            self.spans.append(span := Span(start, len(self.blocks), node))
            is_titled = self._headings > headings and tag not in HEADINGS
            is_a_card = (has_images or tag in _SECTIONS) if is_titled else has_images and tag in _ENTRIES
            for block in self.blocks[start:] if is_a_card and node.mem_id not in self._page.spine else ():
                block.scope = block.scope or span

    def _break_line(self, holder: LexborNode, regions: int) -> None:
        """Two in a row make a paragraph."""
        if "".join(self._words[-2:]).rstrip(" \t\r\xa0").endswith("\n"):
            self._end_line(holder, regions)
        else:
            self._words.append("\n")

    def _end_line(self, holder: LexborNode, regions: int) -> None:
        if self._words:
            if not (text := "".join(self._words)).isspace() and (text := _tidy(text)):
                self.blocks.append(Block(holder, holder.tag or "", regions, text, self._linked, self._last_link))
            self._words, self._linked = [], 0


def _is_unseen(node: LexborNode) -> bool:
    attributes = node.attributes
    if not attributes:
        return False
    is_hidden = attributes.get("aria-hidden") == "true" or own_regions(node) & Region.HIDDEN
    return bool(is_hidden or _MARGIN_NOTE.search(attributes.get("class") or ""))


def _whole_text(node: LexborNode, tag: str) -> str:
    if tag == "pre":
        return node.text().strip("\n").rstrip()
    if tag == "p" and node.css_first("br"):
        for each in (node := node.clone()).css("br"):
            each.replace_with("\u2028")
        return _tidy(node.text().replace("\n", " ").replace("\u2028", "\n"))
    return spoken_text(node).rstrip(" ¶#\uf0c1\u2060" if tag in HEADINGS else "")


def _tidy(text: str) -> str:
    return "\n".join(filter(None, map(clean, text.split("\n"))))
