"""What some outputs hold, as tables in DuckDB, which works on disk when they outgrow its memory.

`all_previews` and `all_images` have every line, each with its `place`.
"""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import duckdb
import orjson

from imgspider.reasons import SetupError, was_retryable
from imgspider.record_format import RECORD_FILES, SCHEMA_VERSION
from imgspider.resolver.outputs import Output, Record, in_store, schema_of, warn
from imgspider.resolver.scratch import file_literal, lines_query, quoted, scratch_database
from imgspider.storage.locations import Location

_SQL_TYPES = {"integer": "BIGINT", "number": "DOUBLE", "boolean": "BOOLEAN", "array": "JSON", "object": "JSON"}
_DAMAGED = (
    "path IS NOT NULL AND NOT regexp_full_match(concat_ws(' ', id, sha256, phash, format, width, height), "
    "'[0-9a-f]{32} [0-9a-f]{64} [0-9a-f]{16} [a-z]+ [1-9]\\d* [1-9]\\d*')"
)
_FAILURE = "json_array(reason, http_status, if(reason = 'robots', detail, NULL))::VARCHAR"


@cache
def columns_of(record_type: str) -> dict[str, str]:
    def sql_type(described: dict[str, Any]) -> str:
        named = described.get("type", "integer" if isinstance(described.get("const"), int) else "string")
        return _SQL_TYPES.get(named if isinstance(named, str) else named[0], "VARCHAR")

    return {name: sql_type(each) for name, each in schema_of(record_type)["properties"].items()}


def line_marker(crawl_id: str) -> bytes:
    """What every line of that run has in it."""
    return b'"crawl_id":' + orjson.dumps(crawl_id)


class Catalog:
    def __init__(self, outputs: Sequence[Output], crawl_id: str | None = None) -> None:
        """With a `crawl_id`, that run's lines are taken as its pipelines left them, and the others are passed over."""
        self.outputs, self.homes = outputs, list(dict.fromkeys(each.home for each in outputs))
        self.crawl_id, self.has_other_runs = crawl_id, False
        self._stores: dict[int, list[Location]] = {}
        with contextlib.ExitStack() as stack:
            self.database, self.scratch = stack.enter_context(scratch_database())
            for record_type in RECORD_FILES:
                self._load(record_type)
            self._stack = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        self._stack.__exit__(kind, error, at)

    def define(self, **queries: str) -> None:
        """Add a table for each, in this order."""
        for name, query in queries.items():
            self.database.execute(f"CREATE TABLE {name} AS {query}")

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

    def find_store(self, output: int, path: str) -> Location | None:
        """The store that has the file. An `unchanged` record's may be that of an earlier output."""
        own = self.stores(output)
        found = next((store for store in own if in_store(store, path).is_file()), None)
        return found or next(
            (each for each in self.all_stores if each not in own and in_store(each, path).is_file()), None
        )

    @cached_property
    def all_stores(self) -> list[Location]:
        return list(dict.fromkeys(store for number in range(len(self.outputs)) for store in self.stores(number)))

    def store_of(self, output: int, path: str) -> Location:
        if store := self.find_store(output, path):
            return store
        raise SetupError(
            f"{in_store(self.stores(output)[0], path)} is missing. If the images are elsewhere, name their folder with "
            "--store; if an earlier run stored this one, add that run's output."
        )

    def file(self, record: Record, field: str = "path") -> Location:
        return in_store(self.store_of(record["output"], record[field]), record[field])

    def create_table(self, name: str, columns: Mapping[str, str], rows: Iterable[Record]) -> None:
        """Through a file, which is many times faster than inserting."""
        with (file := self.scratch / f"{name}.jsonl").open("wb") as lines:
            longest = max((lines.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE)) for row in rows), default=0)
        declared = ", ".join(f'"{column}" {sql_type}' for column, sql_type in columns.items())
        self.all(f"CREATE OR REPLACE TABLE {name} ({declared})")
        if longest:
            types = ", ".join(f"{quoted(column)}: {quoted(sql_type)}" for column, sql_type in columns.items())
            options = f"columns={{{types}}}, maximum_object_size={max(1 << 20, 2 * longest)}"
            self.all(f"INSERT INTO {name} FROM read_ndjson({file_literal(file)}, {options})")
        file.unlink()

    def load_side_file(self, table: str, name: str, structure: Mapping[str, Any]) -> None:
        """From every output that has one. A line that a kill has torn is left out."""
        types = quoted(orjson.dumps({**structure, "schema_version": "BIGINT"}).decode())
        self.all(
            f"CREATE TABLE {table} AS SELECT 0 AS output, r.* FROM (SELECT json_transform('{{}}', {types}) r) LIMIT 0"
        )
        for number, file, _, lines in self._files(name):
            try:
                self.all(
                    f"INSERT INTO {table} SELECT {number}, r.* FROM (SELECT json_transform(CASE WHEN json_valid(line) "
                    f"THEN line END, {types}) AS r FROM {lines}) WHERE r IS NOT NULL"
                )
            except duckdb.InvalidInputException:
                raise SetupError(f"{file}: expected one JSON record to a line, in UTF-8.") from None
            if self.one(f"SELECT max(schema_version) > {SCHEMA_VERSION} FROM {table} WHERE output = {number}"):
                raise SetupError(f"{file} is from a newer imgspider; upgrade to read it.")

    def load_parquet(self, table: str, number: int, file: Location) -> None:
        """The number goes into the table's first column."""
        try:
            with self._on_disk(file) as path:
                source = f"read_parquet({file_literal(path)}, hive_partitioning = false)"
                self.all(f"INSERT INTO {table} SELECT {number}, * FROM {source}")
        except duckdb.Error:
            raise SetupError(f"{file} is damaged; delete it, and run the command that made it again.") from None

    @contextlib.contextmanager
    def _on_disk(self, file: Location) -> Iterator[Path]:
        """A copy from S3 goes once it is read, or a cluster's parts would all lie in the scratch folder at once."""
        yield (path := file.fetched(self.scratch))
        if not file.local:
            path.unlink()

    def _files(self, name: str) -> Iterator[tuple[int, Location, Path, str]]:
        """For each output that has the file: its number, the file, a local copy, and the query for its lines."""
        marker = line_marker(self.crawl_id) if self.crawl_id else b""
        for number, output in enumerate(self.outputs):
            if not (file := output.folder / name).is_file():
                continue
            with self._on_disk(file) as path, path.open("rb") as lines:
                longest, is_ours = 0, True
                for line in lines:
                    longest, is_ours = max(longest, len(line)), is_ours and marker in line
                if not is_ours:
                    self.has_other_runs, _ = True, lines.seek(0)
                    with (path := self.scratch / "own").open("wb") as own:
                        own.writelines(line for line in lines if marker in line)
                if longest:
                    yield number, file, path, lines_query(path, longest)

    def _load(self, record_type: str) -> None:
        """Whole lines are read, so that a bad one can be named."""
        table, columns = f"{record_type}_lines", columns_of(record_type)
        declared = ", ".join(f'"{name}" {sql_type}' for name, sql_type in columns.items())
        self.all(f"CREATE TABLE {table} (output INTEGER, is_faulty BOOLEAN, {declared})")
        required = ", ".join(map(quoted, ["id"] if self.crawl_id else schema_of(record_type)["required"]))
        for number, file, path, lines in self._files(RECORD_FILES[record_type]):
            try:
                self.all(
                    f"INSERT INTO {table} SELECT {number}, coalesce(r.type <> '{record_type}' OR r.schema_version > "
                    f"{SCHEMA_VERSION} OR NOT list_has_all(json_keys(object), [{required}]), r.type IS NULL), r.* FROM "
                    f"(SELECT object, json_transform(object, '{orjson.dumps(columns).decode()}') AS r FROM "
                    f"(SELECT if(json_valid(line), line, NULL) AS object FROM {lines} "
                    "WHERE trim(line, e' \\t\\r') <> ''))"
                )
            except duckdb.InvalidInputException:
                _find_fault(path, str(file), record_type)
                raise SetupError(f"{file}: expected one JSON record to a line, in UTF-8.") from None
            if not self.crawl_id and self.one(f"SELECT bool_or(is_faulty) FROM {table} WHERE output = {number}"):
                _find_fault(path, str(file), record_type)
        self._add_view(record_type)
        if record_type == "image" and not self.crawl_id:
            for (url,) in self.all(f"SELECT url FROM all_images WHERE {_DAMAGED} LIMIT 1"):
                raise SetupError(f"The record of {url} has a damaged id, hash or size.")

    def _add_view(self, record_type: str) -> None:
        """Records from before there was `retryable` gain it here."""
        table = f"{record_type}_lines"
        old = self.all(f"SELECT DISTINCT {_FAILURE} FROM {table} WHERE retryable IS NULL AND reason IS NOT NULL")
        passing = [each for (each,) in old if was_retryable(*orjson.loads(each))]
        self.create_table(f"{record_type}_retries", {"failure": "VARCHAR"}, ({"failure": each} for each in passing))
        retryable = f"coalesce(retryable, {f'{_FAILURE} IN (FROM {record_type}_retries)' if passing else 'false'})"
        self.all(
            f"CREATE VIEW all_{record_type}s AS SELECT rowid AS place, * EXCLUDE (is_faulty) "
            f"REPLACE ({retryable} AS retryable) FROM {table} WHERE NOT is_faulty"
        )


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
