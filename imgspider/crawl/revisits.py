"""Pages that are read a second time, once the rest of their site is known."""

import sys
from collections.abc import Callable

import orjson
from scrapy.http import Response

from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.transport import response_like
from imgspider.storage.page_request import PageRequest
from imgspider.storage.site_memory import Revisit, SiteMemory
from imgspider.turns import Turns

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Revisits:
    def __init__(self, sites: SiteMemory) -> None:
        self._sites = sites
        self._due: Turns[tuple[int, bool]] = Turns()

    def __len__(self) -> int:
        return len(self._due)

    def find(self) -> bool:
        """Call it when no page is open or waiting. Gives whether any is due."""
        for host, key, is_trial in self._sites.due():
            self._due.add(host, (key, is_trial))
        return bool(self._due)

    def take(self, has_room: Callable[[str], bool]) -> tuple[PageRequest, Revisit] | None:
        return self._sites.open(*due) if (due := self._due.take(has_room)) else None


def pack_reply(response: Response, context: LinkContext) -> bytes:
    """A copy from which the page can be read again with no request."""
    headers = {
        name.decode("latin-1"): [value.decode("latin-1") for value in values]
        for name, values in response.headers.items()
        if name != b"Set-Cookie"
    }
    head = orjson.dumps([response.url, response.status, headers, response.flags, context.rewritten_from])
    return zstd.compress(head + b"\n" + response.body, 1)


def unpack_reply(reply: bytes, context: LinkContext) -> Response:
    head, _, body = zstd.decompress(reply).partition(b"\n")
    url, status, stored, flags, context.rewritten_from = orjson.loads(head)
    headers = {name: [value.encode("latin-1") for value in values] for name, values in stored.items()}
    return response_like(Response(url, status, headers), body, flags)
