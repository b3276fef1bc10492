"""What `-a retry=OUTPUT` tries again."""

from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from imgspider.dataset.catalog import Catalog
from imgspider.dataset.output import Record, find_outputs
from imgspider.reasons import Reason, is_temporary
from imgspider.url_list import Row


class Failures:
    """Read at once, so that the retry may write to the same folder."""

    def __init__(self, name: str, settings: Mapping[Any, Any] | None = None) -> None:
        self._catalog = Catalog(find_outputs([name], settings=settings))

    def rows(self) -> Iterator[Row]:
        return (Row(record["url"], record["input"]) for record in self._temporary("previews"))

    def images(self) -> Iterator[Record]:
        return self._temporary("images")

    def _temporary(self, table: str) -> Iterator[Record]:
        query = f"SELECT * EXCLUDE (place, output) FROM {table} WHERE status = 'failed' ORDER BY place"
        for record in self._catalog.rows(query):
            reason = Reason(record["reason"])
            # Only the detail tells a robots.txt that could not be read from one that says no.
            if is_temporary(reason, record["http_status"]) and not (
                reason is Reason.ROBOTS and "robots.txt forbids" in record["detail"]
            ):
                yield record | {"input": orjson.loads(record["input"] or "null")}
