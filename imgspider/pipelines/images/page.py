"""All the image work for one page: the harvest, and then whatever the thumbnail still needs."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path

from imgspider.batches import batched
from imgspider.config.arguments import Images
from imgspider.downloader.failures import as_link_error
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.filters import SPRITE, is_sprite
from imgspider.imaging.pickers import Picker
from imgspider.imaging.rank import Ranked, judge
from imgspider.pipelines.images.downloader import all_of
from imgspider.pipelines.images.harvest import Harvest
from imgspider.pipelines.images.originals import OriginalFinder
from imgspider.pipelines.images.page_work import PageWork
from imgspider.pipelines.images.screenshot import is_its_own, take_screenshot
from imgspider.pipelines.images.thumbnail_search import ThumbnailSearch, with_info
from imgspider.previews.page_images import CrawlStoppingError, ImageResults, PageHarvest
from imgspider.reasons import STORAGE_ERRORS, LinkError, Reason
from imgspider.storage.image_cache import ImageInfo, address_of

# A crawl that is told to stop does so between two batches of a large gallery.
_BATCH = 100

AddOriginal = Callable[[Candidate], Awaitable[None]]


async def fetch_page_images(work: PageWork, add_original: AddOriginal) -> ImageResults:
    """Raises CrawlStoppingError, or an error of the storage."""
    if row := _row_of(work):
        return await _fetch_row(work, row)
    page, search = work.page, ThumbnailSearch(work)
    fault = LinkError(Reason.INTERNAL, "The image was not looked at.")
    refusal = icon = fetching_icon = None
    if page.icon_url and page.page_url:
        fetching_icon = asyncio.create_task(work.services.icons.get(page.icon_url, page.page_url, page.context))
    try:
        if page.harvest:
            refusal = await _harvest(Harvest(work), page.harvest, add_original)
        elif page.arguments.images is Images.ALL:
            usable = (each for each in page.thumbnail_candidates if judge(each, work.filters).score)
            await all_of(map(search.thumbnails.fetch, usable))
        if not refusal and (page.files or page.arguments.images is not Images.NONE):
            await search.run()
            if page.screenshot_url and not any(map(is_its_own, search.ranking()[:1])):
                await search.try_also(await take_screenshot(work.services.network, page.screenshot_url, page.context))
        icon = await fetching_icon if fetching_icon else None
    except (CrawlStoppingError, *STORAGE_ERRORS):
        raise
    except Exception as error:
        fault = as_link_error(error)
    ranking, infos = tuple(search.ranking()), dict(work.infos)
    for candidate in page.harvest.own if page.harvest else ():
        if refusal or not (info := infos.get(candidate.url)):
            infos[candidate.url] = ImageInfo().fail(refusal or (SPRITE if is_sprite(candidate) else fault))
        elif not info.reason and (objection := work.place_fault(candidate, info)):
            infos[candidate.url] = replace(info).fail(objection)
    retryable = search.may_improve() or bool(refusal and refusal.retryable)
    thumbnail = _thumbnail_of(work, ranking)
    source = (
        await work.services.processor.light_source(data)
        if (data := work.sources.get(next(iter(thumbnail), None)))
        else None
    )
    return ImageResults(infos, ranking, thumbnail, icon, page.layout, refusal, retryable, source)


def _row_of(work: PageWork) -> Candidate | None:
    """The link's own file, where a harvest has nothing else to look at or to choose from."""
    page = work.page
    if not (
        page.harvest
        and len(page.harvest.candidates) == 1 == len(page.thumbnail_candidates)
        and page.arguments.picker is Picker.SMART
    ):
        return None
    (row,) = page.harvest.candidates
    is_plain = row.url in page.files and not (
        page.icon_url or is_sprite(row) or row.url in work.services.batches.dropped
    )
    return row if row.source is Source.LINK and is_plain else None


async def _fetch_row(work: PageWork, row: Candidate) -> ImageResults:
    """Decoded and stored. Which other rows show the same picture is for the resolver to say."""
    harvest, wanted, refusal = Harvest(work), work.page.harvest, None
    assert wanted
    try:
        if not (refusal := await harvest.page_opt_out(wanted)):
            await harvest.fetch(row)
            await _admit(work, [row] * (row.url in wanted.recorded), is_a_row=True)
    except STORAGE_ERRORS:
        raise
    except Exception as error:
        work.infos[row.url] = ImageInfo().fail(as_link_error(error))
    seen = work.infos.get(row.url)
    ranking = (judge(with_info(row, seen) if seen else row, work.filters),)
    info = ImageInfo().fail(refusal) if refusal else work.infos[row.url]
    return ImageResults(
        {row.url: info}, ranking, _thumbnail_of(work, ranking), None, work.page.layout, refusal, info.retryable
    )


async def _harvest(harvest: Harvest, wanted: PageHarvest, add_original: AddOriginal) -> LinkError | None:
    """Gives what keeps the page's images from being asked for, if anything does.

    A page fetches all that it shows, and not only what it records, since its word counts as much as any other's.
    """
    work = harvest.work
    if not (wanted.candidates or work.page.thumbnail_candidates or work.page.arguments.documents):
        return None
    if refusal := await harvest.page_opt_out(wanted):
        return refusal
    dropped = work.services.batches.dropped
    candidates = [each for each in wanted.candidates if not (is_sprite(each) or each.url in dropped)]
    finder = OriginalFinder(harvest)
    for number, batch in enumerate(batched(candidates, _BATCH)):
        if work.services.run.failure or (number and not work.services.crawler.engine.running):
            raise CrawlStoppingError
        await all_of(map(harvest.fetch, batch))
        for original in await finder.find_all([each for each in batch if each.guesses]):
            await add_original(original)
        await _admit(work, [each for each in batch if each.url in wanted.recorded])
    return None


async def _admit(work: PageWork, candidates: Sequence[Candidate], *, is_a_row: bool = False) -> None:
    """Largest first, so that of two sizes on one page the smaller is a copy from the start."""
    held = [(each, info) for each in candidates if (info := work.infos[each.url]).file and not info.reason]
    for candidate, info in sorted(held, key=lambda each: -(each[1].size.area if each[1].size else 0)):
        is_unwanted = (info.size and work.filters.objection(info.size)) or work.place_fault(candidate, info)
        if work.memory.deduplicator and not is_unwanted and (fingerprint := work.fingerprint(info)):
            await work.memory.deduplicator.admit(candidate.url, info, fingerprint, is_a_row=is_a_row)
            work.remember(address_of(candidate.url, info.stand_in_url), info)


def _thumbnail_of(work: PageWork, ranking: Sequence[Ranked]) -> dict[str, bytes | Path]:
    info, store = work.infos.get(ranking[0].candidate.url) if ranking else None, work.services.store
    if not (info and (path := info.thumbnail_path)):
        return {}
    thumbnail = work.thumbnails.get(path) or (store.local_path(path) if store else None)
    return {path: thumbnail} if thumbnail else {}
