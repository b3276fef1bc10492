"""A video's duration and one of its frames, from as few of its bytes as that takes.

FFmpeg reads a stranger's file in a child process. Each range that it wants is fetched here, through the guard.
"""

import contextlib
import importlib.util
from dataclasses import dataclass
from functools import cache

from imgspider.children import Child
from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.fetch import Fetch, content_range
from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.network import Network
from imgspider.reasons import LinkError

MAX_MEDIA_BYTES = 16 * 1024 * 1024
MEDIA_SECONDS = 15
_BLOCK = 128 * 1024
_MOST_BLOCKS_AT_ONCE = 4
_MOST_MESSAGE_BYTES = 8 * 1024 * 1024


@cache
def can_read_media() -> bool:
    return importlib.util.find_spec("av") is not None


@dataclass(slots=True)
class MediaFacts:
    duration: int | None = None
    frame: bytes | None = None


class RangeReader:
    """A remote file, in blocks. What cannot be had reads as the end of the file."""

    def __init__(self, network: Network, url: str, context: LinkContext, head: bytes, length: int) -> None:
        self._network, self._url, self._context = network, url, context
        self.length = length
        self._blocks: dict[int, bytes] = {}
        self._keep(0, head)
        self._bytes_left = MAX_MEDIA_BYTES
        self._run = 1

    async def read(self, position: int, size: int) -> bytes:
        number, offset = divmod(position, _BLOCK)
        if number not in self._blocks and 0 <= position < self.length and self._bytes_left > 0:
            # An index is read straight through, in ever larger steps; a frame is one short read.
            self._run = min(2 * self._run, _MOST_BLOCKS_AT_ONCE) if number - 1 in self._blocks else 1
            await self._fetch(number * _BLOCK, min(self.length, (number + self._run) * _BLOCK))
        return self._blocks.get(number, b"")[offset : offset + size]

    async def _fetch(self, start: int, end: int) -> None:
        headers = {"Range": f"bytes={start}-{end - 1}", "Accept-Encoding": "identity", "Accept": "*/*"}
        self._bytes_left -= end - start
        with contextlib.suppress(LinkError):
            fetch = Fetch(self._context, BodyLimit(end - start))
            response = await self._network.fetch(self._url, fetch, headers, dont_cache=True)
            if response.status == 206 and content_range(response.headers)[0] == start:
                self._keep(start, response.body)
                return
        self._bytes_left = 0

    def _keep(self, start: int, data: bytes) -> None:
        for at in range(0, len(data), _BLOCK):
            if len(block := data[at : at + _BLOCK]) == _BLOCK or start + len(data) >= self.length:
                self._blocks[(start + at) // _BLOCK] = block


async def read_media(file: RangeReader, *, with_frame: bool) -> MediaFacts:
    facts = MediaFacts()

    async def answer(message: bytes) -> bytes | None:
        """Messages are plain bytes: a child that a file has taken over must not get to send a pickle."""
        verb, _, rest = message.partition(b" ")
        if verb == b"read":
            position, size = map(int, rest.split())
            return await file.read(position, size)
        if verb == b"duration":
            facts.duration = max(0, int(rest[:12])) or None
        else:
            facts.frame = rest
        return None

    child, task = Child("imgspider.imaging.video_child"), b"%d %d" % (file.length, with_frame)
    with contextlib.suppress(ValueError):
        await child.converse(task, answer, seconds=MEDIA_SECONDS, most=_MOST_MESSAGE_BYTES)
    return facts
