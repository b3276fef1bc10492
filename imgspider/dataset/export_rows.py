"""The chosen pictures' records, in the order in which an export writes them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import orjson

from imgspider.dataset.catalog import Catalog
from imgspider.dataset.conditions import PictureRows
from imgspider.dataset.output import Record
from imgspider.dataset.samples import NUMBER_COLUMNS, TEXT_COLUMNS
from imgspider.extras import optional

_ROWS_AT_ONCE = 50_000
_OFTEN_NULL = (
    *("license", "license_id", "license_source", "picture_kind", "caption", "alt", "other_inputs", "final_url"),
    *("creator", "texts", "pages"),
)
_OTHERS = """
    CREATE TABLE others AS SELECT kept_id AS id, to_json(list(input))::VARCHAR AS other_inputs FROM copies
    JOIN images USING (id) WHERE json_type(input) = 'OBJECT' AND input IS DISTINCT FROM
    (SELECT input FROM kept WHERE kept.id = kept_id) GROUP BY kept_id"""
_DESCRIBED = """
    FROM (SELECT rowid AS place, * EXCLUDE (creator) FROM all_images) SEMI JOIN chosen USING (place)
    JOIN details USING (id) LEFT JOIN others USING (id)"""


class ExportRows:
    """Adds the table `exported`. With a seed they are shuffled, or a shard would hold one site's pictures."""

    def __init__(self, catalog: Catalog, pictures: PictureRows, seed: int | None, *, is_split: bool) -> None:
        self._catalog, self._pictures = catalog, pictures
        sides = "JOIN (SELECT place, split FROM sides) USING (place)" if is_split else ", (SELECT '' AS split)"
        order = "place" if seed is None else f"split, md5('{seed}:' || id)"
        catalog.all(_OTHERS)
        catalog.all(f"CREATE TABLE exported AS FROM ({pictures.completed(_DESCRIBED)}) {sides} ORDER BY {order}")

    def sides(self) -> list[str]:
        return [side for (side,) in self._catalog.all("SELECT DISTINCT split FROM exported ORDER BY 1")]

    def count(self, side: str) -> int:
        return int(self._catalog.one("SELECT count(*) FROM exported WHERE $1 IN ('', split)", side))

    def of(self, side: str, *, is_typed: bool) -> Iterator[Record]:
        """An empty name stands for every side. Where a layout states no types, the first rows have to show them."""
        first = self._telling(side)
        if side and first and not is_typed:
            filled = {path for row in first for path in _filled(row, ())}
            for example in self._telling_of_all:
                first[0] = _with_blanks(first[0], example, (), filled)
        places = {row["place"] for row in first}
        return chain(first, (self._conformed(row) for row in self._in_order("*", side) if row["place"] not in places))

    @cached_property
    def _telling_of_all(self) -> list[Record]:
        return self._telling("")

    def _telling(self, side: str) -> list[Record]:
        often_null = ", ".join(f'"{name}"' for name in (*_OFTEN_NULL, *self._pictures.columns.names))
        first = _most_telling(self._in_order(f"place, input, {often_null}", side))
        rows = self._catalog.rows("FROM exported WHERE place IN (SELECT unnest(?::BIGINT[]))", [*first])
        return sorted(map(self._conformed, rows), key=lambda row: -first[row["place"]])

    def _conformed(self, row: Record) -> Record:
        return row | {"input": self._pictures.inputs.conform(row["input"])}

    def types(self, more: Sequence[str]) -> dict[str, str]:
        """In SQL, of the columns that do not depend on the list."""
        own = {name: sql_type for name, sql_type, *_ in self._catalog.all("DESCRIBE exported")}
        usual = dict.fromkeys(TEXT_COLUMNS, "VARCHAR") | dict.fromkeys(NUMBER_COLUMNS, "BIGINT")
        return usual | {name: own[name] for name in more}

    def arrow_fields(self, more: Sequence[str]) -> list[Any]:
        arrow = optional("pyarrow", "parquet")
        schema = self._catalog.database.sql("FROM exported LIMIT 0").to_arrow_table().schema
        return [*map(schema.field, more), ("input", self._pictures.inputs.struct.as_arrow(arrow))]

    def _in_order(self, columns: str, side: str) -> Iterator[Record]:
        for start in range(0, self.count(""), _ROWS_AT_ONCE):
            query = f"SELECT {columns} FROM exported WHERE rowid >= $1 AND rowid < $2 AND $3 IN ('', split)"
            yield from self._catalog.rows(query, start, start + _ROWS_AT_ONCE, side)


def _most_telling(rows: Iterator[Record]) -> dict[int, int]:
    """Readers guess types from the first rows. For each field, the fullest row that has it, and how full that is."""
    best: dict[tuple[str, ...], tuple[int, int]] = {}
    for row in rows:
        filled = set(_filled(row | {"input": orjson.loads(row["input"] or "null")}, ()))
        for path in filled:
            if len(filled) > best.get(path, (0, 0))[1]:
                best[path] = row["place"], len(filled)
    return dict(best.values())


def _filled(value: object, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if isinstance(value, dict | list):
        for name, each in value.items() if isinstance(value, dict) else (("", each) for each in value):
            yield from _filled(each, (*path, name))
    elif value is not None:
        yield path


def _with_blanks(own: Any, example: Any, path: tuple[str, ...], filled: set[tuple[str, ...]]) -> Any:
    """An empty value of the example's type for each field that the whole split lacks, since splits must agree."""
    if filled.issuperset(_filled(example, path)):
        return own
    if isinstance(example, dict):
        own = own or dict.fromkeys(example)
        return {name: _with_blanks(each, example.get(name), (*path, name), filled) for name, each in own.items()}
    if isinstance(example, list):
        return own or [_with_blanks(None, next(filter(None, example), example[0]), (*path, ""), filled)]
    return type(example)()
