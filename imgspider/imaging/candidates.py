"""A picture that might stand for a page, with what the markup and the pixels say about it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from imgspider.imaging.appearance import Style
from imgspider.imaging.kinds import PictureKind
from imgspider.imaging.size import Size
from imgspider.imaging.texts import LONGEST_TEXT, Text, TextSource

_MOST_TEXTS = 12


class Source(StrEnum):
    """Where a picture was found. Those before `IMG` are declarations, best first."""

    LINK = "link"
    EMBEDDED = "embedded"
    OPEN_GRAPH = "og:image"
    TWITTER = "twitter:image"
    OEMBED = "oembed"
    JSON_LD = "json-ld"
    IMAGE_SRC = "image_src"
    MICRODATA = "microdata"
    META = "meta"
    IMG = "img"
    SRCSET = "srcset"
    PICTURE = "picture"
    ORIGINAL = "original"
    POSTER = "poster"
    CSS = "css"
    SITEMAP = "sitemap"
    SCRIPT = "script"
    IIIF = "iiif"
    SCREENSHOT = "screenshot"


DECLARED = tuple(Source)[: tuple(Source).index(Source.IMG)]


class Clue(StrEnum):
    """A fact from the markup. Ranking gives each its weight, and sightings store their names."""

    MAIN_CONTENT = "in the main content"
    BESIDE_HEADLINE = "beside the headline"
    FIGURE = "in a figure"
    CAPTION = "has a caption"
    HERO = "marked as the lead picture"
    PRIORITY = "loaded first"
    ZOOMED = "offered for zooming"
    IN_A_POP_UP = "in a pop-up"
    RESPONSIVE = "offered in several sizes"
    ECHOES_TITLE = "named like the title"
    NAMED_BY_LINK = "named by the link's fragment"
    NAMED_BY_RULE = "named by a site rule"
    SHOWS_A_SPRITE = "its page or its alt text is about a sprite"
    OF_A_PRODUCT = "on a product's page"
    SITE_WIDE = "the whole site's picture"
    BESIDE_A_STORY = "no part of the page's own text"
    CREDITED = "has a credit of its own"
    IN_A_STYLE_SHEET = "a background that a style sheet gives"
    RESERVED = "its rights are reserved"
    SUBJECT = "what its page is about"
    PORTRAIT = "a portrait that its page presents"
    KEPT_BY_RULE = "content by a site rule"
    ASKED_FOR = "the run wants furniture too"
    AMONG_PARTNERS = "among partners or sponsors"
    BADGE = "badge"
    FURNITURE = "in the navigation, sidebar or footer"
    TEASER = "among other stories"
    LINKS_AWAY = "links to another page"
    ADVERT = "advert"
    AVATAR = "avatar"
    ICON = "icon"
    LOGO = "logo"
    HIDDEN = "hidden"
    BEFORE_HEADLINE = "well above the headline"
    AFTER_TEXT = "below the main text"


# A picture with any of these is seldom what a page is about.
IMPLAUSIBLE = frozenset(
    {Clue.BADGE, Clue.FURNITURE, Clue.TEASER, Clue.LINKS_AWAY, Clue.ADVERT, Clue.AVATAR, Clue.ICON, Clue.LOGO}
)
# A picture with any of these stands where a site keeps its furniture.
FRAME = IMPLAUSIBLE - {Clue.TEASER, Clue.LINKS_AWAY} | {Clue.SITE_WIDE, Clue.IN_A_STYLE_SHEET}


class LicenceSource(StrEnum):
    PICTURE = "picture"  # stated for it, on its page or in a sitemap
    FILE = "file"
    PAGE = "page"
    INPUT = "input"


class Guess(NamedTuple):
    """An address that may be a picture's original, and the rule or attribute that gave it."""

    rule: str
    url: str
    is_listed: bool = False  # the page itself offers it as this picture's file


@dataclass(slots=True)
class Candidate:
    url: str
    source: Source
    alt: str | None = None
    caption: str | None = None
    license: str | None = None
    license_source: LicenceSource = LicenceSource.PICTURE
    # The picture that is shown, where `url` is an original or a larger rendition of it.
    fallback_url: str | None = None
    # For a harvest: where its original may be, and the other addresses that its element has for it.
    guesses: tuple[Guess, ...] = ()
    aliases: tuple[str, ...] = ()
    # Also for a harvest: its texts beyond `alt` and `caption`, and what is marked up as its credit.
    texts: tuple[Text, ...] = ()
    credit: str | None = None
    # And the words around it, which may be about more than this picture.
    heading: str | None = None
    context: str | None = None
    clues: set[Clue] = field(default_factory=set)
    # How many plausible pictures come before this one, counting from the headline.
    place: int = 0
    stated_width: int | None = None
    stated_height: int | None = None
    referrer_policy: str | None = None
    # The file itself, where the page holds it in a data: address.
    data: bytes | None = field(default=None, repr=False)
    # Filled in as the file is looked at.
    size: Size | None = None
    style: Style | None = None
    kind: PictureKind | None = None
    furniture: float = 0  # how likely it is to be a logo, an icon or a decoration
    problem: str | None = None

    def add_texts(self, texts: Iterable[Text]) -> None:
        known = {self.alt, self.caption, *(each.text for each in self.texts)}
        new = {each.text: each for each in reversed(list(texts)) if each.text not in known}
        self.texts = (*self.texts, *reversed(new.values()))[:_MOST_TEXTS]

    def take_texts(self, other: "Candidate") -> None:
        """Of the same picture in another place on the page."""
        self.alt, self.caption = self.alt or other.alt, self.caption or other.caption
        self.credit = self.credit or other.credit
        self.heading, self.context = self.heading or other.heading, self.context or other.context
        self.add_texts(other.all_texts)

    @property
    def all_texts(self) -> list[Text]:
        own = (self.caption, TextSource.CAPTION), (self.alt, TextSource.ALT)
        return [*(Text(text[:LONGEST_TEXT], source) for text, source in own if text), *self.texts]

    @property
    def declared(self) -> bool:
        return self.source in DECLARED

    @property
    def has_address(self) -> bool:
        """A PDF's first page, a song's cover and a data: picture have none of their own."""
        return self.source is not Source.EMBEDDED and not self.data
