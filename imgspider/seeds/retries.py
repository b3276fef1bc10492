"""What `-a retry=OUTPUT` tries again."""

import contextlib
import logging
import weakref
from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from imgspider.record_format import TRAP_LINKS_FILE
from imgspider.resolver.outputs import Record, find_outputs, unfinished, wanted_by
from imgspider.resolver.verdicts import resolved
from imgspider.seeds.lists import Row

logger = logging.getLogger(__name__)

# Where only an image of a harvested page has failed, that image is asked for and the page is left alone.
_LINKS = """
    SELECT url, input FROM previews WHERE retryable AND (
        status = 'failed' OR place IN (SELECT place FROM visits WHERE list_contains(unread, 'rendering'))
        OR id NOT IN (SELECT page FROM shown SEMI JOIN images USING (url) WHERE page IS NOT NULL)
    ) ORDER BY place"""


class Failures:
    """Read at once, so that the retry may write to the same folder."""

    def __init__(self, name: str, settings: Mapping[Any, Any] | None = None) -> None:
        outputs, stack = find_outputs([name], settings=settings), contextlib.ExitStack()
        self._catalog, self.arguments = stack.enter_context(resolved(outputs)), wanted_by(outputs)
        weakref.finalize(self, stack.close)
        for sentence in unfinished(outputs):
            logger.warning("%s A retry takes only those that failed; for the others, run its command again.", sentence)
        self._dropped = self._trap_links()

    def _trap_links(self) -> list[Row]:
        files = (file for each in self._catalog.outputs if (file := each.folder / TRAP_LINKS_FILE).is_file())
        lines = (line for file in files for line in file.read().splitlines() if line.endswith(b"}"))
        links = {each["id"]: Row(each["url"], each["input"]) for each in map(orjson.loads, lines)}
        done = self._catalog.all("SELECT id FROM previews WHERE id IN (SELECT unnest(?::VARCHAR[]))", [*links])
        for (key,) in done:
            del links[key]
        return list(links.values())

    def rows(self) -> Iterator[Row]:
        yield from (Row(record["url"], record["input"]) for record in self._records(_LINKS))
        yield from self._dropped

    def images(self) -> Iterator[Record]:
        return self._records("FROM images WHERE retryable ORDER BY place")

    def _records(self, query: str) -> Iterator[Record]:
        return (record | {"input": orjson.loads(record["input"] or "null")} for record in self._catalog.rows(query))
