"""The title, without the site's name or a section label."""

import re
from collections.abc import Callable

from imgspider.extract.document import text_of
from imgspider.extract.layout import Layout
from imgspider.extract.offers import main_product
from imgspider.extract.placeholders import is_placeholder
from imgspider.extract.rules import Found, Rule, first, json_ld, meta, microdata
from imgspider.extract.site_name import HOME_WORDS, names_host
from imgspider.extract.text import SEPARATOR, squash, words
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
_EMPTY_TITLE = re.compile(
    rf"untitled(?: document| page)?|{HOME_WORDS}|document|(?:react|vue|vite) app|vite \+ \w+(?: \+ ts)?|\W*",
    re.I,
)
# What a template leaves where a part of the title is empty.
_LOOSE_SEPARATOR = re.compile("^[|»·•–—-] | [|»·•–—-]$")
_HOME_SUFFIX = re.compile(rf" [|»·•–—-] (?:{HOME_WORDS})$", re.I)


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
        title = _HOME_SUFFIX.sub("", title) if page.page_type in ("home", "listing", None) else title
        title = _without_site(_LOOSE_SEPARATOR.sub("", title), is_site, None if page.page_type == "home" else site_name)
        is_empty = _EMPTY_TITLE.fullmatch(title) or is_placeholder(title)
        return None if is_empty or squash(title) == squash(site_name or "") else title

    declared = first(page, TITLE, tidy)
    heading = _heading(page)
    if declared is None:
        # A home page is titled with the site's name, and that is right.
        whole = first(page, TITLE, lambda title: site_name if site_name and site_name in title else title)
        return Found(heading, "heading") if heading and not (whole and path_of(page.document.url) == "/") else whole
    if page.page_type == "listing" and heading and not is_site(heading) and squash(heading) in squash(declared.value):
        return declared if squash(heading) == squash(declared.value) else Found(heading, "heading")
    if page.page_type == "product" and (name := _product_name(page, declared.value, heading)):
        return name
    if heading and not is_site(heading):
        if _is_better(heading, Found(declared.value, "title") if declared.value == page.document.title else declared):
            return Found(heading, "heading")
        if _is_confirmed(page, heading, declared, tidy):
            return Found(heading, "heading and title")
        if _is_slogan(page, declared, heading, site_name):
            return Found(heading, "heading")
    return declared


def _without_site(title: str, is_site: Callable[[str], bool], site_name: str | None) -> str:
    if site_name and site_name in title and re.search(r": | (?:on|at) |^\[", title):  # compiling is slow
        name = re.escape(site_name)
        title = re.sub(rf"(?<=\S)(?: (?:on|at) | ?: ){name}$|^\[[^\]]*{name}\] ?|^{name}: ", "", title)
    cuts = list(SEPARATOR.finditer(title))
    for cut, following in zip(cuts, [*cuts[1:], None], strict=False):
        rest = title[cut.end() :]
        part = title[cut.end() : following.start()] if following else rest
        if cut.start() and (is_site(part) or squash(rest) == squash(site_name or "")):
            return title[: cut.start()]
    # A first part that only mentions the site is the start of the title.
    start = title[: cuts[0].start()] if cuts and cuts[0].end() < len(title) else ""
    if (
        start
        and is_site(start)
        and not (site_name and site_name in start[1:] and len(start.split()) > len(site_name.split()) + 1)
    ):
        return title[cuts[0].end() :]
    return title


def _product_name(page: Layout, declared: str, heading: str | None) -> Found | None:
    """A shop's titles are written for search engines: the name, and then words that sell it."""
    product = main_product(page)
    names = page.document.linked_data.texts(product, "name") if product else []
    if (
        heading
        and len(words(heading)) > 1
        and (squash(heading) in squash(declared) or any(map(page.is_headline, names)))
    ):
        return Found(heading, "heading") if squash(heading) != squash(declared) else None
    return (
        Found(names[0], "json-ld name")
        if names and squash(declared).startswith(squash(names[0])) and squash(names[0]) != squash(declared)
        else None
    )


def _is_confirmed(page: Layout, heading: str, declared: Found, tidy: Callable[[str], str | None]) -> bool:
    """Two of the page's sources that agree outweigh a title for sharing that is cut short, or is the whole site's."""
    shown, stated = squash(heading), squash(declared.value)
    if shown == stated or page.page_type == "home":
        return False
    if declared.value.endswith(("...", "…")) and shown.startswith(stated):
        return True
    # One that is only worded differently was written for sharing, and stands.
    if _shares_words(heading, declared.value):
        return False
    others = (page.document.title, page.document.linked_data.text("headline"))
    return any(
        squash(tidy(text) or "") == shown or squash(SEPARATOR.split(text)[0]) == shown for text in others if text
    )


def _shares_words(first: str, second: str) -> bool:
    """More than one in five of the first's longer words."""
    own = {word for word in words(first) if len(word) > 3 or not word.isascii()}
    return 5 * len(own.intersection(words(second))) > len(own)


def _is_slogan(page: Layout, declared: Found, heading: str, site_name: str | None) -> bool:
    """ "Site - Slogan" on an inner page, whose headline has nothing in common with it."""
    starts_with_site = bool(site_name and (page.document.title or "").startswith(site_name))
    unrelated = not _shares_words(heading, declared.value)
    return (
        declared.source == "title"
        and starts_with_site
        and unrelated
        and page.page_type != "home"
        and len(words(heading)) > 3
    )


def _heading(page: Layout) -> str | None:
    """The visible headline, without the anchor sign that documentation tools append."""
    text = text_of(page.headline).rstrip(" ¶#\uf0c1\u2060") if page.headline else ""
    return text if 0 < len(text) <= 250 and not is_placeholder(text) else None


def _is_better(heading: str, declared: Found) -> bool:
    """A title that is written for sharing stands, unless it is the headline with labels attached."""
    shown, stated = squash(heading), squash(declared.value)
    if shown == stated or shown not in stated:
        return False
    parts = [squash(part) for part in re.split(f"{SEPARATOR.pattern}| : ", declared.value)]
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
