"""A site rule's word on the images of a harvested page: `keep`, `skip` and `caption`."""

from selectolax.lexbor import LexborNode

from imgspider.extract.html.document import Document, ancestors
from imgspider.extract.site_rules.rule import Selector, SiteRule
from imgspider.imaging.candidates import Candidate, Clue
from imgspider.imaging.texts import Text, TextSource

_MOST_LEVELS = 6


class HarvestRule:
    """A selector names the image, or an element that holds it."""

    def __init__(self, rule: SiteRule | None, document: Document) -> None:
        def matches(selector: Selector | None) -> set[int]:
            return {node.mem_id for node in document.tree.css(selector.css)} if selector else set()

        self._kept, self._skipped = (matches(rule.keep), matches(rule.skip)) if rule else (set(), set())
        self._caption = rule.caption if rule else None

    def skips(self, image: LexborNode) -> bool:
        return _is_in(image, self._skipped)

    def apply(self, image: LexborNode, candidate: Candidate) -> None:
        if _is_in(image, self._kept):
            candidate.clues |= {Clue.KEPT_BY_RULE, Clue.SUBJECT}
        if self._caption and (caption := _caption_of(image, self._caption)):
            candidate.caption = caption
            candidate.texts = (Text(caption, TextSource.RULE), *candidate.texts)
            candidate.clues.add(Clue.CAPTION)


def _is_in(image: LexborNode, matches: set[int]) -> bool:
    return bool(matches) and any(each.mem_id in matches for each in (image, *ancestors(image)))


def _caption_of(image: LexborNode, selector: Selector) -> str | None:
    """In the nearest element around it that shows no other image, or in the element that follows one."""
    for holder in (image, *ancestors(image, _MOST_LEVELS)):
        if holder != image and len(holder.css("img:not(noscript *)")) > 1:
            break
        following = holder.next
        while following is not None and not following.is_element_node:
            following = following.next
        for place in (holder, following) if following and not following.css_first("img") else (holder,):
            if text := next(selector.texts(place), None):
                return text
    return None
