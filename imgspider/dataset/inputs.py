"""A list's own columns in SQL, and a user's condition, which may name them."""

import re

import duckdb
import orjson

from imgspider.dataset.catalog import Catalog
from imgspider.reasons import SetupError

_CAPTION_COLUMN = re.compile(r"captions?|te?xt|alt(?:[_ ]?text)?|description", re.I)
_UNUSABLE_TYPES = {"NULL": "VARCHAR", "JSON": "VARCHAR", "HUGEINT": "BIGINT"}


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def member(name: str) -> str:
    """SQL for one column of the untyped `input`."""
    return f"json_extract(input, {quoted('/' + name.replace('~', '~0').replace('/', '~1'))})"


def input_types(catalog: Catalog, table: str) -> dict[str, object]:
    """Each column's type. One row of each shape is looked at, since DuckDB would hold all that it is given."""
    rows = f"{table} WHERE json_type(input) = 'OBJECT'"
    shapes = f"SELECT any_value(input) AS input FROM {rows} GROUP BY json_structure(input)"
    found = _usable(orjson.loads(catalog.one(f"SELECT json_group_structure(input) FROM ({shapes})") or "{}"))
    return found if isinstance(found, dict) else {}


def _usable(found: object) -> object:
    if isinstance(found, dict):
        return {name: _usable(each) for name, each in found.items()}
    return list(map(_usable, found)) if isinstance(found, list) else _UNUSABLE_TYPES.get(str(found), found)


def typed_input(catalog: Catalog, table: str) -> str:
    """SQL for `input` as a struct. Its names ignore case and cannot be empty, so such a column gets its number."""
    fields: dict[str, object] = {}
    source, types = "input", input_types(catalog, table)
    for number, (name, sql_type) in enumerate(types.items(), 1):
        if not name or name.lower() in map(str.lower, fields):
            given, name = name, f"{name or 'column'}_{number}"
            while name.lower() in map(str.lower, types):
                name += "_"
            source = f"json_merge_patch({source}, json_object({quoted(name)}, {member(given)}))"
        fields[name] = sql_type
    return f"json_transform({source}, {quoted(orjson.dumps(fields).decode())})" if fields else "NULL::VARCHAR"


def caption_column(names: list[str], wanted: str | None = None) -> str | None:
    if wanted and wanted not in names:
        raise SetupError(
            f"--caption-column {wanted}: the list had no such column, only: {', '.join(names) or 'links'}."
        )
    likely = sorted(filter(_CAPTION_COLUMN.fullmatch, names), key=lambda name: "ctad".index(name[0].lower()))
    return wanted or next(iter(likely), None)


def choose(catalog: Catalog, table: str, input_sql: str, condition: str | None) -> None:
    """Adds the table `chosen`: the places of the rows that meet a user's condition."""
    _create(catalog, f"SELECT * REPLACE ({input_sql} AS input) FROM {table}", condition, "place", "chosen")


def choose_by_other_rows(catalog: Catalog, input_sql: str, condition: str) -> None:
    """A picture is chosen if any row that asked for it meets the condition, and is then exported as that row's."""
    rows = (
        "SELECT k.* REPLACE (c.input AS input), c.place AS copy_place FROM copies JOIN images c USING (id) JOIN kept k "
        "ON k.id = kept_id WHERE json_type(c.input) = 'OBJECT' AND k.place NOT IN (SELECT place FROM chosen)"
    )
    _create(
        catalog, f"SELECT * REPLACE ({input_sql} AS input) FROM ({rows})", condition, "place, copy_place", "matches"
    )
    catalog.all("CREATE TABLE swaps AS SELECT place, min(copy_place) AS other FROM matches GROUP BY place")
    catalog.all("INSERT INTO chosen SELECT place FROM swaps")
    catalog.all("INSERT INTO swaps SELECT other, place FROM swaps")
    catalog.all(
        "UPDATE all_images SET input = new.input FROM (SELECT place, input FROM swaps JOIN all_images a "
        "ON a.rowid = other) AS new WHERE all_images.rowid = new.place"
    )


def _create(catalog: Catalog, query: str, condition: str | None, columns: str, table: str) -> None:
    try:
        rows = catalog.database.sql(query)
        (rows.filter(condition) if condition else rows).select(columns).create(table)
    except duckdb.Error as error:
        subject = f"--where {condition!r}" if condition else "The list's columns cannot be read"
        raise SetupError(f"{subject}: {' '.join(str(error).split('LINE ')[0].split())}") from None
