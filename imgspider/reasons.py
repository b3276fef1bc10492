"""Why a link or an image did not end as `ok`."""

import sqlite3
from enum import StrEnum


class Reason(StrEnum):
    INVALID_URL = "invalid_url"
    BLOCKED_ADDRESS = "blocked_address"
    ROBOTS = "robots"
    OPTED_OUT = "opted_out"
    DNS = "dns"
    CONNECTION = "connection"
    TLS = "tls"
    TIMEOUT = "timeout"
    REDIRECT_LOOP = "redirect_loop"
    HTTP_ERROR = "http_error"
    BOT_WALL = "bot_wall"
    CONSENT_WALL = "consent_wall"
    LOGIN_WALL = "login_wall"
    TOO_LARGE = "too_large"
    NOT_IMAGE = "not_image"
    CORRUPT = "corrupt"
    TOO_SMALL = "too_small"
    BAD_ASPECT = "bad_aspect"
    SPRITE = "sprite"
    PLACEHOLDER = "placeholder"
    FURNITURE = "furniture"
    IGNORED = "ignored"
    INTERNAL = "internal"


# In a record, only these words of its detail tell a robots.txt that says no from one that could not be read.
ROBOTS_FORBID = "robots.txt forbids"
NETWORK_FAULTS = frozenset({Reason.DNS, Reason.CONNECTION, Reason.TLS, Reason.TIMEOUT})


def is_temporary(reason: Reason | None, http_status: int | None) -> bool:
    """Whether asking again a little later could end differently."""
    if reason is Reason.HTTP_ERROR and http_status:
        return http_status >= 500 or http_status in (408, 425, 429)
    return reason in NETWORK_FAULTS or reason in (Reason.ROBOTS, Reason.INTERNAL)


class LinkError(Exception):
    """Ends the work on one URL. `detail` is a sentence that a person can act on."""

    def __init__(self, reason: Reason, detail: str, http_status: int | None = None) -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail
        self.http_status = http_status

    def __reduce__(self) -> tuple[type["LinkError"], tuple[object, ...]]:
        return LinkError, (self.reason, self.detail, self.http_status)


class SetupError(Exception):
    """A bad argument, setting or file. Commands show it as one line, with no traceback."""


class StorageError(Exception):
    """Redis, or a remote image store, cannot be written to."""


STORAGE_ERRORS = (OSError, sqlite3.Error, StorageError)
