"""Ask whether a picture of an earlier run is still the same, by HTTP's rules for caches (RFC 9111)."""

import time
import zlib
from dataclasses import replace
from datetime import datetime
from email.utils import formatdate

from scrapy.extensions.httpcache import parse_cachecontrol, rfc1123_to_epoch
from scrapy.http import Headers, Response

from imgspider.downloader.fetch import final_url, header
from imgspider.items import now
from imgspider.storage.image_cache import ImageInfo
from imgspider.storage.state import WEEK

HEAD_BYTES = 512


def is_fresh(earlier: ImageInfo) -> bool:
    return time.time() < earlier.fresh_until


def conditions(earlier: ImageInfo) -> dict[str, str]:
    """Where there is no validator, the file's start stands in for one.

    It does once a week in any case, because many servers leave an opt-out's header out of a 304.
    """
    stated = {"If-None-Match": earlier.etag, "If-Modified-Since": earlier.last_modified}
    validators = {name: value for name, value in stated.items() if value}
    if earlier.head is not None and (not validators or time.time() - earlier.headers_at > WEEK):
        return {"Range": f"bytes=0-{HEAD_BYTES - 1}", "Accept-Encoding": "identity"}
    # A state of version 1 kept only the time.
    since = formatdate(datetime.fromisoformat(earlier.fetched_at).timestamp() - 1, usegmt=True)
    return validators or {"If-Modified-Since": since}


def confirms(response: Response, earlier: ImageInfo, whole_length: int | None) -> bool:
    # A signed address has another query each time.
    if final_url(response).partition("?")[0] != (earlier.final_url or "").partition("?")[0]:
        return False
    if response.status == 304:
        return True
    validators = (
        (earlier.etag, header(response.headers, "ETag")),
        (earlier.last_modified, header(response.headers, "Last-Modified")),
    )
    has_the_same_start = whole_length == earlier.byte_size and _head_of(response) == earlier.head
    return has_the_same_start and all(old == new for old, new in validators)


def renewed(earlier: ImageInfo, response: Response) -> ImageInfo:
    has_lifetime = response.status != 304 or any(name in response.headers for name in ("Cache-Control", "Expires"))
    seen = datetime.fromisoformat(earlier.fetched_at).timestamp()
    lifetime = _lifetime(response.headers) if has_lifetime else earlier.fresh_until - seen - 1
    headers_at = earlier.headers_at if response.status == 304 else time.time()
    return replace(
        earlier, fetched_at=now(), fresh_until=min(time.time() + lifetime, headers_at + WEEK), headers_at=headers_at
    )


def note_validators(info: ImageInfo, response: Response) -> None:
    info.etag, info.last_modified = header(response.headers, "ETag"), header(response.headers, "Last-Modified")
    info.head, info.headers_at = _head_of(response), time.time()
    info.fresh_until = info.headers_at + _lifetime(response.headers)


def _head_of(response: Response) -> int:
    return zlib.crc32(response.body[:HEAD_BYTES])


def _lifetime(headers: Headers) -> float:
    """In seconds. None is guessed where the server states none, since asking costs so little."""
    directives = parse_cachecontrol(b",".join(headers.getlist("Cache-Control")))
    if directives.keys() & {b"no-cache", b"no-store"}:
        return 0
    if b"max-age" in directives:
        stated = _seconds(directives[b"max-age"])
    else:
        stated = (rfc1123_to_epoch(headers.get("Expires")) or 0) - (
            rfc1123_to_epoch(headers.get("Date")) or int(time.time())
        )
    return max(0, min(WEEK, stated - _seconds(headers.get("Age"))))


def _seconds(text: bytes | None) -> int:
    digits = (text or b"").strip(b'" ')[:12]
    return int(digits) if digits.isdigit() else 0
