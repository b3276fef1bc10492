"""The ImagesPipeline subclass. It owns all image traffic, and keeps Scrapy's stores and settings."""

import asyncio
from typing import Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem, NotConfigured
from scrapy.pipelines.images import ImagesPipeline

from imgspider.arguments import Images
from imgspider.frontier.job import Job
from imgspider.frontier.looks import Look
from imgspider.frontier.visit import Visit
from imgspider.imaging.filters import Filters, is_sprite
from imgspider.imaging.rank import judge
from imgspider.items import ImageItem, Status
from imgspider.net.failures import as_link_error
from imgspider.pipelines.lookout import Lookout
from imgspider.pipelines.shortlist import apply_looks, find_winner
from imgspider.pipelines.store import Store
from imgspider.reasons import STORAGE_ERRORS, LinkError, Reason, SetupError
from imgspider.values import without_secrets

# Pictures that are compared with each other before any is stored.
_BATCH = 100
_REJECTIONS = frozenset(
    {
        Reason.TOO_SMALL,
        Reason.BAD_ASPECT,
        Reason.SPRITE,
        Reason.PLACEHOLDER,
        Reason.OPTED_OUT,
        Reason.TOO_LARGE,
        Reason.NOT_IMAGE,
    }
)
_MEASURES = ("final_url", "http_status", "content_type", "width", "height", "format", "byte_size", "sha256", "phash")


class ImagePipeline(ImagesPipeline):
    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        where = without_secrets(crawler.settings["IMAGES_STORE"])
        try:
            return super().from_crawler(crawler)
        except OSError as error:
            raise SetupError(f"IMAGES_STORE={where} cannot be made: {error.strerror}.") from None
        except (NotConfigured, ImportError):
            raise SetupError(f'IMAGES_STORE={where} needs its client library; for S3: pip install ".[s3]"') from None
        except (KeyError, ValueError):
            raise SetupError(
                f"IMAGES_STORE={where} is not a folder or an address such as s3://bucket/prefix/."
            ) from None

    def open_spider(self, spider: Spider | None = None) -> None:
        self._job = Job.of(self.crawler)
        self._files = Store(self.store, self._job.run_id, self._job.history)
        self._lookout = Lookout(self.crawler, self._job, self._files)

    def close_spider(self) -> None:
        self._lookout.close()
        self._files.close()

    async def process_item(self, item: Any, spider: Spider | None = None) -> Any:
        """The first item of a page starts the work for all of them."""
        visit: Visit | None = getattr(item, "visit", None)
        if visit is None:
            return item
        visit.looking = visit.looking or asyncio.create_task(self._look(visit))
        await visit.looking
        if visit.abandoned:
            raise DropItem("The crawl is stopping; with JOBDIR, this page is done on resume.", log_level="DEBUG")
        return item

    async def _look(self, visit: Visit) -> None:
        fault = LinkError(Reason.INTERNAL, "The image was not looked at.")
        try:
            if visit.arguments.images is Images.ALL and not visit.alone and (visit.images or visit.contenders):
                await self._harvest(visit)
            if not visit.abandoned:
                await self._look_for_thumbnail(visit)
        except STORAGE_ERRORS as error:
            self._job.fail(error)
            visit.abandoned = True
        except Exception as error:
            fault = as_link_error(error)
        for item, _ in visit.images if not visit.abandoned else ():
            refusal = visit.opted_out or _sprite(item.url)
            look = Look().fail(refusal) if refusal else visit.looks.get(item.url) or Look().fail(fault)
            _fill(item, look, visit.arguments.filters)
        visit.bodies.clear()

    async def _harvest(self, visit: Visit) -> None:
        await self._lookout.check_page(visit)
        candidates = [] if visit.opted_out else [each for _, each in visit.images if not is_sprite(each.url)]
        for start in range(0, len(candidates), _BATCH):
            if self._job.failure or (start and not self.crawler.engine.running):
                visit.abandoned = True
                return
            await self._lookout.see(visit, candidates[start : start + _BATCH], harvest=True)

    async def _look_for_thumbnail(self, visit: Visit) -> None:
        arguments = visit.arguments
        if arguments.images is Images.ALL and visit.alone:
            usable = [each for each in visit.contenders if judge(each, arguments.filters).score]
            await self._lookout.see(visit, usable, harvest=False)
        elif arguments.images is Images.ALL:
            known = ((each.url, self._lookout.recall(visit, each.url)) for each in visit.contenders)
            visit.looks |= {url: look for url, look in known if look}
        if not visit.opted_out and (visit.bodies or arguments.images is not Images.NONE):
            await find_winner(visit, self._lookout)
        apply_looks(visit)


def _sprite(url: str) -> LinkError | None:
    return LinkError(Reason.SPRITE, "The address names a sprite sheet.") if is_sprite(url) else None


def _fill(item: ImageItem, look: Look, filters: Filters) -> None:
    item.fetched_at = item.fetched_at if look.from_earlier_run else look.fetched_at
    for name in _MEASURES:
        setattr(item, name, getattr(look, name))
    # A tiny blank picture is first of all tiny.
    objection = filters.objection(look.size) if look.size and look.reason in (None, Reason.PLACEHOLDER) else None
    item.reason, item.detail = (objection.reason, objection.detail) if objection else (look.reason, look.detail)
    if item.reason:
        item.status = Status.REJECTED if item.reason in _REJECTIONS else Status.FAILED
        return
    item.path, item.thumbnail_path, item.duplicate_of = look.path, look.thumbnail_path, look.duplicate_of
    item.status = Status.UNCHANGED if look.from_earlier_run else Status.OK if look.path else Status.DUPLICATE
    if look.stand_in_url:
        item.detail = "The largest rendition could not be had; this is the one that the page shows."
