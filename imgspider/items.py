"""The records. `python -m imgspider.schemas` writes their JSON Schemas from the annotations here."""

import contextlib
import json
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import orjson
from itemadapter import ItemAdapter
from itemadapter.adapter import DataclassAdapter

from imgspider.extract.fields.page_type import PageType
from imgspider.extract.sniff import Kind
from imgspider.imaging.candidates import LicenceSource, Source
from imgspider.imaging.card_layout import CardLayout
from imgspider.imaging.kinds import PictureKind
from imgspider.imaging.texts import Text
from imgspider.reasons import Reason
from imgspider.record_format import RECORD_FILES, SCHEMA_VERSION, Status, record_id

# Marks a field that records of an earlier release lack.
LATER = object()
_URL = {"pattern": "^https?://", "maxLength": 8192}


def _hex(digits: int) -> dict[str, object]:
    return {"pattern": f"^[0-9a-f]{{{digits}}}$"}


def _most(characters: int) -> dict[str, object]:
    return {"maxLength": characters}


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(kw_only=True)
class Record:
    """Any attribute or key that is set on it becomes a field, unless its name starts with an underscore."""

    schema_version: Annotated[int, "The version of this format.", {"const": 1}] = SCHEMA_VERSION
    type: str
    id: Annotated[str, "A hash of the type and the URL: the same in every crawl.", _hex(32)] = ""
    crawl_id: Annotated[str, "The run that made the record."] = "none"
    fetched_at: Annotated[str, "ISO 8601, UTC.", {"pattern": r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d"}] = field(
        default_factory=now
    )
    url: Annotated[str, "As requested, without any password.", _most(16384)]
    final_url: Annotated[str | None, "After redirects.", _URL] = None
    depth: Annotated[int, "Link hops from the seed.", {"minimum": 0}] = 0
    status: Annotated[Status, "How it ended."] = Status.OK
    reason: Annotated[Reason | None, "Why it failed or was rejected."] = None
    detail: Annotated[str | None, "A sentence that a person can act on."] = None
    http_status: Annotated[int | None, "Of the last response."] = None
    content_type: Annotated[str | None, "The media type, from the first bytes where they tell.", _most(200)] = None

    def __post_init__(self) -> None:
        self.id = self.id or record_id(self.type, self.url)

    def keys(self) -> list[str]:
        """For `dict(record)`. With `__iter__`, Scrapy would take a record that a callback returns for a list."""
        return [name for name in vars(self) if not name.startswith("_")]

    def to_dict(self) -> dict[str, Any]:
        """As its line of JSON has it."""
        return dict(json.loads(to_json(self)))

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __setitem__(self, name: str, value: object) -> None:
        vars(self)[name] = value

    def __getstate__(self) -> dict[str, Any]:
        """What ties an item to its running crawl cannot be copied or pickled."""
        return {name: value for name, value in vars(self).items() if name != "_batch"}


@dataclass(kw_only=True)
class CandidateRecord(dict[str, Any]):
    """A dict too, so that `dict(preview)` is plain data."""

    url: Annotated[str, "Where the picture is.", _URL]
    source: Annotated[str, "Where it was found.", Source]
    width: Annotated[int | None, "Measured; null if it was not looked at."]
    height: Annotated[int | None, "Measured; null if it was not looked at."]
    score: Annotated[float, "Higher is better; 0 is unusable.", {"minimum": 0}]
    why: Annotated[str, "Each signal and its points."]
    thumbnail_path: Annotated[str | None, "Relative to IMAGES_STORE, if it was downloaded."]

    def __setattr__(self, name: str, value: object) -> None:
        self[name] = value

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name not in self:
                raise AttributeError(name)
            return self[name]


class CardFiles(NamedTuple):
    thumbnail: bytes | Path | None = None
    icon: bytes | None = None
    source: bytes | None = None  # what a larger thumbnail is made from


@dataclass(kw_only=True)
class PreviewItem(Record):
    type: str = "preview"
    kind: Annotated[Kind | None, "What the link leads to."] = None
    canonical_url: Annotated[str | None, "What the page says its address is.", _URL] = None
    title: Annotated[str | None, "Without the site's name.", _most(300)] = None
    description: Annotated[str | None, "Declared, or the opening of the main text.", _most(1000)] = None
    site_name: Annotated[str | None, "The site or publisher.", _most(100)] = None
    author: Annotated[str | None, "Names, joined by commas.", _most(500)] = None
    published_at: Annotated[str | None, "ISO 8601: a day, or a moment.", {"pattern": r"^\d{4}-\d\d-\d\d"}] = None
    language: Annotated[str | None, "A BCP 47 tag.", _most(20)] = None
    icon_url: Annotated[str | None, "The largest icon that the page names.", _URL] = None
    embed_html: Annotated[str | None, "One sandboxed https iframe.", {"pattern": r'^<iframe src="https://'}] = None
    embed_width: Annotated[int | None, "In CSS pixels."] = None
    embed_height: Annotated[int | None, "In CSS pixels."] = None
    embed_type: Annotated[str | None, "As in oEmbed.", {"enum": ["video", "rich", None]}] = None
    thumbnail_url: Annotated[
        str | None, "The source picture. Null for a PDF's page, cover art, a screenshot or a data: picture.", _URL
    ] = None
    thumbnail_width: Annotated[int | None, "Of the source picture, upright."] = None
    thumbnail_height: Annotated[int | None, "Of the source picture, upright."] = None
    thumbnail_path: Annotated[str | None, "Relative to IMAGES_STORE."] = None
    thumbnail_source: Annotated[str | None, "Where the picture was found.", Source] = None
    thumbnail_placeholder: Annotated[str | None, "A BlurHash."] = None
    thumbnail_color: Annotated[str | None, "The dominant colour.", {"pattern": r"^#[0-9a-f]{6}$"}] = None
    file_name: Annotated[str | None, "For a link that is no page.", _most(255)] = None
    format: Annotated[str | None, "For a link that is no page: jpeg, pdf, mp3, zip…"] = None
    byte_size: Annotated[int | None, "For a link that is no page."] = None
    rendered: Annotated[bool, "Whether a browser ran the page."] = False
    truncated: Annotated[bool, "Whether only the start was read."] = False
    candidates: Annotated[list[CandidateRecord], "Best first.", {"maxItems": 50}] = field(default_factory=list)
    page_type: Annotated[str | None, "What kind of page it is.", PageType, LATER] = None
    price: Annotated[str | None, "A product's, as a decimal string.", {"pattern": r"^\d+(\.\d+)?$"}, LATER] = None
    currency: Annotated[str | None, "ISO 4217.", {"pattern": r"^[A-Z]{3}$"}, LATER] = None
    duration: Annotated[int | None, "Seconds: a recording's length, or a recipe's total time.", LATER] = None
    thumbnail_alt: Annotated[str | None, "The thumbnail's alt text.", _most(1000), LATER] = None
    icon_path: Annotated[str | None, "The site's icon as a PNG, relative to IMAGES_STORE.", LATER] = None
    input: Annotated[dict[str, Any] | None, "The other columns of the row that asked for it.", LATER] = None
    thumbnail_kind: Annotated[PictureKind | None, "What the thumbnail is, by its pixels.", LATER] = None
    thumbnail_focus: Annotated[
        list[float] | None,
        "What a crop must keep: x and y in the source picture, each from 0 to 1.",
        {"items": {"type": "number", "minimum": 0, "maximum": 1}, "minItems": 2, "maxItems": 2},
        LATER,
    ] = None
    layout: Annotated[
        CardLayout | None, "Whether the picture goes above the text or beside it. Null with no thumbnail.", LATER
    ] = None
    sensitive: Annotated[
        bool | None, "Whether the page, its headers or a site rule say that it is for adults.", LATER
    ] = False
    pending: Annotated[bool, "Whether it was given before the page or its pictures came: ask again.", LATER] = False
    retryable: Annotated[bool, "Whether trying again later may give a better result.", LATER] = False
    _files = CardFiles()

    def thumbnail_bytes(self, width: int | None = None) -> bytes | None:
        """The thumbnail's JPEG, or with `width` one of at most that width. None if there is none at hand."""
        from imgspider.imaging.renditions import LARGEST, at_width

        if width is not None and not 1 <= width <= LARGEST.width:
            raise ValueError(f"width is from 1 to {LARGEST.width}.")
        thumbnail = file.read_bytes() if isinstance(file := self._files.thumbnail, Path) else file
        return at_width(thumbnail, self._files.source or thumbnail, width) if thumbnail and width else thumbnail

    def icon_bytes(self) -> bytes | None:
        """The site's icon as a PNG, if it was asked for and could be had."""
        return self._files.icon


@dataclass(kw_only=True)
class ImageItem(Record):
    type: str = "image"
    page_url: Annotated[str, "Of the pages that show it, the one that says most about it.", _URL]
    source: Annotated[str, "Where on the page it was found.", Source]
    alt: Annotated[str | None, "Its alt text.", _most(1000)] = None
    caption: Annotated[str | None, "Its caption.", _most(1000)] = None
    license: Annotated[str | None, "As it was stated; see license_source.", _most(500)] = None
    width: Annotated[int | None, "Measured, upright."] = None
    height: Annotated[int | None, "Measured, upright."] = None
    format: Annotated[
        str | None,
        "From the first bytes.",
        {"enum": ["jpeg", "png", "gif", "webp", "avif", "bmp", "tiff", "ico", "svg", "heic", "jxl", None]},
    ] = None
    byte_size: Annotated[int | None, "Of the whole file."] = None
    sha256: Annotated[str | None, "Of the whole file.", _hex(64)] = None
    phash: Annotated[str | None, "A 64-bit perceptual hash.", _hex(16)] = None
    path: Annotated[
        str | None, "The original or, where none was kept, the first thumbnail; relative to IMAGES_STORE."
    ] = None
    thumbnail_path: Annotated[str | None, "Relative to IMAGES_STORE."] = None
    duplicate_of: Annotated[str | None, "The id of the copy that was kept.", _hex(32)] = None
    input: Annotated[dict[str, Any] | None, "The other columns of the row that asked for it.", LATER] = None
    license_id: Annotated[str | None, "The licence's SPDX id, if it has one.", LATER] = None
    license_source: Annotated[str | None, "Where the licence was stated.", LicenceSource, LATER] = None
    duplicate_sha256: Annotated[
        str | None, "The sha256 that duplicate_of had then, since its address may get another picture.", _hex(64), LATER
    ] = None
    picture_kind: Annotated[PictureKind | None, "What it is, by its pixels.", LATER] = None
    creator: Annotated[str | None, "Who made it, by its row, its credit or its file.", _most(200), LATER] = None
    embedded_texts: Annotated[
        list[dict[str, str]] | None, "What the file says that it shows: each a text and its source.", LATER
    ] = None
    retryable: Annotated[bool, "Whether trying again later may give a better result.", LATER] = False


@dataclass(kw_only=True)
class Sighting:
    url: Annotated[str, "That of its image record.", _URL]
    shown_url: Annotated[str, "What the page itself shows, which may be a smaller copy.", _URL]
    texts: Annotated[list[Text] | None, "What this page says of it. Null if a pipeline dropped its record."] = None
    creator: Annotated[str | None, "By its credit."] = None
    source: Annotated[str | None, "Where on the page it was found.", Source, LATER] = None
    aliases: Annotated[list[str] | None, "The other addresses that the page has for it.", LATER] = None
    clues: Annotated[list[str] | None, "What its place and its markup say of it.", LATER] = None
    license: Annotated[str | None, "As this page states it.", _most(500), LATER] = None
    license_id: Annotated[str | None, "The licence's SPDX id, if it has one.", LATER] = None
    license_source: Annotated[str | None, "Whether it is the picture's or the page's.", LicenceSource, LATER] = None
    heading: Annotated[str | None, "The heading that it stands under.", LATER] = None
    context: Annotated[str | None, "The paragraphs before and after it.", LATER] = None


@dataclass(kw_only=True)
class SightingsItem:
    """The pictures of one harvested page, whichever page has their records."""

    schema_version: Annotated[int, "The version of this format.", {"const": 1}] = SCHEMA_VERSION
    type: str = "sightings"
    id: Annotated[str, "That of the page's preview.", _hex(32)]
    crawl_id: Annotated[str, "The run that made the record."]
    url: Annotated[str, "The page, after redirects.", _URL]
    pictures: Annotated[list[Sighting], "In the order of their promise."]
    over_limit: Annotated[int, "How many more max_images left out.", {"minimum": 0}]
    is_whole: Annotated[bool, "Whether all that could show a picture was read."]
    reach: Annotated[str, "The same for runs whose arguments let them see the same."]
    unread: Annotated[list[str] | None, "What is not whole: markup, rendering, style_sheet.", LATER] = None
    opted_out: Annotated[str | None, "Why the page's pictures have opted out, if they have.", LATER] = None
    cut_off: Annotated[list[str] | None, "The addresses of those that max_images left out.", LATER] = None
    has_input: Annotated[bool, "Whether its pictures get the columns of its row.", LATER] = True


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
        return iter(Record.keys(self.item))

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
