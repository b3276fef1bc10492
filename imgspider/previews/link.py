"""One link that is to be previewed, and what it turned out to be."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from imgspider.config.arguments import Arguments, Expect
from imgspider.downloader.link_context import LinkContext
from imgspider.extract.page import Page
from imgspider.extract.site_rules.rule import SiteRule
from imgspider.imaging.candidates import Candidate
from imgspider.items import PreviewItem
from imgspider.previews.page_images import ImageFile
from imgspider.previews.parsed_page import ParsedPage, Unread
from imgspider.reasons import LinkError
from imgspider.request_meta import InMeta
from imgspider.storage.page_request import PageRequest
from imgspider.storage.site_memory import Revisit


@dataclass(frozen=True, slots=True)
class Link(InMeta):
    request: PageRequest
    arguments: Arguments
    context: LinkContext
    harvests: bool = False  # its pictures are kept, and get records
    follows_links: bool = False
    revisit: Revisit | None = None  # if it has been read before

    @property
    def must_be_an_image(self) -> bool:
        return self.arguments.expect is Expect.IMAGES

    def with_its_fragment(self, url: str) -> str:
        """For a browser, since an app's route may be there."""
        return url + "".join(self.request.url.partition("#")[1:])

    @property
    def is_logged_in(self) -> bool:
        return bool(self.context.login or self.arguments.cookies)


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
    # The page as it was read, where the body's pictures were left out and may be wanted after all.
    unread: Unread | None = None
    conditions: tuple[tuple[str, str], ...] = ()  # the headers that ask whether it has changed
    # For a harvest: what its style sheets show, and what could not be read that might have shown an image.
    backgrounds: tuple[Candidate, ...] = ()
    missed: frozenset[str] = frozenset()
    rule: SiteRule | None = None
