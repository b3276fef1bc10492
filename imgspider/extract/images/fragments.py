"""The picture that a link's fragment names, as in /gallery#photo-b."""

from string import punctuation
from urllib.parse import quote, unquote

from selectolax.lexbor import LexborNode

from imgspider.extract.html.document import Document, ancestors, text_of
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.text import clean
from imgspider.extract.images.renditions import shown_by
from imgspider.imaging.candidates import Candidate

# With more words than a caption has, the element is a section that happens to have a picture.
_MOST_TEXT = 300
_MOST_IMAGES = 500


def named_image(page: Layout) -> Candidate | None:
    document = page.document
    if not (name := unquote(document.fragment)):
        return None
    node = next(
        (each for each in document.tree.css("[id], a[name]") if name in (each.id, each.attrs.get("name"))), None
    )
    if node is None or (picture := _only_image(node)) is None:
        return None
    shown = shown_by(picture, picture.attributes, None)
    if not shown or not (url := document.resolve(shown.reference)):
        return None
    caption = node.css_first("figcaption")
    return Candidate(url, shown.source, clean(picture.attrs.get("alt")), text_of(caption) if caption else None)


def image_fragments(document: Document) -> tuple[str, ...]:
    """The fragments that would name a picture, as they are written in an address."""
    holders = {
        each.mem_id: each for node in document.tree.css("img")[:_MOST_IMAGES] for each in (node, *ancestors(node, 4))
    }
    named = ((each, each.id or (each.tag == "a" and each.attrs.get("name"))) for each in holders.values())
    return tuple(quote(name, punctuation) for each, name in named if name and _only_image(each) is not None)


def _only_image(node: LexborNode) -> LexborNode | None:
    pictures = [each for each in node.css("img") if each.parent is None or each.parent.tag != "noscript"]
    if node.tag == "figure":
        return next(iter(pictures), None)
    return pictures[0] if len(pictures) == 1 and len(text_of(node)) <= _MOST_TEXT and not node.css_first("h1") else None
