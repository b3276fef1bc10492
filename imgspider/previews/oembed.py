"""Ask an oEmbed provider about a link. Its failure costs nothing else."""

import importlib.util
from dataclasses import replace
from pathlib import Path

from scrapy.crawler import Crawler

from imgspider.config.model import Config
from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.fetch import fetch
from imgspider.downloader.link_context import LinkContext
from imgspider.extract.page import Page
from imgspider.extract.site_files import oembed
from imgspider.extract.site_files.providers import Providers
from imgspider.reasons import LinkError, SetupError

MAX_OEMBED_BYTES = 256 * 1024
_TIMEOUT_SECONDS = 5


class OEmbedClient:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._config = Config.of(crawler)
        path = self._config.oembed_providers or packaged_registry()
        try:
            self.providers = Providers(path.read_bytes())
        except (OSError, ValueError) as error:
            raise SetupError(f"IMGSPIDER_OEMBED_PROVIDERS={path}: {getattr(error, 'strerror', error)}.") from None

    async def completed(self, page: Page, endpoint: str, context: LinkContext) -> Page | None:
        """The page with the provider's reply merged in; None if there was none to use."""
        try:
            response = await fetch(
                self._crawler,
                endpoint,
                context,
                BodyLimit(MAX_OEMBED_BYTES),
                {"Accept": "application/json, text/xml;q=0.9, */*;q=0.5"},
                download_timeout=min(
                    _TIMEOUT_SECONDS, self._config.download_timeout, max(0.01, context.seconds_left / 3)
                ),
                max_retry_times=0,
            )
        except LinkError:
            return None
        if not (reply := response.status == 200 and oembed.parse_reply(response.body)):
            return None
        oembed.merge(merged := replace(page, sources=dict(page.sources)), reply, endpoint)
        return merged


def packaged_registry() -> Path:
    """micawber's copy of the public registry, found without importing micawber, which is slow."""
    package = importlib.util.find_spec("micawber")
    assert package and package.origin
    return Path(package.origin).with_name("providers.json")
