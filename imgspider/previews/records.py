"""Turn a preview into items."""

from collections.abc import Callable

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from imgspider.config.arguments import Images
from imgspider.config.model import Config
from imgspider.extract.images.renditions import is_picture_address
from imgspider.extract.images.sized_addresses import is_altered
from imgspider.extract.page import Page
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.pickers import Picker
from imgspider.imaging.rank import rank
from imgspider.items import PreviewItem, Record
from imgspider.previews.harvest import all_pictures, image_item, with_guesses, without_actions
from imgspider.previews.link import Link, Preview
from imgspider.previews.page_images import ImageBatch, ImageBatches, PageImages
from imgspider.reasons import LinkError
from imgspider.record_format import Status, row_copy_id
from imgspider.storage.job import Job
from imgspider.storage.page_request import PageRequest
from imgspider.storage.run import Run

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
    ranked = [each.candidate for each in rank(without_actions(link, own), Config.of(crawler).filters(arguments))]
    for_thumbnail = parsed.classic_candidates if parsed and arguments.picker is Picker.REDDIT else ranked
    harvest: list[Candidate] = []
    elsewhere: list[Candidate] = []
    for_the_row: list[Record] = []
    if link.harvests and item.status is Status.OK:
        every = all_pictures(link, preview, ranked, in_scope)
        for each in every[: arguments.candidate_limit]:
            if is_claimed := each.has_address and claim(each.url):
                harvest.append(with_guesses(each))
            elif each.guesses and each.has_address and not is_altered(each.url):
                elsewhere.append(each)
            if each.source is Source.LINK and item.input:
                for_the_row += _for_the_row(crawler, item, each, is_claimed)
        if left_out := max(0, len(every) - arguments.candidate_limit):
            crawler.stats.inc_value("imgspider/images_over_limit", left_out)
    page_url = item.final_url or link.request.url
    # A row that names a picture says nothing of the page that its dead link leads to.
    columns = None if parsed and is_picture_address(link.request.url.partition("?")[0]) else item.input

    async def add_image(candidate: Candidate) -> None:
        if request and claim(candidate.url):
            added = image_item(candidate, item.crawl_id, page_url, item.depth, columns)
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
        *(image_item(each, item.crawl_id, page_url, item.depth, columns) for each in harvest),
        *for_the_row,
    ]
    return items, ImageBatches.of(crawler).add(images, items)


def _for_the_row(crawler: Crawler, preview: PreviewItem, picture: Candidate, is_claimed: bool) -> list[Record]:
    """Where a page has recorded the picture already, the row that links to it gets a record of its own."""
    item = image_item(picture, preview.crawl_id, preview.final_url or picture.url, preview.depth, preview.input)
    item.id, item["_is_a_copy"] = row_copy_id(item.id, preview.input), True
    if is_claimed and (job := Job.find(crawler)):
        job.mark_written(item.id)  # or a resumed job would take the row's own claim for a page's
    return [] if is_claimed else [item]
