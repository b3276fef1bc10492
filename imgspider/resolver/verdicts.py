"""The resolver's stages, in the order in which each needs the others."""

import contextlib
from collections.abc import Iterator, Sequence

from imgspider.resolver.cards import resolve_cards
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.copies import group_copies
from imgspider.resolver.keepers import choose_keepers
from imgspider.resolver.licences import resolve_licences
from imgspider.resolver.observations import gather_observations
from imgspider.resolver.outputs import Output
from imgspider.resolver.records import build_records
from imgspider.resolver.refusals import find_refusals
from imgspider.resolver.removals import find_removals


@contextlib.contextmanager
def resolved(
    outputs: Sequence[Output], crawl_id: str | None = None, *, heed_tombstones: bool = True
) -> Iterator[Catalog]:
    """With a `crawl_id`, only that run's lines are read. Without tombstones, outputs are as their runs left them."""
    with Catalog(outputs, crawl_id) as catalog:
        gather_observations(catalog)
        find_removals(catalog)
        group_copies(catalog)
        find_refusals(catalog, catalog.all_stores if heed_tombstones else [])
        choose_keepers(catalog)
        resolve_licences(catalog)
        build_records(catalog)
        resolve_cards(catalog)
        yield catalog
