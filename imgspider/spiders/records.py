"""Turn a finished visit into items."""

from imgspider.arguments import Images
from imgspider.extract.page import Page
from imgspider.frontier.job import Job
from imgspider.frontier.looks import image_key
from imgspider.frontier.visit import Visit
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.pickers import Picker
from imgspider.imaging.rank import rank
from imgspider.items import ImageItem, PreviewItem, Record, Status, record_id
from imgspider.reasons import LinkError

_TEXT_FIELDS = ("title", "description", "site_name", "author", "published_at", "language", "canonical_url", "icon_url")


def new_preview(visit: Visit, job: Job) -> PreviewItem:
    task = visit.task
    visit.preview = PreviewItem(id=task.id, crawl_id=job.crawl_id, url=task.shown or task.url, depth=task.depth)
    return visit.preview


def failed_items(visit: Visit, preview: PreviewItem, error: LinkError) -> list[Record]:
    preview.status, preview.reason, preview.detail = Status.FAILED, error.reason, error.detail
    preview.http_status = preview.http_status or error.http_status
    preview.kind = None
    visit.page, visit.contenders, visit.images, visit.links, visit.found = Page(), [], [], [], []
    return _in_transit(visit, preview)


def fill_text(preview: PreviewItem, page: Page) -> None:
    for name in _TEXT_FIELDS:
        setattr(preview, name, getattr(page, name))
    if embed := page.embed:
        preview.embed_html, preview.embed_width, preview.embed_height = embed.html, embed.width, embed.height
        preview.embed_type = "video" if embed.is_video else "rich"


def items_of(visit: Visit, preview: PreviewItem, job: Job) -> list[Record]:
    page, arguments = visit.page, visit.arguments
    fill_text(preview, page)
    known = {each.url for each in page.candidates}
    listed = [Candidate(url, Source.SITEMAP, None, caption, licence) for url, caption, licence in visit.task.images]
    candidates = [each.candidate for each in rank(page.candidates, arguments.filters)]
    others = {each.url: each for each in (*visit.linked_pictures, *listed) if each.url not in known}
    if arguments.picker is Picker.SMART:
        visit.contenders = candidates
    visit.contenders = visit.contenders[: arguments.candidate_limit]
    if arguments.images is Images.ALL and not visit.alone:
        for candidate in [*candidates, *others.values()][: arguments.candidate_limit]:
            if candidate.source is not Source.EMBEDDED and job.backlog.claim_image(
                image_key(candidate.url), visit.task
            ):
                visit.images.append((_image_item(candidate, preview), candidate))
    return _in_transit(visit, preview)


def _image_item(candidate: Candidate, preview: PreviewItem) -> ImageItem:
    return ImageItem(
        id=record_id("image", candidate.url),
        crawl_id=preview.crawl_id,
        url=candidate.url,
        depth=preview.depth,
        page_url=preview.final_url or preview.url,
        source=candidate.source,
        alt=candidate.alt,
        caption=candidate.caption,
        license=candidate.license,
    )


def _in_transit(visit: Visit, preview: PreviewItem) -> list[Record]:
    items: list[Record] = [preview, *(item for item, _ in visit.images)]
    visit.unwritten = len(items)
    for item in items:
        item.visit = visit
    return items
