"""Keep secrets out of the lines that Scrapy and aiohttp log."""

import logging
import re

_SETTING = re.compile(
    r"""('\w*(?:SECRET|PASS|TOKEN|ACCESS_KEY|AUTHORIZATION|COOKIE)[\w-]*': )(['"]).*?\2(?=[,}])""", re.I
)
_LOGIN = re.compile(r"(?<=://)[^\s/:]*:\S*@")


def _without_secrets(record: logging.LogRecord) -> bool:
    record.msg, record.args = _LOGIN.sub("", _SETTING.sub(r"\1'***'", record.getMessage())), None
    return True


def _without_request_line(record: logging.LogRecord) -> bool:
    """The error for a malformed request quotes it, with its token and its link's password."""
    if record.exc_info and type(error := record.exc_info[1]).__module__ == "aiohttp.http_exceptions":
        record.msg, record.args, record.exc_info = "A malformed request: %s.", (type(error).__name__,), None
    return True


def hide_secrets() -> None:
    for name in ("scrapy.crawler", "scrapy.extensions.feedexport"):
        logging.getLogger(name).addFilter(_without_secrets)
    logging.getLogger("aiohttp.server").addFilter(_without_request_line)
