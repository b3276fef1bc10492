"""The heading that an image stands under, and the paragraphs beside it."""

from collections.abc import Container, Iterable, Mapping

from imgspider.extract.html.notices import asks_for_another_browser
from imgspider.extract.html.reading_order import HEADINGS, Block
from imgspider.extract.html.regions import Region
from imgspider.extract.html.text import shorten
from imgspider.imaging.candidates import Candidate
from imgspider.imaging.texts import TextSource

_LONGEST_HEADING, _LONGEST_PARAGRAPH = 300, 500
_SHORTEST_PARAGRAPH_BYTES = 30
# How far a paragraph may be: in blocks, and in the other images between.
_MOST_BLOCKS, _MOST_IMAGES = 12, 4


def add_context(blocks: list[Block], shown_by: Mapping[int, Candidate]) -> None:
    """`shown_by` has each image's candidate, by its element. Of two places, the one with more words counts."""
    captions = by_caption(shown_by.values())
    headings: list[Block] = []
    for at, block in enumerate(blocks):
        if block.tag in HEADINGS and block.text:
            headings.append(block)
        elif block.tag == "img":
            while headings and not headings[-1].is_about(at):
                headings.pop()
            heading = _heading_of_its_card(blocks, at, headings) or (headings[-1] if headings else None)
            before = _paragraph(blocks, range(at - 1, max(-1, at - _MOST_BLOCKS), -1), at, None, captions)
            after = _paragraph(blocks, range(at + 1, min(len(blocks), at + _MOST_BLOCKS)), at, heading, captions)
            context = "\n\n".join(filter(None, (before, after))) or None
            image = shown_by[block.node.mem_id]
            if not (image.heading or image.context) or (context and not image.context):
                image.heading, image.context = shorten(heading.text, _LONGEST_HEADING) if heading else None, context


def by_caption(images: Iterable[Candidate]) -> dict[str, list[Candidate]]:
    found: dict[str, list[Candidate]] = {}
    for image in images:
        for text in {each.text for each in image.all_texts if each.source is TextSource.CAPTION}:
            found.setdefault(text, []).append(image)
    return found


def _heading_of_its_card(blocks: list[Block], at: int, above: list[Block]) -> Block | None:
    """A card shows its image first, and a story may too. The heading above either is another's."""
    scope = blocks[at].scope
    if above and (not scope or above[-1].scope is scope):
        return None
    for block in blocks[at + 1 : min(at + 6, scope.end if scope else at + 3)]:
        if block.tag in HEADINGS and block.text and block.is_about(at):
            return block
    return None


def _paragraph(blocks: list[Block], way: range, at: int, heading: Block | None, captions: Container[str]) -> str | None:
    """The first on that way, before any other heading."""
    images, scope = 0, blocks[at].scope
    for index in way:
        block = blocks[index]
        if (scope and index not in scope) or not block.is_about(at) or (block.tag in HEADINGS and block is not heading):
            break
        if block.tag == "img":
            if (images := images + 1) > _MOST_IMAGES:
                break
        elif _is_prose(block) and block.text not in captions:
            return shorten(" ".join(block.text.split()), _LONGEST_PARAGRAPH)
    return None


def _is_prose(block: Block) -> bool:
    if (
        block.tag in HEADINGS
        or block.tag == "pre"
        or block.regions & (Region.CAPTION | Region.BYLINE | Region.NAVIGATION)
    ):
        return False
    is_long = len(block.text.encode(errors="replace")) >= _SHORTEST_PARAGRAPH_BYTES
    return is_long and block.link_share < 0.6 and not asks_for_another_browser(block.text)
