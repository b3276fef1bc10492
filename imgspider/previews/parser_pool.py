"""Parse where it can be stopped, since the next page that takes minutes or gigabytes cannot be foreseen."""

import os
import re
from dataclasses import replace

from imgspider.extract.images.other_images import Drawn, OtherImages
from imgspider.previews.parsed_page import ParsedPage, ParseOptions, RawPage, parse_page
from imgspider.process_pool import Limits, ProcessDiedError, ProcessPool
from imgspider.reasons import LinkError, Reason
from imgspider.urls.parsing import host_of

PARSE_SECONDS = 3
_MEMORY_BYTES, _MEMORY_FOR_A_BYTE = 100 << 20, 40
_MOST_PROCESSES = 3
# No page this small can take long, and a process would cost more than the parsing.
_SAFE_BYTES, _SAFE_TAGS = 16 * 1024, 600
# An ordinary page can take a quarter of this on a busy machine, when it is the first to need a language's names.
_SLOW_SECONDS, _LONG_QUEUE = 1, 4
_SPARE_CORES = max(1, (os.cpu_count() or 1) - 1)
_END_OF_HEAD = re.compile(rb"</head|<body", re.I)


class ParserPool(ProcessPool):
    def __init__(self) -> None:
        # One process is always left for the other hosts.
        super().__init__("parser_child", parse_page.__module__, _MOST_PROCESSES, _MOST_PROCESSES - 1)

    async def parse(self, raw: RawPage, options: ParseOptions) -> ParsedPage:
        """A page that passes a limit gives what its head says. Raises LinkError if even that is too much."""
        body = raw.body if isinstance(raw.body, bytes) else raw.body.encode(errors="replace")
        if len(body) + sum(map(len, raw.drawn.loaded)) <= _SAFE_BYTES and body.count(b"<") <= _SAFE_TAGS:
            return parse_page(raw, options)
        if parsed := await self._in_child(raw, options):
            return parsed
        end = found.start() if (found := _END_OF_HEAD.search(body, 0, 512 * 1024)) else 4096
        if parsed := await self._in_child(replace(raw, body=raw.body[:end], drawn=Drawn()), options):
            return replace(parsed, truncated=True, is_empty_shell=False, others=OtherImages())
        raise LinkError(Reason.TOO_LARGE, f"The page could not be read in {PARSE_SECONDS} seconds and its memory.")

    async def _in_child(self, raw: RawPage, options: ParseOptions) -> ParsedPage | None:
        """A process costs as much as forty pages, so one is added only for a spare core, or beside a slow page."""
        if len(self) < _SPARE_CORES and self.waiting >= _LONG_QUEUE * len(self):
            self.grow()
        size = max(len(raw.body), 2 << 20) + sum(map(len, raw.drawn.loaded))
        limits = Limits(PARSE_SECONDS * max(1, size / 3e6), _MEMORY_BYTES + _MEMORY_FOR_A_BYTE * size)
        try:
            return await self.run(parse_page, raw, options, limits=limits, key=host_of(raw.url), slow=_SLOW_SECONDS)
        except ProcessDiedError:
            return None
