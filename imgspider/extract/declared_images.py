"""The pictures that a publisher names for previews."""

import re
from collections.abc import Callable, Iterator

from imgspider.extract.document import Document, is_top_level
from imgspider.extract.linked_data import Node
from imgspider.extract.renditions import IMAGE_FILE
from imgspider.extract.text import clean, squash, whole_number
from imgspider.imaging.candidates import Candidate, Clue, Source
from imgspider.urls import file_name_of, hostname_of, is_local, on_origin, path_of

_MOST_OF_A_KIND = 10
_LOGO_NAME = re.compile(r"(?<![a-z])logos?(?![a-z])|logos?(?:[^a-z]|$)|favicon|touch-icon|site-?icon|wordmark")
_LOGO_ALT = re.compile(r"(?:\S+\s+){0,3}logo(?:\s+\S+){0,2}", re.I)
_SITE_WIDE_NAME = re.compile(
    r"(?:[a-z]+[-_])?(?:(?:og|share|sharing|social|facebook|fb|twitter|opengraph|meta|site)[-_]?(?:image|img|card)?[-_]?"
    r"(?:default|fallback|generic)|(?:default|fallback|generic)[-_](?:og|share|social|facebook|fb|meta|image|thumb))"
    r"[\w-]*\.\w+|(?:site-?)?(?:icon|placeholder)[-_\dx]*\.\w+"
)


def _open_graph(document: Document) -> Iterator[Candidate]:
    """Its other addresses, its size and its alt text belong to the og:image before them."""
    found: dict[str, Candidate] = {}
    current = None
    for name, content in document.meta_tags:
        if name == "og:image:secure_url" and current and (url := document.declared_url(content)):
            if url != current.url and url.startswith("https:"):
                current.url, current.fallback_url = url, current.url
        elif name in ("og:image", "og:image:url", "og:image:secure_url"):
            if len(found) == _MOST_OF_A_KIND:
                break
            current = _candidate(document, content, Source.OPEN_GRAPH)
            current = current and found.setdefault(current.url, current)
        elif current and name == "og:image:width":
            current.stated_width = whole_number(content)
        elif current and name == "og:image:height":
            current.stated_height = whole_number(content)
        elif current and name == "og:image:alt":
            current.alt = clean(content)
    yield from found.values()


def _twitter(document: Document) -> Iterator[Candidate | None]:
    for reference in document.all_meta("twitter:image") + document.all_meta("twitter:image:src"):
        yield _candidate(document, reference, Source.TWITTER, document.meta("twitter:image:alt"))


def _json_ld(document: Document) -> Iterator[Candidate | None]:
    data = document.linked_data
    variants = (each for node in data.subjects for each in data.values(node, "hasVariant")[:1])
    for node in (*data.subjects, *(each for each in variants if isinstance(each, dict))):
        for key in ("image", "primaryImageOfPage", "thumbnailUrl"):
            for value in data.values(node, key)[:3]:
                image: Node = value if isinstance(value, dict) else {"url": value}
                references = data.texts(image, "contentUrl") or data.texts(image, "url")
                if references and (candidate := _candidate(document, references[0], Source.JSON_LD)):
                    candidate.caption = clean(image.get("caption"))
                    yield candidate


def _image_src(document: Document) -> Iterator[Candidate | None]:
    return (_candidate(document, link.get("href"), Source.IMAGE_SRC) for link in document.links("image_src"))


def _microdata(document: Document) -> Iterator[Candidate | None]:
    """Only the hidden kind: an <img itemprop> may as well be a teaser, and is ranked where it stands."""
    for node in document.item_nodes("image") + document.item_nodes("thumbnailurl"):
        if node.tag in ("meta", "link") and is_top_level(node):
            yield _candidate(document, node.attrs.get("content") or node.attrs.get("href"), Source.MICRODATA)


DECLARATIONS: tuple[Callable[[Document], Iterator[Candidate | None]], ...] = (
    _open_graph,
    _twitter,
    _json_ld,
    _image_src,
    _microdata,
)


def _candidate(document: Document, reference: str | None, source: Source, alt: str | None = None) -> Candidate | None:
    url = document.declared_url(reference and reference.replace("&amp;", "&"))
    if not url or url == document.url:
        return None
    # Where the page is local too, another local host may really have it.
    is_leftover = is_local(url) and hostname_of(url) != hostname_of(document.url)
    return Candidate(url, source, alt, fallback_url=on_origin(url, document.url) if is_leftover else None)


def declared_images(document: Document) -> list[Candidate]:
    found: dict[str, Candidate] = {}
    for declaration in DECLARATIONS:
        for candidate in list(filter(None, declaration(document)))[:_MOST_OF_A_KIND]:
            first = found.setdefault(candidate.url, candidate)
            first.alt = first.alt or candidate.alt
    return list(found.values())


def mark_logos(document: Document, candidates: list[Candidate], title: str | None, site_name: str | None) -> None:
    """Tell the site's own emblem from this page alone, so that a preview does not depend on crawl order."""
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
