"""The pictures that data attributes name, known by their values, since each theme has its own names for them."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from imgspider.extract.html.layout import Layout
from imgspider.extract.images.body_images import MOST_ELEMENTS, place_clues
from imgspider.extract.images.css import bare_address
from imgspider.extract.images.page_texts import describe
from imgspider.extract.images.renditions import is_image_address, size_rank
from imgspider.imaging.candidates import Candidate, Guess, Source
from imgspider.urls.parsing import file_name_of

_NAMING_AN_IMAGE = re.compile(
    r"""data-([\w-]{1,40})\s?=\s?(?:"[^"]{0,2000}?|'[^']{0,2000}?|[^\s"'>]{0,500}?)\.(?:jpe?g|png|webp|avif|gif)\b""",
    re.I,
)
_MOST_NAMES, _MOST_LISTED = 30, 100
_BETWEEN_ADDRESSES = re.compile(r"(?:(?<=\.(?:jpg|png|gif))|(?<=\.(?:jpeg|webp|avif)))[,;|]\s*", re.I)
_SIZE = re.compile(
    r"(?:[-_.@](?:\d*x\d+|\d+x|\d{3,4}w|w\d{3,4}|thumb(?:nail)?|tn|small|medium|large|big|full|scaled|[sml]))+$", re.I
)


def named_in_attributes(page: Layout) -> list[tuple[LexborNode, dict[str, str]]]:
    """The elements, each with those of its attributes that mention a picture."""
    found = (each[1].lower() for each in _NAMING_AN_IMAGE.finditer(page.document.markup))
    if not (names := [f"data-{name}" for name in islice(dict.fromkeys(found), _MOST_NAMES) if name.isascii()]):
        return []
    nodes = {node.mem_id: node for node in page.document.tree.css(", ".join(f"[{name}]" for name in names))}
    return [
        (node, {name: value for name, value in node.attributes.items() if value and name in names})
        for node in islice(nodes.values(), MOST_ELEMENTS)
    ]


def attribute_pictures(
    page: Layout, elements: list[tuple[LexborNode, dict[str, str]]], shown: list[Candidate]
) -> list[Candidate]:
    """Those that are not among `shown`. Another size of one that is becomes a guess at its original."""
    resolve = page.document.resolve
    known = {
        url: each
        for each in shown
        for url in (each.url, *map(resolve, each.aliases), *(guess.url for guess in each.guesses))
    }
    found = []
    for node, attributes in elements:
        addresses = list(_addresses(page, attributes))
        inner = (each.attributes.values() for each in islice(node.traverse(), 12) if each.tag in ("a", "img"))
        own = [
            url for values in (*inner, [url for _, url in addresses]) for url in map(resolve, values) if url in known
        ]
        by_stem = {_stem(url): known[url] for url in own if url}
        for name, url in (each for each in addresses if each[1] not in known):
            if twin := by_stem.get(_stem(url)):
                twin.guesses += (Guess(name, url),) * (size_rank(name) >= 0)
            elif size_rank(name) >= 0 or not by_stem:
                twin = Candidate(url, Source.IMG if node.tag == "img" else Source.CSS)
                twin.clues = place_clues(spot := page.spot(node))
                twin.alt = next(iter(by_stem.values())).alt if by_stem and node.tag == "img" else None
                describe(page, spot, twin)
                found.append(by_stem.setdefault(_stem(url), twin))
            known |= {url: twin} if twin else {}
    return found


def _addresses(page: Layout, attributes: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The largest first, by what the names say."""
    plain = (name for name, value in attributes.items() if not value.lstrip().startswith(("{", "[")))
    for name in sorted(plain, key=lambda name: (-size_rank(name), -int(re.sub(r"\D", "", name)[:9] or 0))):
        for reference in map(bare_address, _BETWEEN_ADDRESSES.split(attributes[name])[:_MOST_LISTED]):
            is_a_label = re.search("name|title|alt|caption|text", name) and "/" not in reference
            is_an_address = not (re.search(r"""[{}<>"\n]|\.\w{3,4}[ ,;|]""", reference) or is_a_label)
            if is_an_address and (url := page.document.resolve(reference)) and is_image_address(url):
                yield name, url


def _stem(url: str) -> str:
    """What the sizes of one picture have in common."""
    return _SIZE.sub("", file_name_of(url)[-200:].rpartition(".")[0])
