"""Where one owner's domain ends, by the Public Suffix List that tldextract ships."""

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tldextract import TLDExtract


@cache
def _splitter() -> "TLDExtract":
    from tldextract import TLDExtract  # slow to import, and most runs never need it

    # Left to its defaults it downloads the list, past the guard and the proxy.
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


def is_public_suffix(domain: str) -> bool:
    return not _splitter()(domain).domain


@lru_cache(maxsize=4096)
def registered_domain(hostname: str) -> str:
    parts = _splitter()(hostname)
    if parts.suffix or parts.ipv4 or parts.ipv6 or ":" in hostname:
        return parts.top_domain_under_public_suffix or hostname
    return ".".join(hostname.split(".")[-2:])
