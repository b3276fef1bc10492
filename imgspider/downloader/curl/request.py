"""A Scrapy request, in libcurl's terms."""

import re
from collections.abc import Sequence

import pycurl
from scrapy import Request
from scrapy.utils.httpobj import urlparse_cached

from imgspider.downloader.curl.tls import Options
from imgspider.reasons import LinkError, Reason

_HOSTNAME = re.compile(r"[\w.-]+|[\da-f:.]+", re.A)
_LINE_BREAK = re.compile(rb"[\r\n\0]+")
_UNASKED_HEADERS = (b"Accept", b"Content-Type", b"Expect")


def _origin_and_path(request: Request) -> tuple[str, int, bytes, bytes]:
    """Put together from the parts that the guard has seen, so that libcurl cannot read another host into it."""
    parts = urlparse_cached(request)
    try:
        hostname, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        raise unrequestable() from None
    _, _, path = request.url.partition("#")[0].partition(parts.netloc)
    if not _HOSTNAME.fullmatch(hostname) or re.search(r"[\0- ]", path):
        raise unrequestable()
    host = f"[{hostname}]" if ":" in hostname else hostname
    origin = f"{parts.scheme}://{host}" + (f":{port}" if parts.port else "")
    return host, port, origin.encode(), (path if path.startswith("/") else "/" + path).encode()


def target(request: Request, addresses: Sequence[str], seconds: float) -> Options:
    host, port, origin, path = _origin_and_path(request)
    listed = ",".join(f"[{each}]" if ":" in each else each for each in addresses)
    return {
        pycurl.URL: origin + path,
        pycurl.RESOLVE: [f"+{host}:{port}:{listed}"] if listed and listed != host else None,
        pycurl.TIMEOUT_MS: max(1, int(seconds * 1000)),
        pycurl.PIPEWAIT: origin.startswith(b"https"),  # so that a host's first requests share an HTTP/2 connection
    }


def header_lines(request: Request) -> list[bytes]:
    """To libcurl, `Name:` means none of its own, and `Name;` an empty one."""
    lines = [name + b":" for name in _UNASKED_HEADERS if not dict.__contains__(request.headers, name)]
    for name, values in dict.items(request.headers):
        if name != b"Proxy-Authorization":
            lines += [one_line(name + b": " + each if each.strip() else name + b";") for each in values]
    return lines


def plain_head(request: Request, more: list[bytes]) -> bytes:
    _, _, origin, path = _origin_and_path(request)
    headers = request.headers.copy()
    headers.setdefault("Host", origin.partition(b"//")[2])
    if not (is_for_the_proxy := request.meta.get("proxy") and origin.startswith(b"http:")):
        headers.pop("Proxy-Authorization", None)
    lines = [one_line(name + b": " + each) for name, values in headers.items() for each in values]
    return b"\r\n".join([b"GET %b%b HTTP/1.0" % (origin if is_for_the_proxy else b"", path), *lines, *more, b"", b""])


def one_line(text: bytes) -> bytes:
    return _LINE_BREAK.sub(b" ", text)


def unrequestable() -> LinkError:
    return LinkError(Reason.INVALID_URL, "The address has a host or a path that cannot be requested.")
