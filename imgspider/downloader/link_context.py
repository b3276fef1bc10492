"""What all the requests for one link share: a time budget, cookies and a login."""

import asyncio
import base64
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from scrapy.http.cookies import CookieJar

from imgspider.reasons import LinkError, Reason

# What a page's request says in these keys holds for its images too.
_INHERITED_META = ("cookiejar", "dont_merge_cookies", "proxy", "bindaddress", "dont_obey_robotstxt")
# The time of a request that is answered this quickly is our own work, or that of other links, and is given back.
_PROMPT_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class Login:
    origin: str
    authorization: str

    @property
    def credentials(self) -> tuple[str, str]:
        username, _, password = base64.b64decode(self.authorization.split()[1]).decode(errors="replace").partition(":")
        return username, password


class LinkContext:
    """The budget runs only while a request is on the network: waiting politely in a queue is not the link's fault."""

    def __init__(self, seconds: float, login: Login | None = None, meta: Mapping[str, Any] | None = None) -> None:
        self.login = login
        self.cookies: CookieJar | None = None
        self.meta = {key: meta[key] for key in _INHERITED_META if key in meta} if meta else {}
        # For a link that is asked for by itself: the caller's language, and what no hop or picture may match.
        self.language: str | None = None
        self.deny: re.Pattern[str] | None = None
        self.begun = asyncio.Event()
        self.hosts: set[str] = set()  # that were asked
        self.addresses: list[str] = []  # of the page, hop by hop, whether or not each answered
        self.rewritten_from: str | None = None  # the page's address before a site rule changed it
        self.opted_out: LinkError | None = None  # what the page says of its pictures, for a recording
        self._seconds = self._left = seconds
        self._active = 0
        self.was_held_up = self._has_given_up = False
        self._since = 0.0

    def renewed(self) -> "LinkContext":
        """The same session with a full budget."""
        context = LinkContext(self._seconds, self.login, self.meta)
        context.cookies = self.cookies
        return context

    def excuse(self, seconds: float) -> None:
        """Give back time that went to waiting for our own resources."""
        self.was_held_up = True
        if not self._has_given_up:
            self._left += min(seconds, max(0, self._seconds - self.seconds_left))

    def give_up(self) -> None:
        self._left, self._has_given_up = 0, True

    @property
    def seconds_left(self) -> float:
        return self._left - (time.monotonic() - self._since if self._active else 0)

    @contextmanager
    def working(self) -> Iterator[float]:
        """Run the clock; gives the seconds that are left."""
        if (left := self.seconds_left) < 0.01:
            raise LinkError(Reason.TIMEOUT, f"The link used up IMGSPIDER_LINK_TIMEOUT={self._seconds:g} seconds.")
        if not self._active:
            self._since = time.monotonic()
            self.begun.set()
        self._active += 1
        start = time.monotonic()
        try:
            yield left
        finally:
            if (taken := time.monotonic() - start) < _PROMPT_SECONDS and self._left > 0:
                self._left += min(taken, max(0, self._seconds - self.seconds_left))
            self._active -= 1
            if not self._active:
                self._left -= time.monotonic() - self._since
