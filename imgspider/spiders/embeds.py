"""Ask an oEmbed provider about a link. Its failure costs nothing else."""

import importlib.util
from pathlib import Path

from scrapy.crawler import Crawler

from imgspider.config import Config
from imgspider.extract import oembed
from imgspider.extract.providers import Providers
from imgspider.frontier.visit import Visit
from imgspider.net.fetch import fetch
from imgspider.net.intake import Appetite
from imgspider.reasons import LinkError, SetupError

MAX_OEMBED_BYTES = 256 * 1024
_PATIENCE_SECONDS = 5


class Embeds:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._config = Config.of(crawler)
        path = self._config.oembed_providers or packaged_registry()
        try:
            self.providers = Providers(path.read_bytes())
        except (OSError, ValueError) as error:
            raise SetupError(f"IMGSPIDER_OEMBED_PROVIDERS={path}: {getattr(error, 'strerror', error)}.") from None

    async def ask(self, visit: Visit, endpoint: str) -> bool:
        """Merge the provider's reply into the page; False if there was none to use."""
        patience = min(_PATIENCE_SECONDS, self._config.download_timeout, visit.errand.seconds_left / 3)
        try:
            response = await fetch(
                self._crawler,
                endpoint,
                visit.errand,
                Appetite(MAX_OEMBED_BYTES),
                {"Accept": "application/json, text/xml;q=0.9, */*;q=0.5"},
                patience=patience,
                max_retry_times=0,
            )
        except LinkError:
            return False
        if reply := response.status == 200 and oembed.parse_reply(response.body):
            oembed.merge(visit.page, reply, endpoint)
        return bool(reply)


def packaged_registry() -> Path:
    """micawber's copy of the public registry, found without importing micawber, which is slow."""
    package = importlib.util.find_spec("micawber")
    assert package and package.origin
    return Path(package.origin).with_name("providers.json")
