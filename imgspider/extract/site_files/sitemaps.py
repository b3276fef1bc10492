"""Sitemaps, with their image entries, and the robots.txt lines that name them."""

import contextlib
import re
import zlib
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from imgspider.extract.html.text import clean, shorten
from imgspider.extract.site_files.xml_reader import elements
from imgspider.urls.parsing import resolve

# The protocol's own limits.
MAX_SITEMAP_BYTES = 50 * 1024 * 1024
_MOST_ENTRIES = 50_000
_MOST_IMAGES = 1000

SitemapImage = tuple[str, str | None, str | None]  # address, caption, licence


@dataclass(slots=True)
class Sitemap:
    sitemaps: list[str] = field(default_factory=list)
    pages: dict[str, list[SitemapImage]] = field(default_factory=dict)


def parse_sitemap(body: bytes, url: str) -> Sitemap:
    """In XML, RSS, Atom or plain text. Gives what could be read before any fault."""
    found = Sitemap()
    with contextlib.suppress(zlib.error):
        if body.startswith(b"\x1f\x8b"):
            body = zlib.decompressobj(31).decompress(body, MAX_SITEMAP_BYTES)
        if body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            _read_xml(body, url, found)
        else:
            _read_text(body.decode("utf-8-sig", "replace"), url, found)
    return found


def _read_text(text: str, url: str, found: Sitemap) -> None:
    for line in text.splitlines()[:_MOST_ENTRIES]:
        if named := re.match(r"\s*sitemap\s*:\s*(\S+)", line, re.I):
            found.sitemaps += filter(None, [resolve(url, named[1])])
        elif line.startswith("http") and (page := resolve(url, line)):
            found.pages[page] = []


def _read_xml(body: bytes, url: str, found: Sitemap) -> None:
    for element, path in elements(body):
        if len(found.pages) + len(found.sitemaps) >= _MOST_ENTRIES:
            return
        if path[-1] in ("item", "entry") or (len(path) == 2 and path[-1] in ("url", "sitemap")):
            location = resolve(url, _location(element))
            if location and path[-1] == "sitemap":
                found.sitemaps.append(location)
            elif location:
                found.pages[location] = [
                    (address, _text(image, "caption") or _text(image, "title"), _text(image, "license"))
                    for image in element.findall("{*}image")[:_MOST_IMAGES]
                    if (address := resolve(url, image.findtext("{*}loc")))
                ]
            element.clear()


def _location(entry: Element) -> str | None:
    links = (
        link.get("href") or link.text
        for link in entry.findall("{*}link")
        if link.get("rel", "alternate") == "alternate"
    )
    return entry.findtext("{*}loc") or next(filter(None, links), None)


def _text(image: Element, name: str) -> str | None:
    return shorten(clean(image.findtext("{*}" + name)), 500)
