"""Download images to keep them: whole, and with their opt-outs honoured. What is seen is written down, not judged."""

from collections.abc import Iterable

from imgspider.downloader.link_context import LinkContext
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.filters import placeholder_fault
from imgspider.imaging.size import Size
from imgspider.pipelines.images.downloader import ImageDownloader
from imgspider.pipelines.images.records import download_fields
from imgspider.pipelines.images.requests import RequestOptions, Wanted
from imgspider.previews.page_images import PageHarvest
from imgspider.reasons import LinkError, Reason
from imgspider.storage.image_cache import ImageInfo, address_of

# Where an image has been before, these are more likely a maintenance page or a hiccup than the end of it.
_MAY_PASS = (Reason.NOT_IMAGE, Reason.CORRUPT, Reason.HTTP_ERROR, Reason.REDIRECT_LOOP)


class Harvest(ImageDownloader):
    async def page_opt_out(self, harvest: PageHarvest) -> LinkError | None:
        """What a site reserves for a page covers its images, wherever they are hosted."""
        page, refusal = self._page, harvest.opted_out
        if not refusal and page.page_url:
            asks_site = harvest.reserves_tdm is None
            refusal = await self._services.opt_outs.by_site(page.page_url, page.context.renewed(), with_tdm=asks_site)
        for row in (each for each in harvest.candidates if each.source is Source.LINK):
            refusal = refusal or await self._refusal_on(harvest.redirects)
            if refusal and refusal.reason is Reason.OPTED_OUT:  # a row has no sighting that could say so
                self._observe(row.url, ImageInfo().fail(refusal))
        if refusal and (earlier := self.work.memory.earlier):
            for each in harvest.candidates:
                for url in (each.url, *(guess.url for guess in each.guesses)):
                    earlier.recall_objections(url, ImageInfo().fail(refusal))
        return refusal

    def _wants(self, candidate: Candidate, size: Size) -> bool:
        return not self.work.filters.objection(size) or super()._wants(candidate, size)

    def _is_enough(self, candidate: Candidate, info: ImageInfo, to_compare: bool = False) -> bool:
        work, store = self.work, self._services.store
        if info.reason:
            return True
        if to_compare:
            return work.fingerprint(info) is not None
        if not info.size or work.filters.objection(info.size):
            return super()._is_enough(candidate, info)
        has_file = info.file and (info.file == info.thumbnail_path or (store and store.holds(info.file)))
        return bool(info.harvested or has_file or (info.phash and work.place_fault(candidate, info)))

    async def _request_options(self, url: str) -> RequestOptions:
        if refusal := await self._services.opt_outs.by_site(url, context := self._context()):
            raise refusal
        in_harvest = self._page.arguments.depth > 0
        return RequestOptions(context, {}, in_harvest=in_harvest, objection=self._services.opt_outs.by_headers)

    def _context(self) -> LinkContext:
        """In a harvest of whole sites each image has its own time, so that a large gallery is not cut short."""
        arguments, context = self._page.arguments, self._page.context
        return context.renewed() if arguments.depth or arguments.archive else context

    async def _refusal_on(self, way: Iterable[str]) -> LinkError | None:
        for url in way:
            if refusal := await self._services.opt_outs.by_site(url, self._context()):
                return refusal
        return None

    async def _learn(self, candidate: Candidate, info: ImageInfo, body: bytes | None, wanted: Wanted) -> None:
        work, url, fingerprint = self.work, info.stand_in_url or candidate.url, None
        is_redirected = info.final_url and info.final_url != url and not info.reason
        if is_redirected and (refusal := await self._refusal_on([*info.redirects, str(info.final_url)])):
            info.fail(refusal)
        elif body:
            fingerprint = await self._services.processor.to_keep(info, body, wanted)
            if not info.reason and (fault := placeholder_fault(url, info.final_url or url, info.style)):
                info.fail(fault)
        if info.reason in _MAY_PASS and info.http_status not in (404, 410) and work.was_kept(candidate.url):
            info.retryable = True
        if fingerprint and info.sha256:
            work.add_fingerprint(info.sha256, fingerprint)
        if work.memory.earlier and not info.reason:
            await work.memory.earlier.recognise(candidate.url, info, fingerprint)
        if work.memory.earlier:
            work.memory.earlier.recall_objections(candidate.url, info)
        # An address has one record, so even a passing failure is its answer for this crawl.
        work.remember(address_of(candidate.url, info.stand_in_url), info, even_if_retryable=True)
        self._observe(candidate.url, info, is_downloaded=bool(fingerprint))

    def _observe(self, url: str, info: ImageInfo, *, is_downloaded: bool = False) -> None:
        if observations := self.work.memory.observations:
            observations.add_download(url, download_fields(info, self.work.filters, is_downloaded))
