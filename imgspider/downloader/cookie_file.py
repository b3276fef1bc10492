"""`-a cookies=FILE`: a user's own login, in the Netscape format that curl and browsers' exporters write."""

import re
import time
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from imgspider.extract.html.text import to_text
from imgspider.reasons import SetupError
from imgspider.urls.parsing import hostname_of, path_of
from imgspider.urls.public_suffix import is_public_suffix, registered_domain

_MOST_BYTES = 16 << 20
_HTTP_ONLY = "#HttpOnly_"


class Cookie(NamedTuple):
    domain: str
    with_subdomains: bool
    path: str
    secure: bool
    expires: float  # 0 for a session's
    name: str
    value: str
    http_only: bool

    def is_for(self, host: str, url: str) -> bool:
        path = path_of(url)
        return (
            (self.with_subdomains or host == self.domain)
            and (path == self.path or path.startswith(self.path.removesuffix("/") + "/"))
            and (not self.secure or url.startswith("https:"))
            and not 0 < self.expires < time.time()
        )


class CookieFile:
    def __init__(self, name: str | None) -> None:
        self._by_domain: defaultdict[str, list[Cookie]] = defaultdict(list)
        self.is_given = bool(name)
        for cookie in read_cookies(name) if name else ():
            self._by_domain[cookie.domain].append(cookie)

    def pairs_for(self, url: str) -> list[bytes]:
        labels = (host := hostname_of(url)).split(".") if self.is_given else []
        held = (each for at in range(len(labels)) for each in self._by_domain.get(".".join(labels[at:]), ()))
        found = sorted((each for each in held if each.is_for(host, url)), key=lambda each: -len(each.path))
        return [f"{each.name}={each.value}".encode() for each in found]

    def has_any_for(self, url: str) -> bool:
        """For its site: the link may redirect to https, to www or to a member's folder."""
        site = registered_domain(hostname_of(url))
        live = (each for cookies in self._by_domain.values() for each in cookies if not 0 < each.expires < time.time())
        return any(each.domain == site or each.domain.endswith(f".{site}") for each in live)

    def for_browser(self) -> list[dict[str, Any]]:
        return [
            {"name": each.name, "value": each.value, "domain": "." * each.with_subdomains + each.domain}
            | {"path": each.path, "secure": each.secure, "httpOnly": each.http_only}
            for cookies in self._by_domain.values()
            for each in cookies
            if not 0 < each.expires < time.time()
        ]


def read_cookies(name: str) -> list[Cookie]:
    """No message quotes a line, since it would hold a secret."""
    try:
        with Path(name).expanduser().open("rb") as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise SetupError(f"cookies={name.partition('=')[0]} cannot be read: {error.strerror}.") from None
    if len(data) > _MOST_BYTES:
        raise SetupError(f"cookies={name} is over {_MOST_BYTES >> 20} MB.")
    cookies = []
    for number, line in enumerate(map(str.strip, to_text(data).splitlines()), 1):
        try:
            if line and (line.startswith(_HTTP_ONLY) or not line.startswith("#")):
                cookies.append(_cookie(line))
        except ValueError:
            raise SetupError(f"cookies={name}, line {number}: expected the Netscape format's seven fields.") from None
    if not cookies:
        raise SetupError(f"cookies={name} holds no cookies.")
    if all(0 < each.expires < time.time() for each in cookies):
        raise SetupError(f"Every cookie in cookies={name} has expired; log in and save them again.")
    return cookies


def _cookie(line: str) -> Cookie:
    text = line.removeprefix(_HTTP_ONLY)
    fields = text.split("\t", 6) if "\t" in text else text.split(None, 6)  # an editor may have made spaces of the tabs
    domain, subdomains, path, secure, expires, name, value = [*fields, ""][:7]
    if not {subdomains.upper(), secure.upper()} <= {"TRUE", "FALSE"}:
        raise ValueError
    domain = re.sub(r"(?<!:):\d+$", "", domain.lower().removeprefix("."))  # wget writes the port
    with_subdomains = subdomains.upper() == "TRUE" and "." in domain and not is_public_suffix(domain)
    return Cookie(
        domain, with_subdomains, path or "/", secure.upper() == "TRUE", float(expires or 0), name, value, line != text
    )
