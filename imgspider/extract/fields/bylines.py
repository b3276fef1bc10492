"""The names that a reader sees beside the headline."""

import re
from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborNode

from imgspider.extract.fields.names import is_joiner, is_lead_in, opens_with_lead_in, people_in
from imgspider.extract.html.document import text_of
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.regions import OFF_TOPIC, Region, label_of
from imgspider.extract.html.text import clean

MOST_AUTHORS = 20
_MOST_ELEMENTS = 60
_FAR = 99
_BYLINES = (
    "[rel~=author], [class*=byline i], [class*=author i], [class*=autor i], [class*=auteur i], [class*=writer i], "
    "[data-testid*=author i], [data-testid*=byline i], [id*=byline i], [id*=author i], .submitted"
)
_PROFILE_LINK = re.compile(
    r"/(?:authors?|autor(?:en|es|e)?|auteurs?|by|profiles?|people|staff|writers?|contributors?)/."
)
_PROFILE_LINKS = ", ".join(f"a[href*='/{word}']" for word in ("author", "autor", "auteur", "by/", "profile/", "staff/"))
_UP_TO_THE_YEAR = re.compile(r"^.{0,50}\b(?:19|20)\d\d[\s,|·\d:]+(?=(?i:by|von|par|por|door)\b)")
_NOT_A_BYLINE = re.compile(
    r"authori[sz][ea]|authorit|bio|desc|image|photo|avatar|follow|twitter|social|job|role|title|date|time"
    r"|quote|testimonial|book[-_]?author|location|city(?![a-z])",
    re.I,
)
_NOT_THE_AUTHOR = OFF_TOPIC & ~Region.SIDEBAR | Region.CAPTION | Region.FIGURE


def credits_in(page: Layout, selector: str, most: int = _MOST_ELEMENTS) -> Iterator[tuple[int, LexborNode]]:
    """Elements that may credit this page and not another, each with its distance from the headline."""
    for node in dict.fromkeys(page.near_headline(selector)[:most]) if page.is_credited else ():
        if page.may_credit(node, _NOT_THE_AUTHOR):
            distance = page.spot(node).distance
            yield _FAR if distance is None else distance, node


def nearest_byline(page: Layout) -> Iterable[str]:
    """The byline or the links to profiles that are nearest to the headline."""
    marked = sorted(credits_in(page, _BYLINES), key=lambda each: each[0])
    named = (
        (distance, _names_in(node)) for distance, node in marked if not _NOT_A_BYLINE.search(label_of(node.attributes))
    )
    distance, names = next((each for each in named if each[1]), (_FAR, []))
    if len(names) == 1:
        names = _with_co_authors(names[0], [node for each, node in marked if each == distance])
    links = [each for each in credits_in(page, _PROFILE_LINKS) if each[0] < min(distance, 4)]
    nearest = min((distance for distance, _ in links), default=0)
    return [
        name for distance, link in links if distance == nearest for name in people_in(text_of(link), strict=True)
    ] or names


def _with_co_authors(name: str, near: list[LexborNode]) -> list[str]:
    """A template repeats its element for each author, side by side."""
    first = next(node for node in near if _names_in(node) == [name])
    label, parent = first.attrs.get("class") or "", first.parent.mem_id if first.parent else None
    twins = [
        _names_in(node)
        for node in near
        if node.attrs.get("class") == label and node.parent and node.parent.mem_id == parent
    ]
    return [names[0] for names in twins] if "author" in label and all(len(names) == 1 for names in twins) else [name]


def beside_headline(page: Layout) -> Iterable[str]:
    """Right beside the headline, a block that is named like a teaser or a row of buttons is the page's own."""
    if not page.is_credited:
        return []
    nodes = page.near_headline(_BYLINES)[:_MOST_ELEMENTS] + page.near_headline(_PROFILE_LINKS)[:_MOST_ELEMENTS]
    spots = (page.spot(node) for node in nodes if node.mem_id not in page.spine)
    near = [
        spot.node
        for spot in spots
        if spot.distance in (1, 2) and not spot.regions & (Region.COMMENTS | Region.CAPTION | Region.ADVERT)
    ]
    named = (
        _names_in(node)
        for node in near
        if not (_NOT_A_BYLINE.search(label_of(node.attributes)) or page.is_in_teaser(node))
    )
    return next(filter(None, named), [])


def is_linked(page: Layout, name: str) -> bool:
    return any(text_of(link) == name for link in page.document.tree.tags("a")[:300])


def _names_in(byline: LexborNode) -> list[str]:
    links = [
        text_of(link)
        for link in byline.css("a")[:MOST_AUTHORS]
        if "author" in (link.attrs.get("rel") or "") or _PROFILE_LINK.search(link.attrs.get("href") or "")
    ]
    if byline.tag == "a" and "author" in (byline.attrs.get("rel") or "") + label_of(byline.attributes):
        links = [text_of(byline)]
    if linked := [name for text in links for name in people_in(text)]:
        return linked
    pieces = [piece for piece in map(clean, byline.text(separator="\0")[:4000].split("\0")) if piece]
    if sum(map(len, pieces)) > 250:
        return []
    return _run_of_names(pieces)


def _run_of_names(pieces: list[str]) -> list[str]:
    """The first names in the text, up to whatever follows them: a job title, a place or a date."""
    names: list[str] = []
    only_names = all(people_in(piece, strict=True) for piece in pieces)
    joined = introduced = False
    for piece in pieces:
        found = people_in(f"By {piece}" if introduced else piece, strict=True)
        if names and not (is_joiner(piece) or (found and (joined or only_names))):
            break
        names += found
        joined, introduced = is_joiner(piece), is_lead_in(piece)
    return names


def under_headline(page: Layout) -> Iterable[str]:
    """A line that starts with "By", or has it right after the date, in markup that says nothing."""
    lines = [_UP_TO_THE_YEAR.sub("", line) for line in page.lines_under_headline if line != ":"]
    for at, line in enumerate(lines):
        # "By clicking here" and "Author of two books" open alike. An account's name in small letters needs more.
        opening = f"By {''.join(lines[at + 1 : at + 2])}" if is_lead_in(line) else line
        if opens_with_lead_in(opening) and people_in(opening, strict=True):
            names = _run_of_names([*lines[at : at + 12], "."])
            is_set_apart = is_lead_in(line) or (len(line.split()) > 2 and is_lead_in(" ".join(line.split()[:2])))
            if names and (is_set_apart or not names[0].islower() or is_linked(page, names[0])):
                return names
    return []
