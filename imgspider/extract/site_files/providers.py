"""The registry of oEmbed providers, in the format of oembed.com/providers.json."""

import json
from collections import defaultdict
from fnmatch import fnmatchcase
from urllib.parse import urlencode

from imgspider.urls.parsing import host_of


class Providers:
    def __init__(self, registry: bytes) -> None:
        """Raises ValueError if this is no registry."""
        # By the last two labels of the host, so that a link is compared with a handful of schemes.
        self._schemes: defaultdict[str, list[tuple[str, str, str]]] = defaultdict(list)
        try:
            for provider in json.loads(registry):
                for endpoint in provider.get("endpoints", ()):
                    for scheme in endpoint.get("schemes") or ():
                        host, _, path = scheme.partition("://")[2].partition("/")
                        self._schemes[_key(host)].append((host.lower(), path, str(endpoint["url"])))
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError("not a list of providers with endpoints") from error

    def endpoint_for(self, url: str) -> str | None:
        """The address at which a provider describes this link."""
        host, path = host_of(url), url.split("/", 3)[3]
        for host_glob, path_glob, endpoint in self._schemes.get(_key(host), []) + self._schemes.get("*", []):
            same_host = fnmatchcase(host, host_glob) or host == host_glob.removeprefix("*.").removeprefix("www.")
            if same_host and fnmatchcase(path, path_glob.replace("[", "[[]").replace("?", "[?]")):
                return asking_about(endpoint, url)
        return None


def asking_about(endpoint: str, url: str) -> str:
    query = urlencode({"url": url} if "{format}" in endpoint else {"url": url, "format": "json"})
    return endpoint.replace("{format}", "json") + ("&" if "?" in endpoint else "?") + query


def _key(host: str) -> str:
    tail = ".".join(host.lower().split(".")[-2:])
    return "*" if "*" in tail else tail
