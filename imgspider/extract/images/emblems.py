"""Tell the pictures that stand for a whole site from a page's own."""

import re
from collections.abc import Iterator

from imgspider.extract.html.document import Document
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.text import squash
from imgspider.extract.images.renditions import IMAGE_FILE
from imgspider.imaging.candidates import IMPLAUSIBLE, Candidate, Clue
from imgspider.urls.parsing import file_name_of, path_of

_LOGO_NAME = re.compile(r"(?<![a-z])logos?(?![a-z])|logos?(?:[^a-z]|$)|favicon|touch-icon|site-?icon|wordmark")
_LOGO_ALT = re.compile(r"(?:\S+\s+){0,3}logo(?:\s+\S+){0,2}", re.I)
_SITE_WIDE_NAME = re.compile(
    r"(?:[a-z]+[-_])?(?:(?:og|share|sharing|social|facebook|fb|twitter|opengraph|meta|site)[-_]?(?:image|img|card)?[-_]?"
    r"(?:default|fallback|generic)|(?:default|fallback|generic)[-_](?:og|share|social|facebook|fb|meta|image|thumb))"
    r"[\w-]*\.\w+|(?:site-?)?(?:icon|placeholder)[-_\dx]*\.\w+"
)
# A file that is named for its use, in the folder for a site's own pictures.
_SHARING_CARD = re.compile(
    r"(?:/[\w-]+)??(?:/(?:img|images?|assets|static|public|media))*/(?:[a-z]+[-_])?"
    r"(?:(?:og|open-?graph|social|share|sharing|twitter)(?:[-_]?(?:image|img|card|preview|banner|media))?|default)\.\w+",
    re.I,
)
_MOST_CLAIMED = 5
_ITS_OWN = frozenset({Clue.CAPTION, Clue.ECHOES_TITLE})


def mark_site_wide(page: Layout, candidates: list[Candidate]) -> None:
    """A card that is declared on every page, or a banner that is shown on every page. A home page's is its own."""
    for candidate in [each for each in candidates if not each.clues & IMPLAUSIBLE][:_MOST_CLAIMED]:
        if candidate.declared:
            claim, pages, is_own = f"declared {candidate.url}", 2, Clue.MAIN_CONTENT in candidate.clues
        else:  # a post's picture is on a list of posts too, so it takes a third page
            claim, pages = f"shown {candidate.url}", 3
            is_own = bool(candidate.clues & _ITS_OWN) or page.page_type == "product"
        is_own |= page.page_type == "home"
        is_named = candidate.declared and _is_named_for_all(page, candidate.url)
        page.claims.make(claim, is_decisive=not (is_own or is_named), pages=pages)
        candidate.clues -= {Clue.SITE_WIDE}
        if not is_own and (is_named or page.claims.is_site_wide(claim)):
            candidate.clues.add(Clue.SITE_WIDE)


def _is_named_for_all(page: Layout, url: str) -> bool:
    """Not where its folder, its name or its query is this page's."""
    path, own = path_of(url), path_of(page.document.url).strip("/").rpartition("/")[2].partition(".")[0]
    return bool(_SHARING_CARD.fullmatch(path)) and "?" not in url and not (own and own in path)


def mark_logos(document: Document, candidates: list[Candidate], title: str | None, site_name: str | None) -> None:
    """By what this page alone says."""
    emblems = {path_of(url) for url in map(document.resolve, _emblem_references(document)) if url}
    about_a_logo = "logo" in (title or "").lower()
    for candidate in candidates:
        name = file_name_of(candidate.url).lower()[-120:]
        named = _LOGO_NAME.search(name) or _LOGO_ALT.fullmatch(candidate.alt or "")
        # A long name or one with a date is an editor's upload: "company-logo-on-a-phone-2024.jpg".
        editorial = about_a_logo or (candidate.declared and len(re.findall(r"[a-z]{3,}", name)) > 6)
        site_wide = candidate.declared and (
            _SITE_WIDE_NAME.fullmatch(name) or (site_name and squash(candidate.alt or "") == squash(site_name))
        )
        if (named and not editorial) or site_wide or (IMAGE_FILE.search(name) and path_of(candidate.url) in emblems):
            candidate.clues.add(Clue.LOGO)


def _emblem_references(document: Document) -> Iterator[str | None]:
    data = document.linked_data
    publishers = [
        value for node in data.subjects for value in data.values(node, "publisher") if isinstance(value, dict)
    ]
    for node in (*publishers, *data.of_type("Organization")):
        yield from data.texts(node, "logo", "url", "contentUrl")
    for relation in ("icon", "apple-touch-icon"):
        yield from (link.get("href") for link in document.links(relation))
    yield document.meta("og:logo")
