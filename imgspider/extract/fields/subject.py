"""Whether a text that a page declares agrees with what the page itself says."""

from imgspider.extract.html.layout import Layout
from imgspider.extract.html.text import squash, words

_MOST_TEXT = 8000
# Words are compared by their starts, so that "boats" meets "boating" in any language.
_STEM = 5


def stems(text: str) -> set[str]:
    """Without the short words, which are in every text."""
    return {word[:_STEM] for word in words(text) if len(word) > 3 or word >= "\u2e80"}


def shared_part(text: str, other: str) -> float:
    """How much of the text's words the other has too, from 0 to 1."""
    return len(own & stems(other)) / len(own) if (own := stems(text)) else 0


def is_told(page: Layout, text: str) -> bool:
    """Whether the page's own text has these very words."""
    return squash(text[:80]) in squash(own_text(page))


def own_text(page: Layout) -> str:
    """What follows the headline, and the main text."""
    if "own text" not in page.memo:
        near = [text for _, text in page.text_under_headline()]
        page.memo["own text"] = " ".join([*near, *(node.text() for node in page.main_paragraphs[:30])])[:_MOST_TEXT]
    text: str = page.memo["own text"]
    return text
