"""The WARC records that imgspider writes. Its own kinds are `resource` records at `urn:imgspider:KIND:URL`."""

import base64
import gzip
import hashlib
import re
import uuid
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Literal

from pydantic import BaseModel
from scrapy.http import Headers

from imgspider import __version__
from imgspider.downloader.curl.request import one_line
from imgspider.downloader.fetch import WITHHELD
from imgspider.reasons import Reason

OWN_URN = re.compile(r"urn:imgspider:(failure|load|scroll|screenshot):(.*)", re.S)
SOFTWARE = b"software: imgspider/"
_PHRASES = {each.value: each.phrase for each in HTTPStatus}


class SavedFailure(BaseModel):
    """A request that got no reply."""

    version: Literal[1] = 1
    reason: Reason
    detail: str
    http_status: int | None
    retryable: bool


class SavedRendering(BaseModel):
    """What a browser made of a page."""

    version: Literal[1] = 1
    url: str
    html: str
    loaded: tuple[str, ...]
    requested: tuple[str, ...]
    is_whole: bool
    has_failed: bool
    navigation: tuple[str, bool] | None


def own_urn(kind: str, url: str) -> str:
    return f"urn:imgspider:{kind}:{url}"


def new_id() -> str:
    return f"<{uuid.uuid4().urn}>"


def warc_date(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def warcinfo(name: str) -> bytes:
    fields = {"WARC-Type": "warcinfo", "WARC-Date": warc_date(datetime.now(UTC)), "WARC-Filename": name}
    block = SOFTWARE + f"{__version__}\r\nformat: WARC File Format 1.1\r\n".encode()
    return record(fields | {"Content-Type": "application/warc-fields"}, block)


def response_record(fields: Mapping[str, str], status: int, headers: Headers, body: bytes) -> bytes:
    first = f"HTTP/1.1 {status} {_PHRASES.get(status, 'Unknown')}"
    own = {"WARC-Type": "response", "Content-Type": "application/http; msgtype=response"}
    return record({**own, **fields}, http_head(first, headers.items()), body)


def withheld_record(fields: Mapping[str, str], status: int, headers: Headers, why: str) -> bytes:
    (headers := headers.copy())[WITHHELD] = why
    return response_record({**fields, "WARC-Truncated": "unspecified"}, status, headers, b"")


def http_head(first: str, headers: Iterable[tuple[bytes, list[bytes]]]) -> bytes:
    lines = [first.encode(), *(name + b": " + value for name, values in headers for value in values)]
    return b"".join(one_line(line) + b"\r\n" for line in lines) + b"\r\n"


def record(fields: Mapping[str, str], head: bytes, payload: bytes | None = None) -> bytes:
    """As a gzip member of its own. Most pictures would hardly shrink, so little time is spent on them."""
    block = head + (payload or b"")
    every = {"WARC-Record-ID": new_id(), **fields, "WARC-Block-Digest": _digest(block)}
    every |= {} if payload is None else {"WARC-Payload-Digest": _digest(payload)}
    every["Content-Length"] = str(len(block))
    lines = ((name.encode(), [value.encode(errors="replace")]) for name, value in every.items())
    level = 1 if payload and b"\0" in payload[:512] else 6
    return gzip.compress(http_head("WARC/1.1", lines) + block + b"\r\n\r\n", level, mtime=0)


def _digest(data: bytes) -> str:
    return "sha1:" + base64.b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()
