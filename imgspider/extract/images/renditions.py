"""The best address of the picture that one element shows."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from imgspider.extract.images.css import bare_address, inline_background
from imgspider.extract.images.srcset import parse_srcset
from imgspider.imaging.candidates import Source
from imgspider.imaging.filters import is_named_placeholder
from imgspider.urls.parsing import file_name_of

IMAGE_FILE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif|bmp|tiff?|svg)(?:$|\?)", re.I)

# Where lazy-loading scripts keep the real address, the full-size ones first.
_ZOOMED = ("data-zoom-image", "data-large_image", "data-old-hires")
_FULL_SIZE = ("data-orig-file", *_ZOOMED, "data-full-src", "data-hi-res-src", "data-full")
# A JSON object from each address of a picture to its width and height.
_MAP_OF_SIZES = re.compile(r'"((?:https?:)?\\?/[^"]++)"\s*:\s*\[\s*(\d{2,5})\s*,\s*\d{2,5}\s*\]')
_ALWAYS_AN_ADDRESS = ("data-src", "data-lazy-src", "data-original")
_LAZY = (*_ALWAYS_AN_ADDRESS, "data-lazy", "data-lazyload", "data-url", "data-image")
_BACKGROUNDS = ("data-bg", "data-background", "data-background-image", "data-bg-src")
_UNSUPPORTED_TYPE = re.compile(r"jxl|hei[cf]|jp2|ms-photo", re.I)
_NOT_AN_ADDRESS = re.compile(r"\s*(?:data:|blob:|about:|#|$)|.*[{}]")
_USUAL_WIDTH = 600
_DESKTOP_WIDTH = 1440
_MAX_WIDTH = re.compile(r"(?:max-(?:device-)?width\s*:|\(\s*width\s*<=?)\s*(\d{1,5}(?:\.\d+)?)(?:px|(r?em))")
_OTHER_MEDIA = re.compile(r"scheme\s*:\s*dark|portrait|^\s*(?:only )?print|forced-colors|reduced-data|inverted")
_SIZE_WORDS = [
    (rank, re.compile(words, re.I))
    for rank, words in (
        (-2, r"thumb|small|tiny|blur|preview|placeholder|lqip|low|square|mobile|msrc"),
        (-1, r"medium"),
        (3, r"orig(?!in\b)|^file$|download|master|raw\b"),
        (2, r"full|big|hi(?:gh)?[-_]?res|zoom|max|huge"),
        (1, r"large|\bxl\b|\bhd\b"),
    )
]


class Shown(NamedTuple):
    reference: str
    source: Source
    # Every address that the element has for the picture.
    aliases: list[str]
    # What a browser may show instead, where `reference` is only one of several renditions.
    plain: str | None


def is_image_address(url: str) -> bool:
    """Wikis name the page about a picture like the picture: "File:Cat.jpg"."""
    return bool(IMAGE_FILE.search(url)) and ":" not in file_name_of(url)


def size_rank(name: str) -> int:
    """How large a file an attribute or a key says that it names. 0 if it does not say."""
    return next((rank for rank, words in _SIZE_WORDS if words.search(name)), 0)


def shown_by(
    node: LexborNode, attributes: dict[str, str | None], width: int | None, *, trust_zoom: bool = True
) -> Shown | None:
    """Without `trust_zoom`, the files that only a zoom would show are left to be checked."""
    if node.tag == "video":
        options = [(0.0, attributes.get("poster") or "", Source.POSTER)]
    elif node.tag in ("img", "amp-img", "picture"):
        options = list(_image_options(node, attributes, width or _USUAL_WIDTH, trust_zoom))
    else:
        css = inline_background(attributes.get("style") or "")
        references = [*(bare_address(attributes.get(name) or "") for name in _BACKGROUNDS), css or ""]
        options = [(0.0, reference, Source.CSS) for reference in references]
    if not (options := [option for option in options if not _NOT_AN_ADDRESS.match(option[1])]):
        return None
    options.sort(key=lambda option: -option[0])
    real = (option for option in options if not is_named_placeholder("http://host/" + option[1]))
    _, reference, source = next(real, options[0])
    plain = None if source is Source.IMG else next((each for _, each, kind in real if kind is Source.IMG), None)
    return Shown(reference, source, [option[1] for option in options], plain)


def _image_options(
    node: LexborNode, attributes: dict[str, str | None], width: int, trust_zoom: bool
) -> Iterator[tuple[float, str, Source]]:
    """Each address with its likely width. Of equals, the first is preferred."""
    lazy = [name for name in attributes if name.startswith("data-")]
    for name in _FULL_SIZE if lazy and (trust_zoom or _NOT_AN_ADDRESS.match(attributes.get("src") or "")) else ():
        if (value := attributes.get(name)) and "/" in value:
            yield 1e6, value, Source.ORIGINAL
    yield from _in_srcset(attributes, width, Source.SRCSET)
    yield from ((size, reference, Source.SRCSET) for reference, size in _mapped_sizes(attributes)) if lazy else ()
    picture = node if node.tag == "picture" else _image_around(node)
    for source in _sources(picture, node) if picture else ():
        if not _UNSUPPORTED_TYPE.search(source.attrs.get("type") or "") and _suits_a_desktop(source.attrs.get("media")):
            yield from _in_srcset(source.attributes, width, Source.PICTURE)
    for name in sorted(lazy, key=lambda name: _LAZY.index(name) if name in _LAZY else len(_LAZY)):
        value = (attributes[name] or "").replace("{width}", "1200")  # a template that a script fills in
        if name in _ALWAYS_AN_ADDRESS or (name in _LAZY and "/" in value):
            yield 2, value, Source.IMG
        elif ("src" in name or "lazy" in name) and "set" not in name and "/" in value and "fallback" not in name:
            yield 1.5 if trust_zoom or not size_rank(name) else 0.5, value, Source.IMG
    yield 1.2, _for_browsers_without_scripts(node), Source.IMG
    yield 1, attributes.get("src") or "", Source.IMG


def _mapped_sizes(attributes: dict[str, str | None]) -> Iterator[tuple[str, int]]:
    for value in attributes.values():
        if value and value.startswith('{"'):
            yield from ((url.replace("\\/", "/"), int(width)) for url, width in _MAP_OF_SIZES.findall(value[:10_000]))


def can_be_zoomed(attributes: dict[str, str | None]) -> bool:
    """A shop goes to that trouble for the product's own photo."""
    return any(map(attributes.get, _ZOOMED)) or any(_mapped_sizes(attributes))


def _sources(picture: LexborNode, image: LexborNode) -> list[LexborNode]:
    """For its first two images alone, of which one may be a stand-in."""
    nodes = list(islice(picture.traverse(), 40))
    owners = [picture, *[node for node in nodes if node.tag == "img"][:2]]
    return [node for node in nodes if node.tag == "source"] if image.mem_id in (each.mem_id for each in owners) else []


def _suits_a_desktop(media: str | None) -> bool:
    """A wide, light screen. The other sources are cut or coloured for theirs."""

    def suits(query: str) -> bool:
        widths = (float(number) * (16 if unit else 1) for number, unit in _MAX_WIDTH.findall(query))
        return not _OTHER_MEDIA.search(query) and all(width >= _DESKTOP_WIDTH for width in widths)

    return not media or any(map(suits, media[:500].lower().split(",")))


def _for_browsers_without_scripts(node: LexborNode) -> str:
    """A <noscript> right after a picture holds the real one, of which the first is a blurred stand-in."""
    following = node.next
    if following is not None and following.is_empty_text_node:
        following = following.next
    twin = following.css_first("img") if following is not None and following.tag == "noscript" else None
    reference = (twin and twin.attrs.get("width") != "1" and twin.attrs.get("src")) or ""
    return reference if IMAGE_FILE.search(reference) else ""


def _image_around(node: LexborNode) -> LexborNode | None:
    parent = node.parent
    if parent is not None and parent.tag != "picture":
        parent = parent.parent
    return parent if parent is not None and parent.tag == "picture" else None


def _in_srcset(attributes: dict[str, str | None], width: int, source: Source) -> Iterator[tuple[float, str, Source]]:
    # A lazy-loading script's "data-…-srcset" sorts before the placeholder in "srcset".
    srcset = min(
        ((name, value) for name, value in attributes.items() if value and name.endswith("srcset")), default=("", "")
    )[1]
    for rendition in parse_srcset(srcset):
        yield rendition.width or rendition.density * width, rendition.url, source
