"""What part of a page an element is in, judging by the tags and class names around it."""

import re
from functools import lru_cache, reduce
from operator import or_

from selectolax.lexbor import LexborNode


class Region:
    """Bits. Not an IntFlag, whose arithmetic costs more than parsing the page."""

    NAVIGATION = 1 << 0
    SIDEBAR = 1 << 1
    FOOTER = 1 << 2
    TEASER = 1 << 3
    COMMENTS = 1 << 4
    ADVERT = 1 << 5
    OVERLAY = 1 << 6
    HIDDEN = 1 << 7
    BYLINE = 1 << 8
    LOGO = 1 << 9
    HERO = 1 << 10
    FIGURE = 1 << 11
    CAPTION = 1 << 12
    ARTICLE = 1 << 13
    CAPTIONED = 1 << 14  # may hold a caption
    NOTE = 1 << 15  # a quotation, a footnote or a boxed remark


FURNITURE = Region.NAVIGATION | Region.SIDEBAR | Region.FOOTER | Region.OVERLAY
OFF_TOPIC = FURNITURE | Region.TEASER | Region.COMMENTS | Region.ADVERT

_TAGS = {
    "nav": Region.NAVIGATION,
    "aside": Region.SIDEBAR,
    "footer": Region.FOOTER,
    "dialog": Region.OVERLAY,
    "figure": Region.FIGURE | Region.CAPTIONED,
    "blockquote": Region.NOTE,
    "figcaption": Region.CAPTION,
    "article": Region.ARTICLE,
    "main": Region.ARTICLE,
}
_WORDS = {
    word: region
    for region, vocabulary in {
        Region.NAVIGATION: "nav navbar navigation menu megamenu submenu breadcrumb breadcrumbs masthead topbar ticker "
        "share sharing sharedaddy social toc pagination",
        Region.SIDEBAR: "sidebar aside rail complementary",
        Region.FOOTER: "footer contentinfo",
        Region.TEASER: "related relatedposts recommended recommendations recommend teaser teasers promo popular "
        "trending recirc recirculation outbrain taboola similar upsell crosssell readmore latest newsletter subscribe "
        "subscription signup paywall donate",
        Region.COMMENTS: "comment comments disqus replies reviews testimonial testimonials",
        Region.ADVERT: "ad ads advert adverts advertisement advertising adslot sponsor sponsors sponsored "
        "promoted werbung dfp",
        Region.OVERLAY: "admonition modal popup cookie cookies consent dialog onetrust gdpr",
        Region.BYLINE: "author authors byline avatar gravatar headshot contributor autor auteur writer bio",
        Region.LOGO: "logo logos brand branding",
        Region.HERO: "hero lead featured lede cover splash primary mainimage leadimage topimage",
        Region.CAPTION: "caption credit credits copyright",
        Region.NOTE: "epigraph footnote footnotes endnotes sidenote marginnote hatnote callout alert notice disclaimer "
        "infobox",
    }.items()
    for word in vocabulary.split()
}
# Not next to a digit: "b9ad" is a hash, not an advert.
_NAME_WORD = re.compile(r"(?<!\d)(?:[A-Z][a-z]++|(?<![A-Za-z])[a-z]++|(?<![A-Z])[A-Z]++(?![a-z]))")
# Classes that describe a state or a post's taxonomy, not the element: "has-sidebar", "tag-social", "md:hidden".
_NOT_A_NAME = re.compile(
    r"(?:has|no|not|with|without|is|tag|category|js-no)[-_]|.*(?:[:\[]|(?i:(?:with|has|no)[-_]?sidebar))"
    r"|.*-position-|.*-(?:en|dis)abled$|.*(?:sidebar|pagination|navigation)-(?:mobile|layout)-"
)
_LEAD_IMAGE = re.compile(
    r"(?:main|top|header|article|post|story|product|feature|title)[-_]{0,2}"
    r"(?:image|img|photo|media|picture|figure|visual)|post-thumbnail|product[-_]{0,2}gallery"
)
ADVERT_LABEL = re.compile(
    r"(?:promoted|sponsored|advertisement|anzeige|werbung|publicité|publicidad|patrocinado|sponsorisé|реклама|広告)"
    r"(?: (?:content|post|story|links?|by .{1,40}))?:?|(?:paid|partner) (?:content|post)|ad",
    re.I,
)
_INVISIBLE_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")


@lru_cache(maxsize=8192)
def _regions_of_name(name: str) -> int:
    if _NOT_A_NAME.match(name):
        return 0
    found = Region.HERO if _LEAD_IMAGE.search(name.lower()) else 0
    for word in _NAME_WORD.findall(name):
        found |= _WORDS.get(word.lower(), 0)
    return found | Region.CAPTIONED if "caption" in name or "figure" in name else found


@lru_cache(maxsize=2048)
def _regions_of_label(label: str) -> int:
    return reduce(or_, map(_regions_of_name, label.split()), 0)


def own_regions(node: LexborNode) -> int:
    tag, attributes = node.tag, node.attributes
    found = 0
    if attributes:
        found = _regions_of_label(label_of(attributes))
        if "hidden" in attributes or ("style" in attributes and _INVISIBLE_STYLE.search(attributes["style"] or "")):
            found |= Region.HIDDEN
        if attributes.get("rel") == "sponsored" or ADVERT_LABEL.fullmatch(attributes.get("aria-label") or ""):
            found |= Region.ADVERT
        if attributes.get("itemprop") == "image":
            found |= Region.HERO
    if found:
        if found & Region.BYLINE:
            found &= ~Region.NAVIGATION  # "author-share" holds the byline as well as the buttons
        if found & Region.HERO:
            found &= ~Region.ADVERT  # a lead picture that adverts may be laid over
        if tag in ("img", "a"):
            found &= ~(Region.OVERLAY | Region.SIDEBAR)  # "modal-image" says how a picture behaves, not where it is
    return found | _TAGS.get(tag or "", 0)


def label_of(attributes: dict[str, str | None]) -> str:
    """The names that a template gave an element."""
    get = attributes.get
    return f"{get('class') or ''} {get('id') or ''} {get('data-testid') or ''} {get('role') or ''}"[:400]
