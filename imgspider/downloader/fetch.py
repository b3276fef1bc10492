"""What our own requests carry, and how their replies are read."""

import re
from dataclasses import dataclass
from typing import Literal

from scrapy.http import Headers, Response

from imgspider.components import META_PREFIX, InMeta
from imgspider.downloader.body_reader import CUT, BodyLimit
from imgspider.downloader.link_context import LinkContext
from imgspider.reasons import LinkError
from imgspider.urls.parsing import resolve

CRAWL_DELAY = META_PREFIX + "crawl_delay"
VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
ACCEPT_PICTURES = "image/*,*/*;q=0.8"
_LEFT_ALONE = re.compile(r"\?.*[|^`{}\[\]\\]")
UNCHANGED = "unchanged"  # a response flag: the server said 304, and this is the stored copy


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
    render: Literal["load", "scroll", "screenshot"] | None = None
    # About the hop that is under way: the state's copy of the page, and whether the user's own cookies were sent.
    stored_page: tuple[dict[str, list[str]], bytes] | None = None
    is_private: bool = False
    is_style_sheet: bool = False


def as_written(url: str) -> dict[str, bool]:
    """The meta that keeps Scrapy from escaping what a browser leaves alone, and so from breaking a signed address."""
    return {"verbatim_url": True} if _LEFT_ALONE.search(url) else {}


def header(headers: Headers, name: str) -> str | None:
    value = headers.get(name)
    return value.decode("latin-1") if value else None


def all_headers(headers: Headers, name: str) -> list[str]:
    return [value.decode("latin-1") for value in headers.getlist(name)]


def body_length(response: Response) -> int | None:
    """The length of the whole body, though only its start may have been read."""
    if CUT not in response.flags:
        return len(response.body) or None
    stated = header(response.headers, "Content-Length") or ""
    return int(stated) if stated.isdecimal() and len(stated) < 19 else None


def final_url(response: Response) -> str:
    return resolve(response.url, response.url) or response.url
