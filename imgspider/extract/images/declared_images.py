"""The pictures that a publisher names for previews."""

import re
from collections.abc import Callable, Iterator

from imgspider.extract.html.document import Document, is_top_level
from imgspider.extract.html.linked_data import Node
from imgspider.extract.html.text import clean, whole_number
from imgspider.extract.images.inline_images import inline_image
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.card_layout import CardLayout
from imgspider.urls.parsing import hostname_of, is_local, on_origin

_MOST_OF_A_KIND = 10
_OTHER_TAGS = ("image", "thumbnail", "parsely-image-url", "sailthru.image.full", "dc.image")
_LAYOUTS = {"summary": CardLayout.SMALL} | dict.fromkeys(("summary_large_image", "player", "photo"), CardLayout.LARGE)
# Another site's address behind an origin: a template's slip, or a proxy's way.
_INNER_ADDRESS = re.compile(r"https?://[^/]+/+(https?:/.+)")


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


def _other_tags(document: Document) -> Iterator[Candidate | None]:
    references = (each for name in _OTHER_TAGS for each in document.all_meta(name)[:1] if re.search("[/.]", each))
    return (_candidate(document, reference, Source.META) for reference in references)


DECLARATIONS: tuple[Callable[[Document], Iterator[Candidate | None]], ...] = (
    _open_graph,
    _twitter,
    _json_ld,
    _image_src,
    _microdata,
    _other_tags,
)


def _candidate(document: Document, reference: str | None, source: Source, alt: str | None = None) -> Candidate | None:
    if inline := inline_image(reference, document.url, source):
        inline.alt = alt
        return inline
    url = document.declared_url(reference and reference.replace("&amp;", "&"))
    if not url or url == document.url:
        return None
    # Where the page is local too, another local host may really have it.
    is_leftover = is_local(url) and hostname_of(url) != hostname_of(document.url)
    inner = _INNER_ADDRESS.fullmatch(url)
    fallback = document.resolve(inner[1]) if inner else on_origin(url, document.url) if is_leftover else None
    return Candidate(url, source, alt, fallback_url=fallback)


def declared_images(document: Document) -> list[Candidate]:
    found: dict[str, Candidate] = {}
    for declaration in DECLARATIONS:
        for candidate in list(filter(None, declaration(document)))[:_MOST_OF_A_KIND]:
            first = found.setdefault(candidate.url, candidate)
            first.alt = first.alt or candidate.alt
    return list(found.values())


def asked_layout(document: Document) -> CardLayout | None:
    return _LAYOUTS.get((document.meta("twitter:card") or "").lower())
