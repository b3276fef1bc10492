"""The description or, where there is none, the opening of the main text."""

import re

from imgspider.extract.document import text_of
from imgspider.extract.layout import Layout
from imgspider.extract.regions import OFF_TOPIC
from imgspider.extract.rules import Found, Rule, first, json_ld, meta, microdata
from imgspider.extract.text import shorten, squash, without_markup
from imgspider.extract.threads import opening_post

_OPENING_LENGTH = 300
_FOOTNOTE = re.compile(r"\[\w{1,3}\]")
_NOTICE = re.compile(r"(?:enable|requires?|need|disabled?) javascript|javascript (?:is|must)|uses? cookies|^©", re.I)


def _opening(page: Layout) -> str | None:
    # A page with little text, such as a product's, has no long paragraph.
    short = [node for node in page.document.tree.css("p")[:20] if not page.regions(node) & OFF_TOPIC]
    for nodes, least in ((page.main_paragraphs[:10], 60), (short, 20)):
        for node in nodes:
            text = text_of(node)
            linked = sum(len(link.text()) for link in node.css("a")[:50])
            if len(text) >= least and linked < 0.7 * len(text) and not _NOTICE.search(text):
                return shorten(_FOOTNOTE.sub("", text) if node.css_first("sup") else text, _OPENING_LENGTH)
    return None


DESCRIPTION: tuple[Rule, ...] = (
    meta("og:description"),
    meta("twitter:description"),
    meta("description"),
    json_ld("description"),
    meta("dc.description"),
    microdata("description"),
    ("first post", lambda page: opening_post(page) if page.page_type == "discussion" else None),
    ("main text", _opening),
)


def find_description(page: Layout, title: str | None) -> Found | None:
    def tidy(text: str) -> str | None:
        return None if squash(text[:400]) in ("", squash(title or "")) else without_markup(text)

    return first(page, DESCRIPTION, tidy)
