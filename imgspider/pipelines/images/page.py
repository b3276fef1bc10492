"""All the image work for one page: the harvest, and then whatever the thumbnail still needs."""

import asyncio
from dataclasses import replace

from imgspider.config.arguments import Images
from imgspider.downloader.failures import as_link_error
from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.filters import SPRITE, is_sprite
from imgspider.imaging.rank import judge
from imgspider.pipelines.images.fetcher import ImageFetcher, all_of
from imgspider.pipelines.images.originals import OriginalFinder
from imgspider.pipelines.images.thumbnail_search import ThumbnailSearch
from imgspider.previews.page_images import CrawlStoppingError, ImageResults
from imgspider.reasons import STORAGE_ERRORS, LinkError, Reason
from imgspider.storage.image_cache import ImageInfo

# Pictures that are compared with each other before any is stored.
_BATCH = 100


async def fetch_page_images(fetcher: ImageFetcher, finder: OriginalFinder) -> ImageResults:
    """Raises CrawlStoppingError, or an error of the storage."""
    page, search = fetcher.page, ThumbnailSearch(fetcher)
    fault = LinkError(Reason.INTERNAL, "The image was not looked at.")
    opted_out = icon = None
    fetching_icon = asyncio.create_task(fetcher.icon()) if page.icon_url else None
    try:
        if (
            page.harvests
            and (page.harvest or page.recorded_elsewhere or page.thumbnail_candidates)
            and not (opted_out := await fetcher.page_opt_out())
        ):
            await _harvest(fetcher, finder)
        if opted_out:
            await _withdraw_originals(fetcher)
        await _look_for_thumbnail(fetcher, search, bool(opted_out))
        icon = await fetching_icon if fetching_icon else None
    except (CrawlStoppingError, *STORAGE_ERRORS):
        raise
    except Exception as error:
        fault = as_link_error(error)
    ranking, infos = tuple(search.ranking()), dict(fetcher.infos)
    for candidate in page.harvest:
        refusal = opted_out or (SPRITE if is_sprite(candidate) else None)
        if refusal or candidate.url not in infos:
            infos[candidate.url] = ImageInfo().fail(refusal or fault)
    return ImageResults(infos, ranking, fetcher.thumbnails([each.candidate for each in ranking[:1]]), icon, page.layout)


async def _harvest(fetcher: ImageFetcher, finder: OriginalFinder) -> None:
    candidates = [each for each in fetcher.page.harvest if not is_sprite(each)]
    for start in range(0, len(candidates), _BATCH):
        if fetcher.must_stop(midway=start > 0):
            raise CrawlStoppingError
        batch = candidates[start : start + _BATCH]
        await all_of(_add_original(fetcher, finder, each) for each in batch if each.guesses)
        await fetcher.fetch(batch, harvest=True)
    await all_of(_add_original(fetcher, finder, each) for each in fetcher.page.recorded_elsewhere)


async def _add_original(fetcher: ImageFetcher, finder: OriginalFinder, shown: Candidate) -> None:
    if fetcher.page.add_image and (url := await finder.find(fetcher, shown)):
        await fetcher.page.add_image(replace(shown, url=url, source=Source.ORIGINAL))


async def _withdraw_originals(fetcher: ImageFetcher) -> None:
    """Those that an earlier run found behind this page's pictures opt out with them."""
    for shown in fetcher.page.harvest:
        for guess in shown.guesses:
            if fetcher.page.add_image and fetcher.was_kept(guess.url):
                await fetcher.page.add_image(replace(shown, url=guess.url, source=Source.ORIGINAL))


async def _look_for_thumbnail(fetcher: ImageFetcher, search: ThumbnailSearch, opted_out: bool) -> None:
    page = fetcher.page
    if page.harvests:
        fetcher.recall_all(page.thumbnail_candidates)
    elif page.arguments.images is Images.ALL:
        usable = [each for each in page.thumbnail_candidates if judge(each, fetcher.filters).score]
        await fetcher.fetch(usable, harvest=False)
    if not opted_out and (page.files or page.arguments.images is not Images.NONE):
        await search.run()
