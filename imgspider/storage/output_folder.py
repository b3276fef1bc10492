"""A crawl's hold on its output folder, from its start to its end."""

import hashlib
import os
from pathlib import Path

from scrapy import signals
from scrapy.crawler import Crawler

from imgspider.config.arguments import Arguments
from imgspider.config.model import Config
from imgspider.storage.locations import Location
from imgspider.storage.manifests import CUT_SHORT, RunManifest, lock_for_writing, relative_to
from imgspider.storage.run import Run
from imgspider.urls.parsing import without_secrets


class OutputFolder:
    """Raises SetupError or OSError."""

    def __init__(self, crawler: Crawler, path: Path, config: Config, arguments: Arguments, run: Run) -> None:
        self._run, self.path = run, path
        self._folder, self._lock = Location.of(self.path), lock_for_writing(self.path)
        links = arguments.url, arguments.urls_file, arguments.retry, getattr(crawler.spider, "start_urls", ())
        self._manifest = RunManifest(
            store=(store := absolute(crawler.settings["IMAGES_STORE"])),
            relative_store=relative_to(self._folder, store),
            state=absolute(config.state),
            job=absolute(config.job_folder),
            feeds=[str(absolute(uri)) for uri in crawler.settings.getdict("FEEDS") if uri not in ("-", "stdout:")],
            archives=archives_of(arguments),
            arguments=arguments.for_a_retry(),
            is_shared=bool(config.redis_url),
            unfinished=hashlib.sha256(repr(links).encode(errors="replace")).hexdigest()[:16],
        )
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._closed, signals.spider_closed)
        crawler.signals.connect(self._let_go, signals.engine_stopped)

    def _let_go(self) -> None:
        self._lock.close()

    def _opened(self) -> None:
        with self._run.watching_storage():
            self._manifest.write(self._folder)

    def _closed(self, reason: str) -> None:
        if reason not in CUT_SHORT and not self._run.failure:
            with self._run.watching_storage():
                self._manifest.finish(self._folder)


def archives_of(arguments: Arguments) -> list[str]:
    return [name for name in map(absolute, (arguments.archive, arguments.record)) if name]


def absolute(place: object) -> str | None:
    """A path or an address, as it can be written down and found again from any folder."""
    text = without_secrets(str(place or "")).removeprefix("file://")
    return text.rstrip("/") if "://" in text else str(Path(os.path.expanduser(text)).resolve()) if text else None  # noqa: PTH111
