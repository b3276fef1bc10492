"""Scrapy's feed exports, refused at the start if they cannot be written, and whole after a crash with JOBDIR."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions import feedexport

from imgspider.downloader import internals
from imgspider.items import SightingsItem
from imgspider.previews.signals import sightings_written
from imgspider.reasons import SetupError
from imgspider.storage.feed_journal import FeedJournal
from imgspider.storage.job import Job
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
        self._job = Job.of(crawler)
        asking = {
            uri for uri, options in self.feeds.items() if SightingsItem in feedexport.ItemFilter(options).item_classes
        }
        self.filters |= {uri: _WithoutSightings(each) for uri, each in self.filters.items() if uri not in asking}
        if asking:
            crawler.signals.connect(self._sightings_written, sightings_written)
        for uri, options in self.feeds.items():
            if path := _local_path(internals.feed_storage(self, uri, options)):
                _check_writable(Path(path.partition("%(")[0] + "_" * ("%(" in path)))

    def _sightings_written(self, item: SightingsItem) -> None:
        if journal := FeedJournal.if_needed(self.crawler):
            journal.add(item)
        assert self.crawler.spider
        self.item_scraped(item, self.crawler.spider)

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
        """What a killed run wrote to a feed is in doubt, so the feed is written again from the job's journal."""
        super().open_spider(spider)
        if not (journal := FeedJournal.if_needed(self.crawler)):
            return
        job = self._job
        for slot in self.slots:
            if (path := _local_path(slot.storage)) and Path(path).is_file():
                os.truncate(path, min(size := Path(path).stat().st_size, int(job.fact(f"feed {path}", str(size)))))
            elif path:
                job.fact(f"feed {path}", "0")
        job.database.commit()
        for item in journal.items():
            self.item_scraped(item, spider)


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
