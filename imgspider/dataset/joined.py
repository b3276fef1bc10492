"""A team's own columns, from the file that `--join` names."""

import csv
import gzip
import re
from pathlib import Path
from typing import IO, Any

import duckdb

from imgspider.reasons import SetupError
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import warn
from imgspider.resolver.scratch import file_literal, quoted
from imgspider.storage.locations import Location
from imgspider.storage.text_lines import is_blank, lines_of

_KEYS = ("id", "sha256")
# Where the file has one of these, its value takes the place of ours.
REPLACEABLE = ("text", "caption", "alt", "creator", "license", "license_id", "picture_kind", "language")
_LONGEST_LINE = 1 << 24
_WHOLE_NUMBER = re.compile(r"U?(?:TINY|SMALL|BIG)?INT(?:EGER)?")
# A verdict on a copy holds for the picture that is kept, unless that has its own.
_MATCHED = """
    SELECT kept_id, given.* FROM given JOIN (
        SELECT {key} AS _key, id AS kept_id, 0 AS _rank FROM kept
        UNION SELECT {key}, kept_id, 1 FROM images JOIN copies USING (id) WHERE kept_id IS NOT NULL
    ) USING (_key) QUALIFY row_number() OVER (PARTITION BY kept_id ORDER BY _rank, _key) = 1"""

_UNMATCHED = """
    SELECT count(*) FILTER (_key NOT IN (
        SELECT {key} FROM (FROM images SEMI JOIN copies USING (id) UNION ALL BY NAME FROM kept) WHERE {key} IS NOT NULL
    )), count(*) FROM given"""


class JoinedColumns:
    """Adds the table `joined`. Raises SetupError."""

    def __init__(self, catalog: Catalog, file: Location, taken: set[str]) -> None:
        try:
            key, self.names, self.replaced = _load(catalog, file, taken)
        except (OSError, EOFError) as error:
            raise SetupError(f"--join {file} cannot be read: {getattr(error, 'strerror', None) or error}.") from None
        except (ValueError, csv.Error) as error:
            raise SetupError(f"--join {file} {error}.") from None
        except duckdb.Error as error:
            said = re.sub(r' in file "[^"]*"', "", " ".join(str(error).split("Possible")[0].split("LINE")[0].split()))
            raise SetupError(f"--join {file} cannot be read as a table: {said[:300]}") from None
        for value, count in catalog.all(
            "SELECT _key, count(*) FROM given WHERE _key <> '' GROUP BY 1 HAVING count(*) > 1 ORDER BY 1 LIMIT 1"
        ):
            raise SetupError(f"--join {file} has the {key} {value[:80]!r} {count} times; give each picture one row.")
        catalog.define(joined=_MATCHED.format(key=key))
        unmatched, rows = catalog.all(_UNMATCHED.format(key=key))[0]
        if unmatched:
            warn(f"{unmatched} of the {rows} rows of {file} match no kept picture by {key}.")

    def caption_column(self, wanted: str | None) -> str | None:
        own = [*self.replaced, *self.names]
        return next(
            (name for name in own if name.lower() in ([wanted.lower()] if wanted else ("text", "caption"))), None
        )

    def added_to(self, query: str, caption_column: str | None) -> str:
        sources = {name: name for name in self.replaced} | ({"text": caption_column} if caption_column else {})
        replaced = ", ".join(
            f"coalesce(nullif(j.\"{own}\"::VARCHAR, ''), q.{name}) AS {name}" for name, own in sources.items()
        )
        added = "".join(f', j."{name}"' for name in self.names)
        columns = f"q.* REPLACE ({replaced}){added}" if replaced else f"q.*{added}"
        return f"SELECT {columns} FROM ({query}) q LEFT JOIN joined j ON j.kept_id = q.id"


def _load(catalog: Catalog, file: Location, taken: set[str]) -> tuple[str, list[str], list[str]]:
    """Adds `given`. Gives its key, its new columns and those that replace ours."""
    source = _reader(file.fetched(catalog.scratch), catalog.scratch)
    types = {name: sql_type for name, sql_type, *_ in catalog.all(f"DESCRIBE FROM {source}")}
    by_name = {name.strip(" \xa0\ufeff").replace('"', ""): name for name in types}
    lowered = {name.lower(): given for name, given in by_name.items()}
    if not (key := next((each for each in _KEYS if each in lowered), None)):
        raise ValueError(
            f"has no column id or sha256; it has {', '.join(repr(name[:40]) for name in list(types)[:30])}"
        )
    replaced = [name for name in REPLACEABLE if name in lowered]
    ours = [name for name in by_name if name.lower() in {*taken, "_key", "kept_id"} - {*_KEYS, *REPLACEABLE}]
    names = [name for name in by_name if name and name not in ours and name.lower() not in (*_KEYS, *REPLACEABLE)]
    if ours:
        warn(f"Of {file}, the columns {', '.join(ours)} are left out, since an export has its own.")
    columns = {name: by_name[name] for name in names} | {name: lowered[name] for name in replaced}
    values = "".join(f', {_plain(given, types[given])} AS "{name}"' for name, given in columns.items())
    catalog.define(
        given=f"SELECT coalesce(lower(trim({_name(lowered[key])}::VARCHAR)), '') AS _key{values} FROM {source}"
    )
    return key, names, replaced


def _reader(path: Path, scratch: Path) -> str:
    """SQL for its rows. Text is first made UTF-8, with one kind of line end."""
    with path.open("rb") as opened:
        if (start := opened.peek(4)[:4]) == b"PAR1":
            return f"read_parquet({file_literal(path)}, hive_partitioning = false)"
        unpacked: Any = gzip.GzipFile(fileobj=opened) if start[:2] == b"\x1f\x8b" else opened
        with (copy := scratch / "joined.txt").open("w", encoding="utf-8", errors="replace") as text:
            first = _copy_lines(unpacked, text)
    if first.lstrip().startswith(("{", "[")):
        return f"read_json({file_literal(copy)}, sample_size = -1, maximum_object_size = {_LONGEST_LINE})"
    delimiter = max(",;\t|", key=first.count)
    keys = {name: "VARCHAR" for name in next(csv.reader([first], delimiter=delimiter)) if name.strip().lower() in _KEYS}
    types = ", ".join(f"{quoted(name.strip())}: 'VARCHAR'" for name in keys)
    return (
        f"read_csv({file_literal(copy)}, header = true, delim = {quoted(delimiter)}, skip = 0, "
        "quote = '\"', escape = '\"', "
        f"sample_size = -1, null_padding = true, parallel = false, max_line_size = {_LONGEST_LINE}, comment = '', "
        f"auto_type_candidates = ['BOOLEAN', 'BIGINT', 'DOUBLE']{f', types = {{{types}}}' * bool(types)})"
    )


def _copy_lines(source: IO[bytes], target: IO[str]) -> str:
    """From the first that says anything, which is given back."""
    lines = lines_of(source)
    first = next((line for line in lines if not (is_blank(line) or re.fullmatch(r"\W*sep=.\W*", line))), "").lstrip(
        "\ufeff"
    )
    if not first:
        raise ValueError("is empty")
    target.write(first + "\n")
    target.writelines(line + "\n" for line in lines)
    return first


def _name(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'


def _plain(column: str, sql_type: str) -> str:
    """As a type that every layout holds."""
    if sql_type in ("BOOLEAN", "VARCHAR"):
        return _name(column) if sql_type == "BOOLEAN" else f"trim({_name(column)})"
    if _WHOLE_NUMBER.fullmatch(sql_type) and sql_type != "UBIGINT":
        return f"{_name(column)}::BIGINT"
    if re.fullmatch(r"FLOAT|DOUBLE|DECIMAL\([\d, ]+\)", sql_type):
        return f"{_name(column)}::DOUBLE"
    return f"to_json({_name(column)})::VARCHAR" if re.search(r"[\[(]", sql_type) else f"{_name(column)}::VARCHAR"
