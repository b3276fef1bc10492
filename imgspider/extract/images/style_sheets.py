"""Backgrounds that style sheets give a page's elements: where a landing page keeps its only picture."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from selectolax.lexbor import SelectolaxError

from imgspider.extract.html.layout import Layout
from imgspider.extract.html.regions import OFF_TOPIC
from imgspider.extract.images.css import sheet_backgrounds
from imgspider.imaging.candidates import Candidate, Source
from imgspider.urls.parsing import resolve

_MOST_RULES = 20
# Combinators and pseudo-classes can make one selector take minutes, so only its last compound is looked up.
_LAST_COMPOUND = re.compile(r"(?:^|[\s>+~])((?:[.#]?[^\W\d][\w-]*+)++)$")


def style_sheet_images(page: Layout) -> Iterator[Candidate]:
    return backgrounds_in(page, ((sheet.text(), page.document.base) for sheet in page.document.style_sheets))


def backgrounds_in(page: Layout, sheets: Iterable[tuple[str, str]]) -> Iterator[Candidate]:
    """Each sheet comes with the address that its references are relative to."""
    rules = (
        (selectors, resolve(base, reference))
        for text, base in sheets
        for selectors, reference in sheet_backgrounds(text)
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
        others = re.findall(r"[.#][^\W\d][\w-]*", selector[: last.start(1)])[:4]
        element = tree.css_first(last[1])
        return bool(element and not page.regions(element) & OFF_TOPIC and all(map(tree.css_first, others)))
    return False
