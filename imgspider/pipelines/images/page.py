"""All the image work for one page: the harvest, and then whatever the thumbnail still needs."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from pathlib import Path

from imgspider.config.arguments import Images
from imgspider.downloader.failures import as_link_error
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.filters import SPRITE, is_sprite
from imgspider.imaging.rank import Ranked, judge
from imgspider.pipelines.images.downloader import all_of
from imgspider.pipelines.images.harvest import Harvest
from imgspider.pipelines.images.originals import OriginalFinder
from imgspider.pipelines.images.page_work import PageWork
from imgspider.pipelines.images.screenshot import is_its_own, take_screenshot
from imgspider.pipelines.images.thumbnail_search import ThumbnailSearch
from imgspider.previews.page_images import CrawlStoppingError, ImageResults, PageHarvest
from imgspider.reasons import STORAGE_ERRORS, LinkError, Reason
from imgspider.storage.image_cache import ImageInfo

# Pictures that are compared with each other before any is stored.
_BATCH = 100


AddOriginal = Callable[[Candidate], Awaitable[None]]


async def fetch_page_images(work: PageWork, add_original: AddOriginal) -> ImageResults:
    """Raises CrawlStoppingError, or an error of the storage."""
    page, search = work.page, ThumbnailSearch(work)
    fault = LinkError(Reason.INTERNAL, "The image was not looked at.")
    opted_out = icon = fetching_icon = None
    if page.icon_url and page.page_url:
        fetching_icon = asyncio.create_task(work.services.icons.get(page.icon_url, page.page_url, page.context))
    try:
        if page.harvest:
            opted_out = await _harvest(Harvest(work), page.harvest, add_original)
            work.infos |= {each.url: info for each in page.thumbnail_candidates if (info := work.recall(each.url))}
        elif page.arguments.images is Images.ALL:
            await search.thumbnails.fetch(
                [each for each in page.thumbnail_candidates if judge(each, work.filters).score]
            )
        if not opted_out and (page.files or page.arguments.images is not Images.NONE):
            await search.run()
            if page.screenshot_url and not any(map(is_its_own, search.ranking()[:1])):
                await search.try_also(await take_screenshot(work.services.network, page.screenshot_url, page.context))
        icon = await fetching_icon if fetching_icon else None
    except (CrawlStoppingError, *STORAGE_ERRORS):
        raise
    except Exception as error:
        fault = as_link_error(error)
    ranking, infos = tuple(search.ranking()), dict(work.infos)
    for candidate in page.harvest.candidates if page.harvest else ():
        refusal = opted_out or (SPRITE if is_sprite(candidate) else None)
        if refusal or candidate.url not in infos:
            infos[candidate.url] = ImageInfo().fail(refusal or fault)
        elif not (info := infos[candidate.url]).reason and (refusal := work.furniture_fault(candidate, info)):
            infos[candidate.url] = replace(info).fail(refusal)
    return ImageResults(infos, ranking, _thumbnail_of(work, ranking), icon, page.layout, bool(opted_out))


async def _harvest(harvest: Harvest, wanted: PageHarvest, add_original: AddOriginal) -> LinkError | None:
    """Gives the page's opt-out, if it has one."""
    work = harvest.work
    if not (wanted.candidates or wanted.recorded_elsewhere or work.page.thumbnail_candidates):
        return None
    if opted_out := await harvest.page_opt_out(wanted):
        # What an earlier run found behind this page's pictures opts out with them.
        for shown in wanted.candidates:
            for guess in (each for each in shown.guesses if work.was_kept(each.url)):
                await add_original(replace(shown, url=guess.url, source=Source.ORIGINAL, fallback_url=shown.url))
        return opted_out

    async def find_original(shown: Candidate) -> None:
        if url := await OriginalFinder(harvest).find(shown):
            await add_original(replace(shown, url=url, source=Source.ORIGINAL, fallback_url=shown.url))

    candidates = [each for each in wanted.candidates if not is_sprite(each)]
    for start in range(0, len(candidates), _BATCH):
        if work.services.run.failure or (start and not work.services.crawler.engine.running):
            raise CrawlStoppingError
        batch = candidates[start : start + _BATCH]
        await all_of(find_original(each) for each in batch if each.guesses)
        await harvest.fetch(batch)
    await all_of(map(find_original, wanted.recorded_elsewhere))
    return None


def _thumbnail_of(work: PageWork, ranking: Sequence[Ranked]) -> dict[str, bytes | Path]:
    info, store = work.infos.get(ranking[0].candidate.url) if ranking else None, work.services.store
    if not (info and (path := info.thumbnail_path)):
        return {}
    thumbnail = work.thumbnails.get(path) or (store.local_path(path) if store else None)
    return {path: thumbnail} if thumbnail else {}
