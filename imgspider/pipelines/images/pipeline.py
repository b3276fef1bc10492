"""The ImagesPipeline subclass. It owns all image traffic, and keeps Scrapy's stores and settings."""

import asyncio
import contextlib
import os
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, NotConfigured
from scrapy.http import Response
from scrapy.pipelines.images import ImagesPipeline

from imgspider.context import CrawlerContext
from imgspider.downloader import internals
from imgspider.downloader.link_context import LinkContext
from imgspider.imaging.candidates import Candidate, Source
from imgspider.items import as_record, update_record
from imgspider.pipelines.images.page import fetch_page_images
from imgspider.pipelines.images.page_work import ImageServices, PageWork
from imgspider.pipelines.images.records import as_a_copy, image_fields, rights_fields
from imgspider.pipelines.images.storage_policy import StoragePolicy
from imgspider.previews.harvest import image_item
from imgspider.previews.page_images import (
    CrawlStoppingError,
    ImageBatch,
    ImageResults,
    PageHarvest,
    PageImages,
)
from imgspider.reasons import STORAGE_ERRORS, LinkError, Reason, SetupError
from imgspider.record_format import record_id
from imgspider.storage.image_cache import ImageInfo
from imgspider.urls.parsing import resolve, without_secrets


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
            internals.configure_stores(cls, crawler.settings)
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
        if hasattr(self.store, "s3_client") and not crawler.settings.getpriority("IMAGES_STORE_S3_ACL"):
            # Scrapy sends an ACL unasked. New buckets have ACLs disabled, and an object is private without one.
            self.store.s3_client.meta.events.register("provide-client-params.s3.PutObject", _drop_acl)
        context = CrawlerContext.of(crawler)
        self._config, self._arguments, self._run = context.config, context.arguments, context.run
        self._batches = context.batches
        self._policy: StoragePolicy = getattr(crawler.spider, "storage_policy", StoragePolicy)(context, self.store)
        self._services = ImageServices(context, self._policy)
        self._working = 0
        crawler.signals.connect(self._stay_open, signals.spider_idle)

    def _stay_open(self) -> None:
        """`scrapy parse` runs the pipelines outside the engine, which would close under them."""
        if self._working:
            raise DontCloseSpider

    async def close_spider(self) -> None:
        await self._services.close()
        self._policy.close()

    async def process_item(self, item: Any, spider: Spider | None = None) -> Any:
        if (record := as_record(item)) is not None:
            is_preview = record["type"] == "preview"
            batch = self._batches.take(item, record["id"], keep=is_preview)
            results = await self._results(batch) if batch else None
            if not is_preview:
                await self._complete_image(record, batch, results)
        adapter = record if record is not None else ItemAdapter(item) if ItemAdapter.is_item(item) else {}
        if (urls := adapter.get(self.images_urls_field)) is not None:
            images = await self._listed_images([urls] if isinstance(urls, str) else urls, adapter.get("url"))
            with contextlib.suppress(KeyError):  # an item class that declares no such field, as in Scrapy
                adapter[self.images_result_field] = images
        return item

    async def _results(self, batch: ImageBatch) -> ImageResults:
        if not batch.results:
            work = PageWork(self._services, self._policy.memory_for_a_page(), batch.page)
            batch.results = asyncio.create_task(fetch_page_images(work, partial(self._add_original, batch)))
        self._working += 1
        try:
            return await batch.results
        except STORAGE_ERRORS as error:
            self._run.fail(error)
            raise CrawlStoppingError from None
        finally:
            self._working -= 1

    async def _add_original(self, batch: ImageBatch, original: Candidate) -> None:
        """Its record goes through the pipelines as one more of the page's items."""
        request, page_url, harvest = batch.request, batch.page.page_url, batch.page.harvest
        batch.originals.append(original)
        if request and page_url and harvest and harvest.page and self._policy.claim(original.url, harvest.page):
            batch.claimed.add(original.url)
            item = image_item(original, self._run.crawl_id, page_url, harvest.page.depth, harvest.columns)
            self._note_issued(item.id, vars(item))
            await self.crawler.engine.scraper.start_itemproc_async(
                item, response=Response(request.url, request=request)
            )

    async def _complete_image(self, record: Any, batch: ImageBatch | None, results: ImageResults | None) -> None:
        url, arguments = record["url"], batch.page.arguments if batch else self._arguments
        if batch and results and url in batch.recorded:
            info = results.infos[url]
        else:  # one that a user's component has added or changed
            (info,) = await self._fetch_alone([url], record.get("page_url"), batch.page if batch else None)
        fields = image_fields(info, self._config.filters(arguments)) | rights_fields(info, record)
        if record.get("source") == Source.LINK and record["id"] != (first_id := record_id("image", url)):
            fields = as_a_copy(fields, first_id)
        update_record(record, fields)
        self._note_issued(record["id"], fields)

    def _note_issued(self, image_id: str, fields: dict[str, Any]) -> None:
        if self._policy.observations:
            self._policy.observations.note_issued(image_id, fields)

    async def _listed_images(self, urls: Any, page_url: object) -> list[dict[str, Any]]:
        """One image record for each entry of `image_urls`, in order."""
        base = resolve(page_url, page_url) if isinstance(page_url, str) else None
        texts = ("" if url is None else str(url) for url in urls)
        addresses = [resolve(base or text, text) or without_secrets(text) or "(blank)" for text in texts]
        records = []
        for url, info in zip(addresses, await self._fetch_alone(addresses, base, None), strict=True):
            item = image_item(Candidate(url, Source.LINK), self._run.crawl_id, base or url)
            records.append(
                asdict(item) | image_fields(info, self._config.filters(self._arguments)) | rights_fields(info, {})
            )
        self._policy.images.mark_delivered(addresses)
        return records

    async def _fetch_alone(self, urls: list[str], page_url: str | None, page: PageImages | None) -> list[ImageInfo]:
        valid = {url: address for url in urls if (address := resolve(url, url))}
        candidates = tuple(Candidate(address, Source.IMG) for address in dict.fromkeys(valid.values()))
        harvest = PageHarvest(candidates, frozenset(valid.values()))
        if page and page.harvest:  # what the page says of its pictures holds for these too
            harvest = replace(harvest, opted_out=page.harvest.opted_out, reserves_tdm=page.harvest.reserves_tdm)
        if page:
            page = PageImages(page.page_url, page.arguments, page.context, harvest)
        else:
            page = PageImages(page_url, self._arguments, LinkContext(self._config.link_timeout), harvest)
        results = await self._results(ImageBatch(page))
        invalid = LinkError(Reason.INVALID_URL, "This is no http(s) address; for a relative one, give the item a url.")
        return [results.infos[valid[url]] if url in valid else ImageInfo().fail(invalid) for url in urls]
