"""The crawl's side of a preview: what the job knows of a link, which pictures it records and where it leads."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.config.arguments import Arguments, Expect, Images
from imgspider.config.model import Config
from imgspider.downloader.failures import http_error
from imgspider.downloader.fetch import Fetch
from imgspider.downloader.link_context import LinkContext, Login
from imgspider.extract.html.action_links import is_action_address
from imgspider.extract.html.links import Place
from imgspider.extract.images.renditions import is_picture_address
from imgspider.extract.images.sized_addresses import is_altered
from imgspider.imaging.candidates import Candidate, Clue, Source
from imgspider.items import ImageItem, PreviewItem, Record
from imgspider.middlewares.completion import OpenPage
from imgspider.previews.harvest import all_pictures, image_item, with_guesses
from imgspider.previews.link import Link, Preview
from imgspider.previews.page_images import ImageBatch, ImageBatches, PageHarvest, PicturesShown
from imgspider.previews.records import failed_preview, page_images, ranked_pictures
from imgspider.previews.site_memory import ComparingBuilder
from imgspider.reasons import LinkError, Reason, is_temporary
from imgspider.record_format import Status, record_id, row_copy_id
from imgspider.scheduling import following
from imgspider.scheduling.queue import PageQueue
from imgspider.storage.image_cache import image_key
from imgspider.storage.job import Job
from imgspider.storage.page_request import PageRequest, page_key
from imgspider.storage.run import Run
from imgspider.storage.takedowns import FORGOTTEN
from imgspider.urls.parsing import host_of

logger = logging.getLogger(__name__)


class Crawl:
    def __init__(self, crawler: Crawler, arguments: Arguments) -> None:
        self.run, self.builder = Run.of(crawler), ComparingBuilder(crawler)
        self.logins: dict[int, Login] = {}  # by seed; they stay out of the queue, which is stored
        self._arguments, self._config, self._stats = arguments, Config.of(crawler), crawler.stats
        self._job, self._queue, self._batches = Job.of(crawler), PageQueue.of(crawler), ImageBatches.of(crawler)
        self._filters = self._config.filters(arguments)
        self._for_pictures: Arguments | None = None
        self._without_sitemap: set[int] = set()
        self._twins: dict[str, str] = {}  # two hosts are one site where a site rule rewrites the one to the other

    def expect_pictures(self) -> None:
        """Of the links that are named like one. The others are still whatever their replies show."""
        self._for_pictures = self._arguments.model_copy(update={"expect": Expect.IMAGES})

    def link_for(self, page: PageRequest, meta: Mapping[str, Any]) -> Link:
        arguments, login = self._arguments, self.logins.get(page.site or page.key) if self.logins else None
        if self._for_pictures and is_picture_address(page.url.partition("?")[0]):
            arguments = self._for_pictures
        return Link(
            replace(page, depth=meta["depth"]) if "depth" in meta else page,
            arguments,
            LinkContext(self._config.link_timeout, login, meta),
            harvests=arguments.images is Images.ALL,
            follows_links=arguments.depth > 0,
        )

    def known_error(self, link: Link) -> LinkError | None:
        if self._job.takedowns.covers(link.request.url):
            return FORGOTTEN
        return self._job.state.page_failure(link.request.key) if self._job.state and not link.is_logged_in else None

    def note_missing_sitemap(self, request: Request, outcome: Response | LinkError) -> None:
        """Most sites have none. One that could not be had for now may list pages that no link leads to."""
        error = outcome if isinstance(outcome, LinkError) else http_error(outcome.status)
        if error.reason is not Reason.ROBOTS and is_temporary(error.reason, error.http_status):
            logger.warning("The sitemap %s could not be read. %s", request.url, error.detail)
            self._stats.inc_value("imgspider/sitemaps_failed")
            if page := OpenPage.carried_by(request):
                page.is_whole = False
                self._without_sitemap.add(page.request.site)

    async def preview(
        self, link: Link, request: Request, outcome: Response | LinkError
    ) -> tuple[list[Record], list[PageRequest]]:
        """The link's records, and the pages that it leads to which the crawl does not have yet."""
        if (fetch := Fetch.carried_by(request)) and fetch.known_error:
            return [failed_preview(self.run.crawl_id, link.request, fetch.known_error)], []
        with self.run.watching_storage():
            preview = await self.builder.build(link, outcome, follow_refresh=not request.meta.get("dont_redirect"))
            if self._job.state and not link.is_logged_in:
                self._job.state.note_page_failure(link.request.key, preview.item)
            in_scope, keys, found = self._follow(link, preview)
            page = OpenPage.carried_by(request)
            ranked = ranked_pictures(link, preview, self._filters, in_scope=in_scope)
            batch = ImageBatch(page_images(link, preview, ranked, in_scope=in_scope), request)
            shown = self._pictures_shown(link, preview, ranked, in_scope) if link.harvests else None
            images = self._claim(link, preview, batch, shown.pictures) if shown else []
            self._batches.add(batch, items := [preview.item, *images])
            if page:
                page.batch, page.links, page.shown = batch, keys, shown if preview.parsed else None
                page.doubtful = _doubtful_links(link, preview)
            return items, found
        return [], []

    def _pictures_shown(self, link: Link, preview: Preview, ranked: list[Candidate], in_scope: bool) -> PicturesShown:
        every = all_pictures(link, preview, ranked, in_scope) if preview.item.status is Status.OK else []
        if over_limit := max(0, len(every) - (limit := link.arguments.candidate_limit)):
            self._stats.inc_value("imgspider/images_over_limit", over_limit)
        has_links_left = preview.nofollow and link.follows_links
        is_whole = preview.is_whole and in_scope and not (has_links_left or link.request.site in self._without_sitemap)
        pictures = tuple(each for each in every[:limit] if each.has_address)
        return PicturesShown(pictures, over_limit, is_whole, link.is_logged_in)

    def _claim(self, link: Link, preview: Preview, batch: ImageBatch, shown: Sequence[Candidate]) -> list[ImageItem]:
        """Give the batch its harvest: the pictures that no other page has recorded."""
        item, own, elsewhere, copies = preview.item, [], [], []
        for each in shown:
            if is_claimed := self._queue.claim_image(image_key(each.url), link.request):
                own.append(with_guesses(each))
            elif each.guesses and not is_altered(each.url):
                elsewhere.append(each)
            if each.source is Source.LINK and (item.input or (not is_claimed and self._was_refused(each.url))):
                copies += self.copy_for_row(item, each, is_claimed)
        if preview.parsed and (by_key := {page_key(each.url): each for each in own}):
            for key in by_key.keys() - self._queue.unseen(list(by_key)):
                by_key[key].clues.add(Clue.ASKED_FOR)
        # A row that names a picture says nothing of the page that its dead link leads to.
        columns = None if preview.parsed and is_picture_address(link.request.url.partition("?")[0]) else item.input
        harvest = PageHarvest(
            tuple(own), tuple(elsewhere), preview.opted_out, preview.reserves_tdm, link.request, columns
        )
        batch.page, batch.copies = replace(batch.page, harvest=harvest), {each.id for each in copies}
        batch.claimed = {each.url for each in own}
        page_url = item.final_url or link.request.url
        return [*(image_item(each, item.crawl_id, page_url, item.depth, columns) for each in own), *copies]

    def _was_refused(self, url: str) -> bool:
        """As furniture, which alone leaves a whole picture neither stored nor a copy."""
        info = self._job.images.get(url)
        return bool(info and info.thumbnail_path and not (info.harvested or info.reason))

    def copy_for_row(self, preview: PreviewItem, picture: Candidate, is_claimed: bool) -> list[ImageItem]:
        """Where a page has recorded the picture already, the row that links to it gets a record of its own."""
        copy_id = row_copy_id(record_id("image", picture.url), preview.input)
        if is_claimed:
            self._job.mark_written(copy_id)  # or a resumed job would take the row's own claim for a page's
            return []
        item = image_item(picture, preview.crawl_id, preview.final_url or picture.url, preview.depth, preview.input)
        item.id = copy_id
        return [item]

    def _follow(self, link: Link, preview: Preview) -> tuple[bool, list[int], list[PageRequest]]:
        """Whether the page is in scope, the keys of the pages that it leads to, and those of them that are new."""
        arguments, parsed = link.arguments, preview.parsed
        if not (parsed and link.follows_links) or preview.nofollow:
            return True, [], []
        if not (homes := self._homes_of(link, parsed.url)):
            return False, [], []
        links = dict.fromkeys(_doubtful_links(link, preview).values(), Place.THUMBNAIL) | dict(parsed.links)
        followed = {
            url: home for home in reversed(homes) for url in links if following.is_followed(url, home, arguments)
        }
        keys = {page_key(url): url for url in links if url in followed and url != parsed.url}
        for key in [key for key, url in keys.items() if following.is_skipped_action(url, parsed, arguments)]:
            self._stats.inc_value("imgspider/action_links")
            del keys[key]
        unseen = self._queue.unseen(list(keys))
        new = {url: links[url] for key, url in keys.items() if key in unseen}
        pages = following.linked_pages(link.request, parsed.url, homes[0], new, arguments)
        return True, list(keys), [replace(each, home=followed[each.url]) for each in pages] if homes[1:] else pages

    def _homes_of(self, link: Link, url: str) -> list[str]:
        """The hosts whose scope a page's links may be in. None if the page itself is out of scope."""
        before = link.context.rewritten_from
        home = link.request.home or host_of(before or url)  # a seed's site is wherever the seed redirects to
        if not following.is_in_scope(before or url, home, link.arguments.scope):
            return []
        if before and host_of(url) != home:
            self._twins[home], self._twins[host_of(url)] = host_of(url), home
        return [home, *filter(None, [self._twins.get(home)])]


def _doubtful_links(link: Link, preview: Preview) -> dict[int, str]:
    """Only its answer tells "/detail.php/cat.jpg" from a picture, and a harvest asks for it anyway."""
    linked = preview.parsed.linked_pictures if preview.parsed and link.harvests else ()
    return {page_key(url): url for url in linked if not (link.is_logged_in and is_action_address(url))}
