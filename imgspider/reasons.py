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
    NO_CONTENT = "no_content"
    NOT_ARCHIVED = "not_archived"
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


NETWORK_FAULTS = frozenset({Reason.DNS, Reason.CONNECTION, Reason.TLS, Reason.TIMEOUT})
# An image that ends so was not wanted. With any other reason, it could not be had.
REJECTIONS = frozenset(
    {
        *(Reason.TOO_SMALL, Reason.BAD_ASPECT, Reason.TOO_LARGE, Reason.NOT_IMAGE),
        *(Reason.SPRITE, Reason.PLACEHOLDER, Reason.FURNITURE, Reason.OPTED_OUT),
    }
)


def is_temporary(reason: str | None, http_status: int | None) -> bool:
    """Whether asking again a little later could end differently, as far as these two tell."""
    if reason == Reason.HTTP_ERROR and http_status:
        return http_status >= 500 or http_status in (408, 425, 429)
    return reason in NETWORK_FAULTS or reason == Reason.INTERNAL


def was_retryable(reason: str | None, http_status: int | None, detail: str | None) -> bool:
    """Convert what was stored before there was such a field. Only `detail` told a ban from an unread robots.txt."""
    return "robots.txt forbids" not in (detail or "") if reason == Reason.ROBOTS else is_temporary(reason, http_status)


class LinkError(Exception):
    """Ends the work on one URL. `detail` is a sentence that a person can act on."""

    def __init__(
        self, reason: Reason, detail: str, http_status: int | None = None, retryable: bool | None = None
    ) -> None:
        super().__init__(detail)
        self.reason, self.detail, self.http_status = reason, detail, http_status
        self.retryable = is_temporary(reason, http_status) if retryable is None else retryable

    @property
    def parts(self) -> tuple[Reason, str, int | None, bool]:
        """What a copy needs. A copy holds none of the frames that this one was raised through."""
        return self.reason, self.detail, self.http_status, self.retryable

    def __reduce__(self) -> tuple[type["LinkError"], tuple[object, ...]]:
        return LinkError, self.parts


class SetupError(Exception):
    """A bad argument, setting or file. Commands show it as one line, with no traceback."""


class StorageError(Exception):
    """Redis, or a remote image store, cannot be written to."""


STORAGE_ERRORS = (OSError, sqlite3.Error, StorageError)
