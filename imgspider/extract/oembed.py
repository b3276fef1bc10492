"""oEmbed: find a page's endpoint, read its reply leniently, and merge it field by field."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError

from defusedxml import ElementTree

from imgspider.extract.document import Document
from imgspider.extract.embeds import embed_in_html
from imgspider.extract.page import Page
from imgspider.extract.rules import Found
from imgspider.extract.text import clean
from imgspider.imaging.candidates import Candidate, Source
from imgspider.urls import resolve

Reply = dict[str, Any]

_LINK_HEADER = re.compile(r"<([^<>]*)>([^<]*)")
_FIELDS = {"title": "title", "description": "description", "author": "author_name", "site_name": "provider_name"}
# A provider knows better than these guesses, but not better than what the page declares.
_GUESSED = frozenset({"title", "heading", "main text", "byline", "line under the headline"})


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
    described = page.sources.get("title", "title") != "title" and any(each.declared for each in page.candidates)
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
        if value and (getattr(page, name) is None or (page.sources.get(name) in _GUESSED and not is_stub)):
            page.set(name, Found(value, "oembed"))
    if isinstance(html := reply.get("html"), str):
        embed = embed_in_html(html, endpoint, reply.get("width"), reply.get("height"), "oembed")
        page.set_embed(embed and replace(embed, is_video=reply.get("type") == "video"))
    for key in ("url", "thumbnail_url") if reply.get("type") == "photo" else ("thumbnail_url",):
        url = resolve(endpoint, clean(reply.get(key)))
        if url and not any(each.url == url and each.declared for each in page.candidates):
            page.candidates = [*(each for each in page.candidates if each.url != url), Candidate(url, Source.OEMBED)]
