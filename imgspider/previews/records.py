"""Turn a preview into items."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.arguments import Images
from imgspider.config import Config
from imgspider.extract.page import Page
from imgspider.extract.sized_addresses import guesses_from
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.pickers import Picker
from imgspider.imaging.rank import rank
from imgspider.items import ImageItem, PreviewItem, Record
from imgspider.previews.link import Link, Preview
from imgspider.previews.page_images import ImageBatch, ImageBatches, PageImages
from imgspider.reasons import LinkError
from imgspider.record_format import Status, record_id
from imgspider.storage.page_request import PageRequest
from imgspider.storage.run import Run

_MOST_GUESSES = 4
PAGE_FIELDS = (
    "title",
    "description",
    "site_name",
    "author",
    "published_at",
    "language",
    "canonical_url",
    "icon_url",
    "page_type",
    "price",
    "currency",
    "duration",
)


def new_preview(crawler: Crawler, page: PageRequest) -> PreviewItem:
    return PreviewItem(
        id=page.id, crawl_id=Run.of(crawler).crawl_id, url=page.shown or page.url, depth=page.depth, input=page.input
    )


def failed_preview(crawler: Crawler, page: PageRequest, error: LinkError) -> PreviewItem:
    return mark_failed(new_preview(crawler, page), error)


def mark_failed(item: PreviewItem, error: LinkError) -> PreviewItem:
    item.status, item.reason, item.detail, item.kind = Status.FAILED, error.reason, error.detail, None
    item.http_status = item.http_status or error.http_status
    return item


def fill_text(item: PreviewItem, page: Page) -> PreviewItem:
    for name in PAGE_FIELDS:
        setattr(item, name, getattr(page, name))
    if embed := page.embed:
        item.embed_html, item.embed_width, item.embed_height = embed.html, embed.width, embed.height
        item.embed_type = "video" if embed.is_video else "rich"
    item["_sources"] = page.sources
    return item


def make_items(
    crawler: Crawler,
    link: Link,
    preview: Preview,
    claim: Callable[[str], bool] = bool,
    *,
    in_scope: bool = True,
    request: Request | None = None,
) -> tuple[list[Record], ImageBatch]:
    """The preview and its image items, with the work that they bring the image pipeline.

    `claim` says whether this page is the one to record an image. Of a page out of scope, only what it declares is used.
    """
    arguments, item, parsed = link.arguments, preview.item, preview.parsed
    own = [each for each in preview.page.candidates if in_scope or each.declared]
    if arguments.images is Images.NONE:
        own = [each for each in own if not each.data]
    ranked = [each.candidate for each in rank(own, Config.of(crawler).filters(arguments))]
    for_thumbnail = parsed.classic_candidates if parsed and arguments.picker is Picker.REDDIT else ranked
    harvest: list[Candidate] = []
    elsewhere: list[Candidate] = []
    if link.harvests and item.status is Status.OK:
        linked = parsed.linked_pictures if parsed and in_scope and not preview.nofollow else ()
        others = [Candidate(url, Source.ORIGINAL) for url in linked]
        others += parsed.script_pictures if parsed and in_scope else ()
        others += [
            Candidate(url, Source.SITEMAP, None, caption, licence) for url, caption, licence in link.request.images
        ]
        known = {each.url for each in own}
        every = [*ranked, *{each.url: each for each in others if each.url not in known}.values()]
        for each in every[: arguments.candidate_limit]:
            if each.has_address and claim(each.url):
                harvest.append(_with_guesses(each))
            elif each.guesses and each.has_address:
                elsewhere.append(each)
        if left_out := max(0, len(every) - arguments.candidate_limit):
            crawler.stats.inc_value("imgspider/images_over_limit", left_out)
    page_url = item.final_url or link.request.url

    async def add_image(candidate: Candidate) -> None:
        if request and claim(candidate.url):
            added = image_item(candidate, item.crawl_id, page_url, item.depth, item.input)
            await crawler.engine.scraper.start_itemproc_async(added, response=Response(request.url, request=request))

    images = PageImages(
        page_url,
        arguments,
        link.context,
        link.harvests,
        tuple(harvest),
        tuple(for_thumbnail[: arguments.candidate_limit]),
        preview.files,
        preview.opted_out,
        preview.reserves_tdm,
        item.icon_url if arguments.icons and arguments.images is not Images.NONE else None,
        tuple(elsewhere),
        add_image if request else None,
        preview.page.layout,
        parsed.read_fallbacks if parsed and in_scope and arguments.picker is Picker.SMART else None,
    )
    items: list[Record] = [
        item,
        *(image_item(each, item.crawl_id, page_url, item.depth, item.input) for each in harvest),
    ]
    return items, ImageBatches.of(crawler).add(images, items)


def _with_guesses(candidate: Candidate) -> Candidate:
    """A link that was asked for is wanted as it is."""
    if candidate.source is Source.LINK:
        return candidate
    guesses = {each.url: each for each in reversed((*candidate.guesses, *guesses_from(candidate.url)))}
    guesses.pop(candidate.url, None)
    return replace(candidate, guesses=tuple(reversed(guesses.values()))[:_MOST_GUESSES]) if guesses else candidate


def image_item(
    candidate: Candidate, crawl_id: str, page_url: str, depth: int = 0, columns: dict[str, Any] | None = None
) -> ImageItem:
    return ImageItem(
        id=record_id("image", candidate.url),
        crawl_id=crawl_id,
        url=candidate.url,
        depth=depth,
        page_url=page_url,
        source=candidate.source,
        alt=candidate.alt,
        caption=candidate.caption,
        license=candidate.license,
        input=columns,
    )
