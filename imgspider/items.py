"""The records. docs/records.md describes each field, and imgspider/schemas/ holds their JSON Schemas."""

import contextlib
import json
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson
from itemadapter import ItemAdapter
from itemadapter.adapter import DataclassAdapter

from imgspider.extract.sniff import Kind
from imgspider.imaging.card_layout import CardLayout
from imgspider.imaging.kinds import PictureKind
from imgspider.reasons import Reason
from imgspider.record_format import RECORD_FILES, SCHEMA_VERSION, Status, record_id


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(kw_only=True)
class Record:
    """Any attribute or key that is set on it becomes a field, unless its name starts with an underscore."""

    schema_version: int = SCHEMA_VERSION
    type: str
    id: str
    crawl_id: str
    fetched_at: str = field(default_factory=now)
    url: str
    final_url: str | None = None
    depth: int = 0
    status: Status = Status.OK
    reason: Reason | None = None
    detail: str | None = None
    http_status: int | None = None
    content_type: str | None = None

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __setitem__(self, name: str, value: object) -> None:
        vars(self)[name] = value

    def __getstate__(self) -> dict[str, Any]:
        """What ties an item to its running crawl cannot be copied or pickled."""
        return {name: value for name, value in vars(self).items() if name != "_batch"}


@dataclass(kw_only=True)
class CandidateRecord:
    url: str
    source: str
    width: int | None
    height: int | None
    score: float
    why: str
    thumbnail_path: str | None

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


@dataclass(kw_only=True)
class PreviewItem(Record):
    type: str = "preview"
    kind: Kind | None = None
    canonical_url: str | None = None
    title: str | None = None
    description: str | None = None
    site_name: str | None = None
    author: str | None = None
    published_at: str | None = None
    language: str | None = None
    icon_url: str | None = None
    embed_html: str | None = None
    embed_width: int | None = None
    embed_height: int | None = None
    embed_type: str | None = None
    thumbnail_url: str | None = None
    thumbnail_width: int | None = None
    thumbnail_height: int | None = None
    thumbnail_path: str | None = None
    thumbnail_source: str | None = None
    thumbnail_placeholder: str | None = None
    thumbnail_color: str | None = None
    file_name: str | None = None
    format: str | None = None
    byte_size: int | None = None
    rendered: bool = False
    truncated: bool = False
    candidates: list[CandidateRecord] = field(default_factory=list)
    page_type: str | None = None
    price: str | None = None
    currency: str | None = None
    duration: int | None = None
    thumbnail_alt: str | None = None
    icon_path: str | None = None
    input: dict[str, Any] | None = None
    thumbnail_kind: PictureKind | None = None
    thumbnail_focus: list[float] | None = None
    layout: CardLayout | None = None

    def thumbnail_bytes(self) -> bytes | None:
        """The thumbnail's JPEG; None if there is none, or if it is only in a remote store."""
        thumbnail: bytes | Path | None = vars(self).get("_thumbnail")
        return thumbnail.read_bytes() if isinstance(thumbnail, Path) else thumbnail

    def icon_bytes(self) -> bytes | None:
        """The site's icon as a PNG, if it was asked for and could be had."""
        return vars(self).get("_icon")


@dataclass(kw_only=True)
class ImageItem(Record):
    type: str = "image"
    page_url: str
    source: str
    alt: str | None = None
    caption: str | None = None
    license: str | None = None
    width: int | None = None
    height: int | None = None
    format: str | None = None
    byte_size: int | None = None
    sha256: str | None = None
    phash: str | None = None
    path: str | None = None
    thumbnail_path: str | None = None
    duplicate_of: str | None = None
    input: dict[str, Any] | None = None
    license_id: str | None = None
    license_source: str | None = None
    duplicate_sha256: str | None = None
    picture_kind: PictureKind | None = None


class RecordAdapter(DataclassAdapter):
    """Lets pipelines add fields to our records. The stock adapter knows only those that a dataclass declares."""

    @classmethod
    def is_item(cls, item: Any) -> bool:
        return isinstance(item, Record)

    @classmethod
    def is_item_class(cls, item_class: type) -> bool:
        return issubclass(item_class, Record)

    def field_names(self) -> Any:
        return self.keys()

    def get_field_meta(self, field_name: str) -> Any:
        return super().get_field_meta(field_name) if field_name in self.item.__dataclass_fields__ else {}

    def __getitem__(self, field_name: str) -> Any:
        return vars(self.item)[field_name]

    def __setitem__(self, field_name: str, value: Any) -> None:
        vars(self.item)[field_name] = value

    def __delitem__(self, field_name: str) -> None:
        del vars(self.item)[field_name]

    def __iter__(self) -> Iterator[str]:
        return iter([name for name in vars(self.item) if not name.startswith("_")])

    def __len__(self) -> int:
        return sum(1 for _ in self)


ItemAdapter.ADAPTER_CLASSES = deque([RecordAdapter, *ItemAdapter.ADAPTER_CLASSES])


def as_record(item: Any, record_type: str | None = None) -> Any:
    """A mapping of the item's fields if it is one of our records, in whatever class a pipeline has put it."""
    if isinstance(item, Record):
        record: Any = vars(item)
    elif ItemAdapter.is_item(item):
        record = ItemAdapter(item)
    else:
        return None
    found = record.get("type")
    is_ours = isinstance(found, str) and found in RECORD_FILES and isinstance(record.get("id"), str) and "url" in record
    # Other projects' items have a type, an id and a url too.
    is_ours = is_ours and ("crawl_id" in record or record["id"] == record_id(found, str(record["url"])))
    return record if is_ours and record_type in (None, found) else None


def as_preview_item(item: Any) -> PreviewItem:
    """A preview that a pipeline has turned into a dict, or into a class of its own, with all of its fields."""
    if isinstance(item, PreviewItem):
        return item
    fields = dict(ItemAdapter(item))
    fields["candidates"] = [
        CandidateRecord(**each) if isinstance(each, dict) else each for each in fields.get("candidates") or ()
    ]
    vars(preview := PreviewItem(id=fields["id"], crawl_id="", url=fields["url"])).update(fields)
    return preview


def as_item(fields: dict[str, Any]) -> Record:
    """A record that was read back from its line."""
    if fields["type"] == "preview":
        return as_preview_item(fields)
    vars(image := ImageItem(id="", crawl_id="", url="", page_url="", source="")).update(fields)
    return image


def update_record(record: Any, fields: dict[str, Any]) -> None:
    """`record` is from `as_record`. A class of a user's own may have no place for some of the fields."""
    for name, value in fields.items():
        with contextlib.suppress(KeyError):
            record[name] = value


def to_json(item: Any, option: int = 0) -> bytes:
    fields = item if isinstance(item, Record) else dict(ItemAdapter(item))
    try:
        return orjson.dumps(fields, _as_json_value, option | orjson.OPT_NON_STR_KEYS)
    except TypeError:  # orjson stops at 64 bits, and a user's field may hold a longer number
        text = json.dumps(dict(ItemAdapter(item)), default=_as_json_value, allow_nan=False, ensure_ascii=False)
        return orjson.dumps(orjson.Fragment(text.encode()), None, option)


def _as_json_value(value: object) -> object:
    """For what users' own fields hold."""
    if ItemAdapter.is_item(value):
        return dict(ItemAdapter(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return list(value) if isinstance(value, set | frozenset | tuple) else str(value)
