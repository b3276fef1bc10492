"""Sitemaps, with their image entries, and the robots.txt lines that name them."""

import contextlib
import io
import re
import zlib
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from imgspider.extract.text import clean, shorten
from imgspider.urls import resolve

# The protocol's own limits.
MAX_SITEMAP_BYTES = 50 * 1024 * 1024
_MOST_ENTRIES = 50_000
_MOST_IMAGES = 1000
_MOST_DEPTH = 20

SitemapImage = tuple[str, str | None, str | None]  # address, caption, licence


@dataclass(slots=True)
class Sitemap:
    sitemaps: list[str] = field(default_factory=list)
    pages: dict[str, list[SitemapImage]] = field(default_factory=dict)


def parse_sitemap(body: bytes, url: str) -> Sitemap:
    """Gives what could be read before any fault. A file that declares entities gives nothing."""
    found = Sitemap()
    with contextlib.suppress(ParseError, DefusedXmlException, zlib.error, LookupError, ValueError):
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(31).decompress(body, MAX_SITEMAP_BYTES)
        body = body.lstrip(b"\xef\xbb\xbf \t\r\n")
        if body.startswith(b"<"):
            _read_xml(body, url, found)
        else:
            _read_text(body.decode("utf-8", "replace"), url, found)
    return found


def _read_text(text: str, url: str, found: Sitemap) -> None:
    for line in text.splitlines()[:_MOST_ENTRIES]:
        if named := re.match(r"\s*sitemap\s*:\s*(\S+)", line, re.I):
            found.sitemaps += filter(None, [resolve(url, named[1])])
        elif line.startswith("http") and (page := resolve(url, line)):
            found.pages[page] = []


def _read_xml(body: bytes, url: str, found: Sitemap) -> None:
    depth = 0
    for count, (event, element) in enumerate(ElementTree.iterparse(io.BytesIO(body), ("start", "end"))):
        depth += 1 if event == "start" else -1
        if depth > _MOST_DEPTH or count > 40 * _MOST_ENTRIES or len(found.pages) + len(found.sitemaps) >= _MOST_ENTRIES:
            return
        if event == "end" and depth == 1:
            if not (location := resolve(url, element.findtext("{*}loc"))):
                continue
            if element.tag.endswith("sitemap"):
                found.sitemaps.append(location)
            else:
                found.pages[location] = [
                    (address, _text(image, "caption") or _text(image, "title"), _text(image, "license"))
                    for image in element.findall("{*}image")[:_MOST_IMAGES]
                    if (address := resolve(url, image.findtext("{*}loc")))
                ]
            element.clear()


def _text(image: Element, name: str) -> str | None:
    return shorten(clean(image.findtext("{*}" + name)), 500)
