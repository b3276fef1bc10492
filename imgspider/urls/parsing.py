"""Web addresses, read as a browser reads them (the WHATWG URL standard)."""

import base64
import re
from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote, unquote_to_bytes

from ada_url import URL, join_url

MAX_URL_LENGTH = 8192

_INVISIBLE = re.compile("[\x00-\x1f\x7f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff]")
_WRAPPERS = {"<": ">", '"': '"', "'": "'", "(": ")", "[": "]", "“": "”", "‘": "’", "«": "»", "`": "`"}
_MARKDOWN_LINK = re.compile(r"\[[^\]]*\]\((\S+)\)")
_ESCAPED_AMPERSAND = re.compile(r"&(?:amp;|#0*38;|#x26;)+")  # a link that was copied out of HTML
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))", re.I)
_BARE_HOST = re.compile(
    r"(?://)?(?:(?P<local>localhost|\d+(?:\.\d+){3}|\[[\da-f:.]+\])|[^\s/?#@:]+[.。][^\W\d][\w-]+\.?)"
    r"(?::(?P<port>\d+))?(?:[/?#]|$)",
    re.I,
)
_USERINFO = re.compile(r"^((?:https?:[/\\]*|[a-z][a-z0-9+.-]*://)?)[^/?#]*@", re.I)
_BROKEN_USERINFO = re.compile(r"(?<=//)[^/@:]*:.*@")
TRACKING_PARAMETER = re.compile(r"(?:utm_\w+|(?:fb|g|d|ms|y|tw|tt)clid|msclkid|[gw]braid|mc_[ce]id|igshid|_ga|_hs\w+)=")
_NOISE_PARAMETER = re.compile(
    r"(?:utm_\w+|fbclid|gclid|msclkid|mc_[ce]id|(?:php|j|asp)?sess(?:ion)?[_-]?(?:id)?|sid(?==\w{8})|oscsid|zenid"
    r"|cfid|cftoken)=",
    re.I,
)
# Most references need no normalising, and the full parser costs ten times as much.
_PLAIN_NAME = r"(?:(?!xn--)[a-z0-9-]++\.)++[a-w][a-z]++"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_PLAIN_PORT = r":(?:[1-9]\d{3}|[1-5]\d{4})"
_PLAIN_ORIGIN = re.compile(rf"https?://(?:{_PLAIN_NAME}|(?:{_OCTET}\.){{3}}{_OCTET})(?:{_PLAIN_PORT})?(?=/)", re.A)
_PLAIN_PATH = re.compile(r"(?!//)(?:/(?!\.|%2[eE])[\w.~!$&()*+,;=:@%-]*+)++(?:\?[\w.~!$&()*+,;=:@%/?-]*+)?", re.A)
_LOCAL_HOST = re.compile(
    r"(?:.+\.)?localhost|.+\.(?:local|internal)|::1|0\.0\.0\.0|(?:127\.\d+|10\.\d+|192\.168|172\.(?:1[6-9]|2\d|3[01]))\.\d+\.\d+"
)
_PATH_SESSION = re.compile(r";(?:jsessionid|phpsessid|sid)=[^/?]*", re.I)


class InvalidUrlError(ValueError):
    """Text that is no http(s) address. `shown` is that text, fit to be recorded."""

    def __init__(self, shown: str, problem: str) -> None:
        super().__init__(problem)
        self.shown = _BROKEN_USERINFO.sub("", shown[:MAX_URL_LENGTH], count=1)


@dataclass(frozen=True, slots=True)
class PastedLink:
    """A link as a person gave it. Neither `shown` nor `url` holds its password."""

    shown: str
    url: str
    authorization: str | None = None


def parse_link(text: str) -> PastedLink:
    """Read a link that was typed or pasted, with the wrapping that mail and chat leave around it."""
    if len(text) <= MAX_URL_LENGTH and _is_resolved(text) and "&amp;" not in text:
        return PastedLink(text, text)
    text = _unwrap(_INVISIBLE.sub("", text[: MAX_URL_LENGTH * 2]).strip())
    shown = _USERINFO.sub(r"\1", text, count=1)
    try:
        parsed = URL(_with_scheme(_ESCAPED_AMPERSAND.sub("&", text), shown))
    except InvalidUrlError:
        raise
    except ValueError:
        raise InvalidUrlError(shown, "This is not a well-formed web address; check its host and port.") from None
    authorization = None
    if parsed.username or parsed.password:
        login = unquote_to_bytes(f"{parsed.username}:{parsed.password}")
        authorization = "Basic " + base64.b64encode(login).decode()
        parsed.username = parsed.password = ""
    if len(parsed.href) > MAX_URL_LENGTH:
        raise InvalidUrlError(shown, f"The address is longer than {MAX_URL_LENGTH} characters.")
    return PastedLink(shown, parsed.href, authorization)


def _unwrap(text: str) -> str:
    if link := _MARKDOWN_LINK.fullmatch(text):
        text = link[1]
    while len(text) > 1 and _WRAPPERS.get(text[0]) == text[-1]:
        text = text[1:-1].strip()
    return text


def _with_scheme(text: str, shown: str) -> str:
    if scheme := _SCHEME.match(text):
        if scheme[1].lower() in ("http", "https"):
            return text
        raise InvalidUrlError(shown, "Only http and https links are fetched.")
    if not (host := _BARE_HOST.match(text)):
        raise InvalidUrlError(shown, "This is not a web address; give one such as https://example.com/page.")
    # As in a browser's address bar: numbered hosts and unusual ports rarely have a certificate.
    secure = host["port"] == "443" or not (host["local"] or host["port"])
    return ("https://" if secure else "http://") + text.removeprefix("//")


def resolve(base: str, reference: str | None) -> str | None:
    """The http(s) address that a reference leads to, without its fragment or any password."""
    if not reference or len(reference) > MAX_URL_LENGTH or reference.isspace():
        return None
    if reference[0] == "/" and _PLAIN_PATH.fullmatch(reference) and (origin := _origin_for(base)):
        return url if len(url := origin + reference) <= MAX_URL_LENGTH else None
    if _is_resolved(reference):
        return reference
    try:
        url = str(join_url(base, reference))
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")) or len(url) > MAX_URL_LENGTH:
        return None
    url = url.partition("#")[0]
    return _USERINFO.sub(r"\1", url, count=1) if "@" in url else url


def _is_resolved(url: str) -> bool:
    return bool((origin := _PLAIN_ORIGIN.match(url)) and _PLAIN_PATH.fullmatch(url, origin.end()))


@lru_cache(maxsize=64)
def _origin_for(base: str) -> str | None:
    """A page has hundreds of links, and one base."""
    if _is_resolved(base):
        return origin_of(base)
    root = resolve(base, "/.")
    return root and root.removesuffix("/")


def host_of(url: str) -> str:
    """The host of a resolved address, with its port unless that is the usual one."""
    return url.split("/", 3)[2]


def site_of(text: str) -> str:
    """The host of whatever stands in a record's `url`, for grouping."""
    try:
        return host_of(text if _PLAIN_ORIGIN.match(text) else parse_link(text).url)
    except InvalidUrlError:
        return "(invalid)"


def hostname_of(url: str) -> str:
    host = host_of(url)
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def is_local(url: str) -> bool:
    """Whether the address is plainly one of a developer's machine or network. The guard does not rely on this."""
    return bool(_LOCAL_HOST.fullmatch(hostname_of(url)))


def on_origin(url: str, other: str) -> str:
    return origin_of(other) + url[len(origin_of(url)) :]


def path_of(url: str) -> str:
    return url[len(origin_of(url)) :].partition("#")[0].partition("?")[0]


def file_name_of(url: str) -> str:
    return unquote(path_of(url).rpartition("/")[2])


def without_noise(url: str) -> str:
    """Drop the session ids and campaign tags that give one page endless addresses."""
    path, _, query = url.partition("?")
    if ";" in path:
        path = _PATH_SESSION.sub("", path)
    kept = [pair for pair in query.split("&") if pair and not _NOISE_PARAMETER.match(pair)]
    return f"{path}?{'&'.join(kept)}" if kept else path


def without_tracking(url: str) -> str:
    """Drop only what never changes a page, which a session id may."""
    address, mark, fragment = url.partition("#")
    path, has_query, query = address.partition("?")
    kept = [pair for pair in query.split("&") if not TRACKING_PARAMETER.match(pair)]
    return f"{path}{has_query * bool(kept)}{'&'.join(kept)}{mark}{fragment}"


def without_secrets(address: str) -> str:
    """Drop a user and password, even where the address is too broken to parse."""
    return re.sub(r"^(\w+://)?(?!//)[^/:]*:(?!//).*@", r"\1", address)


def domain_in(text: str, *, with_www: bool = False) -> str:
    """The host that a user means by a name or an address, with its port if one is given. Raises InvalidUrlError."""
    name = text.strip().removeprefix("*").removeprefix(".")
    host = host_of(parse_link(name if "://" in name else f"http://{name}").url).rstrip(".")
    return host if with_www else host.removeprefix("www.")


def is_within_domains(url: str, domains: Container[str]) -> bool:
    labels = hostname_of(url).rstrip(".").split(".")
    return host_of(url) in domains or any(".".join(labels[at:]) in domains for at in range(len(labels)))
