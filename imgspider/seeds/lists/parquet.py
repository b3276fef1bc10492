"""The rows of a Parquet file."""

import base64
import re
from collections.abc import Iterator
from typing import IO, Any

import orjson

from imgspider.extras import optional
from imgspider.seeds.lists.columns import SAMPLE_ROWS, Row, find_column, is_header, is_link

# Arrow's way to write a time, and the parts of it that ISO 8601 writes otherwise.
_IDLE_DIGITS = re.compile(r"\.0+(?!\d)|(?<=\.\d{6})000")
_MILLISECONDS = re.compile(r"\.\d{3}(?!\d)")
_ZONE = re.compile(r"(?<=:\d\d)((?:\.\d+)?[-+]\d\d)(\d\d)$")


def parquet_rows(file: IO[bytes], wanted: str | None) -> Iterator[Row]:
    arrow, parquet = optional("pyarrow", "parquet"), optional("pyarrow.parquet", "parquet")
    try:
        # With a buffer, a row group of a million rows is not read whole.
        table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names, column = table.schema_arrow.names, None
        for batch in table.iter_batches(2000, use_threads=False):
            cells = [_values(arrow, each) for each in batch.columns]
            column = _link_column(names, cells, wanted) if column is None else column
            links, others = cells.pop(column), names[:column] + names[column + 1 :]
            rows = orjson.loads(
                orjson.dumps([dict(zip(others, row, strict=True)) for row in zip(*cells, strict=True)], _as_text)
            )
            yield from map(Row, map(_as_link, links), rows or [None] * len(links))
    except (arrow.ArrowException, orjson.JSONEncodeError) as error:
        raise ValueError(f"is no readable Parquet file: {str(error).splitlines()[0].rstrip('.')}") from None


def _values(arrow: Any, column: Any) -> list[Any]:
    """Python's times end at the year 1 and at the microsecond, so Arrow writes them out."""
    if (as_text := _with_times_as_text(arrow, column.type)) == column.type:
        return list(column.to_pylist())
    return [_in_iso_8601(arrow, value, column.type) for value in column.cast(as_text).to_pylist()]


def _with_times_as_text(arrow: Any, kind: Any) -> Any:
    inner = [kind.field(at).with_type(_with_times_as_text(arrow, kind.field(at).type)) for at in range(kind.num_fields)]
    if _is_time(arrow, kind):
        return arrow.string()
    if all(field == kind.field(at) for at, field in enumerate(inner)):
        return kind
    if arrow.types.is_map(kind):
        return arrow.map_(*inner[0].type)
    return arrow.struct(inner) if arrow.types.is_struct(kind) else arrow.large_list(inner[0])


def _is_time(arrow: Any, kind: Any) -> bool:
    return bool(arrow.types.is_temporal(kind) and (not arrow.types.is_duration(kind) or kind.unit == "ns"))


def _in_iso_8601(arrow: Any, value: Any, kind: Any) -> Any:
    if value is None or not (kind.num_fields or _is_time(arrow, kind)):
        return value
    if arrow.types.is_duration(kind):
        return f"{value} ns"
    if isinstance(value, str):
        text = _MILLISECONDS.sub(r"\g<0>000", _IDLE_DIGITS.sub("", value.replace(" ", "T")))
        return _ZONE.sub(r"\1:\2", text.replace("Z", "+0000"))
    if isinstance(value, dict):
        return {field.name: _in_iso_8601(arrow, value[field.name], field.type) for field in kind}
    if isinstance(value, tuple):  # an entry of a map
        return [_in_iso_8601(arrow, each, field.type) for each, field in zip(value, kind, strict=True)]
    return [_in_iso_8601(arrow, each, kind.field(0).type) for each in value]


def _link_column(names: list[str], columns: list[list[Any]], wanted: str | None) -> int:
    rows = zip(*(column[:SAMPLE_ROWS] for column in columns), strict=True)
    cells = [[_as_link(value[:9000]) if isinstance(value, str | bytes) else "" for value in row] for row in rows]
    if not (wanted or any(map(is_header, names)) or any(is_link(cell) for row in cells for cell in row)):
        raise ValueError(f"has no column of links among {', '.join(names)}; name it with -a url_column")
    return find_column([names] if wanted else [names, *cells], wanted)[1]


def _as_link(value: object) -> str:
    """Older writers mark no column as text."""
    if isinstance(value, list):
        return " ".join(map(_as_link, value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value or "")


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
