"""The title, without the site's name or a section label."""

import re
from collections.abc import Callable

from imgspider.extract.document import text_of
from imgspider.extract.layout import Layout
from imgspider.extract.rules import Found, Rule, first, json_ld, meta, microdata
from imgspider.extract.site import SEPARATOR, names_host
from imgspider.extract.text import clean, squash, words

TITLE: tuple[Rule, ...] = (
    meta("og:title"),
    meta("twitter:title"),
    json_ld("headline"),
    meta("citation_title"),
    json_ld("name"),
    meta("title"),
    meta("dc.title"),
    microdata("headline"),
    ("title", lambda page: page.document.title),
)
_EMPTY_TITLE = re.compile(r"untitled(?: document| page)?|home ?(?:page)?|index|null|undefined|\{\{.*\}\}|\W*", re.I)


def find_title(page: Layout, site_name: str | None) -> Found | None:
    def is_site(text: str) -> bool:
        return squash(text) == squash(site_name or "") or names_host(text, page.document.url)

    def tidy(title: str) -> str | None:
        title = _without_site(title, is_site)
        return None if squash(title) == squash(site_name or "") or _EMPTY_TITLE.fullmatch(title) else title

    declared = first(page, TITLE, tidy)
    headings = _headings(page)
    if declared is None:
        # A home page is titled with the site's name, and that is right.
        fallback = first(page, TITLE)
        at_home = page.document.url.count("/") <= 3 and page.document.url.endswith("/")
        return Found(headings[0], "heading") if headings and not (fallback and at_home) else fallback
    for heading in headings:
        if not is_site(heading) and _is_better(heading, declared.value, page):
            return Found(heading, "heading")
    return declared


def _without_site(title: str, is_site: Callable[[str], bool]) -> str:
    cuts = list(SEPARATOR.finditer(title))
    for cut, following in zip(cuts, [*cuts[1:], None], strict=False):
        if cut.start() and (
            is_site(title[cut.end() :]) or (following and is_site(title[cut.end() : following.start()]))
        ):
            return title[: cut.start()]
    if cuts and is_site(title[: cuts[0].start()]):
        return title[cuts[0].end() :]
    return title


def _headings(page: Layout) -> list[str]:
    """The headline as it reads: whole and, where it opens with a kicker in its own element, without that."""
    if (node := page.headline) is None:
        return []
    parts = [text for child in node.iter(include_text=True) if child.tag != "-comment" and (text := text_of(child))]
    whole = clean(node.text())
    longest = max(parts, key=len, default="")
    readings = [whole, longest if len(parts) > 1 and longest != whole else None]
    return [text.rstrip(" ¶#\uf0c1") for text in readings if text and len(text) <= 250]


def _is_better(heading: str, title: str, page: Layout) -> bool:
    """The visible headline wins where the declarations vouch for it, since they add labels and search terms."""
    shown, declared = squash(heading), squash(title)
    if shown == declared:
        return False
    if shown in declared:
        return len(shown) >= 0.4 * len(declared) or shown in map(squash, SEPARATOR.split(title))
    if shown in (squash(each) for each in page.declared_titles) and len(words(heading)) >= 4:
        return declared not in shown
    return False
