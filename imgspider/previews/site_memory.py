"""What each site of a crawl repeats from page to page: a slogan, one title for all, a default picture."""

import asyncio
import contextlib
from collections import OrderedDict
from dataclasses import dataclass, field, replace

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from imgspider.extract.html.site_wide import Claims
from imgspider.previews.builder import PreviewBuilder
from imgspider.previews.link import Link, Preview
from imgspider.previews.parsed_page import ParsedPage, ParseOptions, RawPage
from imgspider.reasons import LinkError
from imgspider.storage.page_request import PageRequest
from imgspider.urls.parsing import host_of

_MOST_SITES, _MOST_CLAIMS, _MOST_SITE_WIDE = 2000, 100, 50
# A site's first pages have nothing to be compared with, so they wait a moment for those that are on their way.
_FIRST_PAGES, _WAIT_SECONDS = 6, 1


@dataclass(slots=True)
class _Site:
    pages: int = 0
    on_their_way: set[int] = field(default_factory=set)
    all_in: asyncio.Event | None = None
    # For each recent claim, the subjects of the pages that made it.
    claims: OrderedDict[int, set[int]] = field(default_factory=OrderedDict)
    site_wide: frozenset[int] = frozenset()


class SiteMemory:
    def __init__(self) -> None:
        self._sites: LocalCache[str, _Site] = LocalCache(_MOST_SITES)

    def _site(self, host: str) -> _Site:
        if not (site := self._sites.get(host)):
            site = self._sites[host] = _Site()
        return site

    def expect(self, page: PageRequest) -> None:
        if (site := self._site(page.host)).pages + len(site.on_their_way) < _FIRST_PAGES:
            site.on_their_way.add(page.key)

    def arrived(self, page: PageRequest) -> None:
        """With or without a page to compare."""
        if (site := self._sites.get(page.host)) and page.key in site.on_their_way:
            site.on_their_way.remove(page.key)
            site.pages += 1
            if site.all_in and not site.on_their_way:
                site.all_in.set()
                site.all_in = None

    def site_wide(self, host: str) -> frozenset[int]:
        return site.site_wide if (site := self._sites.get(host)) else frozenset()

    async def compare(self, page: PageRequest, host: str, claims: Claims) -> bool:
        """Whether one of the claims has turned out to be the site's since the page was read."""
        site = self._site(host)
        for mark, pages in claims.made.items():
            (subjects := site.claims.setdefault(mark, set())).add(claims.subject)
            site.claims.move_to_end(mark)
            if len(subjects) >= pages:
                del site.claims[mark]
                site.site_wide |= {mark} if len(site.site_wide) < _MOST_SITE_WIDE else set()
            elif len(site.claims) > _MOST_CLAIMS:
                site.claims.popitem(last=False)
        self.arrived(page)
        if site.on_their_way and claims.made:
            site.all_in = site.all_in or asyncio.Event()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(site.all_in.wait(), _WAIT_SECONDS)
            site.pages += len(site.on_their_way)
            site.on_their_way.clear()
        return not (site.site_wide - claims.site_wide).isdisjoint(claims.made)


class ComparingBuilder(PreviewBuilder):
    """A crawl's. A look-up's answer must not depend on what others have asked for, so it compares no pages."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.sites = SiteMemory()

    async def build(self, link: Link, outcome: Response | LinkError, *, follow_refresh: bool = True) -> Preview:
        try:
            return await super().build(link, outcome, follow_refresh=follow_refresh)
        finally:
            self.sites.arrived(link.request)

    async def _parse_raw(self, link: Link, raw: RawPage, options: ParseOptions) -> ParsedPage:
        host = host_of(raw.url)
        parsed = await self.parsers.parse(raw, replace(options, site_wide=self.sites.site_wide(host)))
        if await self.sites.compare(link.request, host, parsed.claims):
            return await self.parsers.parse(raw, replace(options, site_wide=self.sites.site_wide(host)))
        return parsed
