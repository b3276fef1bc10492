"""Write the JSON Schemas again, after a change to the items."""

import json
from dataclasses import fields, is_dataclass
from enum import EnumType
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from imgspider.items import LATER, ImageItem, PreviewItem, SightingsItem

_TYPES: dict[object, dict[str, Any]] = {
    str: {"type": "string", "minLength": 1},
    int: {"type": "integer", "minimum": 1},
    float: {"type": "number", "minimum": 0},
    bool: {"type": "boolean"},
    dict: {"type": "object"},
}


def schema_file(item_class: Any) -> str:
    """With a line for each field."""
    schema = _of_class(item_class)
    properties = schema.pop("properties") | {"type": {"const": item_class.type}}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": f"imgspider {item_class.type} record"}
    lines = ",\n".join(f'    "{name}": {json.dumps(each, ensure_ascii=False)}' for name, each in properties.items())
    return f'{json.dumps(head | schema)[:-1]},\n  "properties": {{\n{lines}\n  }}\n}}\n'


def _of_class(described: Any) -> dict[str, Any]:
    annotations = {each.name: get_args(each.type) or (each.type, "") for each in fields(described)}
    return {
        "type": "object",
        "required": [name for name, parts in annotations.items() if LATER not in parts],
        "properties": {name: _of_field(*parts) for name, parts in annotations.items()},
    }


def _of_field(declared: Any, description: str, *rules: Any) -> dict[str, Any]:
    """A rule is an enum of the values, or more of the schema."""
    is_nullable = isinstance(declared, UnionType) and NoneType in get_args(declared)
    declared = get_args(declared)[0] if is_nullable else declared
    if values := next((each for each in (declared, *rules) if isinstance(each, EnumType)), None):
        return {"description": description, "enum": [*values, None] if is_nullable else [*values]}
    if get_origin(declared) is list:
        (element,) = get_args(declared)
        schema: dict[str, Any] = {
            "type": "array",
            "items": _of_class(element) if is_dataclass(element) else _TYPES[get_origin(element) or element],
        }
    else:
        schema = dict(_TYPES[get_origin(declared) or declared])
    schema["type"] = [schema["type"], "null"] if is_nullable else schema["type"]
    for rule in (each for each in rules if isinstance(each, dict)):
        schema |= rule
    return {"description": description, **schema}


if __name__ == "__main__":
    for each in (PreviewItem, ImageItem, SightingsItem):
        Path(__file__).with_name(f"{each.type}.json").write_text(schema_file(each), "utf-8")
