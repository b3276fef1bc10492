"""Which pages are worth a browser."""

import contextlib

from scrapy.http import Response
from scrapy.utils.datatypes import LocalCache

from imgspider.config.arguments import Render
from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.fetch import Fetch
from imgspider.downloader.network import Network
from imgspider.previews.link import Link
from imgspider.previews.parsed_page import ParsedPage
from imgspider.previews.track_record import TrackRecord
from imgspider.reasons import LinkError
from imgspider.urls.parsing import host_of


class Renderer:
    def __init__(self, network: Network, limit: BodyLimit) -> None:
        self._network, self._limit = network, limit
        # For each host, whether the signs of a drawn gallery have been right.
        self._records: LocalCache[str, TrackRecord] = LocalCache(10_000)

    async def render(self, link: Link, parsed: ParsedPage) -> Response | None:
        mode, record = link.arguments.render, self._records.get(host_of(parsed.url))
        is_promising = parsed.is_empty_shell or (parsed.may_draw_pictures and not (record and record.is_stopped))
        if not (mode is Render.ALWAYS or (mode is Render.AUTO and is_promising)):
            return None
        if await self._network.browser.is_available():
            # A page that the browser cannot finish keeps its static preview.
            with contextlib.suppress(LinkError):
                scrolls = mode is Render.ALWAYS or link.harvests
                fetch = Fetch(link.context, self._limit, render="scroll" if scrolls else "load")
                url = parsed.url + "".join(link.request.url.partition("#")[1:])  # an app's route may be there
                return await self._network.fetch(url, fetch, dont_cache=True)
        return None

    def note_gain(self, static: ParsedPage, rendered: ParsedPage) -> None:
        if (host := host_of(static.url)) not in self._records:
            self._records[host] = TrackRecord()
        # A theme's own few backgrounds are asked for on every page.
        self._records[host].note(rendered.picture_count > static.picture_count + 3)
