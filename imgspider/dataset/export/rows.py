"""The chosen pictures' records, in the order in which an export writes them."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import orjson

from imgspider.dataset.conditions import DescribedImages
from imgspider.dataset.export.samples import NUMBER_COLUMNS, TEXT_COLUMNS
from imgspider.extras import optional
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record

_ROWS_AT_ONCE = 50_000
_OFTEN_NULL = (
    *("license", "license_id", "license_source", "picture_kind", "caption", "alt", "other_inputs", "final_url"),
    *("creator", "texts", "pages", "text", "page_title", "heading", "language", "context"),
)
_OTHERS = """
    SELECT kept_id AS id, to_json(list(r.input ORDER BY r.id))::VARCHAR AS other_inputs
    FROM records_of r JOIN (SELECT id AS kept_id, row_key(input) AS own FROM chosen) USING (kept_id)
    WHERE row_key(r.input) NOT IN ('', own) GROUP BY kept_id"""


class ExportRows:
    """Adds the table `exported`. With a seed they are shuffled, or a shard would hold one site's pictures."""

    def __init__(self, catalog: Catalog, pictures: DescribedImages, seed: int | None, *, is_split: bool) -> None:
        self._catalog, self._pictures = catalog, pictures
        self._filled: dict[str, frozenset[tuple[str, ...]]] = {}
        splits = "JOIN (SELECT place, split FROM splits) USING (place)" if is_split else ", (SELECT '' AS split)"
        order = "page_url, url, id" if seed is None else f"split, md5('{seed}:' || id)"
        catalog.define(others=_OTHERS, exported=f"FROM chosen LEFT JOIN others USING (id) {splits} ORDER BY {order}")

    def splits(self) -> list[str]:
        return [split for (split,) in self._catalog.all("SELECT DISTINCT split FROM exported ORDER BY 1")]

    def count(self, split: str) -> int:
        return int(self._catalog.one("SELECT count(*) FROM exported WHERE $1 IN ('', split)", split))

    def of(self, split: str, *, is_typed: bool) -> Iterator[Record]:
        """An empty name stands for every split. Where a layout states no types, the first rows have to show them."""
        first = [] if is_typed else self._telling(split)
        places = {row["place"] for row in first}
        return chain(first, (self._conformed(row) for row in self._in_order("*", split) if row["place"] not in places))

    def _telling(self, split: str) -> list[Record]:
        often_null = ", ".join(f'"{name}"' for name in (*_OFTEN_NULL, *self._pictures.more_columns))
        best = _most_telling(self._in_order(f"place, input, {often_null}", split))
        self._filled[split], first = frozenset(best), dict(best.values())
        rows = self._catalog.rows("FROM exported WHERE place IN (SELECT unnest(?::BIGINT[]))", [*first])
        return sorted(map(self._conformed, rows), key=lambda row: -first[row["place"]])

    def _conformed(self, row: Record) -> Record:
        return row | {"input": self._pictures.inputs.conform(row["input"])}

    def types(self, more: Sequence[str]) -> dict[str, str]:
        """In SQL, of the columns that do not depend on the list."""
        own = {name: sql_type for name, sql_type, *_ in self._catalog.all("DESCRIBE exported")}
        usual = dict.fromkeys(TEXT_COLUMNS, "VARCHAR") | dict.fromkeys(NUMBER_COLUMNS, "BIGINT")
        return usual | {name: own[name] for name in more}

    @property
    def differ_in_types(self) -> bool:
        """Whether, of the splits that have been read, one has only nulls where another has values."""
        return len(set(self._filled.values())) > 1

    def shape(self, more: Sequence[str], *, for_sql: bool) -> Record:
        nested = {"texts": [{"text": "VARCHAR", "source": "VARCHAR"}], "pages": ["VARCHAR"]}
        return self.types(more) | nested | {"input": self._pictures.inputs.struct.shape(for_sql=for_sql)}

    def arrow_fields(self, more: Sequence[str]) -> list[Any]:
        arrow = optional("pyarrow", "parquet")
        schema = self._catalog.database.sql("FROM exported LIMIT 0").to_arrow_table().schema
        return [*map(schema.field, more), ("input", self._pictures.inputs.struct.as_arrow(arrow))]

    def _in_order(self, columns: str, split: str) -> Iterator[Record]:
        for start in range(0, self.count(""), _ROWS_AT_ONCE):
            query = f"SELECT {columns} FROM exported WHERE rowid >= $1 AND rowid < $2 AND $3 IN ('', split)"
            yield from self._catalog.rows(query, start, start + _ROWS_AT_ONCE, split)


def _most_telling(rows: Iterator[Record]) -> dict[tuple[str, ...], tuple[int, int]]:
    """Readers guess types from the first rows. For each field, the fullest row that has it, and how full that is."""
    best: dict[tuple[str, ...], tuple[int, int]] = {}
    for row in rows:
        filled = set(_filled(row | {"input": orjson.loads(row["input"] or "null")}, ()))
        for path in filled:
            if len(filled) > best.get(path, (0, 0))[1]:
                best[path] = row["place"], len(filled)
    return best


def _filled(value: object, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(value, dict | list):
        for name, each in value.items() if isinstance(value, dict) else (("", each) for each in value):
            yield from _filled(each, (*path, name))
    elif value is not None:
        yield path
