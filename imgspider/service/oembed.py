"""A preview record as a valid oEmbed 1.0 reply."""

import html
import re
from xml.etree import ElementTree

from imgspider.extract.fields.embeds import Embed
from imgspider.imaging.size import Size
from imgspider.service.cache import Preview
from imgspider.urls.parsing import origin_of

_USUAL_PLAYER = Size(640, 360)
_TEXT = {"title": "title", "author_name": "author", "provider_name": "site_name", "description": "description"}
# oEmbed lets a provider add fields of its own.
_TEXT |= {name: name for name in ("page_type", "price", "currency", "duration", "thumbnail_alt", "sensitive")}

Reply = dict[str, str | int]


def within(size: Size, most: Size) -> Size:
    scale = min(1, most.width / size.width, most.height / size.height)
    return Size(*(max(1, min(limit, round(side * scale))) for side, limit in zip(size, most, strict=True)))


def error_status(preview: Preview) -> int | None:
    if preview["status"] == "ok":
        return None
    private = preview["reason"] == "login_wall" or (
        preview["reason"] == "http_error" and preview["http_status"] in (401, 403)
    )
    # A name that does not exist, a bad certificate and a robots.txt will not have changed in a minute.
    passes = preview["retryable"] and preview["reason"] not in ("dns", "tls", "robots")
    return 401 if private else 503 if passes else 404


def player_url(preview: Preview) -> str | None:
    return html.unescape(source[1]) if (source := re.search(r'src="([^"]*)"', preview["embed_html"] or "")) else None


def oembed_reply(preview: Preview, most: Size, thumbnail: Size | None, href: str, *, names_originals: bool) -> Reply:
    """`thumbnail` is the size of our picture at `href`."""
    reply: Reply = {"version": "1.0", "type": "link"}
    reply |= {name: preview[field] for name, field in _TEXT.items() if preview[field]}
    reply["provider_url"] = origin_of(preview["final_url"]) + "/"
    if thumbnail:
        reply |= {"thumbnail_url": href, "thumbnail_width": thumbnail.width, "thumbnail_height": thumbnail.height}
    if source := player_url(preview):
        width = preview["embed_width"] or _USUAL_PLAYER.width
        size = within(
            Size(width, preview["embed_height"] or max(1, width * _USUAL_PLAYER.height // _USUAL_PLAYER.width)), most
        )
        reply |= {"type": preview["embed_type"], "html": Embed(source, *size, "").html, **size._asdict()}
    elif preview["kind"] == "image" and thumbnail:
        size = Size(preview["thumbnail_width"], preview["thumbnail_height"])
        # Our thumbnail stands in for an original that is too large, or that is a document with scripts.
        original = names_originals and within(size, most) == size and preview["format"] not in ("svg", "tiff")
        url, size = (preview["final_url"], size) if original else (href, thumbnail)
        reply |= {"type": "photo", "url": url, **size._asdict()}
    return reply


def with_description_in_html(reply: Reply) -> Reply:
    """For Synapse, which takes a description only from the text of `html`."""
    if "description" not in reply or reply["type"] == "photo":
        return reply
    paragraph = f"<p>{html.escape(str(reply['description']))}</p>"
    if "html" in reply:
        return reply | {"html": f"{reply['html']}{paragraph}"}
    return reply | {"type": "rich", "html": paragraph, **_USUAL_PLAYER._asdict()}


def as_xml(reply: Reply) -> bytes:
    root = ElementTree.Element("oembed")
    for name, value in reply.items():
        ElementTree.SubElement(root, name).text = str(value)
    return b'<?xml version="1.0" encoding="utf-8" standalone="yes"?>\n' + ElementTree.tostring(root, "unicode").encode()
