"""Fetch the style sheets that a harvested page links to, once for all the pages that share them."""

import asyncio
import math
from collections.abc import Sequence
from functools import partial

from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.failures import http_error
from imgspider.downloader.fetch import Fetch, final_url, header
from imgspider.downloader.network import Network
from imgspider.extract.html.action_links import is_action_address
from imgspider.extract.html.text import to_text
from imgspider.extract.images.other_images import OtherImages
from imgspider.extract.images.style_sheets import Sheet, backgrounds_shown, read_sheet
from imgspider.imaging.candidates import Candidate
from imgspider.memo import Memo
from imgspider.previews.link import Link
from imgspider.reasons import LinkError

_MOST_BYTES, _MOST_KEPT, _MOST_IMPORTS = 2 << 20, 2000, 12
_KEEP_FAILURE_SECONDS = 60


class StyleSheets:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._known: Memo[str, Sheet | None] = Memo(
            _MOST_KEPT, lambda sheet: _KEEP_FAILURE_SECONDS if sheet is None else math.inf
        )

    async def backgrounds(self, link: Link, page: OtherImages) -> tuple[list[Candidate], bool]:
        """And whether every sheet could be read."""
        linked = await self._get_all(link, page.sheet.imports)
        imports = [url for sheet in linked if sheet for url in sheet.imports][:_MOST_IMPORTS]
        sheets = [page.sheet, *linked, *await self._get_all(link, imports)]
        return backgrounds_shown(filter(None, sheets), page.names), None not in sheets

    async def _get_all(self, link: Link, urls: Sequence[str]) -> list[Sheet | None]:
        wanted = (url for url in urls if not (link.is_logged_in and is_action_address(url)))
        return await asyncio.gather(*(self._known.get(url, partial(self._fetch, link, url)) for url in wanted))

    async def _fetch(self, link: Link, url: str) -> Sheet | None:
        """None for one that cannot be had for now. It has its own time, so that it takes none from the pictures."""
        fetch = Fetch(link.context.renewed(), BodyLimit(_MOST_BYTES), is_style_sheet=True)
        try:
            response = await self._network.fetch(url, fetch, {"Accept": "text/css,*/*;q=0.1"})
            if not 200 <= response.status < 300:
                raise http_error(response.status)
        except LinkError as error:
            return None if error.retryable else Sheet()
        text = to_text(response.body, header(response.headers, "Content-Type") or "text/css; charset=utf-8")
        return await asyncio.to_thread(read_sheet, text, final_url(response))
