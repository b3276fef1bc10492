"""Find a page's headline and main text, and place any element relative to them."""

from collections import Counter
from functools import cached_property
from itertools import chain

from selectolax.lexbor import LexborNode

from imgspider.extract.document import Document, ancestors, text_of
from imgspider.extract.regions import OFF_TOPIC, Region, own_regions
from imgspider.extract.text import clean, words

_MOST_PARAGRAPHS = 150
_SHORTEST_PARAGRAPH = 60
_MOST_NODES_UNDER_HEADLINE = 400
_NOT_A_CREDIT = int(Region.FIGURE | Region.CAPTION | Region.TEASER | Region.ADVERT | Region.COMMENTS)
_INHERITED = OFF_TOPIC | int(Region.HIDDEN | Region.FIGURE | Region.CAPTION | Region.ARTICLE | Region.BYLINE)
_NOT_PROSE = OFF_TOPIC | int(Region.HIDDEN | Region.FIGURE | Region.CAPTION | Region.BYLINE)


class Layout:
    def __init__(self, document: Document) -> None:
        self.document = document
        self._regions: dict[int, int] = {}

    @cached_property
    def declared_titles(self) -> list[str]:
        document = self.document
        titles = (
            document.meta("og:title"),
            document.meta("twitter:title"),
            document.linked_data.text("headline"),
            document.title,
        )
        return [title for title in titles if title]

    @cached_property
    def headline(self) -> LexborNode | None:
        """The heading that best echoes the declared titles; failing that, the first <h1> that is no logo."""
        titles = [set(words(title)) for title in self.declared_titles]
        best, best_score = None, 0.0
        for selector, floor in (("h1", 0.0), ("h2, h3, [itemprop~=headline], .title, .headline", 0.6)):
            for node in self.document.tree.css(selector)[:100]:
                if not (heading := set(words(text_of(node)))):
                    continue
                echo = max((len(heading & title) / max(len(heading), len(title) * 0.7) for title in titles), default=0)
                score = echo + 0.01 * min(len(heading), 8) - (0.5 if _is_masthead(node) else 0)
                if echo >= floor and score > best_score + (0.3 if floor else 0.08) * (best is not None):
                    best, best_score = node, score
            if best_score >= 0.5:
                break
        return best

    @cached_property
    def spine(self) -> dict[int, int]:
        """The elements that hold the headline, each with its distance from it."""
        holders = [self.headline, *ancestors(self.headline)] if self.headline else []
        return {node.mem_id: distance for distance, node in enumerate(holders)}

    def regions(self, node: LexborNode) -> int:
        """The regions that an element is in. A wrapper around the headline is no sidebar, whatever it is called."""
        unknown, found = [], 0
        for each in chain((node,), ancestors(node)):
            if each.mem_id in self._regions:
                found = self._regions[each.mem_id]
                break
            unknown.append(each)
        for each in reversed(unknown):
            found = found & _INHERITED | own_regions(each)
            if each.mem_id in self.spine or each.tag == "main":
                found &= int(Region.ARTICLE)
            self._regions[each.mem_id] = found
        return found

    @cached_property
    def paragraphs(self) -> list[LexborNode]:
        """The paragraphs of prose, in order, wherever they are."""
        long_enough = (node for node in self.document.tree.css("p")[:2000] if len(node.text()) >= _SHORTEST_PARAGRAPH)
        found = []
        for node in long_enough:
            if not self.regions(node) & _NOT_PROSE:
                found.append(node)
                if len(found) == _MOST_PARAGRAPHS:
                    break
        return found

    @cached_property
    def main_text(self) -> LexborNode | None:
        """The element that holds the most prose closely."""
        weights: Counter[int] = Counter()
        nodes = {}
        for paragraph in self.paragraphs:
            length = min(len(paragraph.text()), 600)
            for share, parent in zip((6, 4, 3, 2), ancestors(paragraph, 4), strict=False):
                weights[parent.mem_id] += length * share
                nodes[parent.mem_id] = parent
        return nodes[weights.most_common(1)[0][0]] if weights else None

    @cached_property
    def main_paragraphs(self) -> list[LexborNode]:
        return [node for node in self.paragraphs if _is_inside(node, self.main_text)] or self.paragraphs

    @cached_property
    def content(self) -> LexborNode | None:
        """The smallest element that holds both the headline and the main text."""
        if self.main_text is None or not self.spine:
            return self.main_text
        holders = self.main_text, *ancestors(self.main_text)
        return next((node for node in holders if node.mem_id in self.spine), self.main_text)

    @cached_property
    def lines_under_headline(self) -> list[str]:
        """The short pieces of text between the headline and the story, where a byline and a date stand."""
        lines: list[str] = []
        node, long_ones = self.headline and _after(self.headline), 0
        for _ in range(_MOST_NODES_UNDER_HEADLINE):
            if node is None or len(lines) >= 30 or long_ones > 2:
                break
            if node.is_text_node and (text := clean(node.text_content)):
                long_ones += len(text) > 120
                lines += [text] * (len(text) <= 120)
            skipped = not node.is_element_node or own_regions(node) & _NOT_A_CREDIT
            node = (not skipped and node.first_child) or _after(node)
        return lines

    def distance_from_headline(self, node: LexborNode) -> int | None:
        """How many levels above the headline is the element that holds both."""
        return next((self.spine[each.mem_id] for each in (node, *ancestors(node)) if each.mem_id in self.spine), None)


def _after(node: LexborNode) -> LexborNode | None:
    return next((each.next for each in chain((node,), ancestors(node)) if each.next is not None), None)


def _is_inside(node: LexborNode, container: LexborNode | None) -> bool:
    return container is not None and container.mem_id in (parent.mem_id for parent in ancestors(node))


def _is_masthead(heading: LexborNode) -> bool:
    if own_regions(heading) & Region.LOGO:
        return True
    link = heading.css_first("a") or heading.parent
    href = (link.attrs.get("href") or "") if link is not None else ""
    return href == "/" or (href.startswith("http") and href.rstrip("/").count("/") == 2)
