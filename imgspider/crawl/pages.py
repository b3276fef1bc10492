"""The crawl's side of a preview: what the job knows of a link, which pictures it records and where it leads."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from scrapy import Request
from scrapy.http import Response

from imgspider.config.arguments import Arguments, Expect, Images
from imgspider.context import CrawlerContext
from imgspider.crawl import following
from imgspider.crawl.builder import CrawlBuilder
from imgspider.crawl.revisits import pack_reply
from imgspider.downloader.failures import http_error
from imgspider.downloader.fetch import Fetch, redirects_of
from imgspider.downloader.link_context import LinkContext, Login
from imgspider.extract.html.action_links import is_action_address
from imgspider.extract.html.links import Place
from imgspider.extract.images.renditions import is_image_address
from imgspider.imaging.candidates import Candidate, Clue, Source
from imgspider.items import ImageItem, Record
from imgspider.middlewares.completion import OpenPage
from imgspider.previews.harvest import all_images, image_item, row_item, with_guesses
from imgspider.previews.link import Link, Preview
from imgspider.previews.page_images import ImageBatch, ImagesShown, PageHarvest
from imgspider.previews.records import failed_preview, page_images, ranked_images
from imgspider.reasons import LinkError, Reason
from imgspider.record_format import Status
from imgspider.storage.image_cache import image_key
from imgspider.storage.page_request import PageRequest, page_key
from imgspider.storage.site_memory import Revisit
from imgspider.storage.takedowns import FORGOTTEN
from imgspider.urls.parsing import host_of

logger = logging.getLogger(__name__)


class PageHandler:
    def __init__(self, context: CrawlerContext) -> None:
        self.run, self.builder = context.run, CrawlBuilder(context)
        self.logins: dict[int, Login] = {}  # by seed; they stay out of the queue, which is stored
        self._arguments, self._config, self._stats = context.arguments, context.config, context.crawler.stats
        self._job, self._queue, self._batches = context.job, context.queue, context.batches
        self._filters, self._observations = context.filters, context.observations
        self._for_images: Arguments | None = None
        self._without_sitemap: set[int] = set()
        self._twins: dict[str, str] = {}  # two hosts are one site where a site rule rewrites the one to the other

    def expect_pictures(self) -> None:
        """Of the links that are named like one. The others are still whatever their replies show."""
        self._for_images = self._arguments.model_copy(update={"expect": Expect.IMAGES})

    def link_for(self, page: PageRequest, meta: Mapping[str, Any], revisit: Revisit | None = None) -> Link:
        arguments, login = self._arguments, self.logins.get(page.site or page.key) if self.logins else None
        if self._for_images and is_image_address(page.url.partition("?")[0]):
            arguments = self._for_images
        return Link(
            replace(page, depth=meta["depth"]) if "depth" in meta else page,
            arguments,
            LinkContext(self._config.link_timeout, login, meta),
            harvests=arguments.images is Images.ALL,
            follows_links=arguments.depth > 0,
            revisit=revisit,
        )

    def known_error(self, link: Link) -> LinkError | None:
        if self._job.takedowns.covers(link.request.url):
            return FORGOTTEN
        return self._job.state.page_failure(link.request.key) if self._job.state and not link.is_logged_in else None

    def note_missing_sitemap(self, request: Request, outcome: Response | LinkError) -> None:
        """Most sites have none. One that could not be had for now may list pages that no link leads to."""
        error = outcome if isinstance(outcome, LinkError) else http_error(outcome.status)
        if error.retryable and error.reason is not Reason.ROBOTS:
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
            return [] if link.revisit else [failed_preview(self.run.crawl_id, link.request, fetch.known_error)], []
        with self.run.watching_storage():
            preview = await self.builder.build(link, outcome, follow_refresh=not request.meta.get("dont_redirect"))
            if page := OpenPage.carried_by(request):
                page.on_results = self.builder.judge_trial
            if link.revisit and not self._is_news(link.revisit, preview):
                return [], []
            if link.revisit:
                self._job.expect_again(preview.item.id)
            elif preview.parsed and isinstance(outcome, Response):
                self._keep_for_a_revisit(link, request, outcome)
            if self._job.state and not link.is_logged_in:
                self._job.state.note_page_failure(link.request.key, preview.item)
            in_scope, keys, found = self._follow(link, preview)
            ranked = ranked_images(link, preview, self._filters, in_scope=in_scope)
            batch = ImageBatch(page_images(link, preview, ranked, in_scope=in_scope), request)
            shown = self._images_shown(link, preview, ranked, in_scope) if link.harvests else None
            images = self._claim(link, preview, batch, shown.pictures, outcome) if shown else []
            self._batches.add(batch, items := [preview.item, *images])
            if page:
                page.batch, page.links, page.shown = batch, keys, shown if preview.parsed else None
                page.doubtful = _doubtful_links(link, preview)
            return items, found
        return [], []

    def _is_news(self, revisit: Revisit, preview: Preview) -> bool:
        """The first card stands where the second reading has failed, or where a trial has shown nothing more."""
        item = preview.item
        return item.status is Status.OK and (not revisit.is_trial or item.rendered or item.retryable)

    def _keep_for_a_revisit(self, link: Link, request: Request, response: Response) -> None:
        """A member's page is never stored. A request that the queue could not store cannot be made again."""
        if (page := OpenPage.carried_by(request)) and page.is_stored and self._job.sites.may_come_due(page.request):
            fetch = Fetch.carried_by(response.request)
            may_keep = self._job.sites.has_room and not (link.is_logged_in or (fetch and fetch.is_private))
            self._job.sites.add_page(page.request, pack_reply(response, link.context) if may_keep else None)

    def _images_shown(self, link: Link, preview: Preview, ranked: list[Candidate], in_scope: bool) -> ImagesShown:
        every = all_images(link, preview, ranked, in_scope) if preview.item.status is Status.OK else []
        if (over_limit := max(0, len(every) - (limit := link.arguments.candidate_limit))) and not link.revisit:
            self._stats.inc_value("imgspider/images_over_limit", over_limit)
        has_links_left = (preview.nofollow and link.follows_links) or link.request.site in self._without_sitemap
        unread = preview.missed | ({"markup"} if has_links_left or over_limit or not in_scope else set())
        pictures = tuple(with_guesses(each) for each in every[:limit] if each.has_address)
        for each in pictures if link.arguments.furniture else ():
            each.clues.add(Clue.ASKED_FOR)
        return ImagesShown(
            pictures, tuple(every[limit:]), unread, link.is_logged_in, preview.page.parts if in_scope else ()
        )

    def _claim(
        self, link: Link, preview: Preview, batch: ImageBatch, shown: Sequence[Candidate], outcome: Response | LinkError
    ) -> list[ImageItem]:
        """Give the batch its harvest. Gives the records of the images that no other page has recorded, and of a row."""
        item, items = preview.item, []
        # A row that names an image says nothing of the page that its dead link leads to.
        columns = None if preview.parsed and is_image_address(link.request.url.partition("?")[0]) else item.input
        for each in shown:
            is_first = self._queue.claim_image(image_key(each.url), link.request)
            if each.source is Source.LINK:
                items.append(row_item(each.url, item.crawl_id, item.depth, columns, is_first=is_first))
            elif is_first:
                items.append(image_item(each, item.crawl_id, item.final_url or link.request.url, item.depth, columns))
        for record in items:
            self._observations.note_issued(record.id, vars(record))
        batch.claimed = {each.url for each in items}
        # Workers cannot see each other's downloads, so each fetches only what it records.
        wanted = tuple(each for each in shown if each.url in batch.claimed or not self._config.redis_url)
        redirects = redirects_of(outcome) if isinstance(outcome, Response) else ()
        harvest = PageHarvest(
            wanted, frozenset(batch.claimed), preview.opted_out, preview.reserves_tdm, link.request, columns, redirects
        )
        batch.page = replace(batch.page, harvest=harvest)
        return items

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
    linked = preview.parsed.linked_images if preview.parsed and link.harvests else ()
    return {page_key(url): url for url in linked if not (link.is_logged_in and is_action_address(url))}
