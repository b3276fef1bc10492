"""Which pages are worth a browser."""

import contextlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from imgspider.config.arguments import Render
from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.fetch import Fetch
from imgspider.downloader.network import Network
from imgspider.extract.images.renditions import IMAGE_FILE
from imgspider.imaging.candidates import FRAME
from imgspider.previews.link import Link
from imgspider.previews.parsed_page import ParsedPage, Reading
from imgspider.previews.track_record import TrackRecord
from imgspider.reasons import LinkError
from imgspider.urls.parsing import host_of

Read = Callable[[Response], Awaitable[Reading]]

_FEW = 2


@dataclass(slots=True)
class _Site:
    # Whether the signs of a drawn gallery have been right, and whether trying pages without them has paid.
    signs: TrackRecord = field(default_factory=TrackRecord)
    trials: TrackRecord = field(default_factory=TrackRecord)


@dataclass(slots=True)
class _Template:
    """A site's pages that have the same scripts."""

    pages: int = 0
    pictures: int = 0  # the different ones in their markup
    record: TrackRecord = field(default_factory=TrackRecord)


class Renderer:
    def __init__(self, network: Network, limit: BodyLimit) -> None:
        self._network, self._limit, self._stats = network, limit, network.crawler.stats
        self._sites: LocalCache[str, _Site] = LocalCache(10_000)
        self._templates: LocalCache[tuple[str, int | None], _Template] = LocalCache(20_000)
        self._seen: LocalCache[int, bool] = LocalCache(100_000)

    async def render(self, link: Link, static: ParsedPage, read: Read) -> Reading | None:
        """None where the page stays as it was served."""
        mode = link.arguments.render
        if mode is Render.ALWAYS or (mode is Render.AUTO and static.is_empty_shell):
            return await self._render(link, static, read)
        if mode is Render.NEVER or not (static.others.may_be_drawn or static.others.scripts):
            return None
        host, own = host_of(static.url), _pictures_of(static)
        site = self._sites[host] = self._sites.get(host) or _Site()
        key = host, static.others.scripts
        template = self._templates[key] = self._templates.get(key) or _Template()
        template.pages, template.pictures = template.pages + 1, template.pictures + self._count_new(own)
        if static.others.may_be_drawn and not site.signs.is_stopped:
            if reading := await self._render(link, static, read):
                site.signs.note(bool(self._count_new(_pictures_of(reading.parsed) - own)))
            return reading
        return await self._try(link, static, read, site, template) if _is_barren(link, static, template) else None

    async def _try(
        self, link: Link, static: ParsedPage, read: Read, site: _Site, template: _Template
    ) -> Reading | None:
        async with (record := template.record if template.record.hits else site.trials).turn():
            if record.is_stopped:
                return None
            with contextlib.suppress(LinkError):  # a wall that only a browser meets
                if reading := await self._render(link, static, read):
                    gained = self._count_new(_pictures_of(reading.parsed) - _pictures_of(static))
                    for each in {record, template.record}:
                        each.note(bool(gained))
                    self._stats.inc_value("imgspider/rendered_on_trial")
                    self._stats.inc_value("imgspider/images_from_trials", gained)
                    return reading
            record.note(False)
        return None

    async def _render(self, link: Link, static: ParsedPage, read: Read) -> Reading | None:
        if not await self._network.browser.is_available():
            return None
        scrolls = link.arguments.render is Render.ALWAYS or link.harvests
        fetch = Fetch(link.context, self._limit, render="scroll" if scrolls else "load")
        url = static.url + "".join(link.request.url.partition("#")[1:])  # an app's route may be there
        try:
            response = await self._network.fetch(url, fetch, dont_cache=True)
        except LinkError:  # a page that the browser cannot finish keeps its static preview
            return None
        return await read(response)

    def _count_new(self, urls: set[str]) -> int:
        """A theme's own few pictures are on every page."""
        new = [key for key in map(hash, urls) if key not in self._seen]
        for key in new:
            self._seen[key] = True
        return len(new)


def _pictures_of(parsed: ParsedPage) -> set[str]:
    """Without what is plainly furniture, or a counter of visits."""
    urls = (each.url for each in (*parsed.page.candidates, *parsed.others.listed) if not each.clues & FRAME)
    return {
        url
        for url in (*urls, *parsed.linked_pictures)
        if host_of(url) == host_of(parsed.url) or (IMAGE_FILE.search(url) and ".gif" not in url)
    }


def _is_barren(link: Link, page: ParsedPage, template: _Template) -> bool:
    """A list's links are mostly on sites of their own, where nothing is learnt, so there it takes more."""
    if not page.others.scripts or (count := len(_pictures_of(page))) > _FEW:
        return False
    if not link.follows_links:
        return not (count or page.others.has_prose)
    return bool(template.record.hits) or template.pictures <= 1 + template.pages / 2
