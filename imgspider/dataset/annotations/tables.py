"""The columns as they are stored: Parquet files in an output's `annotations/`, with a row for each picture's bytes."""

import time
import uuid
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from imgspider.reasons import SetupError
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record
from imgspider.resolver.scratch import scratch_database
from imgspider.storage.locations import Location

ANNOTATIONS_VERSION = 1
FOLDER, _MANIFEST = "annotations", "manifest.json"
# For each table, what tells its rows apart beside `sha256`, and its other columns.
_TABLES: dict[str, tuple[tuple[str, ...], dict[str, str]]] = {
    "pictures": (("model",), {"picture_kind": "VARCHAR", "sharpness": "DOUBLE"}),
    "texts": (("model", "text_md5"), {"text_score": "DOUBLE"}),
    "scores": (("model",), {"scores": "FLOAT[]"}),
    "matches": ((), {"others": "VARCHAR[]"}),
    "groups": ((), {"group": "VARCHAR", "first_group": "VARCHAR"}),
}


@dataclass
class Manifest:
    model: str | None = None
    classifiers: dict[str, Record] = field(default_factory=dict)  # for each column, its `model` and `labels`
    # Outputs that have the same one have been searched for each other's variants.
    comparison: str | None = None
    annotations_version: int = ANNOTATIONS_VERSION

    def write(self, home: Location) -> None:
        (home / FOLDER / _MANIFEST).write(orjson.dumps(self, option=orjson.OPT_INDENT_2))


def manifest_in(home: Location) -> Manifest | None:
    if not (file := home / FOLDER / _MANIFEST).is_file():
        return None
    try:
        if (stored := orjson.loads(file.read()))["annotations_version"] > ANNOTATIONS_VERSION:
            raise SetupError(f"{file} was written by a newer imgspider; upgrade to read it.")
        return Manifest(**stored)
    except (ValueError, KeyError, TypeError):
        raise SetupError(f"{file} is damaged; delete it, and run: imgspider annotate {home}") from None


def merged_manifest(places: Sequence[Location]) -> Manifest:
    """The last place decides."""
    merged = Manifest()
    for each in filter(None, map(manifest_in, places)):
        merged.model, merged.classifiers = each.model, merged.classifiers | each.classifiers
    return merged


class Tables:
    """Adds a view `known_NAME` for each table, with the latest word from any of `places`.

    A row is written to the home of its picture, as the table `wanted` has it.
    """

    def __init__(self, catalog: Catalog, places: Sequence[Location]) -> None:
        self._catalog, self._places = catalog, places
        self._unsaved: dict[str, list[Record]] = {name: [] for name in _TABLES}
        for name, (key, _) in _TABLES.items():
            declared = ", ".join(f'"{column}" {sql_type}' for column, sql_type in _columns(name).items())
            catalog.all(f"CREATE OR REPLACE TABLE stored_{name} (home INTEGER, {declared})")
            catalog.all(
                f"CREATE OR REPLACE VIEW known_{name} AS SELECT * EXCLUDE (home) FROM stored_{name} "
                f"QUALIFY row_number() OVER (PARTITION BY {', '.join(('sha256', *key))} ORDER BY written DESC) = 1"
            )
            for number, place in enumerate(places):
                for file in _files(place, name):
                    catalog.load_parquet(f"stored_{name}", number, file)

    def add(self, name: str, row: Record) -> None:
        self._unsaved[name].append(row)

    def save(self) -> None:
        for name, rows in self._unsaved.items():
            if rows:
                self.save_rows(name, rows)
                rows.clear()

    def save_rows(self, name: str, rows: Iterable[Record]) -> None:
        run, now = self._catalog.all, {"written": time.time_ns()}
        self._catalog.create_table("new_rows", _columns(name), (row | now for row in rows))
        run("CREATE OR REPLACE TABLE placed AS SELECT home, new_rows.* FROM new_rows JOIN wanted USING (sha256)")
        for (home,) in run("SELECT DISTINCT home FROM placed"):
            self._write(name, home, f"SELECT * EXCLUDE (home) FROM placed WHERE home = {home}")
        run(f"INSERT INTO stored_{name} FROM placed")

    def gather(self, home: int) -> None:
        """Into one file a table, with what other nights knew, so that those can be deleted."""
        for name in _TABLES:
            own = f"SELECT * EXCLUDE (home) FROM stored_{name} WHERE home = {home}"
            # A picture that has gone may come back, and has then not been compared with those that came meanwhile.
            earlier = f"UNION SELECT sha256 FROM ({own})" * (name != "matches")
            of_its_images = (
                f"FROM known_{name} WHERE sha256 IN (SELECT sha256 FROM wanted WHERE home = {home} {earlier})"
            )
            differences = f"({of_its_images} EXCEPT {own}) UNION ALL ({own} EXCEPT {of_its_images})"
            files = _files(self._places[home], name)
            if len(files) > 1 or self._catalog.one(f"SELECT count(*) FROM ({differences})"):
                self._write(name, home, of_its_images)
                for file in files:
                    file.delete()

    def _write(self, name: str, home: int, query: str) -> None:
        self._catalog.database.sql(query).write_parquet(str(file := self._catalog.scratch / "rows.parquet"))
        (self._places[home] / FOLDER / f"{name}.{uuid.uuid4().hex}.parquet").write(file)


def remove_from_tables(home: Location, hashes: Collection[str]) -> None:
    if not (files := [(name, file) for name in _TABLES for file in _files(home, name)]):
        return
    with scratch_database() as (database, scratch):
        database.execute("CREATE TABLE gone AS SELECT unnest(?::VARCHAR[]) AS sha256", [list(hashes)])
        for name, file in files:
            (before := Path(scratch, "before.parquet")).write_bytes(file.read())
            others = "REPLACE ([each FOR each IN others IF NOT list_contains($2, each)] AS others)" * (
                name == "matches"
            )
            query = f"SELECT * {others} FROM read_parquet($1) ANTI JOIN gone USING (sha256)"
            values = [str(before), list(hashes)] if others else [str(before)]
            database.sql(query, params=values).write_parquet(str(after := scratch / "after.parquet"))
            file.write(after)


def _columns(name: str) -> dict[str, str]:
    key, others = _TABLES[name]
    return dict.fromkeys(("sha256", *key), "VARCHAR") | others | {"written": "BIGINT"}


def _files(home: Location, name: str) -> list[Location]:
    return [each for each in (home / FOLDER).children()[0] if each.name.startswith(f"{name}.")]
