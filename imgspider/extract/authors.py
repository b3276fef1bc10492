"""Everyone who wrote the page, without job titles or the publisher."""

import re
from collections.abc import Callable, Iterable

from selectolax.lexbor import LexborNode

from imgspider.extract.document import is_top_level, item_value, label_of, text_of
from imgspider.extract.layout import Layout
from imgspider.extract.names import people_in
from imgspider.extract.regions import OFF_TOPIC, Region
from imgspider.extract.rules import Found
from imgspider.extract.site import names_host
from imgspider.extract.text import squash

_MOST_AUTHORS = 20
_BYLINES = (
    "[rel~=author], [class*=byline i], [class*=author i], [class*=autor i], [class*=auteur i], [class*=writer i], "
    "[data-testid*=author i], [data-testid*=byline i], [id*=byline i], [id*=author i]"
)
_PROFILE_LINK = re.compile(
    r"/(?:authors?|autor(?:en|es|e)?|auteurs?|by|profiles?|people|staff|writers?|contributors?)/."
)
_NOT_A_BYLINE = re.compile(r"bio|desc|image|photo|avatar|follow|twitter|social|job|role|title|date|time", re.I)
_NOT_THE_AUTHOR = OFF_TOPIC & ~int(Region.SIDEBAR) | int(Region.CAPTION | Region.FIGURE)


def _json_ld(page: Layout) -> Iterable[str]:
    data = page.document.linked_data
    found = (data.texts(node, key, "name") for node in data.subjects for key in ("author", "creator"))
    return next(filter(None, found), [])


def _microdata(page: Layout) -> Iterable[str]:
    for node in page.document.item_nodes("author") or page.document.item_nodes("creator"):
        if is_top_level(node) and not page.regions(node) & _NOT_THE_AUTHOR:
            yield item_value(node.css_first("[itemprop~=name]") or node) or ""


def _byline(page: Layout) -> Iterable[str]:
    """The marked element nearest to the headline, with any others as near."""
    found: list[tuple[int, list[str]]] = []
    for node in dict.fromkeys(page.document.tree.css(_BYLINES)[:60]):
        if node.mem_id in page.spine or node.tag in ("body", "html", "link", "meta"):
            continue
        if page.regions(node) & _NOT_THE_AUTHOR or _NOT_A_BYLINE.search(label_of(node)):
            continue
        if names := _names_in(node):
            distance = page.distance_from_headline(node)
            found.append((99 if distance is None else distance, names))
    return min(found, key=lambda each: each[0])[1] if found else []


def _names_in(byline: LexborNode) -> list[str]:
    links = [
        text_of(link)
        for link in byline.css("a")[:_MOST_AUTHORS]
        if "author" in (link.attrs.get("rel") or "") or _PROFILE_LINK.search(link.attrs.get("href") or "")
    ]
    if linked := [name for text in links for name in people_in(text)]:
        return linked
    text = byline.text(separator="\n")
    pieces = [piece for piece in map(str.strip, text[:2000].split("\n")) if piece]
    if sum(map(len, pieces)) > 250:
        return []
    names: list[str] = []
    for piece in pieces:
        if found := people_in(piece, strict=True):
            if names and not joined:
                break
            names += found
        joined = not found and piece.lower() in (",", "&", "and", "und", "et", "y", "e", ", and", "/")
    return names


def _profile_links(page: Layout) -> Iterable[str]:
    for link in page.document.tree.css("a[href*='/author'], a[href*='/autor'], a[href*='/auteur'], a[href*='/by/']")[
        :9
    ]:
        distance = page.distance_from_headline(link)
        if distance is not None and distance <= 3 and not page.regions(link) & _NOT_THE_AUTHOR:
            yield from people_in(text_of(link), strict=True)


def _meta(name: str) -> tuple[str, Callable[[Layout], Iterable[str]]]:
    return f"meta {name}", lambda page: page.document.all_meta(name)


def _citation(page: Layout) -> Iterable[str]:
    """Scholarly pages write "Surname, Given names"."""
    return (" ".join(reversed(name.split(",", 1))) for name in page.document.all_meta("citation_author"))


AUTHORS: tuple[tuple[str, Callable[[Layout], Iterable[str]]], ...] = (
    ("json-ld author", _json_ld),
    ("meta citation_author", _citation),
    _meta("author"),
    _meta("article:author"),
    _meta("og:article:author"),
    _meta("parsely-author"),
    _meta("sailthru.author"),
    _meta("dc.creator"),
    _meta("dcterms.creator"),
    _meta("byl"),
    ("microdata author", _microdata),
    ("byline", _byline),
    ("profile link", _profile_links),
)


def find_authors(page: Layout, site_name: str | None) -> Found | None:
    site = squash(site_name or "")
    for source, rule in AUTHORS:
        names = {squash(name): name for text in rule(page) for name in people_in(text)}
        people = [name for key, name in names.items() if key != site and not names_host(name, page.document.url)]
        if people:
            return Found(", ".join(people[:_MOST_AUTHORS]), source)
    return None
