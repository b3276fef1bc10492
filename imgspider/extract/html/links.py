"""A page's links to other pages, and what each looks like where it stands."""

import re
from dataclasses import dataclass
from enum import StrEnum

from selectolax.lexbor import LexborNode

from imgspider.extract.html.layout import Layout
from imgspider.extract.html.regions import FURNITURE
from imgspider.extract.images.renditions import is_image_address
from imgspider.urls.parsing import without_noise

MOST_LINKS = 10_000

_NOT_A_PAGE = re.compile(
    r"\.(?:7z|apk|avi|bin|bz2|css|csv|deb|dmg|docx?|epub|exe|flac|gz|ico|ipynb|iso|jar|js|json|m4[av]|mkv|mov|mp[34g]"
    r"|msi|od[pst]|og[gv]|pdf|pptx?|psd|py|rar|rpm|rss|rst|tar|tgz|ttf|txt|wav|webm|whl|wmv|woff2?|xcf|xlsx?|xml|xz|zip)$",
    re.I,
)


class Place(StrEnum):
    THUMBNAIL = "thumbnail"  # wraps a picture, or stands in a card with one
    CONTENT = "content"
    FURNITURE = "furniture"


@dataclass(slots=True)
class Links:
    pages: dict[str, list[LexborNode]]
    pictures: list[str]


def find_links(page: Layout) -> Links:
    links = Links({}, [])
    document = page.document
    resolved: dict[str, str | None] = {}
    for node in document.tree.css("a[href], area[href], frame[src], link[rel~=next][href]"):
        attributes = node.attributes
        reference = (attributes.get("href") or attributes.get("src") or "").partition("#")[0]
        if reference not in resolved:
            if len(resolved) >= MOST_LINKS:
                break
            resolved[reference] = document.resolve(reference)
        if not (url := resolved[reference]) or "nofollow" in (attributes.get("rel") or "").lower():
            continue
        if is_image_address(path := url.partition("?")[0]):
            links.pictures.append(url)
        elif not _NOT_A_PAGE.search(path):
            links.pages.setdefault(without_noise(url), []).append(node)
    return links


def place_of(page: Layout, anchors: list[LexborNode]) -> Place:
    """The most promising of the places where a link stands."""
    in_content = [anchor for anchor in anchors[:5] if not page.regions(anchor) & FURNITURE]
    if any(map(_shows_image, in_content)):
        return Place.THUMBNAIL
    return Place.CONTENT if in_content else Place.FURNITURE


def _shows_image(anchor: LexborNode) -> bool:
    card = anchor
    for _ in range(3):
        if card.css_first("img") is not None:
            return True
        parent = card.parent
        if parent is None or len([child for child, _ in zip(parent.iter(), range(6), strict=False)]) > 4:
            break
        card = parent
    return False
