"""What every reader of records needs. It is apart from the items, whose adapter imports all of Scrapy."""

import hashlib
from enum import StrEnum

import orjson

SCHEMA_VERSION = 1
# Folders of the image store that only the service fills.
SERVED_SOURCES, SERVED_ICONS = "served-sources", "icons/served"
SIDE_FILES = TRAP_LINKS_FILE, SIGHTINGS_FILE, COVERAGE_FILE = "trap-links.jsonl", "sightings.jsonl", "coverage.jsonl"
# The most pages that one run lists for a picture.
MOST_SIGHTINGS = 50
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


def row_copy_id(first_id: str, columns: object) -> str:
    """The id of a further record of one address, made for a row with these columns."""
    return record_id(first_id, orjson.dumps(columns).decode())
