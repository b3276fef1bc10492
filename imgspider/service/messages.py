"""What the server and its workers say to each other."""

from dataclasses import dataclass
from typing import Any

from imgspider.downloader.link_context import Login
from imgspider.storage.page_request import PageRequest

Preview = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Query:
    page: PageRequest
    login: Login | None = None
    all_candidates: bool = False
    language: str | None = None
    # The headers that make the page's request conditional.
    conditions: tuple[tuple[str, str], ...] = ()
