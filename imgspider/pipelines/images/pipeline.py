"""The ImagesPipeline subclass. It owns all image traffic, and keeps Scrapy's stores and settings."""

import asyncio
import contextlib
import os
import sqlite3
from dataclasses import asdict, replace
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, NotConfigured
from scrapy.pipelines.images import ImagesPipeline

from imgspider.config.arguments import Images
from imgspider.config.model import Config, arguments_of
from imgspider.downloader.link_context import LinkContext
from imgspider.imaging.candidates import Candidate, Source
from imgspider.items import as_record, update_record
from imgspider.middlewares.own_requests import OwnRequestsMiddleware
from imgspider.pipelines.images.fetcher import ImageFetcher, ImageServices
from imgspider.pipelines.images.originals import OriginalFinder
from imgspider.pipelines.images.page import fetch_page_images
from imgspider.pipelines.images.records import as_a_copy, image_fields, licence_fields
from imgspider.previews.harvest import image_item
from imgspider.previews.page_images import CrawlStoppingError, ImageBatch, ImageBatches, ImageResults, PageImages
from imgspider.reasons import STORAGE_ERRORS, LinkError, Reason, SetupError
from imgspider.record_format import record_id
from imgspider.storage import known_images
from imgspider.storage.image_cache import ImageInfo
from imgspider.storage.image_store import ImageStore, ServedImageStore
from imgspider.storage.job import Job
from imgspider.storage.known_images import KnownImages
from imgspider.storage.locations import Location
from imgspider.storage.output_folder import absolute
from imgspider.storage.run import Run
from imgspider.storage.state import CrawlState
from imgspider.storage.takedowns import Takedowns
from imgspider.storage.withdrawals import remove_files
from imgspider.urls.parsing import resolve, without_secrets

# For IMAGES_STORE, where thumbnails go to a caller and nothing is kept.
NO_STORE = "none://"


def _drop_acl(params: dict[str, Any], **_: object) -> None:
    params.pop("ACL", None)


class ImagePipeline(ImagesPipeline):
    STORE_SCHEMES = ImagesPipeline.STORE_SCHEMES | {"none": lambda uri: None}  # type: ignore[assignment]

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not (store := str(crawler.settings.get("IMAGES_STORE") or "")):
            raise SetupError(
                "The image pipeline needs IMAGES_STORE, a folder or an address such as s3://bucket/prefix/."
            )
        where = without_secrets(store)
        try:
            cls._update_stores(crawler.settings)
            # Scrapy glues the file's path to an S3 prefix, slash or no slash.
            return cls(store.removesuffix("/") + "/" if "://" in store else os.path.expanduser(store), crawler=crawler)  # noqa: PTH111
        except OSError as error:
            raise SetupError(f"IMAGES_STORE={where} cannot be made: {error.strerror}.") from None
        except (NotConfigured, ImportError):
            raise SetupError(f'IMAGES_STORE={where} needs its client library; for S3: pip install ".[s3]"') from None
        except (KeyError, ValueError):
            raise SetupError(
                f"IMAGES_STORE={where} is not a folder or an address such as s3://bucket/prefix/."
            ) from None

    def open_spider(self, spider: Spider | None = None) -> None:
        crawler = self.crawler
        OwnRequestsMiddleware.of(crawler)
        if hasattr(self.store, "s3_client") and not crawler.settings.getpriority("IMAGES_STORE_S3_ACL"):
            # Scrapy sends an ACL unasked. New buckets have ACLs disabled, and an object is private without one.
            self.store.s3_client.meta.events.register("provide-client-params.s3.PutObject", _drop_acl)
        self._config, self._arguments, self._run = Config.of(crawler), arguments_of(crawler), Run.of(crawler)
        self._batches, self._job = ImageBatches.of(crawler), Job.find(crawler)
        self._memory = self.make_memory()
        self._state = state = self._memory.state if self._memory else None
        if state:
            state.note_place("stores", str(absolute(crawler.settings["IMAGES_STORE"])))
            crawler.signals.connect(self._remove_withdrawn, signals.spider_closed)
        others, sync = state.places("stores")[1:] if state else [], self._job.files if self._job else None
        store_class = ServedImageStore if getattr(crawler.spider, "serves", False) else ImageStore
        store = store_class(self.store, self._run.run_id, others, sync) if self.store else None
        self._originals = OriginalFinder()
        self._services = ImageServices(crawler, store, self._memory)
        self._working = 0
        crawler.signals.connect(self._stay_open, signals.spider_idle)

    def _stay_open(self) -> None:
        """`scrapy parse` runs the pipelines outside the engine, which would close under them."""
        if self._working:
            raise DontCloseSpider

    def make_memory(self) -> KnownImages | None:
        """The job's; else one of our own for this run; or none, where each link is a look-up that stands alone."""
        if self._job:
            return self._job.images
        if not getattr(self.crawler.spider, "runs_a_job", True):
            return None
        (database := sqlite3.connect("")).executescript(known_images.SCHEMA)
        state = CrawlState(self._config.state, self._config.image_days) if self._config.state else None
        memory = KnownImages(database, state, state.takedowns if state else Takedowns())
        self.crawler.signals.connect(memory.close, signals.engine_stopped)
        return memory

    def close_spider(self) -> None:
        self._services.close()
        if self._memory and not self._job:
            self._memory.save_to_state()

    def _remove_withdrawn(self) -> None:
        """At the end, when it is known whether another address still has the same file."""
        assert self._state
        with self._run.watching_storage():
            if hashes := self._state.withdrawn():
                for store in self._state.places("stores"):
                    if "://" in store and not store.startswith("s3://"):
                        self._run.note_loss(f"Remove these opted-out files from {store}: {', '.join(sorted(hashes))}.")
                    else:
                        remove_files(Location.of(store, self.crawler.settings), hashes)
                self._state.note_removed(hashes)

    async def process_item(self, item: Any, spider: Spider | None = None) -> Any:
        if (record := as_record(item)) is not None:
            is_preview = record["type"] == "preview"
            batch = self._batches.take(item, record["id"], keep=is_preview)
            results = await self._results(batch) if batch else None
            if not (is_preview or record.get("_is_complete")):
                await self._complete_image(record, batch, results)
        adapter = record if record is not None else ItemAdapter(item) if ItemAdapter.is_item(item) else {}
        if (urls := adapter.get(self.images_urls_field)) is not None:
            images = await self._listed_images([urls] if isinstance(urls, str) else urls, adapter.get("url"))
            with contextlib.suppress(KeyError):  # an item class that declares no such field, as in Scrapy
                adapter[self.images_result_field] = images
        return item

    async def _results(self, batch: ImageBatch) -> ImageResults:
        batch.results = batch.results or asyncio.create_task(
            fetch_page_images(ImageFetcher(self._services, batch.page), self._originals)
        )
        self._working += 1
        try:
            return await batch.results
        except STORAGE_ERRORS as error:
            self._run.fail(error)
            raise CrawlStoppingError from None
        finally:
            self._working -= 1

    async def _complete_image(self, record: Any, batch: ImageBatch | None, results: ImageResults | None) -> None:
        url, arguments = record["url"], batch.page.arguments if batch else self._arguments
        if batch and results and url in batch.urls:
            info = results.infos[url]
        else:  # one that a user's component has added or changed
            (info,) = await self._fetch_alone([url], record.get("page_url"), batch.page if batch else None)
        fields = image_fields(info, self._config.filters(arguments)) | licence_fields(
            info, record.get("license_source")
        )
        update_record(record, as_a_copy(fields, record_id("image", url)) if record.get("_is_a_copy") else fields)

    async def _listed_images(self, urls: Any, page_url: object) -> list[dict[str, Any]]:
        """One image record for each entry of `image_urls`, in order."""
        base = resolve(page_url, page_url) if isinstance(page_url, str) else None
        texts = ("" if url is None else str(url) for url in urls)
        addresses = [resolve(base or text, text) or without_secrets(text) or "(blank)" for text in texts]
        records = []
        for url, info in zip(addresses, await self._fetch_alone(addresses, base, None), strict=True):
            item = image_item(Candidate(url, Source.LINK), self._run.crawl_id, base or url)
            records.append(
                asdict(item) | image_fields(info, self._config.filters(self._arguments)) | licence_fields(info, None)
            )
        if self._memory:
            self._memory.mark_delivered(addresses)
        return records

    async def _fetch_alone(self, urls: list[str], page_url: str | None, page: PageImages | None) -> list[ImageInfo]:
        valid = {url: address for url in urls if (address := resolve(url, url))}
        harvest = tuple(Candidate(address, Source.IMG) for address in dict.fromkeys(valid.values()))
        arguments = self._arguments.with_changes({"images": Images.ALL})
        page = page or PageImages(page_url, arguments, LinkContext(self._config.link_timeout), harvests=True)
        results = await self._results(
            ImageBatch(
                replace(
                    page,
                    harvest=harvest,
                    thumbnail_candidates=(),
                    files={},
                    icon_url=None,
                    add_image=None,
                    read_fallbacks=None,
                    recorded_elsewhere=(),
                )
            )
        )
        invalid = LinkError(Reason.INVALID_URL, "This is no http(s) address; for a relative one, give the item a url.")
        return [results.infos[valid[url]] if url in valid else ImageInfo().fail(invalid) for url in urls]
