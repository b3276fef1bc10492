"""What the image pipeline remembers and where it stores, which is up to the spider that it works for."""

import asyncio
from typing import Any

from scrapy import signals

from imgspider.config.model import Config
from imgspider.context import CrawlerContext
from imgspider.pipelines.images.deduplicator import ImageDeduplicator
from imgspider.pipelines.images.earlier_runs import EarlierRuns
from imgspider.storage.image_cache import image_key
from imgspider.storage.image_store import ImageStore
from imgspider.storage.known_images import KnownImages
from imgspider.storage.locations import Location
from imgspider.storage.observations import Observations
from imgspider.storage.output_folder import absolute
from imgspider.storage.page_request import PageRequest
from imgspider.storage.state import CrawlState
from imgspider.storage.tombstones import Tombstones


class ImageMemory:
    """What the pages that share it know of each other's images."""

    def __init__(
        self, images: KnownImages, store: ImageStore | None, config: Config, observations: Observations | None = None
    ) -> None:
        self.images, self.takedowns, self.observations = images, images.takedowns, observations
        self.earlier = EarlierRuns(images, store, config, observations) if images.state and store else None
        self.deduplicator = ImageDeduplicator(images, store, is_final=not observations) if store else None
        self.underway: dict[str, asyncio.Event] = {}


class StoragePolicy:
    """For a spider of someone else's: one memory for the run. Ours name a subclass as their `storage_policy`."""

    observations: Observations | None = None

    def __init__(self, context: CrawlerContext, files: Any) -> None:
        """`files` is Scrapy's store, if there is one."""
        self._crawler, self._config, self._run = (crawler := context.crawler), context.config, context.run
        self.images = self._open_images()
        if state := self.images.state:
            state.note_place("stores", str(absolute(crawler.settings["IMAGES_STORE"])))
            crawler.signals.connect(self._tidy_state, signals.spider_closed)
        self.store = self._open_store(files, state.places("stores")[1:] if state else []) if files else None
        self._memory = ImageMemory(self.images, self.store, self._config, self.observations)

    def _open_images(self) -> KnownImages:
        state = CrawlState(self._config.state, self._config.image_days) if self._config.state else None
        images = KnownImages.temporary(state)
        self._crawler.signals.connect(images.close, signals.engine_stopped)
        return images

    def _open_store(self, files: Any, earlier_stores: list[str]) -> ImageStore:
        return ImageStore(files, self._run.run_id, earlier_stores)

    def memory_for_a_page(self) -> ImageMemory:
        return self._memory

    def claim(self, url: str, page: PageRequest) -> bool:
        """Whether that page is the one to record this picture."""
        return True

    def close(self) -> None:
        self.images.save_to_state()

    def _tidy_state(self) -> None:
        """At the end, when it is known whether another address still has the same file."""
        state = self.images.state
        assert state
        with self._run.watching_storage():
            if hashes := state.withdrawn():
                for store in state.places("stores"):
                    if "://" in store and not store.startswith("s3://"):
                        self._run.note_loss(f"Remove these opted-out files from {store}: {', '.join(sorted(hashes))}.")
                    else:
                        Tombstones(Location.of(store, self._crawler.settings)).remove(hashes)
                state.note_removed(hashes)
            state.drop_unseen()


class CrawlStoragePolicy(StoragePolicy):
    """In the job, so that what is known of pictures is committed together with the records."""

    def __init__(self, context: CrawlerContext, files: Any) -> None:
        self._job, self._queue = context.job, context.queue
        self.observations, self._output = context.observations, context.output
        super().__init__(context, files)
        context.store = self.store

    def _open_images(self) -> KnownImages:
        return self._job.images

    def _open_store(self, files: Any, earlier_stores: list[str]) -> ImageStore:
        return ImageStore(files, self._run.run_id, earlier_stores, self._job.files, self._output)

    def claim(self, url: str, page: PageRequest) -> bool:
        return self._queue.claim_image(image_key(url), page)

    def close(self) -> None:
        """The job saves to the state what it has committed."""
