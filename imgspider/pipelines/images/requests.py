"""Image requests: the first bytes of a file, or all of it if its size turns out to be wanted."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from scrapy.http import Headers, Response

from imgspider.downloader.body_reader import CUT, BodyLimit
from imgspider.downloader.failures import http_error
from imgspider.downloader.fetch import (
    ACCEPT_IMAGES,
    ARCHIVED,
    Fetch,
    body_length,
    content_range,
    fetched_at,
    final_url,
    header,
    redirects_of,
    refuse_if_withheld,
)
from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.network import Network
from imgspider.extract.sniff import Kind, sniff
from imgspider.imaging.decode import check_pixels, not_an_image
from imgspider.imaging.size import SNIFF_BYTES, Size, image_format, probe_size
from imgspider.pipelines.images import revalidation
from imgspider.reasons import LinkError, Reason
from imgspider.storage.image_cache import ImageInfo

PROBE_BYTES = 8192
_MOST_HEADER_BYTES = 2 * 1024 * 1024

# AutoThrottle lets only a 200 shorten its delay, so a night of 304s would slow down for good.
_PARTIAL = {"dont_cache": True, "autothrottle_dont_adjust_delay": True}

Wanted = Callable[[Size], bool]
Meta = dict[str, Any]
Objection = Callable[[Headers], LinkError | None]


class RequestOptions(NamedTuple):
    """How an image is asked for."""

    context: LinkContext
    meta: Meta
    in_harvest: bool = False
    objection: Objection | None = None  # to its headers


class ImageRequests:
    def __init__(self, network: Network) -> None:
        self._network, self._config, settings = network, network.config, network.crawler.settings
        # Unlike Scrapy's pipeline, this one follows redirects unless it is told not to.
        self._meta: Meta = {} if settings.getbool("MEDIA_ALLOW_REDIRECTS", True) else {"dont_redirect": True}

    async def get(
        self,
        url: str,
        page_url: str | None,
        options: RequestOptions,
        wanted: Wanted,
        *,
        probe: bool = False,
        earlier: ImageInfo | None = None,
    ) -> tuple[ImageInfo, bytes | None]:
        """What was learnt, and the file if all of it came. Where `earlier` still holds, that, and no file."""
        context, meta, in_harvest, objection = options
        meta = context.meta | self._meta | meta
        headers = {"Accept": ACCEPT_IMAGES, **(self._network.referer(page_url, url, meta) if page_url else {})}
        if probe:
            # A range keeps the connection; hanging up costs a new one. Scrapy's cache cannot tell ranges apart.
            headers |= {"Range": f"bytes=0-{PROBE_BYTES - 1}", "Accept-Encoding": "identity"}
            meta |= _PARTIAL
        decide = partial(self._limit, wanted, objection)
        limit = BodyLimit(self._config.max_image_bytes, decide, useful_part=_MOST_HEADER_BYTES)
        info, response = ImageInfo(with_login=self.has_login(url, context)), None
        try:
            if earlier:
                conditions = revalidation.conditions(earlier)
                asked = BodyLimit(revalidation.HEAD_BYTES) if "Range" in conditions else limit
                response = await self._network.fetch(
                    url, Fetch(context, asked, in_harvest=in_harvest), headers | conditions, **meta | _PARTIAL
                )
                if revalidation.confirms(response, earlier, _whole_length(response)):
                    if objection and (refusal := objection(response.headers)):
                        raise refusal
                    return revalidation.renewed(earlier, response), None
                if response.status in (304, 412) or ("Range" in conditions and response.status not in (404, 410)):
                    response = None
            response = response or await self._network.fetch(
                url, Fetch(context, limit, in_harvest=in_harvest), headers, **meta
            )
            if probe and not (_starts_the_file(response) or ARCHIVED in response.flags):
                return ImageInfo(), None  # the server cannot do ranges; only a plain request will tell
            whole = self._read(info, response, objection)
            if info.size and not wanted(info.size) and "Content-Length" not in response.headers:
                info.byte_size = None  # it is chance whether all of it had come by then
            if not whole and not probe and (info.size is None or wanted(info.size)):
                is_ours = CUT in response.flags
                raise self._too_large() if is_ours else LinkError(Reason.CORRUPT, "Only part of the file came.")
        except LinkError as error:
            return info.fail(error), None
        return info, response.body if whole else None

    def has_login(self, url: str, context: LinkContext) -> bool:
        return bool(context.login or self._network.cookies.pairs_for(url))

    def _read(self, info: ImageInfo, response: Response, objection: Objection | None) -> bool:
        """Whether it is the whole file. Raises LinkError."""
        info.final_url, info.http_status = final_url(response), response.status
        info.redirects, info.fetched_at = redirects_of(response)[1:], fetched_at(response) or info.fetched_at
        if not 200 <= response.status < 300:
            raise http_error(response.status)
        if objection and (refusal := objection(response.headers)):
            raise refusal
        refuse_if_withheld(response)
        info.byte_size = _whole_length(response)
        sniffed = sniff(response.body, header(response.headers, "Content-Type"))
        info.content_type, info.is_page = sniffed.mime, sniffed.kind is Kind.PAGE
        if info.is_page:  # whose length changes with every request, as often as not
            info.byte_size = None
        if self._config.state:
            revalidation.note_validators(info, response)
        self.measure(info, response.body)
        return CUT not in response.flags and (response.status != 206 or info.byte_size == len(response.body))

    def measure(self, info: ImageInfo, head: bytes) -> None:
        """Fill in what the first bytes say. Raises LinkError for a file that is not worth decoding."""
        info.format = image_format(head)
        if not info.format:
            what = f"is {info.content_type}, which is" if info.content_type and head else "is"
            raise not_an_image(head, f"The reply {what}")
        if size := probe_size(head):
            info.width, info.height = size
            if info.format != "svg":
                check_pixels(size, self._config.max_pixels)
        if (info.byte_size or 0) > self._config.max_image_bytes:
            raise self._too_large()

    def _too_large(self) -> LinkError:
        return LinkError(
            Reason.TOO_LARGE, f"The file is over IMGSPIDER_MAX_IMAGE_BYTES={self._config.max_image_bytes}."
        )

    def _limit(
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
    return content_range(response.headers)[0] == 0 and bool(image_format(response.body))


def _whole_length(response: Response) -> int | None:
    return content_range(response.headers)[1] if response.status == 206 else body_length(response)
