"""Feed exporters in which a page's text stays text."""

from dataclasses import fields
from typing import Any

import orjson
from scrapy.exporters import CsvItemExporter, XmlItemExporter

from imgspider.items import ImageItem, PreviewItem, SightingsItem

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def _columns(*item_classes: type[Any]) -> list[str]:
    return list(dict.fromkeys(field.name for item_class in item_classes for field in fields(item_class)))


class SafeCsvExporter(CsvItemExporter):
    """Fixed columns, written even when there is no item; Scrapy's come from whichever item is first."""

    def __init__(self, file: Any, **options: Any) -> None:
        self._with_header = options.pop("include_headers_line", True) and not _has_content(file)
        super().__init__(file, include_headers_line=False, **options)
        self.fields_to_export = self.fields_to_export or _columns(PreviewItem, ImageItem)

    def start_exporting(self) -> None:
        if self._with_header and (names := self.fields_to_export):
            self.csv_writer.writerow(names.values() if isinstance(names, dict) else names)

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        if isinstance(value, list | dict | bool):
            return orjson.dumps(value).decode()
        if isinstance(value, str) and (value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))):
            return "'" + value
        return value


class XmlExporter(XmlItemExporter):
    """Scrapy's would write the word None for a null, and a candidate's repr()."""

    def serialize_field(self, field: Any, name: str, value: Any) -> Any:
        return _plain(orjson.loads(orjson.dumps(value)))


def _plain(value: object) -> object:
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return "" if value is None else str(value).lower() if isinstance(value, bool) else value


def _has_content(file: Any) -> bool:
    """True for a feed that is appended to, which has its header already."""
    return bool(getattr(file, "seekable", bool)() and file.tell())


def with_fixed_columns(feed: dict[str, Any]) -> dict[str, Any]:
    """A CSV feed for one item class gets that class's columns."""
    names = [str(getattr(each, "__name__", each)).rpartition(".")[2] for each in feed.get("item_classes") or ()]
    chosen = [item_class for item_class in (PreviewItem, ImageItem, SightingsItem) if item_class.__name__ in names]
    return (
        feed | {"fields": _columns(*chosen)}
        if chosen and feed.get("format") == "csv" and not feed.get("fields")
        else feed
    )
