"""What a body is, from its first bytes. The Content-Type counts only where the bytes say nothing."""

import re
from enum import StrEnum
from typing import NamedTuple

import filetype

from imgspider.imaging.size import SNIFF_BYTES, image_format


class Kind(StrEnum):
    PAGE = "page"
    IMAGE = "image"
    VIDEO = "video"
    AUDIO = "audio"
    PDF = "pdf"
    FILE = "file"


class Sniffed(NamedTuple):
    kind: Kind
    mime: str | None
    format: str | None


_HTML = re.compile(
    rb"<(?:!doctype\s+html|html|head|body|title|meta|script|link|h[1-6]|div|p|img|a|table|br)[\s/>]", re.I
)
_MARKUP_FIRST = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<")
_OTHER_XML = re.compile(rb"<\?xml[^>]*>\s*(?:<[?!][^>]*>\s*)*<(?!html|!)", re.I)
_FEED = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|<\?[^>]*+>|<!--(?>.*?-->))*+<(rss|feed|rdf:RDF)[\s>]", re.S)
_IIIF = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{.*?iiif\.io\\?/api\\?/(?:presentation|image)", re.S)
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_MEDIA_TYPE = re.compile(r"\s*([\w.+-]{1,60}/[\w.+-]{1,100})", re.A)
FEED_FORMATS, IIIF = ("rss", "atom"), "iiif"
_IMAGE_TYPES = {"svg": "image/svg+xml", "ico": "image/x-icon"}
PAGE_TYPES = ("text/html", "application/xhtml+xml")
_PLAYLISTS = {
    "application/vnd.apple.mpegurl": Kind.VIDEO,
    "application/x-mpegurl": Kind.VIDEO,
    "application/ogg": Kind.AUDIO,
}


def media_type(content_type: str | None) -> str | None:
    found = _MEDIA_TYPE.match(content_type or "")
    return found[1].lower() if found else None


def sniff(head: bytes, content_type: str | None) -> Sniffed:
    if head.startswith(b"\xff\xd8\xff"):  # most bodies of most harvests
        return Sniffed(Kind.IMAGE, "image/jpeg", "jpeg")
    head, stated = head[:SNIFF_BYTES], media_type(content_type)
    wide = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = head.replace(b"\0", b"") if wide else head
    is_text = len(_BINARY.findall(text, 0, 512)) <= 3
    name = image_format(head)
    # Two letters make a signature for BMP, so text is never taken for one; and a page may open with an icon.
    if name and (not _HTML.search(head.partition(b"</svg>")[2]) if name == "svg" else not is_text):
        return Sniffed(Kind.IMAGE, _IMAGE_TYPES.get(name, f"image/{name}"), name)
    if feed := _FEED.match(text):
        name = "atom" if feed[1] == b"feed" else "rss"
        return Sniffed(Kind.FILE, f"application/{name}+xml", name)
    if _IIIF.match(text):
        return Sniffed(Kind.FILE, "application/ld+json", IIIF)
    if _MARKUP_FIRST.match(text) and _HTML.search(text) and not _OTHER_XML.search(text, 0, 1024):
        return Sniffed(Kind.PAGE, stated if stated in PAGE_TYPES else "text/html", None)
    if b"%PDF-" in head[:1024] and (head.lstrip().startswith(b"%PDF-") or not is_text):
        return Sniffed(Kind.PDF, "application/pdf", "pdf")
    if (not is_text or head.startswith(b"ID3")) and (match := filetype.guess(head)):
        video_in_ogg = match.extension == "ogg" and b"theora" in head
        return Sniffed(Kind.VIDEO if video_in_ogg else _media_kind(match.mime), match.mime, match.extension)
    if stated in PAGE_TYPES:
        return Sniffed(Kind.PAGE, stated, None) if is_text else Sniffed(Kind.FILE, "application/octet-stream", None)
    # A stream is joined in the middle of a frame, so only its label can tell.
    return Sniffed(_media_kind(stated or ""), stated, None)


def _media_kind(mime: str) -> Kind:
    return {"audio": Kind.AUDIO, "video": Kind.VIDEO}.get(mime.partition("/")[0]) or _PLAYLISTS.get(mime, Kind.FILE)
