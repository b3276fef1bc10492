"""Which pages are worth a browser."""

import contextlib

from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from imgspider.config.arguments import Render
from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.fetch import fetch
from imgspider.downloader.transport import GuardedTransport
from imgspider.previews.link import Link
from imgspider.previews.parsed_page import ParsedPage
from imgspider.previews.track_record import TrackRecord
from imgspider.reasons import LinkError
from imgspider.urls.parsing import host_of


class Renderer:
    def __init__(self, crawler: Crawler, limit: BodyLimit) -> None:
        self._crawler, self._limit = crawler, limit
        # For each host, whether the signs of a drawn gallery have been right.
        self._records: LocalCache[str, TrackRecord] = LocalCache(10_000)

    async def render(self, link: Link, parsed: ParsedPage) -> Response | None:
        mode, record = link.arguments.render, self._records.get(host_of(parsed.url))
        is_promising = parsed.is_empty_shell or (parsed.may_draw_pictures and not (record and record.is_stopped))
        if not (mode is Render.ALWAYS or (mode is Render.AUTO and is_promising)):
            return None
        if await GuardedTransport.of(self._crawler).browser.is_available():
            # A page that the browser cannot finish keeps its static preview.
            with contextlib.suppress(LinkError):
                how = "scroll" if mode is Render.ALWAYS or link.harvests else "load"
                url = parsed.url + "".join(link.request.url.partition("#")[1:])  # an app's route may be there
                return await fetch(self._crawler, url, link.context, self._limit, render=how, dont_cache=True)
        return None

    def note_gain(self, static: ParsedPage, rendered: ParsedPage) -> None:
        if (host := host_of(static.url)) not in self._records:
            self._records[host] = TrackRecord()
        # A theme's own few backgrounds are asked for on every page.
        self._records[host].note(rendered.picture_count > static.picture_count + 3)
