"""Scrapy's feed exports, refused at the start if they cannot be written, and written when the records are final."""

import os
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlparse

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions import feedexport

from imgspider.context import CrawlerContext
from imgspider.downloader import internals
from imgspider.extensions.settled_items import SettledFields, final_items
from imgspider.items import SightingsItem
from imgspider.previews.signals import run_settled, sightings_written
from imgspider.reasons import SetupError
from imgspider.urls.parsing import without_secrets


class _WithoutSightings(feedexport.ItemFilter):
    def __init__(self, own: feedexport.ItemFilter) -> None:
        self._own = own

    def accepts(self, item: Any) -> bool:
        return not isinstance(item, SightingsItem) and self._own.accepts(item)


class FeedExporter(feedexport.FeedExporter):
    """Scrapy's would log the fault, and crawl with no feed."""

    def __init__(self, crawler: Crawler) -> None:
        feedexport.logger.disabled = True  # the fault is said once, below
        try:
            super().__init__(crawler)
        except NotConfigured:
            if self.feeds:
                raise SetupError(self._fault()) from None
            raise
        finally:
            feedexport.logger.disabled = False
        self._context = context = CrawlerContext.of(crawler)
        assert context.journal
        self._journal = context.journal
        asking = {
            uri for uri, options in self.feeds.items() if SightingsItem in feedexport.ItemFilter(options).item_classes
        }
        self.filters |= {uri: _WithoutSightings(each) for uri, each in self.filters.items() if uri not in asking}
        self._verdicts = SettledFields()
        crawler.signals.connect(self._verdicts.load, run_settled)
        if asking:
            crawler.signals.connect(self._sightings_written, sightings_written)
        self.storages = {
            scheme: WholeFileFeedStorage if each is feedexport.FileFeedStorage else each
            for scheme, each in self.storages.items()
        }
        for uri, options in self.feeds.items():
            if path := _local_path(internals.feed_storage(self, uri, options)):
                _check_writable(Path(path.partition("%(")[0] + "_" * ("%(" in path)))

    def _sightings_written(self, item: SightingsItem) -> None:
        self._journal.add(item)

    def _fault(self) -> str:
        for uri, options in self.feeds.items():
            name, scheme = without_secrets(uri), urlparse(uri).scheme
            if options.get("format") not in self.exporters:
                return f"The feed {name} has an unknown format; known: {', '.join(self.exporters)}."
            if scheme not in self.storages:
                return f"The feed {name} has an unknown scheme; known: {', '.join(filter(None, self.storages))}."
            try:
                internals.feed_storage(self, uri, options)
            except NotConfigured as error:
                return f'The feed {name} cannot be stored ({error}); for S3: pip install ".[s3]"'
        return "A feed with batch_item_count needs %(batch_id)d or %(batch_time)s in its name."

    def open_spider(self, spider: Spider) -> None:
        """A resumed job writes its feeds again, so they are cut back to what they held before it began."""
        super().open_spider(spider)
        job = self._context.job
        for slot in self.slots if self._context.config.job_folder else ():
            if (path := _local_path(slot.storage)) and Path(path).is_file():
                os.truncate(path, min(size := Path(path).stat().st_size, int(job.fact(f"feed {path}", str(size)))))
            elif path:
                job.fact(f"feed {path}", "0")
        job.database.commit()

    def item_scraped(self, item: Any, spider: Spider) -> None:
        if not self._journal.is_fed_by_pipeline:
            self._journal.add(item)

    async def close_spider(self, spider: Spider) -> None:
        try:
            for item in final_items(self._journal.path, self._verdicts):
                try:
                    super().item_scraped(item, spider)
                except (TypeError, ValueError) as error:
                    self._context.run.note_loss(f"A feed cannot hold one of the items: {error}")
        except OSError as error:
            self._context.run.note_loss(f"A feed cannot be written: {error.strerror}.")
            return
        await super().close_spider(spider)


class WholeFileFeedStorage(feedexport.FileFeedStorage):
    """A feed that is new or replaced appears all at once."""

    def open(self, spider: Spider) -> IO[bytes]:
        target = Path(self.path).resolve()
        if target.exists() and not (target.is_file() and (self.write_mode == "wb" or not target.stat().st_size)):
            return super().open(spider)
        target.parent.mkdir(parents=True, exist_ok=True)
        self._partial, self._target = target.with_name(f".{target.name}.partial"), target
        return self._partial.open("wb")

    def store(self, file: IO[bytes]) -> None:
        file.close()
        if hasattr(self, "_partial"):
            self._partial.replace(self._target)


def _local_path(storage: Any) -> str | None:
    return storage.path if isinstance(storage, feedexport.FileFeedStorage) else None


def _check_writable(path: Path) -> None:
    nearest = next(each for each in (path.absolute(), *path.absolute().parents) if os.path.lexists(each))
    if (nearest == path.absolute()) == nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise SetupError(f"The feed {path} cannot be written: {nearest} is in the way, or is read-only.")
    if not nearest.is_dir():
        return
    try:
        (probe := nearest / f".feed-{os.getpid()}").touch()
        probe.unlink()
    except OSError as error:
        raise SetupError(f"The feed {path} cannot be written: {error.strerror}.") from None
