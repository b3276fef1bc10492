"""Describe a link by the traits that the `yield` order keeps records for. A trait is "kind=value"."""

import math
import re
import zlib
from collections import Counter
from collections.abc import Collection

from imgspider.urls.parsing import origin_of, path_of

_PICTORIAL = re.compile(
    r"galler|album|photo|picture|portfolio|example|tutorial|showcase|screenshot|product|collection|recipe|demo"
    r"|wallpaper"
)
_CLERICAL = re.compile(
    r"log-?in|sign-?(?:in|up)|account|cart|checkout|privacy|terms|legal|licen[sc]e|contact|search|genindex|glossary"
    r"|bibliogra|changelog|release|source|/api/|members|feed|special:|talk:|[?&](?:action|sort|order|replytocom|oldid)="
)
_PAGINATION = re.compile(r"/page[/-]?\d+(?:/|\.html)?$|[?&](?:paged?|offset|start)=\d+$|/index[-_]?\d+\.html$")
_HINTS = (("pagination", _PAGINATION), ("pictorial", _PICTORIAL), ("clerical", _CLERICAL))
_WORD = re.compile(r"[a-z]{2,20}|[a-z](?=[._-])")
_PARAMETER = re.compile(r"[?&]([a-z_]{1,20})=")
_VARIABLE_FOLDER = re.compile(r".*\d.*|[a-f]{2,3}|.{25,}")
# The start of a file name is a trait once this many of a page's links share it, as "plot" or "gimp-filter".
_LEAST_SHARED = 4
# Neighbours in a long list are alike: a chapter, a season, a shelf.
_SHORT_RUN, _LONG_RUN = 12, 48


class LinkDescriber:
    """For the links of one page, asked about in the page's order."""

    def __init__(self, page_url: str, urls: Collection[str]) -> None:
        self._page = zlib.crc32(page_url.encode())
        self._is_long_list = len(urls) >= 2 * _SHORT_RUN
        self._stems = {url: _stems(url) for url in urls}
        self._shared = Counter(stem for stems in self._stems.values() for stem in stems)
        self._described = 0

    def traits(self, url: str, place: str) -> str:
        address = url[len(origin_of(url)) :].lower()
        folders = _segments(url)[:-1][:4]
        folder = "/".join("*" if _VARIABLE_FOLDER.fullmatch(name) else name for name in folders)
        stems = [stem for stem in self._stems[url] if self._shared[stem] >= _LEAST_SHARED] or [""]
        hint = next((name for name, pattern in _HINTS if pattern.search(address)), "")
        query = "?" * ("?" in url) + ",".join(sorted(set(_PARAMETER.findall(address)))[:3])
        traits = f"folder={folder} word={stems[0]} shape={folder}/{stems[-1]}{query} place={place} hint={hint}"
        self._described += 1
        if self._is_long_list:
            run, stretch = self._described // _SHORT_RUN, self._described // _LONG_RUN
            return f"{traits} run={self._page:x}.{run} stretch={self._page:x}.{stretch}"
        return traits


def with_parent_yield(traits: str, pictures: float) -> str:
    return f"{traits} parent={min(2, math.ceil(pictures / 3))}" if "folder=" in traits else traits


def _segments(url: str) -> list[str]:
    return path_of(url).lower().removesuffix("/").removesuffix("/index.html").split("/")


def _stems(url: str) -> list[str]:
    words = _WORD.findall(_segments(url)[-1].removesuffix(".html")[:80])[:3]
    return ["-".join(words[: count + 1]) for count in range(len(words))]
