"""The records. docs/records.md describes each field, and imgspider/schemas/ holds their JSON Schemas."""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from imgspider.extract.sniff import Kind
from imgspider.reasons import Reason

SCHEMA_VERSION = 1
RECORD_FILES = {"preview": "previews.jsonl", "image": "images.jsonl"}


class Status(StrEnum):
    OK = "ok"
    REJECTED = "rejected"
    DUPLICATE = "duplicate"
    UNCHANGED = "unchanged"
    FAILED = "failed"


def record_id(record_type: str, url: str) -> str:
    """The same for one URL in every crawl and on every worker."""
    return hashlib.sha256(f"{record_type} {url}".encode(errors="replace")).hexdigest()[:32]


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class _InTransit:
    # The frontier's Visit, while the item is in the pipelines. No dataclass field, so no feed sees it.
    visit: Any = None


@dataclass(kw_only=True)
class Record(_InTransit):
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


@dataclass(kw_only=True)
class CandidateRecord:
    url: str
    source: str
    width: int | None
    height: int | None
    score: float
    why: str
    thumbnail_path: str | None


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
