"""What every reader of records needs. It is apart from the items, whose adapter imports all of Scrapy."""

import hashlib
from enum import StrEnum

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
