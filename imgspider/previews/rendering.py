"""Which pages are worth a browser."""

import contextlib
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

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
from imgspider.previews.signals import page_harvested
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


class _Promise(NamedTuple):
    """A rendered page that seemed to have more pictures than its markup."""

    records: set[TrackRecord]
    had: int  # the pictures in its markup that no earlier page had
    is_a_trial: bool


class Renderer:
    def __init__(self, network: Network, limit: BodyLimit) -> None:
        self._network, self._limit, self._stats = network, limit, network.crawler.stats
        self._sites: LocalCache[str, _Site] = LocalCache(10_000)
        self._templates: LocalCache[tuple[str, int | None], _Template] = LocalCache(20_000)
        self._seen: LocalCache[int, bool] = LocalCache(100_000)
        self._promises: LocalCache[str, _Promise] = LocalCache(10_000)
        network.crawler.signals.connect(self._settle, page_harvested)

    async def render(self, link: Link, mode: Render, static: ParsedPage, read: Read) -> Reading | None:
        """None where the page stays as it was served."""
        if mode is Render.ALWAYS or (mode is Render.AUTO and static.is_empty_shell):
            return await self._render(link, static, read)
        if mode is Render.NEVER or not (static.others.may_be_drawn or static.others.scripts):
            return None
        host, own = host_of(static.url), _pictures_of(static)
        site = self._sites[host] = self._sites.get(host) or _Site()
        key = host, static.others.scripts
        template = self._templates[key] = self._templates.get(key) or _Template()
        had = self._count_new(own)
        template.pages, template.pictures = template.pages + 1, template.pictures + had
        if static.others.may_be_drawn and not site.signs.is_stopped:
            if reading := await self._render(link, static, read):
                self._note({site.signs}, static, reading.parsed, had, is_a_trial=False)
            return reading
        return await self._try(link, static, read, site, template, had) if _is_barren(link, static, template) else None

    async def _try(
        self, link: Link, static: ParsedPage, read: Read, site: _Site, template: _Template, had: int
    ) -> Reading | None:
        async with (record := template.record if template.record.hits else site.trials).turn():
            if record.is_stopped:
                return None
            with contextlib.suppress(LinkError):  # a wall that only a browser meets
                if reading := await self._render(link, static, read):
                    self._note({record, template.record}, static, reading.parsed, had, is_a_trial=True)
                    self._stats.inc_value("imgspider/rendered_on_trial")
                    return reading
            record.note(False)
        return None

    def _note(
        self, records: set[TrackRecord], static: ParsedPage, drawn: ParsedPage, had: int, *, is_a_trial: bool
    ) -> None:
        """New addresses count at once, so that no page goes unrendered while their files are on the way."""
        if has_more := bool(self._count_new(_pictures_of(drawn) - _pictures_of(static))):
            self._promises[drawn.url] = _Promise(records, had, is_a_trial)
        for each in records:
            each.note(has_more)

    def _settle(self, url: str, images: Sequence[Mapping[str, Any]]) -> None:
        """A theme's icons, a counter or more sizes of what the markup had are no gain."""
        if not (promise := self._promises.pop(url, None)):
            return
        kept = sum(bool(each.get("path") and not each.get("duplicate_of")) for each in images)
        if kept <= promise.had:
            for each in promise.records:
                each.take_back()
        elif promise.is_a_trial:
            self._stats.inc_value("imgspider/images_from_trials", kept - promise.had)

    async def _render(self, link: Link, static: ParsedPage, read: Read) -> Reading | None:
        if not await self._network.browser.is_available():
            return None
        scrolls = link.arguments.render is Render.ALWAYS or link.harvests
        fetch = Fetch(link.context, self._limit, render="scroll" if scrolls else "load")
        try:
            response = await self._network.fetch(link.with_its_fragment(static.url), fetch, dont_cache=True)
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
