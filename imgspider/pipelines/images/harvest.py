"""Download pictures to keep them: whole, with their opt-outs honoured, and without their copies."""

from collections.abc import Sequence
from dataclasses import replace

from imgspider.imaging.candidates import Candidate
from imgspider.imaging.filters import SPRITE, is_sprite
from imgspider.imaging.size import Size
from imgspider.pipelines.images.deduplicator import placeholder_fault
from imgspider.pipelines.images.downloader import Download, PictureDownloader
from imgspider.pipelines.images.processor import Original
from imgspider.pipelines.images.requests import Terms, Wanted
from imgspider.previews.page_images import PageHarvest
from imgspider.reasons import LinkError
from imgspider.storage.image_cache import ImageInfo


class Harvest(PictureDownloader):
    async def page_opt_out(self, harvest: PageHarvest) -> LinkError | None:
        """What a site reserves for a page covers its pictures, wherever they are hosted."""
        page, opted_out, images = self._page, harvest.opted_out, self.work.memory.images
        if not opted_out and page.page_url:
            asks_site = harvest.reserves_tdm is None
            opted_out = await self._services.opt_outs.by_site(page.page_url, page.context.renewed(), with_tdm=asks_site)
        # The record is this page's to write, so no other page may go on to store the picture.
        for candidate in harvest.candidates:
            if opted_out and not images.get(candidate.url):
                images.put(candidate.url, ImageInfo().fail(opted_out))
        return opted_out

    def _wants(self, candidate: Candidate, size: Size) -> bool:
        return not self.work.filters.objection(size) or super()._wants(candidate, size)

    def _is_enough(self, candidate: Candidate, info: ImageInfo) -> bool:
        if not info.reason and info.size and not self.work.filters.objection(info.size):
            return info.harvested or bool(self.work.furniture_fault(candidate, info))
        return super()._is_enough(candidate, info)

    async def _terms(self, url: str) -> Terms:
        # In a crawl that follows links each image has its own time, so that a large gallery is not cut short.
        follows_links = self._page.arguments.depth > 0
        context = self._page.context.renewed() if follows_links else self._page.context
        if refusal := await self._services.opt_outs.by_site(url, context):
            raise refusal
        return Terms(context, {}, in_harvest=follows_links, objection=self._services.opt_outs.by_headers)

    async def _process(self, candidate: Candidate, info: ImageInfo, body: bytes, wanted: Wanted) -> Original | None:
        original = await self._services.processor.to_keep(info, body, wanted)
        if is_sprite(replace(candidate, style=info.style)):
            info.fail(SPRITE)
        elif fault := placeholder_fault(candidate.url, info):
            info.fail(fault)
        return original

    async def admit(self, downloads: Sequence[Download]) -> None:
        work = self.work
        for each in downloads:
            self.discard_if_refused(each)
            if work.memory.earlier:  # so that none of the others is taken for a copy of what this one used to be
                work.remember(each.url, each.info, final=True)
        if deduplicator := work.memory.deduplicator:
            await deduplicator.admit([(each.url, each.info, each.original) for each in downloads if each.original])
        for each in downloads:
            work.remember(each.url, each.info, final=True)

    def discard_if_refused(self, download: Download) -> None:
        info = download.info
        if info.reason or (info.size and self.work.filters.objection(info.size)):
            download.discard()
        elif self.work.furniture_fault(download.candidate, info):
            self._services.furniture[download.url] = True
            download.discard()
