"""Where a page's script wanted to go while it was rendered. The browser stays put, and this says what follows."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from imgspider.extract.html.challenges import CHALLENGE_ADDRESS, bot_wall
from imgspider.extract.html.document import Document
from imgspider.extract.html.walls import is_login_address, login_wall
from imgspider.reasons import LinkError

_TAKES_ANSWERS = re.compile(r"/(?:verif|challenge|answer|solve|solution|captcha|check\b|pow\b)", re.I)
_LOCALE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?", re.I)


class Navigation(NamedTuple):
    url: str
    is_form: bool


def outcome_of(navigation: Navigation, document: Document, status: int) -> LinkError | str | None:
    """For a page that has stayed empty: a wall, an address to follow, or nothing."""
    if not (target := document.resolve(navigation.url)):
        return None
    if is_login_address(target):
        return login_wall(status)
    is_a_reload = target.partition("#")[0] == document.url.partition("#")[0]
    if navigation.is_form or is_a_reload or CHALLENGE_ADDRESS.search(target):
        return bot_wall(status)
    return None if _may_hold_an_answer(target, document) else target


def _may_hold_an_answer(target: str, document: Document) -> bool:
    """A forwarding address is written out in the page. What a script has worked out may be a check's answer."""
    known = unquote(" ".join([document.url, *(node.text()[:200_000] for node in document.scripts[:20])]))
    parts = urlsplit(target)
    if _TAKES_ANSWERS.search(parts.path) and parts.path not in known:
        return True
    given = parse_qsl(parts.query, keep_blank_values=True)
    return any(
        f"{name}={value}".rstrip("=") not in known
        and not _LOCALE.fullmatch(value)
        and not value.startswith(("/", "http"))
        for name, value in given
    )
