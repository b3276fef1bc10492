"""How much of a link's body its preview needs, judged by the first bytes."""

from scrapy.http import Headers

from imgspider.config.model import Config
from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.fetch import header
from imgspider.extract.site_files.iiif import MOST_JSON_BYTES
from imgspider.extract.sniff import FEED_FORMATS, IIIF, Kind, sniff
from imgspider.imaging.size import probe_size

_ENOUGH_TO_SNIFF = 1024
MAX_TAG_BYTES = 2 * 1024 * 1024
_NOT_WORTH_CUTTING = 256 * 1024  # a picture with too many pixels is then refused when it has come
_FEED_BYTES = 128 * 1024
_USUAL_TAG_BYTES = 512 * 1024


def link_body_limit(config: Config, *, only_images: bool = False) -> BodyLimit:
    def decide(head: bytes, headers: Headers, length: int | None) -> int | None:
        if len(head) < _ENOUGH_TO_SNIFF:
            return None
        sniffed = sniff(head, header(headers, "Content-Type"))
        match sniffed.kind:
            case kind if only_images and kind is not Kind.IMAGE:
                return len(head)
            case Kind.PAGE:
                return config.max_html_bytes
            case Kind.IMAGE:
                size = None if length and length < _NOT_WORTH_CUTTING else probe_size(head)
                too_big = size and size.area > config.max_pixels and sniffed.format != "svg"
                return len(head) if too_big or (length or 0) > config.max_image_bytes else config.max_image_bytes
            case Kind.PDF:  # its index is at the end, so a part of one is no use
                return len(head) if (length or 0) > config.max_pdf_bytes else config.max_pdf_bytes
            case Kind.AUDIO | Kind.VIDEO if head.startswith(b"ID3"):
                tag_length = sum((byte & 0x7F) << shift for byte, shift in zip(head[6:10], (21, 14, 7, 0), strict=True))
                return min(MAX_TAG_BYTES, tag_length + _ENOUGH_TO_SNIFF)
            case Kind.AUDIO | Kind.VIDEO if length and sniffed.format:  # a live stream has no length, and no end
                return _USUAL_TAG_BYTES
        if sniffed.format == IIIF:
            return MOST_JSON_BYTES
        return _FEED_BYTES if sniffed.format in FEED_FORMATS else len(head)

    ceiling = max(config.max_html_bytes, config.max_image_bytes, config.max_pdf_bytes)
    return BodyLimit(ceiling, decide, useful_part=max(config.max_html_bytes, MAX_TAG_BYTES))
