"""The title, without the site's name or a section label."""

import re
from collections.abc import Callable

from imgspider.extract.document import text_of
from imgspider.extract.layout import Layout
from imgspider.extract.rules import Found, Rule, first, json_ld, meta, microdata
from imgspider.extract.site import names_host
from imgspider.extract.text import SEPARATOR, squash
from imgspider.urls import path_of

TITLE: tuple[Rule, ...] = (
    meta("og:title"),
    meta("twitter:title"),
    json_ld("headline"),
    meta("citation_title"),
    json_ld("name"),
    meta("title"),
    meta("dc.title"),
    ("title", lambda page: page.document.title),
    microdata("headline"),
)
_EMPTY_TITLE = re.compile(r"untitled(?: document| page)?|home ?(?:page)?|index|null|undefined|\{\{.*\}\}|\W*", re.I)


def find_title(page: Layout, site_name: str | None) -> Found | None:
    def is_site(text: str) -> bool:
        return squash(text) == squash(site_name or "") or names_host(text, page.document.url) or is_section(text)

    def is_section(text: str) -> bool:
        """ "Example Sport", on the site "Example"."""
        return (
            bool(site_name)
            and text.startswith(f"{site_name} ")
            and len(text.split()) <= len(str(site_name).split()) + 1
        )

    def tidy(title: str) -> str | None:
        title = _without_site(title, is_site)
        return None if squash(title) == squash(site_name or "") or _EMPTY_TITLE.fullmatch(title) else title

    declared = first(page, TITLE, tidy)
    heading = _heading(page)
    if declared is None:
        # A home page is titled with the site's name, and that is right.
        whole = first(page, TITLE, lambda title: site_name if site_name and site_name in title else title)
        return Found(heading, "heading") if heading and not (whole and path_of(page.document.url) == "/") else whole
    if heading and not is_site(heading) and _is_better(heading, declared):
        return Found(heading, "heading")
    return declared


def _without_site(title: str, is_site: Callable[[str], bool]) -> str:
    cuts = list(SEPARATOR.finditer(title))
    for cut, following in zip(cuts, [*cuts[1:], None], strict=False):
        if cut.start() and (
            is_site(title[cut.end() :]) or (following and is_site(title[cut.end() : following.start()]))
        ):
            return title[: cut.start()]
    if cuts and is_site(title[: cuts[0].start()]) and cuts[0].end() < len(title):
        return title[cuts[0].end() :]
    return title


def _heading(page: Layout) -> str | None:
    """The visible headline, without the anchor sign that documentation tools append."""
    text = text_of(page.headline).rstrip(" ¶#\uf0c1\u2060") if page.headline else ""
    return text if 0 < len(text) <= 250 else None


def _is_better(heading: str, declared: Found) -> bool:
    """A title that is written for sharing stands, unless it is the headline with labels attached."""
    shown, stated = squash(heading), squash(declared.value)
    if shown == stated or shown not in stated:
        return False
    parts = [squash(part) for part in SEPARATOR.split(declared.value)]
    if len(parts) > 1 and any(
        shown == "".join(run) for at in range(len(parts)) for run in (parts[:at], parts[at:], parts[at : at + 1])
    ):
        return (
            parts[0] != shown
            or len(shown) >= max(map(len, parts))
            or declared.source == "title"
            or "|" in declared.value
        )
    label, _, rest = declared.value.partition(": ")
    if squash(rest) == shown:
        return len(label.split()) == 1
    return declared.source == "title" and len(shown) >= len(stated) / 2
