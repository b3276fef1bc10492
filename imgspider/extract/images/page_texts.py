"""The texts that a page gives a picture, beyond its alt text and its caption."""

import re
from collections.abc import Iterator
from itertools import chain, islice, takewhile

from selectolax.lexbor import LexborNode

from imgspider.extract.html.document import ancestors, spoken_text
from imgspider.extract.html.layout import Layout, Spot
from imgspider.extract.html.linked_data import Node, type_of
from imgspider.extract.html.regions import Region
from imgspider.extract.html.text import clean, shorten, without_markup
from imgspider.extract.images.descriptions import is_a_name, read_text
from imgspider.imaging.candidates import IMPLAUSIBLE, Candidate, Clue
from imgspider.imaging.texts import LONGEST_NAME, LONGEST_TEXT, Text, TextSource

_ATTRIBUTES = (
    (re.compile(r"data-(?:\w+-)*(?:caption|description|desc|sub-html|alt)"), TextSource.DATA_CAPTION),
    (re.compile(r"data-(?:\w+-)*title"), TextSource.DATA_TITLE),
    (re.compile("title"), TextSource.TITLE),
    (re.compile("aria-label"), TextSource.ARIA_LABEL),
)
_NAMES = "h1, h2, h3, h4, h5, h6, [itemprop=name], [class*=title i], [class*=name i]"
_CREDITS = "[class*=credit i], [class*=copyright i], [class*=photographer i], [itemprop=creator]"
_NUMBERED = re.compile(r"\s*(?:fig(?:ur[ea])?|abb(?:ildung)?|рис|图|図)\.?\s*\d", re.I)
_UNSEEN = (
    "script, style, noscript, video, audio, canvas, iframe, button, select, option, datalist, textarea, [role=listbox]"
)
_NOTES = ("em", "i", "small", "center", "sub", "sup")
_MOST_LEVELS, _MOST_NODES, _MOST_WORDS, _LONGEST_LABEL = 6, 150, 120, 200


def describe(page: Layout, spot: Spot, candidate: Candidate) -> None:
    """From its element, and from those around it that hold no other picture."""
    holders = list(_own_holders(spot))
    texts = [text for holder in holders[:3] for text in _in_attributes(holder.node)]
    if not candidate.caption and (note := _note_under(holders) or _numbered_caption(spot)):
        texts.append(Text(note, TextSource.CAPTION))
    names = filter(None, chain((_name_in(page, holder) for holder in holders), [_heading_before(spot)]))
    if name := next((each for each in names if read_text(each).description), None):
        texts.append(Text(name, TextSource.NAME))
    candidate.add_texts(texts)
    credit = next(filter(None, (holder.node.css_first(_CREDITS) for holder in holders[1:3])), None)
    if credit and 0 < len(said := spoken_text(credit)) <= LONGEST_NAME and not credit.css_first("img"):
        # Such a class may also be on the whole caption's wrapper.
        candidate.credit = said if read_text(said).creator or is_a_name(said) else None


def _own_holders(spot: Spot) -> Iterator[Spot]:
    yield spot
    yield from takewhile(lambda holder: _is_its_own(holder.node, spot), list(spot.upwards(_MOST_LEVELS))[1:])


def _is_its_own(holder: LexborNode, spot: Spot) -> bool:
    """A card may show its item twice: from the front and, under the pointer, from the back."""
    spare = 1
    for count, node in enumerate(holder.traverse()):
        if count == _MOST_NODES:
            return False
        is_another = node.is_element_node and node.mem_id != spot.node.mem_id
        if is_another and _shows_an_image(node, spot.node.tag == "img"):
            if not (spare and _are_stacked(node, spot)):
                return False
            spare -= 1
    return len(_text(holder).split(maxsplit=_MOST_WORDS)) <= _MOST_WORDS


def _are_stacked(other: LexborNode, spot: Spot) -> bool:
    """In one link, or alone in one cell of a table."""
    frame = spot.link or next((each.node for each in spot.upwards(4) if each.node.tag == "td"), None)
    return bool(frame and frame.mem_id in (each.mem_id for each in islice(ancestors(other), 3)))


def _shows_an_image(node: LexborNode, among_images: bool) -> bool:
    attributes = node.attrs
    if node.tag == "img":
        is_a_twin = node.parent is not None and node.parent.tag == "noscript"
        return not (is_a_twin or re.search(r"icon|star|\.svg", attributes.get("src") or ""))
    return not among_images and bool(
        re.search(r"url\(|\.jpe?g|\.png|\.webp", " ".join(filter(None, attributes.values())))
    )


def _in_attributes(node: LexborNode) -> Iterator[Text]:
    for name, value in node.attributes.items():
        source = next((source for pattern, source in _ATTRIBUTES if pattern.fullmatch(name)), None)
        # A lightbox may be told, by a selector, where the caption is.
        if source and (text := without_markup(clean(value))) and not re.fullmatch(r"[#.][\w-]+", text):
            yield Text(str(shorten(text, LONGEST_TEXT)), source)


def _note_under(holders: list[Spot]) -> str | None:
    """A line in italics or small print, or one that is called a caption, straight after the picture."""
    for holder in holders[:3]:
        following = holder.node.next
        while following is not None and (following.tag == "br" or following.is_empty_text_node):
            following = following.next
        if following is None:
            continue
        if not following.is_element_node or following.css_first("img") or len(text := _text(following)) > 400:
            return None
        inner = following.css_first(", ".join(_NOTES))
        is_a_note = inner and _text(inner) == text
        is_named = re.search("caption|legend|descr", following.attrs.get("class") or "", re.I)
        return text if text and (is_a_note or is_named) and not following.css_first(_NAMES) else None
    return None


def _numbered_caption(spot: Spot) -> str | None:
    """ "Figure 2. …" at the end of a figure, which may have several panels."""
    figure = next((each.node for each in spot.upwards(12) if each.own & Region.CAPTIONED), None)
    last = figure and figure.last_child
    while last and last.is_empty_text_node:
        last = last.prev
    is_a_caption = last and last.is_element_node and _NUMBERED.match(last.text()[:40])
    return shorten(spoken_text(last), LONGEST_TEXT) if last and is_a_caption else None


def _heading_before(spot: Spot) -> str | None:
    """In a list with no cards, an entry's heading and its picture link to the same place."""
    before = spot.link and spot.link.prev
    while before and before.is_empty_text_node:
        before = before.prev
    twin = before.css_first("a[href]") if before and before.tag in ("h2", "h3", "h4") else None
    return (
        _text(twin)[:_LONGEST_LABEL]
        if twin and spot.link and twin.attrs["href"] == spot.link.attrs.get("href")
        else None
    )


def _name_in(page: Layout, holder: Spot) -> str | None:
    """A card's heading, or the few words that are all there is beside the picture."""
    # The headline over a banner is the page's name, and not the picture's.
    if holder.node.mem_id in page.spine and page.page_type not in ("product", "recipe", "profile"):
        return None
    if holder.own & Region.CAPTIONED or not (whole := _text(holder.node)):
        return None
    if name := next(filter(None, map(_text, holder.node.css(_NAMES)[:5])), None):
        return name if len(name) <= _LONGEST_LABEL else None
    links = {link.attrs.get("href"): link for link in reversed(holder.node.css("a[href]")) if _text(link)}
    around = holder.node.css_first("a[href]:has(img)")
    if around and (twin := links.get(around.attrs.get("href"))) and len(name := _text(twin)) <= _LONGEST_LABEL:
        return name
    is_a_cell = holder.node.tag in ("li", "td", "a")
    return whole if is_a_cell and len(whole) <= _LONGEST_LABEL / 2 else None


def _text(node: LexborNode) -> str:
    if unseen := node.css_first(_UNSEEN):
        if unseen == node:
            return ""
        for each in reversed((node := node.clone()).css(_UNSEEN)):
            each.decompose(recursive=False)
    return (clean(node.text(separator=" ")) or "").rstrip(" #¶")  # a heading's link to itself


def add_declared_texts(page: Layout, title: str | None, candidates: list[Candidate]) -> None:
    """What structured data says of each picture; and on a product's page, the product's name for its photos."""
    data = page.document.linked_data
    by_url: dict[str, Candidate] = {}
    for candidate in candidates:
        addresses = (candidate.url, candidate.fallback_url, *map(page.document.resolve, candidate.aliases))
        by_url |= dict.fromkeys(filter(None, addresses), candidate)
    for image, owner in _described_images(page):
        references = data.texts(image, "contentUrl") + data.texts(image, "url")
        for candidate in filter(None, (by_url.get(page.document.resolve(each) or "") for each in references[:4])):
            said = [text for key in ("caption", "description", "name") for text in data.texts(image, key)[:1]]
            said += data.texts(owner, "name")[:1] if re.search("Product|Recipe|Artwork", type_of(owner)) else []
            candidate.add_texts(Text(str(shorten(text, LONGEST_TEXT)), TextSource.JSON_LD) for text in said)
            makers = (text for key in ("creator", "author", "creditText") for text in data.texts(image, key, "name"))
            candidate.credit = shorten(next(makers, None), LONGEST_NAME) or candidate.credit
    for candidate in candidates if title and page.page_type == "product" else ():
        is_its_photo = candidate.declared or candidate.clues & {Clue.HERO, Clue.BESIDE_HEADLINE}
        has_a_name = any(text.source is TextSource.NAME for text in candidate.texts)
        if title and is_its_photo and not (has_a_name or candidate.clues & {*IMPLAUSIBLE, Clue.SITE_WIDE}):
            candidate.add_texts([Text(title, TextSource.NAME)])


def _described_images(page: Layout) -> Iterator[tuple[Node, Node]]:
    """Each with the thing that it is a picture of."""
    data = page.document.linked_data
    listed = (each for node in data.nodes for each in data.values(node, "itemListElement") if isinstance(each, dict))
    items = [item for each in islice(listed, 500) for item in data.values(each, "item") or [each]]
    for node in (*data.nodes, *(item for item in items if isinstance(item, dict))):
        if "ImageObject" in type_of(node) or "Photograph" in type_of(node):
            yield node, {}
        for value in (each for key in ("image", "associatedMedia") for each in data.values(node, key)[:100]):
            yield value if isinstance(value, dict) else {"url": value}, node
