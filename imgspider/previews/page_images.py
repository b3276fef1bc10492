"""What the image pipeline is told about a page's images, what it finds out, and how both reach it from an item."""

import asyncio
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from scrapy import Request
from scrapy.exceptions import DropItem
from scrapy.utils.datatypes import LocalCache

from imgspider.config.arguments import Arguments
from imgspider.downloader.link_context import LinkContext
from imgspider.extract.main_content import Part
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
    """The images that are kept as well as shown."""

    candidates: tuple[Candidate, ...]
    recorded: frozenset[str]  # the addresses of those whose records are this page's
    opted_out: LinkError | None = None
    reserves_tdm: bool | None = None  # what the page itself says, which overrides its site
    # For the records of originals that turn up: the page that claims them, and the columns that they get.
    page: PageRequest | None = None
    columns: dict[str, Any] | None = None
    redirects: Sequence[str] = ()  # the addresses that led to the page

    @property
    def own(self) -> list[Candidate]:
        return [each for each in self.candidates if each.url in self.recorded]


@dataclass(frozen=True, slots=True)
class ImagesShown:
    """All of a harvested page's images, whichever page records them."""

    pictures: tuple[Candidate, ...]
    cut_off: tuple[Candidate, ...]  # by max_images
    unread: frozenset[str]
    is_logged_in: bool
    parts: tuple[Part, ...] = ()  # its main content, if the crawl keeps documents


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
    wants_source: bool = False  # of the thumbnail, for a caller who may ask for a larger one


@dataclass(frozen=True, slots=True)
class ImageResults:
    infos: Mapping[str, ImageInfo]
    ranking: tuple[Ranked, ...]
    # By path in the store: the JPEG, or its file.
    thumbnails: Mapping[str, bytes | Path]
    icon: tuple[str, bytes] | None  # its path in the store, and the PNG
    asked_layout: CardLayout | None
    refusal: LinkError | None  # why none of the page's images was asked for
    retryable: bool
    source: bytes | None = None


class ImageBatch:
    """One page's images are fetched together, once, whichever of its items reaches the pipeline first."""

    def __init__(self, page: PageImages, request: Request | None = None) -> None:
        self.page, self.request = page, request
        self.results: asyncio.Task[ImageResults] | None = None
        # The originals that guesses have found, and the addresses of all the pictures whose records are this page's.
        self.originals: list[Candidate] = []
        self.claimed: set[str] = set()

    @property
    def recorded(self) -> frozenset[str]:
        return self.page.harvest.recorded if self.page.harvest else frozenset()

    def finished(self) -> ImageResults | None:
        work = self.results
        return work.result() if work and work.done() and not (work.cancelled() or work.exception()) else None


class ImageBatches:
    def __init__(self) -> None:
        self._by_id: WeakValueDictionary[str, ImageBatch] = WeakValueDictionary()
        # The addresses whose records a spider middleware has dropped. No page is to fetch them.
        self.dropped: LocalCache[str, bool] = LocalCache(100_000)

    def add(self, batch: ImageBatch, items: Collection[Record]) -> ImageBatch:
        """The caller holds the batch for as long as a copy of one of the items could turn up."""
        for item in items:
            item["_batch"] = self._by_id[item.id] = batch
        return batch

    def keep_only(self, batch: ImageBatch, urls: Collection[str]) -> None:
        for url in batch.recorded:
            if url in urls:
                self.dropped.pop(url, None)
            else:
                self.dropped[url] = True

    def take(self, item: Any, record_id: str, *, keep: bool = False) -> ImageBatch | None:
        """By id where a middleware or a pipeline has replaced the item."""
        own = vars(item) if isinstance(item, Record) else {}
        batch: ImageBatch | None = own.get("_batch") if keep else own.pop("_batch", None)
        return batch or self._by_id.get(record_id)
