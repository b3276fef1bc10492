"""The parts that a crawler's components share."""

from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from scrapy import signals
from scrapy.crawler import Crawler

from imgspider.config.arguments import Arguments, Missing
from imgspider.config.model import Config
from imgspider.downloader.host_limiter import HostDelays
from imgspider.downloader.network import Network
from imgspider.downloader.opt_outs import OptOutChecker
from imgspider.downloader.robots_files import RobotsFiles
from imgspider.imaging.filters import Filters
from imgspider.previews.page_images import ImageBatches
from imgspider.previews.parser_pool import ParserPool
from imgspider.scheduling.disk_queue import DiskPageQueue
from imgspider.scheduling.queue import PageQueue
from imgspider.storage.feed_journal import FeedJournal
from imgspider.storage.image_store import ImageStore
from imgspider.storage.job import Job
from imgspider.storage.locations import Location
from imgspider.storage.observations import Observations
from imgspider.storage.run import Run

if TYPE_CHECKING:
    from imgspider.downloader.archives.recorder import Recorder
    from imgspider.downloader.archives.replay import Archive


class CrawlerContext:
    """Each part is built on first use, so a look-up never opens a job.

    A component asks for the context once, when Scrapy builds it, and hands its own parts what they need. The
    extensions that share a crawl among machines put their own `host_delays` and `queue` here before either is used.
    """

    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self.config = crawler, Config.parse(crawler.settings)
        self.run = Run(crawler, self.config.crawl_id)
        self.batches, self.host_delays = ImageBatches(), HostDelays()
        # For a part of a cluster's run: where it leaves the files that wait for the whole run to settle.
        self.held_for_the_cluster: Location | None = None
        self.obeys_robots = False  # known once the image pipeline has opened
        self.store: ImageStore | None = None  # a crawl's, once its image pipeline has opened

    @classmethod
    def of(cls, crawler: Crawler) -> "CrawlerContext":
        """Scrapy's `get_extension` cannot be called while the extensions are being built."""
        if "_imgspider" not in vars(crawler):
            vars(crawler)["_imgspider"] = cls(crawler)
        context: CrawlerContext = vars(crawler)["_imgspider"]
        return context

    @cached_property
    def arguments(self) -> Arguments:
        """Our spider's own, or for any other spider those in IMGSPIDER_ARGUMENTS."""
        own = getattr(self.crawler.spider, "arguments", None)
        return own if isinstance(own, Arguments) else Arguments.parse({"images": "best", **self.config.arguments})

    @cached_property
    def filters(self) -> Filters:
        return self.config.filters(self.arguments)

    @property
    def output(self) -> Path:
        return self.config.output or Path("output")

    @cached_property
    def network(self) -> Network:
        return Network(self.crawler, self.config, self.arguments.cookies, self.host_delays, self._archive())

    def _archive(self) -> "Archive | None":
        if not (name := self.arguments.archive):
            return None
        from imgspider.downloader.archives.replay import Archive

        crawler, fetches = self.crawler, self.arguments.missing is Missing.FETCH
        index = getattr(crawler.spider, "archive_index", None)  # a cluster makes one for all of its parts
        archive = Archive(name, crawler.settings, self.run.note_loss, fetches_missing=fetches, index=index)
        archive.is_wanted = lambda: crawler.crawling and not self.run.failure
        return archive

    @cached_property
    def recorder(self) -> "Recorder | None":
        if not self.arguments.record:
            return None
        from imgspider.downloader.archives.recorder import Recorder

        recorder = Recorder(Path(self.arguments.record).expanduser())
        self.crawler.signals.connect(recorder.close, signals.engine_stopped)
        return recorder

    @cached_property
    def opt_outs(self) -> OptOutChecker:
        return OptOutChecker(self.network, self.robots if self.obeys_robots else None)

    @cached_property
    def robots(self) -> RobotsFiles:
        return RobotsFiles(self.network)

    @cached_property
    def parsers(self) -> ParserPool:
        self.crawler.signals.connect((parsers := ParserPool()).close, signals.engine_stopped)
        return parsers

    @cached_property
    def job(self) -> Job:
        self.crawler.signals.connect((job := Job(self.config, self.arguments, self.run)).close, signals.engine_stopped)
        return job

    @cached_property
    def queue(self) -> PageQueue:
        return DiskPageQueue(self.job.database, self.arguments, self.job.is_written)

    @cached_property
    def journal(self) -> FeedJournal | None:
        """Only a crawl that has feeds keeps one."""
        has_feeds = self.crawler.settings.getdict("FEEDS") or self.crawler.settings.get("FEED_URI")
        if not has_feeds:
            return None
        self._scratch = None if self.config.job_folder else TemporaryDirectory(prefix="imgspider-")
        return FeedJournal(Path(self._scratch.name if self._scratch else str(self.config.job_folder)), self.job.outbox)

    @cached_property
    def observations(self) -> Observations:
        return Observations(self.output, self.job.outbox, self.run.crawl_id)
