"""State an export's types for Hugging Face datasets, which cannot guess those of a column that a split leaves null.

A shape is what DuckDB's `json_transform` takes: the name of an SQL type, a list of one shape, or a dict of shapes.
"""

from pathlib import Path
from typing import Any

import orjson

from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record
from imgspider.resolver.scratch import file_literal, quoted

TYPED_LISTING = "metadata.parquet"
_DTYPES = {"VARCHAR": "string", "BOOLEAN": "bool", "BIGINT": "int64", "UBIGINT": "uint64", "INTEGER": "int64"}


def webdataset_features(shape: Record, ending: str) -> list[Record]:
    members = [{"name": ending, "dtype": "image"}, {"name": "json", **_feature(shape)}]
    return [*members, *({"name": name, "dtype": "string"} for name in ("txt", "__key__", "__url__"))]


def _feature(shape: Any) -> Record:
    if isinstance(shape, dict):
        return {"struct": [{"name": name, **_feature(each)} for name, each in shape.items()]}
    if isinstance(shape, list):
        element = _feature(shape[0])
        return {"list": element.get("dtype") or element.get("struct") or element}
    return {"dtype": _DTYPES.get(shape, "float64")}


def typed_listing(catalog: Catalog, listing: Path, shape: Record) -> Path:
    """An image folder's types are read from its listings alone, and JSON has no type for null."""
    lines = f"read_ndjson_objects({file_literal(listing)}, maximum_object_size = {1 << 26})"
    rows = catalog.database.sql(
        f"SELECT unnest(json_transform(json, {quoted(orjson.dumps(shape).decode())})) FROM {lines}"
    )
    rows.write_parquet(str(file := listing.with_name(TYPED_LISTING)))
    return file
