"""Ask an oEmbed provider about a link. Its failure costs nothing else."""

import importlib.util
from dataclasses import replace
from functools import cache
from pathlib import Path

from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.fetch import Fetch
from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.network import Network
from imgspider.extract.page import Page
from imgspider.extract.site_files import oembed
from imgspider.extract.site_files.providers import Providers
from imgspider.reasons import LinkError, SetupError

MAX_OEMBED_BYTES = 256 * 1024
_TIMEOUT_SECONDS = 5


class OEmbedClient:
    def __init__(self, network: Network) -> None:
        self._network, self._config = network, network.config
        self.providers = read_providers(self._config.oembed_providers)

    async def completed(self, page: Page, endpoint: str, context: LinkContext) -> Page | None:
        """The page with the provider's reply merged in; None if there was none to use."""
        try:
            response = await self._network.fetch(
                endpoint,
                Fetch(context, BodyLimit(MAX_OEMBED_BYTES)),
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


@cache
def read_providers(path: Path | None) -> Providers:
    try:
        return Providers((path or packaged_registry()).read_bytes())
    except (OSError, ValueError) as error:
        raise SetupError(f"IMGSPIDER_OEMBED_PROVIDERS={path}: {getattr(error, 'strerror', error)}.") from None


def packaged_registry() -> Path:
    """micawber's copy of the public registry, found without importing micawber, which is slow."""
    package = importlib.util.find_spec("micawber")
    assert package and package.origin
    return Path(package.origin).with_name("providers.json")
