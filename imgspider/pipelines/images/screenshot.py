"""A picture of a page that has none of its own."""

import hashlib

from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.fetch import Fetch
from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.network import Network
from imgspider.imaging.candidates import Candidate, Clue, Source
from imgspider.imaging.rank import Ranked, is_furniture
from imgspider.reasons import LinkError
from imgspider.urls.parsing import MAX_URL_LENGTH


def is_its_own(best: Ranked) -> bool:
    clues = best.candidate.clues
    is_the_sites = bool(clues & {Clue.LOGO, Clue.SITE_WIDE}) or is_furniture(best.candidate)
    return bool(best.score) and (Clue.NAMED_BY_RULE in clues or not is_the_sites)


async def take_screenshot(network: Network, url: str, context: LinkContext) -> Candidate | None:
    """Like a data: picture, it is named by the page's address with a fragment."""
    if not await network.can_render(url, "screenshot"):
        return None
    fetch = Fetch(context, BodyLimit(network.config.max_image_bytes), render="screenshot")
    try:
        data = (await network.fetch(url, fetch, dont_cache=True)).body
    except LinkError:
        return None
    name = f"{url.partition('#')[0][: MAX_URL_LENGTH - 40]}#screenshot-{hashlib.sha256(data).hexdigest()[:24]}"
    return Candidate(name, Source.SCREENSHOT, data=data)
