"""A crawl's builder of previews, which knows what the site's other pages say. A look-up's must not."""

from dataclasses import replace

from scrapy.utils.datatypes import LocalCache

from imgspider.context import CrawlerContext
from imgspider.extract.html.site_wide import checksum
from imgspider.extract.images.renditions import IMAGE_FILE
from imgspider.imaging.candidates import FRAME, Clue
from imgspider.imaging.fingerprint import MAX_DISTANCE
from imgspider.previews.builder import PreviewBuilder, Renderer
from imgspider.previews.link import Link
from imgspider.previews.page_images import ImageResults
from imgspider.previews.parsed_page import ParsedPage, ParseOptions, RawPage, Reading
from imgspider.reasons import LinkError
from imgspider.storage.page_request import PageRequest
from imgspider.urls.parsing import host_of

_MOST_SITES, _MOST_SITE_WIDE = 2000, 50
_FEW = 2


class CrawlBuilder(PreviewBuilder):
    def __init__(self, context: CrawlerContext) -> None:
        super().__init__(context.network, context.parsers, context.run)
        self._sites, self._stats, self._filters = context.job.sites, context.crawler.stats, context.filters
        # Workers of a shared crawl never know all of a site, so they read no page twice.
        self._is_shared = bool(context.config.redis_url)
        # It only saves reading a page twice: the job has the last word.
        self._site_wide: LocalCache[str, frozenset[int]] = LocalCache(_MOST_SITES)
        # For each page that is on trial, the addresses that only the browser found.
        self._drawn: dict[int, set[str]] = {}
        # The link that the run was given by itself is certain of a trial, and need not wait for it.
        self.first_page: PageRequest | None = None

    async def _parse_raw(self, link: Link, raw: RawPage, options: ParseOptions) -> ParsedPage:
        known = self._site_wide.get(host := host_of(raw.url), frozenset())
        while True:
            parsed = await self.parsers.parse(raw, replace(options, site_wide=known))
            found = self._sites.add_claims(host, parsed.claims) - known
            if len(known := known | found) <= _MOST_SITE_WIDE:
                self._site_wide[host] = known
            if not found & parsed.claims.decisive:
                if not self._is_shared:
                    self._sites.add_doubts(link.request, host, parsed.claims)
                return parsed

    async def _render_on_trial(self, link: Link, static: ParsedPage, render: Renderer) -> Reading | None:
        """A page that may have more images than its markup waits until the site's pages are all known."""
        page, own, others = link.request, _images_of(static), static.others
        if not (others.may_be_drawn or _is_barren(link, static, own)):
            return None
        series, against = f"{host_of(static.url)} {others.may_be_drawn}", () if others.may_be_drawn else own
        if self._is_shared and (len(against) > 1 or not self._sites.has_trials_left(series)):
            return None
        self._sites.add_trial(page, series, others.scripts or 0, len(own), against)
        is_first = self.first_page and self.first_page.key == page.key and len(against) <= 1
        if is_due := link.revisit.is_trial if link.revisit else self._is_shared or is_first:
            self._sites.note_trial(page, None)
        if not (is_due or self._sites.was_tried(page)):
            return None
        try:
            reading = await render()
        except LinkError:  # a wall that only a browser meets
            if others.may_be_drawn:
                raise
            reading = None
        drawn = _images_of(reading.parsed) - own if reading else set()
        if is_due:
            self._drawn[page.key] = drawn
            self._stats.inc_value("imgspider/rendered_on_trial", bool(reading and not others.may_be_drawn))
        return reading if drawn else None

    def judge_trial(self, page: PageRequest, results: ImageResults | None) -> None:
        """A theme's icons, a counter or more sizes of what the markup had are no gain."""
        if (drawn := self._drawn.pop(page.key, None)) is None:
            return
        infos = results.infos if results else {}
        had = [int(info.phash, 16) for url, info in infos.items() if info.phash and url not in drawn]
        gained = sorted(
            {
                str(info.sha256)
                for info in filter(None, map(infos.get, drawn))
                if info.phash and info.size and not self._filters.objection(info.size)
                if all((int(info.phash, 16) ^ other).bit_count() > MAX_DISTANCE / 2 for other in had)
            }
        )
        self._sites.note_trial(page, checksum(" ".join(gained)) if gained else None)
        self._stats.inc_value("imgspider/images_from_trials", len(gained))


def _images_of(parsed: ParsedPage) -> set[str]:
    """Without what is plainly furniture, or a counter of visits."""
    frame = FRAME - {Clue.SITE_WIDE}  # which is not known of a site's first pages
    urls = (each.url for each in (*parsed.page.candidates, *parsed.others.listed) if not each.clues & frame)
    return {
        url
        for url in (*urls, *parsed.linked_images)
        if host_of(url) == host_of(parsed.url) or (IMAGE_FILE.search(url) and ".gif" not in url)
    }


def _is_barren(link: Link, page: ParsedPage, images: set[str]) -> bool:
    """A list's links are mostly on sites of their own, where nothing is learnt, so there it takes more."""
    if not page.others.scripts:
        return False
    return len(images) <= _FEW if link.follows_links else not (images or page.others.has_prose)
