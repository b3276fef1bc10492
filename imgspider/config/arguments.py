"""The spider's arguments, validated once."""

import re
from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from imgspider.config import values
from imgspider.config.values import Keyword, Text
from imgspider.imaging.pickers import Picker


class Order(StrEnum):
    YIELD = "yield"
    DEEP = "deep"
    BREADTH = "breadth"
    DEPTH = "depth"


class Scope(StrEnum):
    HOST = "host"
    DOMAIN = "domain"
    ANY = "any"


class Images(StrEnum):
    ALL = "all"
    BEST = "best"
    NONE = "none"


class Expect(StrEnum):
    AUTO = "auto"
    IMAGES = "images"
    PAGES = "pages"


class Render(StrEnum):
    AUTO = "auto"
    ALWAYS = "always"
    NEVER = "never"


class Screenshot(StrEnum):
    NEVER = "never"
    FALLBACK = "fallback"


class Missing(StrEnum):
    FAIL = "fail"
    FETCH = "fetch"


_Pattern = Annotated[re.Pattern[str] | None, BeforeValidator(lambda value: value or None)]


class Arguments(BaseModel):
    model_config = ConfigDict(frozen=True, title="Arguments of the preview spider")

    url: Text = Field(default=None, description="One link.")
    urls_file: Text = Field(default=None, description="A file of links; - is stdin.")
    url_column: Text = Field(default=None, description="The column of urls_file that holds the links.")
    retry: Text = Field(default=None, description="An output folder whose temporary failures are tried again.")
    archive: Text = Field(default=None, description="WARC or WACZ files that answer the requests.")
    missing: Keyword[Missing] = Field(default=Missing.FAIL, description="What to do for an address that archive lacks.")
    record: Text = Field(default=None, description="A folder for WARC files of all that is fetched.")
    expect: Keyword[Expect] = Field(default=Expect.AUTO, description="Whether the links are pictures.")
    depth: int = Field(default=0, ge=0, description="Link hops to follow.")
    max_pages: int | None = Field(default=None, ge=1, description="Page budget for each seed.")
    order: Keyword[Order] = Field(default=Order.YIELD, description="Which waiting link of a site is fetched next.")
    scope: Keyword[Scope] = Field(default=Scope.HOST, description="Which pages to follow.")
    allow: _Pattern = Field(default=None, description="Follow only links that match this regular expression.")
    deny: _Pattern = Field(default=None, description="Follow no link that matches this regular expression.")
    sitemaps: Keyword[bool] = Field(default=False, description="Also take pages and images from the sitemaps.")
    images: Keyword[Images] = Field(default=Images.ALL, description="Every image, only the thumbnail, or none.")
    max_images: int | None = Field(
        default=None, ge=0, description="Candidates for each page: 20, or 1000 with depth or documents."
    )
    min_area: int = Field(default=5000, ge=0, description="Fewest pixels of a kept image.")
    min_side: int = Field(default=0, ge=0, description="Shortest side of a kept image.")
    max_aspect: float = Field(default=3, ge=1, description="Long side over short side of a kept image, at most.")
    furniture: Keyword[bool] = Field(default=False, description="Keep logos, icons and decorations in a harvest.")
    documents: Keyword[bool] = Field(default=False, description="Also keep each page's main text.")
    picker: Keyword[Picker] = Field(default=Picker.SMART, description="How the thumbnail is chosen.")
    render: Keyword[Render] = Field(default=Render.AUTO, description="When a page is run in a browser.")
    screenshot: Keyword[Screenshot] = Field(default=Screenshot.NEVER, description="For a page with no picture.")

    cookies: Text = Field(default=None, description="A Netscape cookies file, to crawl with your own login.")
    icons: Keyword[bool] = Field(default=False, description="Also fetch and store each site's icon.")

    @classmethod
    def parse(cls, given: Mapping[str, object]) -> Self:
        """Raises SetupError."""
        if unknown := given.keys() - cls.model_fields.keys():
            raise values.unknown("argument", min(unknown), cls.model_fields)
        with values.validating(given):
            return cls.model_validate({name: value for name, value in given.items() if value is not None})

    def with_changes(self, given: Mapping[str, object]) -> Self:
        own = {name: getattr(self, name) for name in self.model_fields_set}
        return self.parse(own | dict(given)) if given else self

    @model_validator(mode="after")
    def _check_sitemaps(self) -> Self:
        if self.sitemaps and not self.depth:
            raise ValueError("sitemaps=true needs depth=1 or more: a sitemap's pages are one hop from the seed")
        return self

    @model_validator(mode="after")
    def _check_expect(self) -> Self:
        if self.expect is Expect.IMAGES and self.depth:
            raise ValueError("expect=images needs depth=0: a picture has no links to follow")
        return self

    @model_validator(mode="after")
    def _check_documents(self) -> Self:
        if self.documents and self.images is not Images.ALL:
            raise ValueError("documents=true needs images=all, which keeps the pictures that a document holds")
        return self

    @model_validator(mode="after")
    def _check_archives(self) -> Self:
        if self.missing is Missing.FETCH and not self.archive:
            raise ValueError("missing=fetch needs an archive")
        if self.record and "://" in self.record:
            raise ValueError("record needs a folder on this machine")
        return self

    @property
    def takes_saved_pages(self) -> bool:
        """Whether every page of the archive is a seed."""
        return bool(self.archive) and not (self.url or self.urls_file or self.retry)

    def admits(self, url: str) -> bool:
        return not ((self.allow and not self.allow.search(url)) or (self.deny and self.deny.search(url)))

    def for_a_retry(self) -> dict[str, object]:
        """Which pictures this run wants. A retry follows no links, so it would take fewer of a page by itself."""
        names = (
            "images",
            "min_area",
            "min_side",
            "max_aspect",
            "furniture",
            "documents",
            "picker",
            "render",
            "screenshot",
            "icons",
            "expect",
        )
        return {name: getattr(self, name) for name in names} | {"max_images": self.candidate_limit}

    @property
    def candidate_limit(self) -> int:
        wants_all = self.depth or self.documents or (self.takes_saved_pages and self.images is Images.ALL)
        return self.max_images if self.max_images is not None else 1000 if wants_all else 20


# These say which links a crawl takes, so they mean nothing for the preview of one link.
CRAWL_ARGUMENTS = frozenset({"url", "urls_file", "url_column", "retry", "depth", "sitemaps", "documents", "record"})
