"""A page's language, canonical address and icon."""

import re

from imgspider.extract.fields.rules import Found, Rule, json_ld, meta
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.text import whole_number
from imgspider.urls.parsing import origin_of

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?:$|[-_,;. ])", re.I)


def _html_lang(page: Layout) -> str | None:
    root = page.document.tree.root
    return (root.attrs.get("lang") or root.attrs.get("xml:lang")) if root else None


LANGUAGE: tuple[Rule, ...] = (
    ("html lang", _html_lang),
    meta("og:locale"),
    meta("content-language"),
    json_ld("inLanguage", "alternateName"),
    meta("dc.language"),
    meta("language"),
)

CANONICAL: tuple[Rule, ...] = (
    (
        "link canonical",
        lambda page: next(
            (page.document.declared_url(link.get("href")) for link in page.document.links("canonical")), None
        ),
    ),
    ("og:url", lambda page: page.document.declared_url(page.document.meta("og:url"))),
)


def language_tag(text: str) -> str | None:
    """A BCP 47 tag in its usual case: "en_us" becomes "en-US"."""
    if not (found := _LANGUAGE_TAG.match(text.strip())) or found[1].lower() == "und":
        return None
    return "-".join(filter(None, (found[1].lower(), (found[2] or "").title(), (found[3] or "").upper())))


def find_icon(page: Layout) -> Found | None:
    """The largest icon, or the conventional /favicon.ico where the page names none."""
    icons = []
    for relation, usual_side in (("icon", 16), ("apple-touch-icon", 180), ("apple-touch-icon-precomposed", 152)):
        for link in page.document.links(relation):
            if url := page.document.declared_url(link.get("href")):
                sides = [whole_number(side) or 0 for side in re.findall(r"(\d+)[xX]", (link.get("sizes") or "")[:200])]
                icons.append((max(sides, default=96 if url.endswith(".svg") else usual_side), url, relation))
    if not icons:
        return Found(origin_of(page.document.url) + "/favicon.ico", "convention")
    _, url, relation = max(icons, key=lambda icon: icon[0])
    return Found(url, f"link {relation}")
