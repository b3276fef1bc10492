"""Write down which pictures each page shows, with its words for them, and how much of each site a crawl has read."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from scrapy.crawler import Crawler
from scrapy.utils.datatypes import LocalCache

from imgspider.config.arguments import Arguments, Images, Scope
from imgspider.imaging.candidates import Candidate
from imgspider.items import Sighting, SightingsItem
from imgspider.middlewares.completion import OpenPage
from imgspider.previews.harvest import creator_of
from imgspider.previews.page_images import ImageBatch
from imgspider.previews.signals import page_harvested, sightings_written
from imgspider.record_format import COVERAGE_FILE, MOST_SIGHTINGS, SCHEMA_VERSION, SIGHTINGS_FILE
from imgspider.storage.job import Job
from imgspider.storage.run import Run
from imgspider.storage.side_files import SideFile


class Sightings:
    def __init__(self, crawler: Crawler, output: Path) -> None:
        self._signals, self._run, job = crawler.signals, Run.of(crawler), Job.of(crawler)
        self._arguments, self._reach = job.arguments, _reach_of(job.arguments)
        self._sightings, self._coverage = (
            SideFile(output / name, job.outbox) for name in (SIGHTINGS_FILE, COVERAGE_FILE)
        )
        self._counts: LocalCache[int, int] = LocalCache(200_000)

    def add(self, page: OpenPage, batch: ImageBatch, images: Sequence[Mapping[str, Any]]) -> None:
        """`images` are the page's own records, as they left the pipelines."""
        if not ((shown := page.shown) and batch.page.page_url):
            return
        item = SightingsItem(
            id=page.request.id,
            crawl_id=self._run.crawl_id,
            url=batch.page.page_url,
            pictures=[each for each in _pictures(shown.pictures, batch, images) if self._has_room(each)],
            over_limit=shown.over_limit,
            is_whole=shown.is_whole and page.is_whole and not shown.over_limit,
            reach=self._reach + "+login" * shown.is_logged_in,
        )
        self._sightings.add(item)
        self._signals.send_catch_log(sightings_written, item=item)
        self._signals.send_catch_log(page_harvested, url=item.url, images=images)

    def _has_room(self, picture: Sighting) -> bool:
        """A site's logo is on all of its pages."""
        key = hash(picture.url)
        self._counts[key] = count = self._counts.pop(key, 0) + 1
        return count <= MOST_SIGHTINGS

    def add_coverage(self, unvisited: Mapping[str, int]) -> None:
        """At the end. With a wider scope, another host may hold the only link to a page."""
        arguments = self._arguments
        is_a_site_harvest = arguments.depth and arguments.images is Images.ALL
        for host, count in unvisited.items() if is_a_site_harvest else ():
            left = count if arguments.scope is Scope.HOST else sum(unvisited.values())
            line = {"schema_version": SCHEMA_VERSION, "crawl_id": self._run.crawl_id, "host": host, "unvisited": left}
            self._coverage.add(line)


def _pictures(shown: Sequence[Candidate], batch: ImageBatch, images: Sequence[Mapping[str, Any]]) -> Iterator[Sighting]:
    """What a pipeline of the user's has dropped or rewritten does not come back this way."""
    records, results = {each["url"]: each for each in images}, batch.finished()
    for picture in (*shown, *batch.originals):
        sighting = Sighting(url=picture.url, shown_url=picture.fallback_url or picture.url)
        if record := records.get(picture.url):
            sighting.texts = replace(picture, alt=record.get("alt"), caption=record.get("caption")).all_texts
            sighting.creator = record.get("creator")
        elif picture.url not in batch.claimed:
            sighting.texts, sighting.creator = picture.all_texts, creator_of(picture)
        if results and results.is_opted_out:
            sighting.texts, sighting.creator = [], None
        yield sighting


def _reach_of(arguments: Arguments) -> str:
    """Runs that differ in these see other pictures or pages, so neither can tell that one of the other's is gone."""
    patterns = [each and each.pattern for each in (arguments.allow, arguments.deny)]
    said = repr([bool(arguments.depth), arguments.scope.value, arguments.sitemaps, *patterns])
    return hashlib.sha256(said.encode(errors="replace")).hexdigest()[:8]
