"""One address waiting to be fetched."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import orjson

from imgspider.extract.site_files.sitemaps import SitemapImage
from imgspider.record_format import record_id
from imgspider.storage.database import key_of
from imgspider.urls.parsing import host_of

SITEMAP = "sitemap"


class Bucket(NamedTuple):
    """Links that an order cannot tell apart. Priorities belong to buckets, so they can change while links wait."""

    depth: int
    traits: str

    @property
    def priority(self) -> int:
        """Scrapy's `Request.priority`, which is kept as a trait."""
        return int(self.traits.partition("priority=")[2].partition(" ")[0] or 0)


@dataclass(frozen=True, slots=True)
class PageRequest:
    """The names of its fields are stored, as JSON, in jobs and in Redis."""

    url: str
    depth: int = 0
    # The key of the seed that this page counts against; 0 in a crawl that follows no links.
    site: int = 0
    # The host that `scope` compares links with.
    home: str | None = None
    traits: str = ""
    shown: str | None = None  # a seed, as it was given
    problem: str | None = None  # why a seed is no address
    sitemap_level: int = 0
    images: list[SitemapImage] = field(default_factory=list)
    referer: str | None = None
    # A user's request that has more to it than an address: headers, meta, a callback. Pickled, in base64.
    pickled: str | None = None
    # Tells apart requests that share their address.
    variant: str | None = None
    input: dict[str, Any] | None = None  # the other columns of its seed's row
    via: str | None = None  # the shape of the address that it was found on, if that may be a trap's
    found_on: str | None = None  # the first page that was seen to link to it

    @property
    def id(self) -> str:
        return record_id(SITEMAP if self.sitemap_level else "preview", self.url)

    @property
    def key(self) -> int:
        return key_of(record_id(self.variant, self.url) if self.variant else self.id)

    @property
    def host(self) -> str:
        return "" if self.problem else host_of(self.url)

    @property
    def bucket(self) -> Bucket:
        return Bucket(self.depth, self.traits)

    def dump(self) -> bytes:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return orjson.dumps({name: value for name, value in fields.items() if value})

    @classmethod
    def load(cls, data: bytes, depth: int) -> Self:
        """The depth is kept beside the request, since a shorter way to the page may turn up."""
        return cls(**orjson.loads(data) | {"depth": depth})


def page_key(url: str) -> int:
    return key_of(record_id("preview", url))
