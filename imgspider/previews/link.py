"""One link that is to be previewed, and what it turned out to be."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from imgspider.config.arguments import Arguments, Images
from imgspider.downloader.link_context import LinkContext
from imgspider.extract.page import Page
from imgspider.items import PreviewItem
from imgspider.previews.page_images import ImageFile
from imgspider.previews.parsed_page import ParsedPage
from imgspider.reasons import LinkError
from imgspider.storage.page_request import PageRequest


@dataclass(frozen=True, slots=True)
class Link:
    request: PageRequest
    arguments: Arguments
    context: LinkContext
    # False for a link that is asked for by itself, whose images get no records.
    in_crawl: bool = True
    # Given the preview as soon as its text is known, before any wait for oEmbed, the browser or images.
    on_text: Callable[[PreviewItem], None] | None = None

    @property
    def is_logged_in(self) -> bool:
        return bool(self.context.login or self.arguments.cookies)

    @property
    def harvests(self) -> bool:
        return self.in_crawl and self.arguments.images is Images.ALL


@dataclass(frozen=True, slots=True)
class Preview:
    """The item has no thumbnail yet."""

    item: PreviewItem
    page: Page = field(default_factory=Page)
    parsed: ParsedPage | None = None  # None for a file, or a link that failed
    files: Mapping[str, ImageFile] = field(default_factory=dict)
    nofollow: bool = False
    opted_out: LinkError | None = None
    reserves_tdm: bool | None = None
