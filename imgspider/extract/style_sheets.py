"""Backgrounds that a page's own <style> gives its elements: where a landing page keeps its only picture."""

import contextlib
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import SelectolaxError

from imgspider.extract.layout import Layout
from imgspider.extract.regions import OFF_TOPIC
from imgspider.extract.renditions import CSS_BACKGROUND
from imgspider.imaging.candidates import Candidate, Source

_MOST_RULES = 20


def style_sheet_images(page: Layout) -> Iterator[Candidate]:
    for place, (selector, url) in enumerate(islice(_backgrounds(page), _MOST_RULES)):
        with contextlib.suppress(SelectolaxError):
            if (element := page.document.tree.css_first(selector)) and not page.regions(element) & OFF_TOPIC:
                yield Candidate(url, Source.CSS, place=place)


def _backgrounds(page: Layout) -> Iterator[tuple[str, str]]:
    for sheet in page.document.style_sheets:
        for rule in sheet.text().split("}"):
            selector, _, declarations = rule.rpartition("{")
            found = "url(" in declarations and CSS_BACKGROUND.search(declarations[:5000])
            selector = selector.rpartition("{")[2].rpartition("*/")[2].strip()
            # Pseudo-classes and long chains of descendants could make one selector take minutes.
            if (
                found
                and ":" not in selector
                and len(selector.split()) <= 4
                and (url := page.document.resolve(found[2]))
            ):
                yield selector, url
