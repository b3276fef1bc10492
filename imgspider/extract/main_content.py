"""A page's main text with its images in place: an interleaved document."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, chain

from imgspider.extract.fields.subject import shared_part
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.reading_order import HEADINGS, Block, ReadingOrder, Span
from imgspider.extract.html.regions import ADVERT_LABEL, Region
from imgspider.extract.html.teasers import find_teasers
from imgspider.extract.html.text import squash
from imgspider.extract.images.context import by_caption
from imgspider.imaging.candidates import FRAME, Candidate, Clue

# The main content is the smallest element that has this share of the page's prose and images.
_MAIN_SHARE, _STORY_SHARE = 0.85, 0.4
_IMAGE_WEIGHT, _LONGEST_WEIGHT, _SHORT = 60, 1000, 50
_MOST_OF_A_FOOTER = 0.25
_LEAST_PROSE, _MOST_ABOVE_A_HEADLINE = 400, 3
_COPYRIGHT = re.compile(r"©|^copyright\b|all rights reserved", re.I)
_MOST_PANELS = 50
_FURNITURE = FRAME - {Clue.SITE_WIDE} | {Clue.IN_A_POP_UP}
_SENTENCE_END = re.compile(r"[.!?:;。！？…»”\")]$")
_NOTICE = re.compile(
    r"^(?:©|copyright\b|\(c\) \d{4})|all rights reserved\W*$"
    r"|^(?:powered|built|made|created|designed) (?:by|with|using)\b"
    r"|(?:enable|requires?) javascript|^(?:skip to|back to top|share (?:this|on)\b)|^(?:tags?|categor(?:y|ies)) ?:",
    re.I,
)
# A spinner's text, a button to share, a player's clock, a count of comments, and markup that was meant for a script.
_WIDGET = re.compile(
    r"loading\W*|(?:share|teilen|compartir|condividi|delen|partager(?: cet article)?):?|[\d:]+ ?/ ?\d+:[\d:]+"
    r"|\d+ (?:comments?|likes?|shares?)|(?:reviews|comments) \(\d+\)|<(?:div|a|img|iframe)\b.*=[\"'].*",
    re.I | re.S,
)


@dataclass(frozen=True)
class Part:
    """A paragraph or an image. A caption names the images that it is of, and leaves with any of them."""

    text: str | None = None
    image: str | None = None
    of: tuple[str, ...] | None = None


def main_content(page: Layout, order: ReadingOrder, shown_by: Mapping[int, Candidate]) -> tuple[Part, ...]:
    def is_shown(block: Block) -> bool:
        image = shown_by[block.node.mem_id]
        return image.has_address and (Clue.SUBJECT in image.clues or image.clues.isdisjoint(_FURNITURE))

    blocks = order.blocks
    weights = [_IMAGE_WEIGHT * is_shown(each) if each.tag == "img" else _weight(each) for each in blocks]
    headline, teasers = _headline_in(page, blocks), set[int]()
    if page.page_type in ("home", "listing"):  # there, the entries' links are the content
        weights = [own or _weight_of_an_entry(blocks, at) for at, own in enumerate(weights)]
    else:
        images = (at for at, each in enumerate(blocks) if each.tag == "img")
        linked = {at for at in images if Clue.LINKS_AWAY in shown_by[blocks[at].node.mem_id].clues}
        found = find_teasers(page.document, order, linked, -1 if headline is None else headline)
        rest = [0 if at in found else own for at, own in enumerate(weights)]
        # With no prose of its own it is a listing after all.
        if sum(own for at, own in enumerate(rest) if own >= _SHORT and blocks[at].tag != "img") >= _LEAST_PROSE:
            weights, teasers = rest, found
    if footer := _unmarked_footer(order, weights, headline):
        weights[footer.start :] = [0] * (len(weights) - footer.start)
    main = _main_span(order.spans, weights, headline)
    if headline is not None and page.page_type == "article" and page.content:
        story = next((span for span in order.spans if span.node == page.content.node), None)
        main = _within_the_story(main, story, blocks, weights, headline) if story else main
    places = [at for at in _places_kept(blocks, weights, main, headline) if at not in teasers]
    kept = [blocks[at] for at in places if (weights[at] if blocks[at].tag == "img" else not _is_a_widget(blocks[at]))]
    if len(kept) > 2 and kept[-1].tag in HEADINGS and kept[-2].tag not in HEADINGS:  # of what has been left out
        kept.pop()
    return _parts(kept, shown_by)


def _is_a_widget(block: Block) -> bool:
    return block.tag != "pre" and bool(ADVERT_LABEL.fullmatch(block.text) or _WIDGET.fullmatch(block.text[:200]))


def _headline_in(page: Layout, blocks: list[Block]) -> int | None:
    headings = [at for at, each in enumerate(blocks) if each.tag in HEADINGS]
    own = (at for at in headings if blocks[at].node == page.headline)
    like_the_title = (
        at for at in headings[:3] if any(shared_part(each, blocks[at].text) > 0.8 for each in page.declared_titles)
    )
    return next(chain(own, like_the_title), None)


def _weight_of_an_entry(blocks: list[Block], at: int) -> int:
    block = blocks[at]
    if block.tag == "img" or _NOTICE.search(block.text[:200]):
        return 0
    is_an_entry = block.scope or (at and blocks[at - 1].tag == "img") or block.tag in HEADINGS
    return len(block.text) if is_an_entry and len(block.text) >= _SHORT / 2 and block.is_a_link else 0


def _unmarked_footer(order: ReadingOrder, weights: list[int], headline: int | None) -> Span | None:
    """The largest element around a notice of copyright at the page's end that holds little of the page."""
    blocks = order.blocks
    last = range(max(0, len(blocks) - 4), len(blocks))
    if (notice := next((at for at in last if _COPYRIGHT.search(blocks[at].text[:200])), None)) is None:
        return None
    around = (span for span in order.spans if notice in span and span.start > (headline or 0))
    small = (span for span in around if sum(weights[span.start :]) <= _MOST_OF_A_FOOTER * sum(weights))
    return min(small, key=lambda span: span.start, default=None)


def _weight(block: Block) -> int:
    """How much prose it is."""
    text = block.text
    if block.tag in HEADINGS or not text or _is_navigation(block):
        return 0
    length = len(text.encode(errors="replace"))
    return (
        min(length, _LONGEST_WEIGHT)
        if length >= _SHORT or _SENTENCE_END.search(text) or block.tag == "pre"
        else length // 4
    )


def _is_navigation(block: Block) -> bool:
    if block.tag == "pre" or block.regions & Region.NAVIGATION:
        return block.tag != "pre"
    return bool(len(block.text) < 200 and _NOTICE.search(block.text)) or (
        block.is_a_link and not (block.tag in HEADINGS or _SENTENCE_END.search(block.text))
    )


def _within_the_story(main: Span, story: Span, blocks: list[Block], weights: list[int], headline: int) -> Span:
    """The story is the element that holds the headline and the text. Its lead picture may stand above the headline."""
    is_most = sum(weights[story.start : story.end]) >= _STORY_SHARE * sum(weights)
    if not (is_most and headline in main and headline in story):
        return main
    above = range(max(story.start, headline - _MOST_ABOVE_A_HEADLINE), main.start)
    lead = (at for at in above if blocks[at].tag == "img" and weights[at])
    return Span(next(lead, max(main.start, story.start)), min(main.end, story.end))


def _main_span(spans: list[Span], weights: list[int], headline: int | None) -> Span:
    sums = [0, *accumulate(weights)]
    enough = [span for span in spans if sums[span.end] - sums[span.start] >= _MAIN_SHARE * sums[-1] > 0]
    smallest = min(enough, key=lambda span: span.end - span.start, default=Span(0, len(weights)))
    if headline is None or headline in smallest:
        return smallest
    # A headline's own element, such as a banner, may stand before that of the text.
    return Span(headline, smallest.end) if headline < smallest.start else smallest


def _places_kept(blocks: list[Block], weights: list[int], main: Span, headline: int | None) -> list[int]:
    """From the headline or the first prose to the last prose. Lists of links count only amid prose."""
    solid = [at for at in range(main.start, main.end) if weights[at] >= _SHORT / 2]
    if not solid:
        return [at for at in range(main.start, main.end) if weights[at] or blocks[at].tag in HEADINGS]
    start, end = solid[0], solid[-1] + 1
    while start > main.start and blocks[start - 1].tag in HEADINGS and (headline is None or headline >= start):
        start -= 1
    start = min(start, headline) if headline is not None and headline in main else start
    while (
        end < main.end and weights[end] and not blocks[end].regions & Region.BYLINE
    ):  # a caption, or a short last line
        end += 1
    return [at for at in range(start, end) if weights[at] or _goes_with_the_prose(blocks, weights, at)]


def _goes_with_the_prose(blocks: list[Block], weights: list[int], at: int) -> bool:
    block = blocks[at]
    if block.tag == "img" or not block.text or _NOTICE.search(block.text[:200]):
        return False
    if block.tag in HEADINGS or not _is_navigation(block):
        return True
    # A list that a sentence introduces is a part of the text. One that leads within the page is its table of contents.
    before = next(
        (index for index in range(at - 1, max(-1, at - 40), -1) if weights[index] or blocks[index].tag in HEADINGS),
        None,
    )
    is_introduced = (
        not block.regions & Region.NAVIGATION
        and before is not None
        and blocks[before].tag != "img"
        and block.tag in ("li", "p")
    )
    return is_introduced and not block.node.css_first("a[href^='#'], a[rel~=next], a[rel~=prev], a[rel~=tag]")


def _parts(blocks: list[Block], shown_by: Mapping[int, Candidate]) -> tuple[Part, ...]:
    captions, parts = by_caption(shown_by.values()), list[Part]()
    latest: dict[str, Candidate] = {}
    for at, block in enumerate(blocks):
        if block.tag == "img":
            image = shown_by[block.node.mem_id]
            if not (at and blocks[at - 1].tag == "img"):
                latest = {}
            if image.url not in latest:  # a carousel repeats its slides, and a <noscript> its image
                latest[image.url] = image
                parts.append(Part(image=image.url))
        elif block.regions & Region.CAPTION or block.text in captions:
            owners = captions.get(block.text) or list(latest.values())[-_MOST_PANELS:]
            parts.append(Part(block.text, of=tuple(dict.fromkeys(each.url for each in owners[:_MOST_PANELS])) or None))
        elif not (parts and squash(parts[-1].text or "") == squash(block.text) != ""):  # once for each width of screen
            parts.append(Part(block.text))
    return tuple(parts)
