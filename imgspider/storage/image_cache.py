"""What was learnt by fetching one image URL, and the table that remembers it."""

import dataclasses
import sqlite3
import time

import orjson

from imgspider.imaging.appearance import Style
from imgspider.imaging.kinds import PictureKind
from imgspider.imaging.size import Size
from imgspider.imaging.texts import Text, TextSource
from imgspider.items import now
from imgspider.reasons import LinkError, Reason, was_retryable
from imgspider.record_format import record_id
from imgspider.storage.database import key_of

SCHEMA = "CREATE TABLE looks (key INTEGER UNIQUE, seen REAL, look BLOB);"


def field(name: str) -> str:
    """SQL for one field of a stored ImageInfo."""
    return f"json_extract(CAST(look AS TEXT), '$.{name}')"


# Version 1 had a style for what looked like a logo, and called some copies duplicates without having seen them.
TO_VERSION_2 = f"""
    DELETE FROM looks WHERE {field("skipped")};
    UPDATE looks SET look = CAST(json_set(
        json_remove(CAST(look AS TEXT), '$.skipped'),
        '$.style', replace({field("style")}, 'mark', 'flat'), '$.downloaded_at', seen, '$.headers_at', seen
    ) AS BLOB);
"""


@dataclasses.dataclass(slots=True)
class ImageInfo:
    """Facts only. Filters are applied when a record is made, so they may differ from run to run.

    The names of its fields, and the table's, are stored.
    """

    fetched_at: str = dataclasses.field(default_factory=now)
    final_url: str | None = None
    redirects: list[str] = dataclasses.field(default_factory=list)  # the addresses between the first and the last
    http_status: int | None = None
    content_type: str | None = None
    reason: Reason | None = None
    detail: str | None = None
    retryable: bool = False
    width: int | None = None
    height: int | None = None
    format: str | None = None
    byte_size: int | None = None
    # The address that gave the picture, where the one asked for did not.
    stand_in_url: str | None = None
    with_login: bool = False
    is_page: bool = False  # the address asked for answers with HTML
    # For asking whether it has changed. `head` is a checksum of the file's start, and the times are Unix times.
    etag: str | None = None
    last_modified: str | None = None
    head: int | None = None
    fresh_until: float = 0
    headers_at: float = 0
    downloaded_at: float = dataclasses.field(default_factory=time.time)
    # Known once the whole file has been decoded.
    sha256: str | None = None
    phash: str | None = None
    style: Style | None = None
    kind: PictureKind | None = None
    furniture: float = 0
    focus: tuple[float, float] | None = None
    color: str | None = None
    placeholder: str | None = None
    thumbnail_path: str | None = None
    rights: str | None = None  # what the file says of its licence
    texts: list[Text] = dataclasses.field(default_factory=list)  # and of what it shows, and of its maker
    creator: str | None = None
    file: str | None = None  # its path in the store, if this run has held the file
    # The verdict: a new picture has a path, and a copy has none. It is provisional in a job, and settled in a state.
    path: str | None = None
    duplicate_of: str | None = None
    duplicate_sha256: str | None = None
    identity: str | None = None  # what decides its picture's split
    from_earlier_run: bool = False

    @property
    def size(self) -> Size | None:
        return Size(self.width, self.height) if self.width and self.height else None

    @property
    def harvested(self) -> bool:
        return bool(self.path or self.duplicate_of)

    @property
    def has_only_thumbnail(self) -> bool:
        """Kept, but without its original."""
        return bool(self.path) and self.path == self.thumbnail_path

    def measures(self) -> "ImageInfo":
        """What its first bytes alone would have told."""
        names = "fetched_at", "final_url", "http_status", "content_type", "width", "height", "format", "byte_size"
        return ImageInfo(**{name: getattr(self, name) for name in (*names, "stand_in_url", "from_earlier_run")})

    def fail(self, error: LinkError) -> "ImageInfo":
        self.reason, self.detail, self.retryable = error.reason, error.detail, error.retryable
        self.http_status = self.http_status or error.http_status
        return self


def address_of(url: str, stand_in_url: str | None) -> str:
    """What a job remembers a download by. Pages may show different stand-ins for one dead address."""
    return f"{url} {stand_in_url}" if stand_in_url else url


def image_key(url: str) -> int:
    return key_of(record_id("image", url))


class ImageCache:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def get(self, key: int) -> ImageInfo | None:
        row = self._database.execute("SELECT look FROM looks WHERE key = ?", (key,)).fetchone()
        if not row:
            return None
        info = ImageInfo(**(stored := orjson.loads(row[0])))
        info.texts = [Text(each["text"], TextSource(each["source"])) for each in stored.get("texts", ())]
        info.reason, info.style = info.reason and Reason(info.reason), info.style and Style(info.style)
        info.kind = info.kind and PictureKind(info.kind)
        if "retryable" not in stored:
            info.retryable = was_retryable(info.reason, info.http_status, info.detail)
        return info

    def put(self, key: int, info: ImageInfo) -> None:
        self._database.execute("INSERT OR REPLACE INTO looks VALUES (?, ?, ?)", (key, time.time(), orjson.dumps(info)))

    def remove(self, key: int) -> None:
        self._database.execute("DELETE FROM looks WHERE key = ?", (key,))
