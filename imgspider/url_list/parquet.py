"""The rows of a Parquet file."""

import base64
from collections.abc import Iterator
from typing import IO

import orjson

from imgspider.extras import optional
from imgspider.url_list.columns import SAMPLE_ROWS, Row, find_column, is_header, is_link


def parquet_rows(file: IO[bytes], wanted: str | None) -> Iterator[Row]:
    arrow, parquet = optional("pyarrow", "parquet"), optional("pyarrow.parquet", "parquet")
    try:
        # With a buffer, a row group of a million rows is not read whole.
        table = parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        names, column = table.schema_arrow.names, None
        for batch in table.iter_batches(2000, use_threads=False):
            rows = orjson.loads(orjson.dumps(batch.to_pylist(), _as_text))
            column = column or _link_column(names, rows[:SAMPLE_ROWS], wanted)
            for row in rows:
                yield Row(str(row.pop(column) or ""), row or None)
    except (arrow.ArrowException, orjson.JSONEncodeError) as error:
        raise ValueError(f"is no readable Parquet file: {str(error).splitlines()[0].rstrip('.')}") from None


def _link_column(names: list[str], rows: list[dict[str, object]], wanted: str | None) -> str:
    cells = [[value if isinstance(value, str) else "" for value in row.values()] for row in rows]
    if not (wanted or any(map(is_header, names)) or any(is_link(cell) for row in cells for cell in row)):
        raise ValueError(f"has no column of links among {', '.join(names)}; name it with -a url_column")
    return names[find_column([names] if wanted else [names, *cells], wanted)[1]]


def _as_text(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
