"""Find a page's headline and main text, and place any element relative to them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from imgspider.extract.html.document import Document, ancestors, is_in_a_fallback, text_of
from imgspider.extract.html.placeholders import is_placeholder
from imgspider.extract.html.regions import OFF_TOPIC, Region, label_of, own_regions
from imgspider.extract.html.site_wide import Claims
from imgspider.extract.html.text import SEPARATOR, clean, squash, words
from imgspider.extract.site_rules.rule import SiteRule
from imgspider.urls.parsing import path_of

_UNCREDITED = ("product", "event", "home", "listing", "profile")
_MANUALS = re.compile(r"mediawiki|dokuwiki|sphinx|docutils|mkdocs|rustdoc|doxygen", re.I)
_LESSER_HEADINGS = "h2, h3, [itemprop~=headline], .title, .headline"
_MOST_LEVELS = 40
_MOST_PARAGRAPHS = 150
_SHORTEST_PARAGRAPH = 60
_MOST_NODES, _MOST_NODES_UNDER_HEADLINE = 8000, 400
_CONTROLS = ("select", "button", "textarea", "script", "style")
_POST_FOOTER = re.compile("(?:post|entry|article)[-_]{0,2}footer")
_NOT_A_CREDIT = Region.FIGURE | Region.CAPTION | Region.TEASER | Region.ADVERT | Region.COMMENTS
_INHERITED = OFF_TOPIC | Region.HIDDEN | Region.FIGURE | Region.CAPTION | Region.ARTICLE | Region.BYLINE
_INHERITED |= Region.NOTE
NOT_PROSE = OFF_TOPIC | Region.HIDDEN | Region.FIGURE | Region.CAPTION | Region.BYLINE


@dataclass(slots=True, eq=False)
class Spot:
    """Where an element stands. Worked out once from its parent's spot, since neighbours share most ancestors."""

    node: LexborNode
    parent: "Spot | None"
    own: int  # the regions that its own tag and names say
    regions: int  # those and what it inherits
    distance: int | None  # how many levels above the headline is the element that holds both
    link: LexborNode | None

    def is_inside(self, holder: "Spot | None") -> bool:
        return holder is not None and (self.parent is holder or holder in self.upwards())

    def upwards(self, most: int = _MOST_LEVELS) -> "Iterator[Spot]":
        spot: Spot | None = self
        while spot and most:
            yield spot
            spot, most = spot.parent, most - 1


class Layout:
    def __init__(
        self, document: Document, site_wide: frozenset[int] = frozenset(), rule: SiteRule | None = None
    ) -> None:
        self.document, self.rule = document, rule
        self.claims = Claims(site_wide)
        self._spots: dict[int, Spot] = {}
        self._near: dict[str, list[LexborNode]] = {}
        # Set once they are known, for the rules of the other fields.
        self.page_type: str | None = None
        self.language: str | None = None
        # For rules whose findings several fields use.
        self.memo: dict[str, Any] = {}

    def own_words(self, text: str) -> str:
        """Without the slogans that the site's rule names. On its home page they are the page's own."""
        return self.rule.without_slogans(text) if self.rule and path_of(self.document.url) != "/" else text

    @cached_property
    def declared_titles(self) -> list[str]:
        document = self.document
        titles = (
            document.meta("og:title"),
            document.meta("twitter:title"),
            document.linked_data.text("headline"),
            document.title,
        )
        return [own for title in titles if title and not is_placeholder(title) and (own := self.own_words(title))]

    @cached_property
    def _top_headings(self) -> list[LexborNode]:
        return [node for node in self.document.tree.tags("h1")[:100] if not is_in_a_fallback(node)]

    @cached_property
    def masthead(self) -> str | None:
        """The site's name, where the only <h1> holds it and the title joins it to a lesser heading or the address."""
        parts = SEPARATOR.split(self.document.title or "")
        if len(parts) < 2 or len(headings := self._top_headings) != 1:
            return None
        name, (first, *_, last) = text_of(headings[0]), map(squash, parts)
        if squash(name) in (first, last) and is_masthead(headings[0]) and path_of(self.document.url) != "/":
            return name
        if squash(name) != last or any(each.tag in ("main", "article") for each in ancestors(headings[0])):
            return None
        if len(first) > 10 and first in squash(unquote(self.document.url)):
            return name
        lesser = (node for node in self.document.tree.css("h2, h3")[:20] if not is_masthead(node))
        return name if any(squash(text_of(node)) == first for node in lesser) else None

    @cached_property
    def headline(self) -> LexborNode | None:
        """The heading that best echoes the titles or the address; failing that, the first <h1> that is no logo."""
        titles = [set(words(title.replace(self.masthead or "", ""))) for title in self.declared_titles]
        slug = max(map(words, unquote(path_of(self.document.url)).replace("_", "-").split("/")), key=len)
        titles += [set(slug)] * (len(slug) > 3)
        best, best_score = None, 0.0
        for floor in (0.0, 0.6):
            for node in (self.document.tree.css(_LESSER_HEADINGS) if floor else self._top_headings)[:100]:
                if not (heading := set(words(text := text_of(node)))) or text == self.masthead:
                    continue
                if floor and is_in_a_fallback(node):
                    continue
                echo = max((len(heading & title) / max(len(heading), len(title) * 0.7) for title in titles), default=0)
                score = (
                    echo + 0.02 * min(len(heading), 8) + 0.05 * (len(heading) > 3) - (0.5 if is_masthead(node) else 0)
                )
                if echo >= floor and score > best_score + (0.3 if floor else 0.08) * (best is not None):
                    best, best_score = node, score
            if best_score >= 0.5:
                break
        return best

    @cached_property
    def _subject_words(self) -> list[set[str]]:
        return [
            set(words(text)) for text in (text_of(self.headline)[:300] if self.headline else "", *self.declared_titles)
        ]

    def is_subject(self, name: str) -> bool:
        """Whether the page's headline or one of its titles names this."""
        own = set(words(name[:300]))
        return bool(own) and any(
            len(own & each) >= 0.7 * len(own) or (len(each) > 1 and each <= own) for each in self._subject_words
        )

    def is_headline(self, name: str) -> bool:
        return bool(own := set(words(name[:300]))) and own == self._subject_words[0]

    @cached_property
    def spine(self) -> dict[int, int]:
        """The elements that hold the headline, each with its distance from it."""
        holders = [self.headline, *ancestors(self.headline)] if self.headline else []
        return {node.mem_id: distance for distance, node in enumerate(holders)}

    def spot(self, node: LexborNode) -> Spot:
        unknown, each = [], node
        while not (spot := self._spots.get(each.mem_id)):
            unknown.append(each)
            if (parent := each.parent) is None or len(unknown) > _MOST_LEVELS or parent.tag in ("body", "html"):
                break
            each = parent
        for each in reversed(unknown):
            spot = self._spots[each.mem_id] = self._below(spot, each)
        assert spot
        return spot

    def _below(self, parent: Spot | None, node: LexborNode) -> Spot:
        own, tag, distance = own_regions(node), node.tag, self.spine.get(node.mem_id)
        regions = parent.regions & _INHERITED | own if parent else own
        if distance is not None or tag == "main":
            # A wrapper around the headline is no sidebar, whatever it is called.
            own = regions = regions & Region.ARTICLE
        if parent and distance is None:
            distance = parent.distance
        return Spot(node, parent, own, regions, distance, node if tag == "a" else parent.link if parent else None)

    def regions(self, node: LexborNode) -> int:
        return self.spot(node).regions

    @cached_property
    def is_credited(self) -> bool:
        """Not where a visible name is a reviewer's or a listed item's, and a date is no publication."""
        return self.page_type not in _UNCREDITED and not _MANUALS.search(self.document.meta("generator") or "")

    def may_credit(self, node: LexborNode, elsewhere: int) -> bool:
        """Whether a name or a date in this element can be the page's own. `elsewhere` are the regions where not."""
        if node.mem_id in self.spine or node.tag in ("body", "html", "link", "option", "select"):
            return False
        spot = self.spot(node)
        regions = spot.regions
        if regions & Region.FOOTER and (
            regions & Region.ARTICLE
            or any(_POST_FOOTER.search(label_of(each.node.attributes)) for each in spot.upwards(6))
        ):
            regions &= ~Region.FOOTER  # a post's own footer holds its byline
        if regions & elsewhere or self.is_in_teaser(node):
            return False
        # A form or a landing page has names and dates in its furniture too.
        distance = len(self.spine) if spot.distance is None else spot.distance
        is_near = distance <= 3 if self.headline else len(self.paragraphs) > 1
        return is_near or bool(regions & Region.ARTICLE) or self.is_content

    @property
    def is_content(self) -> bool:
        """Whether it has a type or some prose, as a form or a landing page has not."""
        return self.page_type is not None or len(self.paragraphs) > 2 or self._has_loose_prose

    @cached_property
    def _has_loose_prose(self) -> bool:
        """Between line breaks or in <div>s. Measured in bytes, because Chinese says as much in fewer letters."""
        sentences = self.texts_outside(NOT_PROSE, lambda text: len(text.strip().encode(errors="replace")) >= 100)
        return len(list(islice(sentences, 3))) == 3

    def texts_outside(self, regions: int, is_wanted: Callable[[str], bool]) -> Iterator[str]:
        body = self.document.tree.body
        for node in islice(body.traverse(include_text=True), _MOST_NODES) if body else ():
            text = node.text_content if node.is_text_node else None
            holder = node.parent if text and is_wanted(text) else None
            if text and holder and holder.tag not in _CONTROLS and not self.regions(holder) & regions:
                yield text

    def is_in_teaser(self, node: LexborNode) -> bool:
        """Whether an <article> around it has a heading that links to another page."""
        card = next((spot for spot in self.spot(node).upwards(6) if spot.node.tag == "article"), None)
        link = card and card.node.mem_id not in self.spine and card.node.css_first(":is(h2, h3, h4) > a[href]")
        return bool(self.headline and link and self.document.resolve(link.attrs.get("href")) != self.document.url)

    def near_headline(self, selector: str) -> list[LexborNode]:
        """Elements in the part of the page that can hold its byline and its date."""
        if selector not in self._near:
            holders = ancestors(self.headline) if self.headline else ()
            main = next((node for node in holders if node.tag == "main"), self.document.tree.body)
            self._near[selector] = main.css(selector) if main else []
        return self._near[selector]

    @cached_property
    def paragraphs(self) -> dict[Spot, int]:
        """The paragraphs of prose, in order, wherever they are, each with its length."""
        found = {}
        for node in self.document.tree.tags("p")[:2000]:
            if (length := len(node.text())) >= _SHORTEST_PARAGRAPH and not (
                spot := self.spot(node)
            ).regions & NOT_PROSE:
                found[spot] = length
                if len(found) == _MOST_PARAGRAPHS:
                    break
        return found

    @property
    def prose_length(self) -> int:
        return sum(self.paragraphs.values())

    @cached_property
    def visible_text(self) -> str:
        """The start of it, as a browser that runs scripts would show it."""
        body = self.document.tree.body
        text = (clean(body.text(separator=" ")) if body else None) or ""
        for fallback in self.document.tree.tags("noscript")[:10]:
            text = text.replace(clean(fallback.text(separator=" ")) or "", "", 1)
        return text.strip()

    @property
    def is_dated_or_signed(self) -> bool:
        document = self.document
        return bool(
            document.linked_data.text("datePublished") or document.tree.css_first("article time, [rel~=author]")
        )

    @cached_property
    def main_text(self) -> Spot | None:
        """The element that holds the most prose closely."""
        lengths: defaultdict[Spot, int] = defaultdict(int)
        marked = self.regions(self.headline) & Region.ARTICLE if self.headline else 0
        for paragraph, length in self.paragraphs.items():
            if paragraph.parent:
                # Where the headline is in <main> or <article>, a notice outside it counts for little.
                lengths[paragraph.parent] += min(length, 600) // (3 if marked & ~paragraph.regions else 1)
        weights: defaultdict[Spot, int] = defaultdict(int)
        for parent, length in lengths.items():
            for share, holder in zip((6, 4, 3, 2), parent.upwards(), strict=False):
                weights[holder] += length * share
        return max(weights, key=weights.__getitem__, default=None)

    @cached_property
    def main_paragraphs(self) -> list[LexborNode]:
        inside = [spot.node for spot in self.paragraphs if spot.is_inside(self.main_text)]
        return inside or [spot.node for spot in self.paragraphs]

    @cached_property
    def content(self) -> Spot | None:
        """The smallest element that holds both the headline and the main text."""
        holders = self.main_text.upwards() if self.main_text else ()
        return next((spot for spot in holders if spot.node.mem_id in self.spine), self.main_text)

    def text_under_headline(self) -> Iterator[tuple[LexborNode, str]]:
        """The pieces of text that follow the headline, each with its node."""
        node = _after(self.headline) if self.headline else None
        for _ in range(_MOST_NODES_UNDER_HEADLINE):
            if node is None:
                return
            if node.is_text_node and (text := clean(node.text_content)):
                yield node, text
            skipped = not node.is_element_node or node.tag in _CONTROLS or own_regions(node) & _NOT_A_CREDIT
            skipped = skipped or (node.tag == "article" and self.is_in_teaser(node))
            node = (not skipped and node.first_child) or _after(node)

    @cached_property
    def lines_under_headline(self) -> list[str]:
        """The short pieces of text between the headline and the story, where a byline and a date stand."""
        lines: list[str] = []
        long_ones = 0
        for node, text in self.text_under_headline() if self.is_credited else ():
            if len(text) > 120:
                long_ones += 1
            elif not _is_column_heading(node):
                lines.append(text)
            if len(lines) >= 30 or long_ones > 2:
                break
        return lines


def _is_column_heading(text: LexborNode) -> bool:
    cell = text.parent
    return bool(cell and cell.tag == "th" and cell.parent and not cell.parent.css_first("td"))


def _after(node: LexborNode) -> LexborNode | None:
    return node.next or next((each.next for each in ancestors(node) if each.next is not None), None)


def is_masthead(heading: LexborNode) -> bool:
    if own_regions(heading) & Region.LOGO:
        return True
    link = heading.css_first("a") or heading.parent
    href = (link.attrs.get("href") or "") if link is not None else ""
    return href == "/" or (href.startswith("http") and href.rstrip("/").count("/") == 2)
