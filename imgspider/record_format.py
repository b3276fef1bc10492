"""What every reader of records needs. It is apart from the items, whose adapter imports all of Scrapy."""

import hashlib
from enum import StrEnum

import orjson

SCHEMA_VERSION = 1
# Folders of the image store that only the service fills.
SERVED_SOURCES, SERVED_ICONS = "served-sources", "icons/served"
TRAP_LINKS_FILE, SIGHTINGS_FILE, COVERAGE_FILE = "trap-links.jsonl", "sightings.jsonl", "coverage.jsonl"
DOWNLOADS_FILE, FINGERPRINTS_FILE, EDITS_FILE = "downloads.jsonl", "fingerprints.jsonl", "edits.jsonl"
RECALLED_FILE, DOCUMENTS_FILE, BROKEN_LINKS_FILE = "recalled.jsonl", "documents.jsonl", "broken-links.jsonl"
OBSERVATION_FILES = DOWNLOADS_FILE, FINGERPRINTS_FILE, EDITS_FILE, RECALLED_FILE
SIDE_FILES = TRAP_LINKS_FILE, SIGHTINGS_FILE, COVERAGE_FILE, DOCUMENTS_FILE, BROKEN_LINKS_FILE, *OBSERVATION_FILES
# The reason of an image that its site no longer shows. Only the reader of several runs can tell, so no file has it.
REMOVED = "removed"
# The start of the name of a folder in which files wait for their run to settle.
HELD = ".held-"
RECORD_FILES = {"preview": "previews.jsonl", "image": "images.jsonl"}
# The fields of an image record that are settled at the end of a run: by its file, by its pages, and by both.
FILE_FIELDS = (
    *("fetched_at", "final_url", "http_status", "content_type", "width", "height", "format", "byte_size", "sha256"),
    *("phash", "picture_kind"),
)
PAGE_FIELDS = (
    *("page_url", "depth", "source", "alt", "caption", "input", "creator", "license", "license_id", "license_source"),
)
VERDICT_FIELDS = (
    *("status", "reason", "detail", "retryable", "path", "thumbnail_path", "duplicate_of", "duplicate_sha256"),
    "embedded_texts",
)
SETTLED_FIELDS = (*FILE_FIELDS, *PAGE_FIELDS, *VERDICT_FIELDS)
# Those of a preview that follow from its images.
THUMBNAIL_FIELDS = (
    *(
        f"thumbnail_{name}"
        for name in ("url", "source", "width", "height", "path", "alt", "placeholder", "color", "kind")
    ),
    *("thumbnail_focus", "layout", "candidates"),
)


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


def original_path(sha256: str, format_name: str) -> str:
    """Where the image store has a file as it was served."""
    return f"full/{sha256[:2]}/{sha256}.{format_name.replace('jpeg', 'jpg')}"


def hash_in(path: str | None) -> str:
    """Every file of a picture is named by the SHA-256 of its original."""
    return (path or "").rpartition("/")[2].partition(".")[0]


def identity_by_content(sha256: str) -> str:
    """What decided a picture's split before pictures had an identity. Those of that time stay where they are."""
    return hashlib.md5(sha256.encode(), usedforsecurity=False).hexdigest()[:16]
