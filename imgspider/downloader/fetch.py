"""What our own requests carry, and how their replies are read."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache, partial
from typing import Literal

from scrapy.http import Headers, Response

from imgspider.downloader.body_reader import CUT, BodyLimit
from imgspider.downloader.link_context import LinkContext
from imgspider.extract.html.challenges import announces_a_challenge
from imgspider.reasons import LinkError, Reason
from imgspider.request_meta import META_PREFIX, InMeta
from imgspider.urls.parsing import resolve

CRAWL_DELAY = META_PREFIX + "crawl_delay"
VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
ACCEPT_IMAGES = "image/*,*/*;q=0.8"
_LEFT_ALONE = re.compile(r"\?.*[|^`{}\[\]\\]")
_CONTENT_RANGE = re.compile(r"bytes (\d{1,15})-\d+/(\d{1,15})?")
UNCHANGED = "unchanged"  # a response flag: the server said 304, and this is the stored copy
ARCHIVED = "archived"  # a response flag
# Headers of an archived reply: its time, and who objects where its body was left out.
CAPTURED_AT, WITHHELD = "Memento-Datetime", "Imgspider-Withheld"


@dataclass(slots=True)
class Fetch(InMeta):
    """Marks a request as ours, through all of its redirects and retries."""

    context: LinkContext
    body_limit: BodyLimit
    is_page: bool = False
    # Nobody waits for a harvest's request, so it may outlast a timeout or an outage.
    in_harvest: bool = False
    seed_host: str | None = None  # of a link that was followed
    known_error: LinkError | None = None  # ends the request before it is sent
    known_reply: Response | None = None  # and so does this
    render: Literal["load", "scroll", "screenshot"] | None = None
    served: Response | None = None  # what is to be rendered
    # About the hop that is under way: the state's copy of the page, and whether the user's own cookies were sent.
    stored_page: tuple[dict[str, list[str]], bytes] | None = None
    is_private: bool = False
    is_style_sheet: bool = False
    source: Literal["archive", "network"] | None = None  # of a site's rules, where only that copy will do


def as_written(url: str) -> dict[str, bool]:
    """The meta that keeps Scrapy from escaping what a browser leaves alone, and so from breaking a signed address."""
    return {"verbatim_url": True} if _LEFT_ALONE.search(url) else {}


def header(headers: Headers, name: str) -> str | None:
    values = dict.get(headers, _key(name))  # Scrapy's own look-up takes ten times as long
    return values[-1].decode("latin-1") or None if values else None


def all_headers(headers: Headers, name: str) -> list[str]:
    return [value.decode("latin-1") for value in dict.get(headers, _key(name)) or ()]


@cache
def _key(name: str) -> bytes:
    return name.title().encode()


def is_a_challenge(response: Response) -> bool:
    return announces_a_challenge(response.status, partial(header, response.headers))


def body_length(response: Response) -> int | None:
    """The length of the whole body, though only its start may have been read."""
    if CUT not in response.flags:
        return len(response.body) or None
    stated = header(response.headers, "Content-Length") or ""
    return int(stated) if stated.isdecimal() and len(stated) < 19 else None


def content_range(headers: Headers) -> tuple[int | None, int | None]:
    """Where a partial reply starts, and the length of the whole."""
    found = _CONTENT_RANGE.match(header(headers, "Content-Range") or "")
    return (int(found[1]), int(found[2]) if found[2] else None) if found else (None, None)


def final_url(response: Response) -> str:
    return resolve(response.url, response.url) or response.url


def redirects_of(response: Response) -> list[str]:
    """The addresses that led to it, the one that was asked for first."""
    hops = response.request.meta.get("redirect_urls", ()) if response.request else ()
    return [resolve(url, url) or url for url in hops]


def captured_at(response: Response) -> datetime | None:
    stated = header(response.headers, CAPTURED_AT) if ARCHIVED in response.flags else None
    return parsedate_to_datetime(stated).astimezone(UTC) if stated else None


def fetched_at(response: Response) -> str | None:
    """For its record, where that is not now."""
    return moment.isoformat() if (moment := captured_at(response)) else None


def refuse_if_withheld(response: Response) -> None:
    if ARCHIVED in response.flags and (why := header(response.headers, WITHHELD)):
        raise LinkError(Reason.OPTED_OUT, why[:300], response.status)
