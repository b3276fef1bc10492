"""Ask an oEmbed provider about a link. Its failure costs nothing else."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from pathlib import Path

from imgspider.downloader.body_reader import BodyLimit
from imgspider.downloader.fetch import Fetch
from imgspider.downloader.link_context import LinkContext
from imgspider.downloader.network import Network
from imgspider.extract.fields.title import SITE_NAME
from imgspider.extract.page import Page
from imgspider.extract.site_files import oembed
from imgspider.extract.site_files.providers import Providers, asking_about
from imgspider.previews.link import Link
from imgspider.reasons import LinkError, Reason, SetupError, is_temporary

MAX_OEMBED_BYTES = 256 * 1024
_TIMEOUT_SECONDS = 5
_MOST_ASKED = 4


@dataclass(frozen=True, slots=True)
class ProviderAnswer:
    reply: oembed.Reply | None = None
    endpoint: str = ""
    about: str = ""  # the address that it describes
    is_unknown: bool = False  # a registered provider says that it has no such page
    retryable: bool = False

    def completing(self, page: Page) -> Page:
        if self.reply:
            oembed.merge(page := replace(page, sources=dict(page.sources)), self.reply, self.endpoint)
        return page


class OEmbedClient:
    def __init__(self, network: Network) -> None:
        self._network, self._config = network, network.config
        self._providers = read_providers(self._config.oembed_providers)

    async def ask(self, link: Link, page: Page, url: str | None = None, offered: str | None = None) -> ProviderAnswer:
        """About the page at `url`, at the endpoint that it has `offered`, and then about each address before it."""
        if link.request.depth or link.must_be_an_image:
            return ProviderAnswer()
        endpoints = {offered: url or ""} if offered else {}
        way = [link.request.url.partition("#")[0], *link.context.addresses, *[url or ""] * (not offered)]
        for address in reversed(way):
            if (
                address.startswith("http")
                and address != link.context.rewritten_from
                and (found := self._endpoint_for(address))
            ):
                endpoints.setdefault(found, address)
        if page.sources.get("title", "title") not in ("title", SITE_NAME):
            # The page speaks for itself, and an address on the way to it may be about something else.
            endpoints = {endpoint: about for endpoint, about in list(endpoints.items())[:1] if about == url}
        outcome = ProviderAnswer()
        for endpoint, about in list(endpoints.items())[:_MOST_ASKED]:
            if not oembed.adds_something(page, endpoint):
                break
            reply, status, retryable = await self._request(endpoint, link.context)
            if reply:
                return ProviderAnswer(reply, endpoint, about)
            is_unknown = outcome.is_unknown or (status in (400, 404, 410) and endpoint != offered)
            outcome = ProviderAnswer(is_unknown=is_unknown, retryable=outcome.retryable or retryable)
        return outcome

    def _endpoint_for(self, url: str) -> str | None:
        rule = self._config.site_rules.of(url)
        return asking_about(rule.oembed, url) if rule and rule.oembed else self._providers.endpoint_for(url)

    async def _request(self, endpoint: str, context: LinkContext) -> tuple[oembed.Reply | None, int | None, bool]:
        """The reply, its status, and whether asking later may help."""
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
        except LinkError as error:
            return None, None, error.retryable
        reply = oembed.parse_reply(response.body) if response.status == 200 else None
        return reply, response.status, is_temporary(Reason.HTTP_ERROR, response.status)


@cache
def read_providers(path: Path | None) -> Providers:
    try:
        return Providers((path or files("imgspider.extract.site_files") / "providers.json").read_bytes())
    except (OSError, ValueError) as error:
        raise SetupError(f"IMGSPIDER_OEMBED_PROVIDERS={path}: {getattr(error, 'strerror', error)}.") from None
