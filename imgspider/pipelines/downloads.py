"""Image requests: the first bytes of a file, or all of it if its size turns out to be wanted."""

import re
from collections.abc import Callable
from functools import partial

from scrapy.crawler import Crawler
from scrapy.http import Headers, Response

from imgspider.config import Config
from imgspider.extract.sniff import sniff
from imgspider.frontier.looks import Look
from imgspider.imaging.decode import check_pixels
from imgspider.imaging.size import SNIFF_BYTES, Size, image_format, probe_size
from imgspider.net.errand import Errand
from imgspider.net.failures import http_error
from imgspider.net.fetch import body_length, fetch, final_url, header, referer
from imgspider.net.intake import CUT, Appetite
from imgspider.reasons import LinkError, Reason

PROBE_BYTES = 8192
_MOST_HEADER_BYTES = 2 * 1024 * 1024
_CONTENT_RANGE = re.compile(r"bytes (\d{1,15})-\d+/(\d{1,15})?")

Wanted = Callable[[Size], bool]
Objection = Callable[[Headers], LinkError | None]


class Downloads:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._config = Config.of(crawler)

    async def get(
        self,
        url: str,
        page_url: str,
        errand: Errand,
        wanted: Wanted,
        *,
        probe: bool = False,
        objection: Objection | None = None,
        **meta: object,
    ) -> tuple[Look, bytes | None]:
        """What was learnt, and the file if all of it came."""
        headers = {"Accept": "image/*,*/*;q=0.8", **referer(page_url, url)}
        if probe:
            # A range keeps the connection; hanging up costs a new one. Scrapy's cache cannot tell ranges apart.
            headers |= {"Range": f"bytes=0-{PROBE_BYTES - 1}", "Accept-Encoding": "identity"}
            meta |= {"dont_cache": True, "autothrottle_dont_adjust_delay": True}
        decide = partial(self._appetite, wanted, objection)
        appetite = Appetite(self._config.max_image_bytes, decide, useful_part=_MOST_HEADER_BYTES)
        look = Look()
        try:
            response = await fetch(self._crawler, url, errand, appetite, headers, **meta)
            look.final_url, look.http_status = final_url(response), response.status
            if probe and not _starts_the_file(response):
                return Look(), None  # the server cannot do ranges; only a plain request will tell
            if not 200 <= response.status < 300:
                raise http_error(response.status)
            if objection and (refusal := objection(response.headers)):
                raise refusal
            look.byte_size = _whole_length(response)
            whole = CUT not in response.flags and (response.status != 206 or look.byte_size == len(response.body))
            look.content_type = sniff(response.body, header(response.headers, "Content-Type")).mime
            self.measure(look, response.body)
            if not whole and not probe and (look.size is None or wanted(look.size)):
                raise (
                    self._too_large()
                    if CUT in response.flags
                    else LinkError(Reason.CORRUPT, "Only part of the file came.")
                )
        except LinkError as error:
            return look.fail(error), None
        return look, response.body if whole else None

    def measure(self, look: Look, head: bytes) -> None:
        """Fill in what the first bytes say. Raises LinkError for a file that is not worth decoding."""
        look.format = image_format(head)
        if not look.format:
            what = f"is {look.content_type}, which is" if look.content_type and head else "is"
            raise LinkError(Reason.NOT_IMAGE, f"The reply {what} not a picture in a known format.")
        if size := probe_size(head):
            look.width, look.height = size
            if look.format != "svg":
                check_pixels(size, self._config.max_pixels)
        if (look.byte_size or 0) > self._config.max_image_bytes:
            raise self._too_large()

    def _too_large(self) -> LinkError:
        return LinkError(
            Reason.TOO_LARGE, f"The file is over IMGSPIDER_MAX_IMAGE_BYTES={self._config.max_image_bytes}."
        )

    def _appetite(
        self, wanted: Wanted, objection: Objection | None, head: bytes, headers: Headers, length: int | None
    ) -> int | None:
        if objection and objection(headers):
            return len(head)
        if not (name := image_format(head)):
            return None if len(head) < SNIFF_BYTES else len(head)
        too_long = (length or 0) > self._config.max_image_bytes
        if not (size := probe_size(head)):
            return len(head) if too_long else None
        too_big = name != "svg" and size.area > self._config.max_pixels
        return len(head) if too_long or too_big or not wanted(size) else self._config.max_image_bytes


def _starts_the_file(response: Response) -> bool:
    if response.status != 206:
        return response.status not in (400, 416, 501)
    found = _CONTENT_RANGE.match(header(response.headers, "Content-Range") or "")
    return bool(found and not int(found[1]) and image_format(response.body))


def _whole_length(response: Response) -> int | None:
    if response.status == 206:
        found = _CONTENT_RANGE.match(header(response.headers, "Content-Range") or "")
        return int(found[2]) if found and found[2] else None
    return body_length(response)
