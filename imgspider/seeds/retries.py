"""What `-a retry=OUTPUT` tries again."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from imgspider.dataset.catalog import Catalog
from imgspider.dataset.output import Record, find_outputs, unfinished, wanted_by
from imgspider.reasons import ROBOTS_FORBID, Reason, is_temporary
from imgspider.record_format import TRAP_LINKS_FILE
from imgspider.seeds.lists import Row

logger = logging.getLogger(__name__)


class Failures:
    """Read at once, so that the retry may write to the same folder."""

    def __init__(self, name: str, settings: Mapping[Any, Any] | None = None) -> None:
        self._catalog = Catalog(outputs := find_outputs([name], settings=settings))
        self.arguments = wanted_by(outputs)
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
        yield from (Row(record["url"], record["input"]) for record in self._temporary("previews"))
        yield from self._dropped

    def images(self) -> Iterator[Record]:
        return self._temporary("images")

    def _temporary(self, table: str) -> Iterator[Record]:
        query = f"SELECT * EXCLUDE (place, output) FROM {table} WHERE status = 'failed' ORDER BY place"
        for record in self._catalog.rows(query):
            reason = Reason(record["reason"])
            # Only the detail tells a robots.txt that could not be read from one that says no.
            if is_temporary(reason, record["http_status"]) and not (
                reason is Reason.ROBOTS and ROBOTS_FORBID in record["detail"]
            ):
                yield record | {"input": orjson.loads(record["input"] or "null")}
