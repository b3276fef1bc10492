"""Which hosts and addresses may be connected to."""

from functools import lru_cache, partial

from imgspider.config.model import Config
from imgspider.downloader.dns import NameResolver, UnknownHostError
from imgspider.reasons import LinkError, Reason
from imgspider.urls.address_policy import is_allowed
from imgspider.urls.parsing import hostname_of, is_within_domains


class AddressGuard:
    def __init__(self, config: Config, resolver: NameResolver) -> None:
        self._blocked_domains, self.resolver = config.block_domains, resolver
        self.is_allowed = lru_cache(4096)(partial(is_allowed, allowed_networks=config.allow_networks))

    async def addresses(self, hostname: str) -> list[str]:
        """The addresses of a host that may be connected to. Raises LinkError if there is none."""
        found = await self._look_up(hostname)
        if allowed := [address for address in found if self.is_allowed(address)]:
            return allowed
        raise blocked(hostname, found)

    def check_domain(self, url: str) -> None:
        if self._blocked_domains and is_within_domains(url, self._blocked_domains):
            raise LinkError(Reason.BLOCKED_ADDRESS, f"{hostname_of(url)} is in IMGSPIDER_BLOCK_DOMAINS.")

    async def check_for_proxy(self, hostname: str) -> None:
        """A proxy picks among a name's addresses itself, and outside names often resolve only there."""
        try:
            found = await self._look_up(hostname)
        except UnknownHostError:
            return
        if refused := [address for address in found if not self.is_allowed(address)]:
            raise blocked(hostname, refused)

    async def _look_up(self, hostname: str) -> list[str]:
        if self._blocked_domains:
            self.check_domain(f"http://{f'[{hostname}]' if ':' in hostname else hostname}/")
        return await self.resolver.look_up(hostname)


def blocked(hostname: str, addresses: list[str]) -> LinkError:
    address = min(addresses, key=lambda address: ":" in address)
    return LinkError(
        Reason.BLOCKED_ADDRESS,
        f"{hostname} is at a private or reserved address. To allow it, add "
        f"{address}/{128 if ':' in address else 32} to IMGSPIDER_ALLOW_NETWORKS.",
    )
