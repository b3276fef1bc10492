"""Write down what each page shows and says, and how much of each site a crawl has read."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from imgspider.config.arguments import Arguments, Images, Scope
from imgspider.context import CrawlerContext
from imgspider.imaging.candidates import Candidate
from imgspider.imaging.filters import is_named_placeholder
from imgspider.items import Sighting, SightingsItem, as_record
from imgspider.middlewares.completion import OpenPage
from imgspider.previews.harvest import creator_of, stated_licence
from imgspider.previews.page_images import ImageBatch
from imgspider.previews.signals import sightings_written
from imgspider.reasons import Reason
from imgspider.record_format import BROKEN_LINKS_FILE, COVERAGE_FILE, DOCUMENTS_FILE, SCHEMA_VERSION, SIGHTINGS_FILE
from imgspider.storage.page_request import PageRequest
from imgspider.storage.side_files import SideFile
from imgspider.urls.parsing import resolve

_MOST_ALIASES, _MOST_CUT_OFF = 20, 2000


class Sightings:
    def __init__(self, context: CrawlerContext) -> None:
        self._signals, self._run = context.crawler.signals, context.run
        self._arguments, self._reach = context.arguments, _reach_of(context.arguments)
        self._sightings, self._coverage, self._documents, self._broken_links = (
            SideFile(context.output / name, context.job.outbox)
            for name in (SIGHTINGS_FILE, COVERAGE_FILE, DOCUMENTS_FILE, BROKEN_LINKS_FILE)
        )

    def add(self, page: OpenPage, batch: ImageBatch, images: Sequence[Mapping[str, Any]]) -> None:
        """`images` are the page's own records, as they left the pipelines."""
        if not ((shown := page.shown) and (url := batch.page.page_url) and (harvest := batch.page.harvest)):
            return
        refusal = harvest.opted_out or (results.refusal if (results := batch.finished()) else None)
        opted_out = refusal.detail if refusal and refusal.reason is Reason.OPTED_OUT else None
        records = {each["url"]: each for each in images}
        pictures = [
            _sighting(each, url, records.get(each.url), each.url in batch.claimed, bool(opted_out))
            for each in (*shown.pictures, *batch.originals)
        ]
        unread = sorted(shown.unread | (set() if page.is_whole else {"markup"}))
        cut_off = [url for each in shown.cut_off for url in (each.url, each.fallback_url) if url and each.has_address]
        item = SightingsItem(
            id=page.request.id,
            crawl_id=self._run.crawl_id,
            url=url,
            pictures=pictures,
            over_limit=len(shown.cut_off),
            is_whole=not unread,
            reach=self._reach + "+login" * shown.is_logged_in,
            unread=unread,
            opted_out=opted_out,
            cut_off=cut_off[: None if opted_out else _MOST_CUT_OFF] or None,
            has_input=harvest.columns is not None,
        )
        self._sightings.add(item)
        self._signals.send_catch_log(sightings_written, item=item)
        # A site that could not say what it reserves has not said yes.
        if shown.parts and batch.finished() and not refusal and any(as_record(each, "preview") for each in page.items):
            parts = [{name: value for name, value in vars(each).items() if value} for each in shown.parts]
            head = {"schema_version": SCHEMA_VERSION, "crawl_id": item.crawl_id, "id": item.id, "url": url}
            self._documents.add(head | {"parts": parts})

    def add_broken_link(self, page: PageRequest) -> None:
        head = {"schema_version": SCHEMA_VERSION, "crawl_id": self._run.crawl_id, "id": page.id}
        self._broken_links.add(head | {"url": page.url, "found_on": page.found_on})

    def add_coverage(self, unvisited: Mapping[str, int]) -> None:
        """At the end. With a wider scope, another host may hold the only link to a page."""
        arguments = self._arguments
        is_a_site_harvest = arguments.depth and arguments.images is Images.ALL
        for host, count in unvisited.items() if is_a_site_harvest else ():
            left = count if arguments.scope is Scope.HOST else sum(unvisited.values())
            line = {"schema_version": SCHEMA_VERSION, "crawl_id": self._run.crawl_id, "host": host, "unvisited": left}
            self._coverage.add(line)


def _sighting(
    image: Candidate, page_url: str, record: Mapping[str, Any] | None, is_claimed: bool, is_opted_out: bool
) -> Sighting:
    """What a pipeline of the user's has dropped or rewritten does not come back this way."""
    shown_url = image.fallback_url or image.url
    # No guess is tried for a page that has opted out, so its word covers them all.
    others = (
        *(resolve(page_url, each) for each in image.aliases),
        *(each.url for each in image.guesses * is_opted_out),
    )
    aliases = [url for url in dict.fromkeys(others) if url and url not in (image.url, shown_url)][:_MOST_ALIASES]
    sighting = Sighting(
        url=image.url,
        shown_url=shown_url,
        source=image.source,
        aliases=[url for url in aliases if not is_named_placeholder(url)],
        clues=sorted(clue.name.lower() for clue in image.clues),
        **stated_licence(image),
    )
    if is_opted_out:
        sighting.texts = []
    elif record:
        sighting.texts = replace(image, alt=record.get("alt"), caption=record.get("caption")).all_texts
        sighting.creator = creator_of(image) and record.get("creator")
    elif not is_claimed:
        sighting.texts, sighting.creator = image.all_texts, creator_of(image)
    if sighting.texts is not None and not is_opted_out:
        sighting.heading, sighting.context = image.heading, image.context
    return sighting


def _reach_of(arguments: Arguments) -> str:
    """Runs that differ in these see other pictures or pages, so neither can tell that one of the other's is gone."""
    patterns = [each and each.pattern for each in (arguments.allow, arguments.deny)]
    said = repr([bool(arguments.depth), arguments.scope.value, arguments.sitemaps, *patterns])
    return hashlib.sha256(said.encode(errors="replace")).hexdigest()[:8]
