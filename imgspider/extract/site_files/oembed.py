"""oEmbed: find a page's endpoint, read its reply leniently, and merge it field by field."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import ElementTree
from selectolax.lexbor import LexborNode

from imgspider.extract.fields.embeds import embed_in_html
from imgspider.extract.fields.rules import Found
from imgspider.extract.fields.title import SITE_NAME
from imgspider.extract.html.document import Document, spoken_text
from imgspider.extract.html.text import clean
from imgspider.extract.page import Page
from imgspider.imaging.candidates import Candidate, Source
from imgspider.urls.parsing import resolve

Reply = dict[str, Any]

_SIGNATURE = re.compile(r"[—–-]\s*(.{1,80}?)\s*\((?:@[\w.@-]+)\)")
_LINK_HEADER = re.compile(r"<([^<>]*)>([^<]*)")
_FIELDS = {"title": "title", "description": "description", "author": "author_name", "site_name": "provider_name"}
# A provider knows better than these guesses, but not better than what the page declares.
_GUESSED = frozenset({SITE_NAME, "title", "heading", "main text", "byline", "line under the headline"})


def discover(document: Document, link_headers: Iterable[str]) -> str | None:
    links = [
        (link.get("type") or "", link.get("href"))
        for link in document.links("alternate") + document.links("alternative")
    ]
    links += [(parameters, target) for value in link_headers for target, parameters in _LINK_HEADER.findall(value)]
    offered = sorted(
        (link for link in links if "+oembed" in link[0].lower()), key=lambda link: "json" not in link[0].lower()
    )
    return next((url for _, target in offered if (url := document.resolve(target))), None)


def adds_something(page: Page, endpoint: str) -> bool:
    described = page.sources.get("title", "title") not in ("title", SITE_NAME) and any(
        each.declared for each in page.candidates
    )
    # WordPress offers every post as an embed, but that is only a card of what the page declares.
    return not (described and ((page.embed and page.author) or "/oembed/1.0/embed" in endpoint.replace("%2F", "/")))


def parse_reply(body: bytes) -> Reply | None:
    try:
        if body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
            root = ElementTree.fromstring(body.strip())
            reply = {child.tag: child.text for child in root} if root.tag == "oembed" else None
        else:
            reply = json.loads(body, strict=False)
    except (ValueError, ParseError, RecursionError, LookupError):
        return None
    return reply if isinstance(reply, dict) and reply.keys() & {"title", "html", "thumbnail_url", "url"} else None


def merge(page: Page, reply: Reply, endpoint: str) -> None:
    provider = clean(reply.get("provider_name"))
    for name, key in _FIELDS.items():
        value = clean(reply.get(key))
        is_stub = name != "site_name" and value == provider
        if is_stub and name == "author":  # as WordPress answers for a post that has none
            continue
        if value and (getattr(page, name) is None or (page.sources.get(name) in _GUESSED and not is_stub)):
            page.set(name, Found(value, "oembed"))
    if isinstance(html := reply.get("html"), str):
        embed = embed_in_html(html, endpoint, reply.get("width"), reply.get("height"), "oembed")
        page.set_embed(embed and replace(embed, is_video=reply.get("type") == "video"))
        if not embed:
            _merge_quotation(page, Document(html, endpoint))
    is_untitled = not page.title or page.sources["title"] == SITE_NAME or page.title in (provider, page.site_name)
    if is_untitled and page.author and page.sources.get("description", "").startswith("oembed"):
        page.set("title", Found(page.author, "oembed"))  # a post has no title, and is shown under its author's name
    page.drop_repetition()
    for key in ("url", "thumbnail_url") if reply.get("type") == "photo" else ("thumbnail_url",):
        url = resolve(endpoint, clean(reply.get(key)))
        if url and not any(each.url == url and each.declared for each in page.candidates):
            page.candidates = [*(each for each in page.candidates if each.url != url), Candidate(url, Source.OEMBED)]


def _merge_quotation(page: Page, embed: Document) -> None:
    """A post that a script would dress up. Until then it is its words, and under them who wrote them."""
    if not (quotation := embed.tree.css_first("blockquote")):
        return
    paragraphs = [node for node in quotation.css("p")[:20] if not node.css_first("a") or _has_own_words(node)]
    said = " ".join(map(spoken_text, paragraphs or [quotation] * _has_own_words(quotation)))
    signed = _SIGNATURE.search(said if not paragraphs else spoken_text(quotation).rpartition(said[-20:])[2])
    if signed and not paragraphs:
        said = said[: signed.start()].strip()
    # Some providers quote only their own furniture: "A post shared by", "View on", or the title "by" someone "in".
    if not signed and not paragraphs:
        return
    if said and page.sources.get("description", "main text") in _GUESSED:
        page.set("description", Found(said, "oembed html"))
    page.offer("author", signed and signed[1], "oembed html")


def _has_own_words(node: LexborNode) -> bool:
    """Not only a link such as "View this post"."""
    return len(spoken_text(node)) > sum(len(spoken_text(link)) for link in node.css("a")[:50])
