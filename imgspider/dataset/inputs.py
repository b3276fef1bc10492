"""A list's own columns, each with one type that holds all of its values unchanged."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import orjson

from imgspider.dataset.catalog import Catalog
from imgspider.reasons import SetupError

_CAPTION_COLUMN = re.compile(r"captions?|te?xt|alt(?:[_ ]?text)?|description", re.I)
KEPT_AND_COPIES = "(SELECT input FROM images WHERE path IS NOT NULL OR duplicate_of IS NOT NULL)"
_NUMBERS = frozenset({int, float})
_EXACT_IN_A_FLOAT, _LARGEST_BIGINT = 2**53, 2**63 - 1


@dataclass
class Column:
    """Learns its type from its values. Values that share no other type are given as their JSON text."""

    kinds: set[type] = field(default_factory=set)
    least: int = 0
    most: int = 0
    members: dict[str, "Column"] = field(default_factory=dict)
    element: "Column | None" = None

    def add(self, value: object) -> None:
        if value is None:
            return
        self.kinds.add(kind := type(value))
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

    def as_sql(self) -> object:
        """For `json_transform`. SQL's names ignore case and cannot be empty, so a struct with such names is text."""
        if self.type == "STRUCT":
            is_usable = "" not in self.members and len(set(map(str.lower, self.members))) == len(self.members)
            return {name: each.as_sql() for name, each in self.members.items()} if is_usable else "VARCHAR"
        return [self.element.as_sql()] if self.type == "LIST" and self.element else self.type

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
        for row in catalog.rows(f"SELECT input FROM {table} WHERE json_type(input) = 'OBJECT'"):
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
        fields = orjson.dumps({own: self.struct.members[own].as_sql() for own in names}).decode()
        return f"json_transform({source}, {quoted(fields)})" if names else "NULL::VARCHAR"

    def caption_column(self, wanted: str | None = None) -> str | None:
        if wanted and wanted not in self.names:
            raise SetupError(
                f"--caption-column {wanted}: the list had no such column, only: {', '.join(self.names) or 'links'}."
            )
        likely = sorted(filter(_CAPTION_COLUMN.fullmatch, self.names), key=lambda name: "ctad".index(name[0].lower()))
        return wanted or next(iter(likely), None)


def quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def member(name: str) -> str:
    """SQL for one column of the untyped `input`."""
    return f"json_extract(input, {quoted('/' + name.replace('~', '~0').replace('/', '~1'))})"
