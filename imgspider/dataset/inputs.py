"""A list's own columns, each with one type that holds all of its values unchanged."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import orjson

from imgspider.reasons import SetupError
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import warn
from imgspider.resolver.scratch import quoted

_CAPTION_COLUMN = re.compile(r"captions?|te?xt|alt(?:[_ ]?text)?|description", re.I)
_UNNAMED_COLUMN = re.compile(r"column_\d+")
_PHRASE = re.compile(r"[^\W\d_]{2}\W* +\W*[^\W\d_]|[\u0e00-\u0eff\u3040-\u9fff]{4}")
KEPT_AND_COPIES = "(SELECT id, input FROM images WHERE reason IS NULL)"
_NUMBERS = frozenset({int, float})
_EXACT_IN_A_FLOAT, _LARGEST_BIGINT = 2**53, 2**63 - 1


@dataclass
class Column:
    """Learns its type from its values. Values that share no other type are given as their JSON text."""

    kinds: set[type] = field(default_factory=set)
    least: int = 0
    most: int = 0
    values: int = 0
    phrases: int = 0  # the values that are several words
    members: dict[str, "Column"] = field(default_factory=dict)
    element: "Column | None" = None

    def add(self, value: object) -> None:
        if value is None:
            return
        self.kinds.add(kind := type(value))
        self.values += 1
        self.phrases += isinstance(value, str) and bool(_PHRASE.search(value[:200])) and "://" not in value[:10]
        if isinstance(value, dict):
            for name, each in value.items():
                (self.members.get(name) or self.members.setdefault(name, Column())).add(each)
        elif isinstance(value, list):
            self.element = self.element or Column()
            for each in value:
                self.element.add(each)
        elif isinstance(value, int) and kind is int:
            self.least, self.most = min(self.least, value), max(self.most, value)

    @cached_property
    def type(self) -> str:
        if self.kinds == {int}:
            return "BIGINT" if self.most <= _LARGEST_BIGINT else "UBIGINT" if self.least >= 0 else "DECIMAL(38, 0)"
        if self.kinds and self.kinds <= _NUMBERS and max(self.most, -self.least) <= _EXACT_IN_A_FLOAT:
            return "DOUBLE"
        if self.kinds == {dict} and self.members:
            return "STRUCT"
        return "LIST" if self.kinds == {list} else "BOOLEAN" if self.kinds == {bool} else "VARCHAR"

    def conform(self, value: Any) -> Any:
        if value is None:
            return None
        if self.type == "STRUCT":
            return {name: each.conform(value.get(name)) for name, each in self.members.items()}
        if self.type == "LIST" and self.element:
            return list(map(self.element.conform, value))
        if self.type == "VARCHAR":
            return value if isinstance(value, str) else orjson.dumps(value).decode()
        return float(value) if self.type == "DOUBLE" else value

    def shape(self, *, for_sql: bool = True) -> object:
        """For `json_transform`. SQL's names ignore case and cannot be empty, so a struct with such names is text."""
        if self.type == "STRUCT":
            members = {name: each.shape(for_sql=for_sql) for name, each in self.members.items()}
            is_usable = "" not in self.members and len(set(map(str.lower, self.members))) == len(self.members)
            return members if is_usable or not for_sql else "VARCHAR"
        return [self.element.shape(for_sql=for_sql)] if self.type == "LIST" and self.element else self.type

    def as_arrow(self, arrow: Any) -> Any:
        if self.type == "STRUCT":
            return arrow.struct([(name, each.as_arrow(arrow)) for name, each in self.members.items()])
        if self.type == "LIST" and self.element:
            return arrow.list_(self.element.as_arrow(arrow))
        names = {"BIGINT": "int64", "UBIGINT": "uint64", "DOUBLE": "double", "BOOLEAN": "bool", "VARCHAR": "string"}
        return arrow.type_for_alias(names[self.type]) if self.type in names else arrow.decimal128(38, 0)


class Inputs:
    def __init__(self, catalog: Catalog, table: str) -> None:
        given = Column()
        for row in catalog.rows(f"SELECT input FROM {table} WHERE json_type(input) = 'OBJECT' ORDER BY id"):
            given.add(orjson.loads(row["input"]))
        # The name that each column is exported by, and the one that the list gave it.
        self.names: dict[str, str] = {}
        taken, used = set(map(str.lower, given.members)), set[str]()
        for number, name in enumerate(given.members, 1):
            own = name
            if not name or name.lower() in used:
                own = f"{name or 'column'}_{number}"
                while own.lower() in taken:
                    own += "_"
            used.add(own.lower())
            self.names[own] = name
        self.struct = Column({dict}, members={own: given.members[name] for own, name in self.names.items()})

    def conform(self, text: str | None) -> dict[str, Any] | None:
        if not (self.names and isinstance(row := orjson.loads(text or "null"), dict)):
            return None
        return {own: self.struct.members[own].conform(row.get(name)) for own, name in self.names.items()}

    def as_sql(self, condition: str | None = None) -> str:
        """`input` as a struct; for a condition, of the columns that it may name, since each costs memory."""
        words = (condition or "").lower().replace('""', '"').replace("''", "'")
        names = [own for own in self.names if condition is None or own.lower() in words] or list(self.names)[:1]
        source = "input"
        for own in (each for each in names if self.names[each] != each):
            source = f"json_merge_patch({source}, json_object({quoted(own)}, {member(self.names[own])}))"
        fields = orjson.dumps({own: self.struct.members[own].shape() for own in names}).decode()
        return f"json_transform({source}, {quoted(fields)})" if names else "NULL::VARCHAR"

    def caption_column(self, wanted: str | None = None) -> str | None:
        if wanted and wanted not in self.names:
            raise SetupError(
                f"--caption-column {wanted}: the list had no such column, only: {', '.join(self.names) or 'links'}."
            )
        likely = sorted(filter(_CAPTION_COLUMN.fullmatch, self.names), key=lambda name: "ctad".index(name[0].lower()))
        return wanted or next(iter(likely), None) or self._unnamed_captions()

    def _unnamed_captions(self) -> str | None:
        """In a list with no header, the one column that mostly holds several words."""
        if not all(map(_UNNAMED_COLUMN.fullmatch, columns := self.struct.members)):
            return None
        wordy = [name for name, each in columns.items() if each.phrases > each.values / 2]
        if len(wordy) > 1 or (not wordy and any(each.kinds == {str} for each in columns.values())):
            names = ", ".join(wordy or columns)
            warn(f"The list had no header. If it has captions, name one of {names} with --caption-column.")
        return wordy[0] if len(wordy) == 1 else None


def member(name: str) -> str:
    """SQL for one column of the untyped `input`."""
    return f"json_extract(input, {quoted('/' + name.replace('~', '~0').replace('/', '~1'))})"
