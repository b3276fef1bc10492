"""Ask IIIF's image services for their largest pictures, and fetch the manifests that a page names."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from imgspider.batches import batched
from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.failures import http_error
from imgspider.downloader.fetch import Fetch, final_url
from imgspider.downloader.network import Network
from imgspider.extract.html.action_links import is_action_address
from imgspider.extract.page import Page
from imgspider.extract.site_files import iiif
from imgspider.imaging.candidates import Candidate, LicenceSource, Source
from imgspider.memo import Memo
from imgspider.previews.link import Link
from imgspider.previews.parsed_page import ParsedPage
from imgspider.reasons import LinkError

_ACCEPT = {"Accept": "application/ld+json, application/json;q=0.9, */*;q=0.1"}
_MOST_INFO_BYTES, _MOST_SERVICES, _AT_ONCE = 256 * 1024, 5000, 32
_KEEP_FAILURE_SECONDS = 10
# A preview needs no more of a scan than this.
_PIXELS_FOR_A_CARD = 2_000_000

Served = tuple[Candidate, str | None]


class IiifClient:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._infos: Memo[str, iiif.Json | LinkError] = Memo(
            _MOST_SERVICES, lambda info: _KEEP_FAILURE_SECONDS if isinstance(info, LinkError) else math.inf
        )

    async def completing(self, link: Link, page: Page, parsed: ParsedPage) -> tuple[Page, ParsedPage, bool]:
        """With one image for each service, and with those of its manifests. And whether all could be read."""
        linked = [Candidate(url, Source.ORIGINAL) for url in parsed.linked_images if iiif.service_of(url)]
        others = [each for each in parsed.others.listed if iiif.service_of(each.url)]
        served: list[Served] = [(each, iiif.service_of(each.url)) for each in (*page.candidates, *others, *linked)]
        if not (parsed.others.iiif or any(service for _, service in served)):
            return page, parsed, True
        has_all = True
        for named in (each for each in parsed.others.iiif if not (link.is_logged_in and is_action_address(each))):
            try:
                served += iiif.read_manifest(*await self._json(link, named, iiif.MOST_JSON_BYTES)).images
            except LinkError as error:
                has_all &= not error.retryable
        images, is_whole = await self.largest(link, served)
        taken = {each.url for each in (*others, *linked)}
        rest = replace(parsed.others, listed=tuple(each for each in parsed.others.listed if each.url not in taken))
        parsed = replace(
            parsed, others=rest, linked_images=tuple(url for url in parsed.linked_images if url not in taken)
        )
        return replace(page, candidates=images), parsed, has_all and is_whole

    async def largest(self, link: Link, served: Sequence[Served]) -> tuple[list[Candidate], bool]:
        """Services past `max_images` are not asked, since their images will be left out."""
        by_service: dict[str, Candidate] = {}
        for image, own in served:
            if (first := by_service.setdefault(own or image.url, image)) is not image:
                _merge(first, image)
        services = list(dict.fromkeys(service for _, service in served if service))
        has_all = True
        for batch in batched(services[: link.arguments.candidate_limit if link.harvests else 1], _AT_ONCE):
            infos = await asyncio.gather(*(self._infos.get(each, partial(self._info, link, each)) for each in batch))
            for service, info in zip(batch, infos, strict=True):
                if isinstance(info, LinkError):
                    has_all &= not info.retryable
                else:
                    by_service[service] = self._enlarged(link, by_service[service], service, info)
        return list(by_service.values()), has_all

    def _enlarged(self, link: Link, image: Candidate, service: str, info: iiif.Json) -> Candidate:
        most = self._network.config.max_pixels if link.harvests else _PIXELS_FOR_A_CARD
        url, shown = iiif.largest(service, info, most), image.url if iiif.shows_it_whole(image.url) else None
        if iiif.may_have_a_full_size(info, most):
            url, shown = iiif.at_full_size(service, info), url or shown
        if not url or url == image.url == (shown or url):
            return image
        aliases = tuple(dict.fromkeys((image.url, *filter(None, [image.fallback_url]), *image.aliases)))
        return replace(
            image, url=url, fallback_url=shown if shown != url else None, aliases=aliases, guesses=(), size=None
        )

    async def _info(self, link: Link, service: str) -> iiif.Json | LinkError:
        try:
            return (await self._json(link, f"{service}/info.json", _MOST_INFO_BYTES))[0]
        except LinkError as error:
            return LinkError(*error.parts)

    async def _json(self, link: Link, url: str, most_bytes: int) -> tuple[iiif.Json, str]:
        """Empty for what is no IIIF. It has its own time, so that it takes none from the pictures."""
        response = await self._network.fetch(url, Fetch(link.context.renewed(), BodyLimit(most_bytes)), _ACCEPT)
        if not 200 <= response.status < 300:
            raise http_error(response.status)
        return iiif.parse(response.body) or {}, final_url(response)


def _merge(first: Candidate, again: Candidate) -> None:
    """Another size or a tile of the same picture, or what its manifest says of it."""
    first.take_texts(again)
    first.aliases = (*first.aliases, again.url)
    if again.source is Source.IIIF:
        first.clues = first.clues | again.clues
        if again.license:
            first.license, first.license_source = again.license, LicenceSource.PICTURE
