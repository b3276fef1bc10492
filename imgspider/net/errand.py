"""What all the requests for one link share: a time budget, cookies and a login."""

import asyncio
import base64
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from scrapy.http.cookies import CookieJar

from imgspider.reasons import LinkError, Reason


@dataclass(frozen=True, slots=True)
class Login:
    origin: str
    authorization: str

    @property
    def credentials(self) -> tuple[str, str]:
        username, _, password = base64.b64decode(self.authorization.split()[1]).decode(errors="replace").partition(":")
        return username, password


class Errand:
    """The budget runs only while a request is on the wire: waiting politely in a queue is not the link's fault."""

    def __init__(self, seconds: float, login: Login | None = None, cookies: CookieJar | None = None) -> None:
        self.login = login
        self.cookies = cookies
        self.begun = asyncio.Event()
        self._seconds = self._left = seconds
        self._active = 0
        self._since = 0.0

    def renewed(self) -> "Errand":
        """The same identity with a full budget."""
        return Errand(self._seconds, self.login, self.cookies)

    def give_up(self) -> None:
        self._left = 0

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
        try:
            yield left
        finally:
            self._active -= 1
            if not self._active:
                self._left -= time.monotonic() - self._since
