"""All the image work for one page: the harvest, and then whatever the thumbnail still needs."""

import asyncio

from imgspider.arguments import Images
from imgspider.downloader.failures import as_link_error
from imgspider.imaging.filters import SPRITE, is_sprite
from imgspider.imaging.rank import judge
from imgspider.pipelines.images.fetcher import ImageFetcher
from imgspider.pipelines.images.thumbnail_search import ThumbnailSearch
from imgspider.previews.page_images import CrawlStoppingError, ImageResults
from imgspider.reasons import STORAGE_ERRORS, LinkError, Reason
from imgspider.storage.image_cache import ImageInfo

# Pictures that are compared with each other before any is stored.
_BATCH = 100


async def fetch_page_images(fetcher: ImageFetcher) -> ImageResults:
    """Raises CrawlStoppingError, or an error of the storage."""
    page, search = fetcher.page, ThumbnailSearch(fetcher)
    fault = LinkError(Reason.INTERNAL, "The image was not looked at.")
    opted_out = icon = None
    fetching_icon = asyncio.create_task(fetcher.icon()) if page.icon_url else None
    try:
        if (
            page.harvests
            and (page.harvest or page.thumbnail_candidates)
            and not (opted_out := await fetcher.page_opt_out())
        ):
            await _harvest(fetcher)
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
    return ImageResults(infos, ranking, fetcher.thumbnails([each.candidate for each in ranking[:1]]), icon)


async def _harvest(fetcher: ImageFetcher) -> None:
    candidates = [each for each in fetcher.page.harvest if not is_sprite(each)]
    for start in range(0, len(candidates), _BATCH):
        if fetcher.must_stop(midway=start > 0):
            raise CrawlStoppingError
        await fetcher.fetch(candidates[start : start + _BATCH], harvest=True)


async def _look_for_thumbnail(fetcher: ImageFetcher, search: ThumbnailSearch, opted_out: bool) -> None:
    page = fetcher.page
    if page.harvests:
        fetcher.recall_all(page.thumbnail_candidates)
    elif page.arguments.images is Images.ALL:
        usable = [each for each in page.thumbnail_candidates if judge(each, fetcher.filters).score]
        await fetcher.fetch(usable, harvest=False)
    if not opted_out and (page.files or page.arguments.images is not Images.NONE):
        await search.run()
