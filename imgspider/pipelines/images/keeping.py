"""What the image pipeline remembers and where it stores, which is up to the spider that it works for."""

import asyncio
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler

from imgspider.config.model import Config
from imgspider.pipelines.images.deduplicator import ImageDeduplicator
from imgspider.pipelines.images.earlier_runs import EarlierRuns
from imgspider.scheduling.queue import PageQueue
from imgspider.storage.image_cache import image_key
from imgspider.storage.image_store import ImageStore
from imgspider.storage.job import Job
from imgspider.storage.known_images import KnownImages
from imgspider.storage.locations import Location
from imgspider.storage.output_folder import absolute
from imgspider.storage.page_request import PageRequest
from imgspider.storage.run import Run
from imgspider.storage.state import CrawlState
from imgspider.storage.withdrawals import remove_files


class PictureMemory:
    """What the pages that share it know of each other's pictures."""

    def __init__(self, images: KnownImages, store: ImageStore | None, config: Config) -> None:
        self.images, self.takedowns = images, images.takedowns
        self.earlier = EarlierRuns(images, store, config) if images.state and store else None
        self.deduplicator = ImageDeduplicator(images, store) if store else None
        self.underway: dict[str, asyncio.Event] = {}


class Keeping:
    """For a spider of someone else's: one memory for the run. Ours name a subclass as their `picture_keeping`."""

    def __init__(self, crawler: Crawler, files: Any) -> None:
        """`files` is Scrapy's store, if there is one."""
        self._crawler, self._config, self._run = crawler, Config.of(crawler), Run.of(crawler)
        self.images = self._open_images()
        if state := self.images.state:
            state.note_place("stores", str(absolute(crawler.settings["IMAGES_STORE"])))
            crawler.signals.connect(self._remove_withdrawn, signals.spider_closed)
        self.store = self._open_store(files, state.places("stores")[1:] if state else []) if files else None
        self._memory = PictureMemory(self.images, self.store, self._config)

    def _open_images(self) -> KnownImages:
        state = CrawlState(self._config.state, self._config.image_days) if self._config.state else None
        images = KnownImages.temporary(state)
        self._crawler.signals.connect(images.close, signals.engine_stopped)
        return images

    def _open_store(self, files: Any, earlier_stores: list[str]) -> ImageStore:
        return ImageStore(files, self._run.run_id, earlier_stores)

    def memory_for_a_page(self) -> PictureMemory:
        return self._memory

    def claim(self, url: str, page: PageRequest) -> bool:
        """Whether that page is the one to record this picture."""
        return True

    def close(self) -> None:
        self.images.save_to_state()

    def _remove_withdrawn(self) -> None:
        """At the end, when it is known whether another address still has the same file."""
        state = self.images.state
        assert state
        with self._run.watching_storage():
            if hashes := state.withdrawn():
                for store in state.places("stores"):
                    if "://" in store and not store.startswith("s3://"):
                        self._run.note_loss(f"Remove these opted-out files from {store}: {', '.join(sorted(hashes))}.")
                    else:
                        remove_files(Location.of(store, self._crawler.settings), hashes)
                state.note_removed(hashes)


class CrawlKeeping(Keeping):
    """In the job, so that what is known of pictures is committed together with the records."""

    def __init__(self, crawler: Crawler, files: Any) -> None:
        self._job, self._queue = Job.of(crawler), PageQueue.of(crawler)
        super().__init__(crawler, files)

    def _open_images(self) -> KnownImages:
        return self._job.images

    def _open_store(self, files: Any, earlier_stores: list[str]) -> ImageStore:
        return ImageStore(files, self._run.run_id, earlier_stores, self._job.files)

    def claim(self, url: str, page: PageRequest) -> bool:
        return self._queue.claim_image(image_key(url), page)

    def close(self) -> None:
        """The job saves to the state what it has committed."""
