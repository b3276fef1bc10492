"""A preview's record, and the work that it brings the image pipeline."""

from imgspider.config.arguments import Images, Screenshot
from imgspider.extract.page import Page
from imgspider.imaging.candidates import Candidate
from imgspider.imaging.filters import Filters
from imgspider.imaging.pickers import Picker
from imgspider.imaging.rank import rank
from imgspider.items import PreviewItem
from imgspider.previews.harvest import without_actions
from imgspider.previews.link import Link, Preview
from imgspider.previews.page_images import PageImages
from imgspider.reasons import LinkError
from imgspider.record_format import Status
from imgspider.storage.page_request import PageRequest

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
    "sensitive",
)


def new_preview(crawl_id: str, page: PageRequest) -> PreviewItem:
    return PreviewItem(id=page.id, crawl_id=crawl_id, url=page.shown or page.url, depth=page.depth, input=page.input)


def failed_preview(crawl_id: str, page: PageRequest, error: LinkError) -> PreviewItem:
    return mark_failed(new_preview(crawl_id, page), error)


def mark_failed(item: PreviewItem, error: LinkError) -> PreviewItem:
    item.status, item.reason, item.detail, item.kind = Status.FAILED, error.reason, error.detail, None
    item.http_status, item.retryable = item.http_status or error.http_status, error.retryable
    return item


def fill_text(item: PreviewItem, page: Page) -> PreviewItem:
    for name in PAGE_FIELDS:
        setattr(item, name, getattr(page, name))
    if embed := page.embed:
        item.embed_html, item.embed_width, item.embed_height = embed.html, embed.width, embed.height
        item.embed_type = "video" if embed.is_video else "rich"
    return item


def ranked_images(link: Link, preview: Preview, filters: Filters, *, in_scope: bool = True) -> list[Candidate]:
    """Of a page out of scope, only what it declares is used."""
    own = [each for each in preview.page.candidates if in_scope or each.declared]
    if link.arguments.images is Images.NONE:
        own = [each for each in own if not each.data]
    own = list(without_actions(link, own))
    return [each.candidate for each in rank(own, filters)] if len(own) > 1 else own


def page_images(link: Link, preview: Preview, ranked: list[Candidate], *, in_scope: bool = True) -> PageImages:
    arguments, item, parsed = link.arguments, preview.item, preview.parsed
    candidates = parsed.classic_candidates if parsed and arguments.picker is Picker.REDDIT else ranked
    if not (has_thumbnail := not preview.rule or preview.rule.thumbnail):
        candidates = ()
    may_be_shot = has_thumbnail and arguments.images is not Images.NONE and arguments.screenshot is Screenshot.FALLBACK
    return PageImages(
        item.final_url or link.request.url,
        arguments,
        link.context,
        thumbnail_candidates=tuple(candidates[: arguments.candidate_limit]),
        unread=preview.unread if in_scope and has_thumbnail and arguments.picker is Picker.SMART else None,
        files=preview.files,
        icon_url=item.icon_url if arguments.icons and arguments.images is not Images.NONE else None,
        layout=preview.page.layout,
        screenshot_url=link.with_its_fragment(parsed.url) if parsed and may_be_shot else None,
    )
