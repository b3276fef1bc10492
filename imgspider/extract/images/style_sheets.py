"""Backgrounds that style sheets give a page's elements: where a landing page keeps its only picture."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import SelectolaxError

from imgspider.extract.html.document import Document
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.regions import OFF_TOPIC
from imgspider.extract.images.css import sheet_backgrounds
from imgspider.extract.images.renditions import IMAGE_FILE
from imgspider.imaging.candidates import Candidate, Clue, Source
from imgspider.urls.parsing import resolve

_MOST_RULES = 20
# Combinators and pseudo-classes can make one selector take minutes, so only its last compound is looked up.
_LAST_COMPOUND = re.compile(r"(?:^|[\s>+~])((?:[.#]?[^\W\d][\w-]*+)++)$")
_MOST_SHEETS, _MOST_RULES_OF_A_SHEET = 12, 2000
_NAME = re.compile(r"[.#][^\W\d][\w-]*")
_ARGUMENTS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_NAMING = re.compile(r"""\s(?:(class)|id)\s?=\s?(?:"([^"]*)|'([^']*)|([^\s>]+))""", re.I)
_IMPORT = re.compile(r"""@import\s*(?:url\(\s*)?["']?([^"')\s;]{1,500})""", re.I)


class Background(NamedTuple):
    url: str
    names: frozenset[str]  # the classes and ids that a page must have for it to be shown


class Sheet(NamedTuple):
    """What a harvest needs of a style sheet. One that many pages link to is read once."""

    backgrounds: tuple[Background, ...] = ()
    imports: tuple[str, ...] = ()


def read_sheet(text: str, base: str) -> Sheet:
    backgrounds = (
        Background(url, frozenset(_NAME.findall(_ARGUMENTS.sub("", selector[:300]))))
        for selectors, reference in sheet_backgrounds(text)
        if (url := resolve(base, reference))
        for selector in selectors.split(",")[:20]
    )
    imports = filter(None, (resolve(base, found[1]) for found in _IMPORT.finditer(text, 0, 10_000)))
    return Sheet(tuple(islice(backgrounds, _MOST_RULES_OF_A_SHEET)), tuple(islice(imports, _MOST_SHEETS)))


def page_sheet(document: Document) -> Sheet:
    """Its own rules. The sheets that it links to are the imports."""
    own = read_sheet("".join(sheet.text() for sheet in document.style_sheets), document.base)
    on_screen = (link for link in document.links("stylesheet") if link.get("media") != "print")
    linked = (document.resolve(link.get("href")) for link in on_screen if "alternate" not in (link.get("rel") or ""))
    return own._replace(imports=tuple(dict.fromkeys(filter(None, (*linked, *own.imports))))[:_MOST_SHEETS])


def names_in(document: Document) -> frozenset[str]:
    values = {(found[1] is None, found[found.lastindex or 0]) for found in _NAMING.finditer(document.markup)}
    return frozenset(".#"[is_id] + name for is_id, value in values for name in value.split())


def backgrounds_shown(sheets: Iterable[Sheet], names: frozenset[str]) -> list[Candidate]:
    """A rule with no class or id may be for any element or state, so it counts only where it names a photo's format."""
    urls = (
        url
        for sheet in sheets
        for url, needed in sheet.backgrounds
        if needed <= names and IMAGE_FILE.search(url) and (needed or re.search(r"\.(?:jpe?g|webp|avif)", url, re.I))
    )
    return [Candidate(url, Source.CSS, clues={Clue.IN_A_STYLE_SHEET}) for url in dict.fromkeys(urls)]


def style_sheet_images(page: Layout) -> Iterator[Candidate]:
    """For a thumbnail: those of the page's own sheets that are shown in its content."""
    rules = (
        (selectors, page.document.resolve(reference))
        for sheet in page.document.style_sheets
        for selectors, reference in sheet_backgrounds(sheet.text())
    )
    for place, (selectors, url) in enumerate(islice((rule for rule in rules if rule[1]), _MOST_RULES)):
        assert url
        if any(_is_shown(page, selector) for selector in selectors.split(",")[:5]):
            yield Candidate(url, Source.CSS, place=place)


def _is_shown(page: Layout, selector: str) -> bool:
    tree, selector = page.document.tree, selector.strip()
    if len(selector) > 200 or not (last := _LAST_COMPOUND.search(selector)):
        return False
    with contextlib.suppress(SelectolaxError):
        others = _NAME.findall(selector[: last.start(1)])[:4]
        element = tree.css_first(last[1])
        return bool(element and not page.regions(element) & OFF_TOPIC and all(map(tree.css_first, others)))
    return False
