"""The records of some outputs as tables in DuckDB, which works on disk when they outgrow its memory.

`all_previews` and `all_images` hold every line. `previews` and `images` hold the one record that counts for each id.
"""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import duckdb
import orjson

from imgspider.dataset.output import Output, Record, in_store, schema_of, warn
from imgspider.dataset.scratch import lines_query, scratch_database
from imgspider.reasons import ROBOTS_FORBID, SetupError
from imgspider.record_format import RECORD_FILES, SCHEMA_VERSION
from imgspider.storage.locations import Location

_SQL_TYPES = {"integer": "BIGINT", "number": "DOUBLE", "boolean": "BOOLEAN", "array": "JSON", "object": "JSON"}
# What was had stays had when a later request fails, unless it is gone or forbidden.
_SETTLES = (
    f"(status <> 'failed' OR http_status IN (404, 410) OR reason = 'opted_out' OR contains(detail, '{ROBOTS_FORBID}'))"
)
_DAMAGED = (
    "path IS NOT NULL AND NOT regexp_full_match(concat_ws(' ', id, sha256, phash, format, width, height), "
    "'[0-9a-f]{32} [0-9a-f]{64} [0-9a-f]{16} [a-z]+ [1-9]\\d* [1-9]\\d*')"
)


@cache
def columns_of(record_type: str) -> dict[str, str]:
    def sql_type(described: dict[str, Any]) -> str:
        named = described.get("type", "integer" if isinstance(described.get("const"), int) else "string")
        return _SQL_TYPES.get(named if isinstance(named, str) else named[0], "VARCHAR")

    return {name: sql_type(each) for name, each in schema_of(record_type)["properties"].items()}


class Catalog:
    def __init__(self, outputs: Sequence[Output]) -> None:
        self.outputs, self.homes = outputs, list(dict.fromkeys(each.home for each in outputs))
        self._held = contextlib.ExitStack()
        self.database, self.scratch = self._held.enter_context(scratch_database())
        self._stores: dict[int, list[Location]] = {}
        for record_type in RECORD_FILES:
            self._load(record_type)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._held.close()

    def rows(self, query: str, *values: object) -> Iterator[Record]:
        with self.database.cursor() as cursor:
            names = [each[0] for each in cursor.execute(query, values).description]
            while batch := cursor.fetchmany(256):
                yield from (dict(zip(names, row, strict=True)) for row in batch)

    def all(self, query: str, *values: object) -> list[tuple[Any, ...]]:
        return self.database.execute(query, values).fetchall()

    def one(self, query: str, *values: object) -> Any:
        return next(iter(self.all(query, *values)), [None])[0]

    def stores(self, output: int) -> list[Location]:
        if output not in self._stores:
            self._stores[output] = list(dict.fromkeys(self.outputs[output].stores()))
        return self._stores[output]

    def store_of(self, output: int, path: str) -> Location:
        """The store that has the file. An `unchanged` record's may be that of an earlier output."""
        own = self.stores(output)
        if in_store(own[0], path).is_file():
            return own[0]
        for number in (output, *range(len(self.outputs))):
            for store in list(self.stores(number)):
                if in_store(store, path).is_file():
                    if own[0] != store:
                        self._stores[output] = [store, *(each for each in own if each != store)]
                    return store
        raise SetupError(
            f"{in_store(own[0], path)} is missing. If the images are elsewhere, name their folder with "
            "--store; if an earlier run stored this one, add that run's output."
        )

    def has_file(self, record: Record) -> bool:
        with contextlib.suppress(SetupError):
            return bool(self.store_of(record["output"], record["path"]))
        return False

    def file(self, record: Record, field: str = "path") -> Location:
        return in_store(self.store_of(record["output"], record[field]), record[field])

    def create_table(self, name: str, columns: dict[str, str], rows: Iterable[Record]) -> None:
        """Through a file, which is many times faster than inserting."""
        with (file := self.scratch / f"{name}.jsonl").open("wb") as lines:
            lines.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
        self.all(
            f"CREATE OR REPLACE TABLE {name} AS FROM read_ndjson(?, columns=?, maximum_object_size=100000000)",
            str(file),
            columns,
        )
        file.unlink()

    def load_side_file(self, table: str, name: str, structure: dict[str, Any]) -> None:
        """From every output that has one. A line that a kill has torn is left out."""
        fields = f"json_transform(line, '{orjson.dumps(structure | {'schema_version': 'BIGINT'}).decode()}')"
        blank = f"SELECT {fields} AS r FROM (SELECT '{{}}' AS line)"
        self.all(f"CREATE TABLE {table} AS SELECT 0 AS output, r.* FROM ({blank}) LIMIT 0")
        for number, output in enumerate(self.outputs):
            if not (file := output.folder / name).is_file():
                continue
            with self._lines_of(file) as (path, lines):
                try:
                    self.all(
                        f"INSERT INTO {table} SELECT ?, r.* FROM (SELECT {fields} AS r FROM (SELECT CASE WHEN "
                        f"json_valid(line) THEN line END AS line FROM {lines})) WHERE r IS NOT NULL",
                        *(number, _without_wildcards(path)),
                    )
                except duckdb.InvalidInputException:
                    raise SetupError(f"{file}: expected one JSON record to a line, in UTF-8.") from None
            if self.one(f"SELECT max(schema_version) > ? FROM {table}", SCHEMA_VERSION):
                raise SetupError(f"{file} is from a newer imgspider; upgrade to read it.")

    def load_parquet(self, table: str, number: int, file: Location) -> None:
        """The number goes into the table's first column."""
        try:
            with self._on_disk(file) as path:
                query = f"INSERT INTO {table} SELECT ?, * FROM read_parquet(?, hive_partitioning = false)"
                self.all(query, number, _without_wildcards(path))
        except duckdb.Error:
            raise SetupError(f"{file} is damaged; delete it, and run the command that made it again.") from None

    @contextlib.contextmanager
    def _on_disk(self, file: Location) -> Iterator[Path]:
        """A copy from S3 goes once it is read, or a cluster's parts would all lie in the scratch folder at once."""
        yield (path := file.fetched(self.scratch))
        if not file.local:
            path.unlink()

    @contextlib.contextmanager
    def _lines_of(self, file: Location) -> Iterator[tuple[Path, str]]:
        """A local copy, and the query for its lines."""
        with self._on_disk(file) as path, path.open("rb") as read:
            yield path, lines_query(max(map(len, read), default=0))

    def _load(self, record_type: str) -> None:
        table, columns = f"{record_type}s", columns_of(record_type)
        declared = ", ".join(f'"{name}" {sql_type}' for name, sql_type in columns.items())
        self.all(f"CREATE TABLE all_{table} (output INTEGER, fault VARCHAR, {declared})")
        for number, output in enumerate(self.outputs):
            if (file := output.folder / RECORD_FILES[record_type]).is_file():
                with self._lines_of(file) as (path, lines):  # whole lines are read, so that a bad one can be named
                    self._load_file(record_type, number, file, path, lines)
        if record_type == "image" and (url := self.one(f"SELECT url FROM all_images WHERE {_DAMAGED} LIMIT 1")):
            raise SetupError(f"The record of {url} has a damaged id, hash or size.")
        self.all(
            f"CREATE TABLE chosen_{table} AS SELECT rowid AS place FROM all_{table} QUALIFY row_number() OVER "
            f"(PARTITION BY id ORDER BY coalesce({_SETTLES}, false) DESC, fetched_at DESC, rowid DESC) = 1"
        )
        self.all(
            f"CREATE VIEW {table} AS SELECT rowid AS place, * EXCLUDE (fault) FROM all_{table} "
            f"WHERE rowid IN (SELECT place FROM chosen_{table})"
        )

    def _load_file(self, record_type: str, number: int, file: Location, path: Path, lines: str) -> None:
        structure, required = orjson.dumps(columns_of(record_type)).decode(), schema_of(record_type)["required"]
        try:
            self.all(
                f"INSERT INTO all_{record_type}s SELECT ?, CASE WHEN r.type IS DISTINCT FROM ? OR r.schema_version > ? "
                "OR NOT list_has_all(json_keys(object), ?) THEN 'yes' END, r.* FROM "
                f"(SELECT object, json_transform(object, '{structure}') AS r FROM (SELECT CASE WHEN json_valid(line) "
                f"THEN line END AS object FROM {lines} WHERE trim(line, e' \\t\\r') <> ''))",
                *(number, record_type, SCHEMA_VERSION, required, _without_wildcards(path)),
            )
        except duckdb.InvalidInputException:
            _find_fault(path, str(file), record_type)
            raise SetupError(f"{file}: expected one JSON record to a line, in UTF-8.") from None
        if self.one(f"SELECT count(*) FROM all_{record_type}s WHERE fault IS NOT NULL"):
            _find_fault(path, str(file), record_type)
            self.all(f"DELETE FROM all_{record_type}s WHERE fault IS NOT NULL")


def _without_wildcards(path: Path) -> str:
    return "".join(f"[{each}]" if each in "*?[" else each for each in str(path.absolute()))


def _find_fault(path: Path, name: str, record_type: str) -> None:
    """Raises SetupError, unless the fault is only an unfinished last line."""
    required = frozenset(schema_of(record_type)["required"])
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as lines:
        for number, line in enumerate(lines, 1):
            where = f"{name}, line {number}"
            try:
                record = orjson.loads(line) if line.strip() else None
            except ValueError:
                if line.endswith("\n") or not line.startswith("{"):
                    raise SetupError(f"{where}: expected one JSON record to a line, in UTF-8.") from None
                return warn(f"{name}: the last line is unfinished, and is left out.")
            if not line.strip():
                continue
            if not isinstance(record, dict) or record.get("type") != record_type:
                raise SetupError(f"{where}: this is no {record_type} record.")
            if isinstance(version := record.get("schema_version"), int) and version > SCHEMA_VERSION:
                raise SetupError(f"{where}: schema_version {version} is from a newer imgspider; upgrade to read it.")
            if missing := required - record.keys():
                raise SetupError(f"{where}: the record lacks {', '.join(sorted(missing))}.")
    return None
