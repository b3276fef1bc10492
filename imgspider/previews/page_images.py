"""What the image pipeline is told about a page's images, what it finds out, and how both reach it from an item."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem

from imgspider.components import PerCrawler
from imgspider.config.arguments import Arguments
from imgspider.downloader.link_context import LinkContext
from imgspider.imaging.candidates import Candidate
from imgspider.imaging.card_layout import CardLayout
from imgspider.imaging.rank import Ranked
from imgspider.items import Record
from imgspider.previews.parsed_page import Unread
from imgspider.reasons import LinkError
from imgspider.storage.image_cache import ImageInfo
from imgspider.storage.page_request import PageRequest


class CrawlStoppingError(DropItem):
    def __init__(self) -> None:
        super().__init__("The crawl is stopping; with JOBDIR, this page is done on resume.", log_level="DEBUG")


@dataclass(frozen=True, slots=True)
class ImageFile:
    """A picture that needs no request: the link itself, a PDF's first page, a song's cover."""

    body: bytes | None
    info: ImageInfo | None = None


@dataclass(frozen=True, slots=True)
class PageHarvest:
    """The pictures that are kept as well as shown."""

    candidates: tuple[Candidate, ...]  # those that this page records
    # Pictures that another page records, for which this one names an original.
    recorded_elsewhere: tuple[Candidate, ...] = ()
    opted_out: LinkError | None = None
    reserves_tdm: bool | None = None  # what the page itself says, which overrides its site
    # For the records of originals that turn up: the page that claims them, and the columns that they get.
    page: PageRequest | None = None
    columns: dict[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class PicturesShown:
    """All of a harvested page's pictures, whichever page records them."""

    pictures: tuple[Candidate, ...]
    over_limit: int
    is_whole: bool
    is_logged_in: bool


@dataclass(frozen=True, slots=True)
class PageImages:
    page_url: str | None
    arguments: Arguments
    context: LinkContext
    harvest: PageHarvest | None = None
    thumbnail_candidates: tuple[Candidate, ...] = ()
    unread: Unread | None = None  # where the candidates are only the declared ones
    files: Mapping[str, ImageFile] = field(default_factory=dict)
    icon_url: str | None = None  # if the icon is wanted
    layout: CardLayout | None = None  # the page's own word
    screenshot_url: str | None = None  # if it turns out to have no picture of its own


@dataclass(frozen=True, slots=True)
class ImageResults:
    infos: Mapping[str, ImageInfo]
    ranking: tuple[Ranked, ...]
    # By path in the store: the JPEG, or its file.
    thumbnails: Mapping[str, bytes | Path]
    icon: tuple[str, bytes] | None  # its path in the store, and the PNG
    asked_layout: CardLayout | None
    is_opted_out: bool  # the page is


class ImageBatch:
    """One page's images are fetched together, once, whichever of its items reaches the pipeline first."""

    def __init__(self, page: PageImages, request: Request | None = None) -> None:
        self.page, self.request = page, request
        self.results: asyncio.Task[ImageResults] | None = None
        # The ids of second records, for rows that link to a picture which another page has recorded.
        self.copies: set[str] = set()
        # The originals that guesses have found, and the addresses of all the pictures whose records are this page's.
        self.originals: list[Candidate] = []
        self.claimed: set[str] = set()

    @cached_property
    def urls(self) -> set[str]:
        return {each.url for each in self.page.harvest.candidates} if self.page.harvest else set()

    def keep_only(self, urls: Collection[str]) -> None:
        if not self.results and (harvest := self.page.harvest):
            kept = tuple(each for each in harvest.candidates if each.url in urls)
            self.page = replace(self.page, harvest=replace(harvest, candidates=kept))
            self.urls.intersection_update(urls)

    def finished(self) -> ImageResults | None:
        work = self.results
        return work.result() if work and work.done() and not (work.cancelled() or work.exception()) else None


class ImageBatches(PerCrawler):
    def __init__(self, crawler: Crawler) -> None:
        self._by_id: WeakValueDictionary[str, ImageBatch] = WeakValueDictionary()
        # The ids of image records that are on their way with nothing left to fetch.
        self.complete: set[str] = set()

    def add(self, batch: ImageBatch, items: Collection[Record]) -> ImageBatch:
        """The caller holds the batch for as long as a copy of one of the items could turn up."""
        for item in items:
            item["_batch"] = self._by_id[item.id] = batch
        return batch

    def take(self, item: Any, record_id: str, *, keep: bool = False) -> ImageBatch | None:
        """By id where a middleware or a pipeline has replaced the item."""
        own = vars(item) if isinstance(item, Record) else {}
        batch: ImageBatch | None = own.get("_batch") if keep else own.pop("_batch", None)
        return batch or self._by_id.get(record_id)
