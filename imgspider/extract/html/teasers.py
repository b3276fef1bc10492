"""The blocks of a page that only lead to the site's other pages, where no class name says so."""

from collections.abc import Collection
from itertools import accumulate

from imgspider.extract.html.document import Document
from imgspider.extract.html.reading_order import HEADINGS, Block, ReadingOrder
from imgspider.urls.parsing import host_of, path_of

# In bytes, so that one limit suits every script.
_SHORTEST_TITLE, _LONGEST_TEASER, _LONGEST_LABEL = 16, 600, 50
_MOST_BLOCKS = 10


def find_teasers(document: Document, order: ReadingOrder, linked_images: Collection[int], headline: int) -> set[int]:
    """Their places. A teaser is a title that links to another page, with the picture and the lines that go with it."""
    blocks = order.blocks
    sizes = [0 if each.tag == "img" else len(each.text.encode(errors="replace")) for each in blocks]
    titles = {
        at
        for at, each in enumerate(blocks)
        if sizes[at] >= _SHORTEST_TITLE and at != headline and _leads_to_another_page(document, each)
    }
    titles -= _introduced(blocks, sizes, titles)
    found = titles | {at for at in linked_images if at + 1 in titles or at - 1 in titles}
    sums = [0, *accumulate(sizes)]
    for span in order.spans:
        places = range(span.start, span.end)
        if len(places) > _MOST_BLOCKS or sums[span.end] - sums[span.start] > _LONGEST_TEASER or headline in span:
            continue
        # Only a label, such as a date, stands before the title. After a paragraph, a link is that paragraph's own.
        first = next((at for at in places if at in titles or sizes[at] > _LONGEST_LABEL), None)
        if first in titles and (blocks[first].tag in HEADINGS or any(at in linked_images for at in places)):
            found.update(places)
    labels = {at - 1 for at in found if at and at + 1 in found and 0 < sizes[at - 1] <= _LONGEST_LABEL}
    return found | {at for at in labels if at != headline and not blocks[at].text.endswith(".")}


def _leads_to_another_page(document: Document, block: Block) -> bool:
    if block.tag in ("pre", "tr", "figcaption") or not (link := block.link):
        return False
    url = document.resolve(link.attrs.get("href")) or document.url
    is_on_the_site = host_of(url).removeprefix("www.") == host_of(document.url).removeprefix("www.")
    return is_on_the_site and _page_of(url) != _page_of(document.url)


def _page_of(url: str) -> str:
    return path_of(url).removesuffix("index.html").rstrip("/")


def _introduced(blocks: list[Block], sizes: list[int], titles: set[int]) -> set[int]:
    """A list that a sentence leads into is a part of the text."""
    found: set[int] = set()
    for at in sorted(titles - {0}):
        if at - 1 in found or (sizes[at - 1] > _LONGEST_LABEL / 2 and blocks[at - 1].text.endswith((":", "："))):
            found.add(at)
    return found
