"""The look-up's spider: kept open, and given one link at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from scrapy import Request, signals
from scrapy.exceptions import DontCloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings

from imgspider.context import CrawlerContext
from imgspider.downloader.link_context import LinkContext
from imgspider.extract.page import Page
from imgspider.imaging.candidates import Candidate
from imgspider.imaging.filters import Filters
from imgspider.imaging.rank import judge
from imgspider.items import CandidateRecord, PreviewItem, Record, as_preview_item, as_record
from imgspider.lookup.protocol import Answer, Notes, Query
from imgspider.middlewares.completion import OpenPage, PageCompletionMiddleware
from imgspider.pipelines.images.storage_policy import ImageMemory, StoragePolicy
from imgspider.pipelines.images.thumbnail_search import with_info
from imgspider.pipelines.thumbnail import attach_images, candidate_record
from imgspider.previews.builder import PreviewBuilder
from imgspider.previews.link import Link
from imgspider.previews.page_images import ImageBatch
from imgspider.previews.parsed_page import ParsedPage, ParseOptions, RawPage
from imgspider.previews.records import failed_preview, fill_text, page_images, ranked_images
from imgspider.previews.signals import image_shown, text_read
from imgspider.reasons import LinkError, Reason
from imgspider.spiders.base import ABOVE_COMMAND_LINE, LinkSpider
from imgspider.storage.image_cache import ImageInfo
from imgspider.storage.image_store import NO_STORE, ImageStore
from imgspider.storage.known_images import KnownImages
from imgspider.urls.parsing import host_of


@dataclass(slots=True)
class _Lookup:
    on_progress: Callable[[Answer | CandidateRecord], None]
    filters: Filters
    wants_source: bool
    notes: Notes = field(default_factory=Notes)


class _Forgetful(KnownImages):
    def put(self, url: str, info: ImageInfo) -> None:
        """A look-up remembers nothing."""


class LookupStoragePolicy(StoragePolicy):
    """Each link stands alone, so that its answer does not depend on what others have asked for."""

    def _open_images(self) -> KnownImages:
        return _Forgetful.temporary()

    def _open_store(self, files: Any, earlier_stores: list[str]) -> ImageStore:
        assert isinstance(self._crawler.spider, LookupSpider)
        return self._crawler.spider.image_store(files, self._run.run_id)

    def memory_for_a_page(self) -> ImageMemory:
        return ImageMemory(self.images, self.store, self._config)


class _LookupBuilder(PreviewBuilder):
    async def _parse_raw(self, link: Link, raw: RawPage, options: ParseOptions) -> ParsedPage:
        return await self.parsers.parse(raw, replace(options, image_fragments=True))


class LookupSpider(LinkSpider):
    name = "preview"
    storage_policy = LookupStoragePolicy
    image_store: type[ImageStore]

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        for name in ("JOBDIR", "IMGSPIDER_STATE"):
            settings.set(name, None, ABOVE_COMMAND_LINE)

    def open(self) -> None:
        crawler = self.crawler
        context, self._completion = CrawlerContext.of(crawler), PageCompletionMiddleware.of(crawler)
        self.builder = _LookupBuilder(context.network, context.parsers, context.run)
        self._config, self._run, self._batches = context.config, context.run, context.batches
        self._open: dict[LinkContext, _Lookup] = {}
        crawler.signals.connect(self._stay_open, signals.spider_idle)
        crawler.signals.connect(self._text_read, text_read)
        crawler.signals.connect(self._image_shown, image_shown)

    def _stay_open(self) -> None:
        raise DontCloseSpider

    def look_up(
        self, query: Query, on_progress: Callable[[Answer | CandidateRecord], None], on_done: Callable[[Answer], None]
    ) -> LinkContext:
        arguments = self.arguments.with_changes(query.arguments)
        context = LinkContext(self._config.link_timeout, query.login)
        context.deny, context.language = arguments.deny, query.language
        self._open[context] = _Lookup(on_progress, self._config.filters(arguments), query.wants_source)
        link = Link(query.page, arguments, context)
        request, _ = self._request_for(link, self.builder.body_limit_for(link))
        request.headers.update(dict(query.conditions))
        page = OpenPage(query.page, lambda done: on_done(self._answer(done, context)))
        self.crawler.engine.crawl(self._completion.watch(request, page))
        return context

    async def _outputs(self, request: Request, outcome: Response | LinkError) -> list[Record | Request]:
        link, page = Link.carried_by(request), OpenPage.carried_by(request)
        assert link and page
        with self._run.watching_storage():
            preview = await self.builder.build(link, outcome)
            fragments = preview.parsed.image_fragments if preview.parsed else ()
            self._open[link.context].notes = Notes(preview.page.sources, preview.conditions, fragments)
            images = page_images(link, preview, ranked_images(link, preview, self._config.filters(link.arguments)))
            images = replace(images, wants_source=self._open[link.context].wants_source)
            page.batch = self._batches.add(ImageBatch(images), [preview.item])
            return [preview.item]
        return []

    def _text_read(self, link: Link, item: PreviewItem, page: Page) -> None:
        self._open[link.context].on_progress(Answer(fill_text(replace(item, pending=True), page), Notes(page.sources)))

    def _image_shown(self, context: LinkContext, candidate: Candidate, info: ImageInfo) -> None:
        if lookup := self._open.get(context):
            lookup.on_progress(candidate_record(judge(with_info(candidate, info), lookup.filters), info))

    def _answer(self, done: OpenPage, context: LinkContext) -> Answer:
        hosts = context.hosts | ({host_of(context.rewritten_from)} if context.rewritten_from else set())
        notes = replace(self._open.pop(context).notes, hosts=sorted(hosts))
        if (found := next((each for each in done.items if as_record(each, "preview") is not None), None)) is None:
            if done.interrupted:
                error = LinkError(Reason.INTERNAL, self._run.failure or "The previewer is stopping.")
            else:
                error = LinkError(Reason.IGNORED, "A middleware or a pipeline dropped the preview.")
            return Answer(failed_preview(self._run.crawl_id, done.request, error), notes)
        item = as_preview_item(found)
        if images := done.batch and done.batch.finished():
            attach_images(item, images)  # a dict that a pipeline made had no place for them
        if self.settings["IMAGES_STORE"] == NO_STORE:
            item.thumbnail_path = item.icon_path = None
            for candidate in item.candidates:
                candidate.thumbnail_path = None
        return Answer(item, notes)
