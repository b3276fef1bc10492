"""What part of a page an element is in, judging by the tags and class names around it."""

import re
from enum import IntFlag, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode

from imgspider.extract.document import label_of


class Region(IntFlag):
    NAVIGATION = auto()
    SIDEBAR = auto()
    FOOTER = auto()
    TEASER = auto()
    COMMENTS = auto()
    ADVERT = auto()
    OVERLAY = auto()
    HIDDEN = auto()
    BYLINE = auto()
    LOGO = auto()
    HERO = auto()
    FIGURE = auto()
    CAPTION = auto()
    ARTICLE = auto()


# Plain ints: arithmetic on enum members is slow, and this runs for every element looked at.
FURNITURE = int(Region.NAVIGATION | Region.SIDEBAR | Region.FOOTER | Region.OVERLAY)
OFF_TOPIC = FURNITURE | int(Region.TEASER | Region.COMMENTS | Region.ADVERT)

_TAGS = {
    "nav": Region.NAVIGATION,
    "aside": Region.SIDEBAR,
    "footer": Region.FOOTER,
    "dialog": Region.OVERLAY,
    "figure": Region.FIGURE,
    "figcaption": Region.CAPTION,
    "article": Region.ARTICLE,
    "main": Region.ARTICLE,
}
_WORDS = {
    word: int(region)
    for region, vocabulary in {
        Region.NAVIGATION: "nav navbar navigation menu megamenu submenu breadcrumb breadcrumbs masthead topbar ticker "
        "share sharing social toc pagination",
        Region.SIDEBAR: "sidebar aside rail complementary",
        Region.FOOTER: "footer contentinfo",
        Region.TEASER: "related recommended recommendations recommend teaser teasers promo popular trending recirc "
        "recirculation outbrain taboola similar upsell crosssell readmore latest newsletter subscribe subscription "
        "signup paywall donate",
        Region.COMMENTS: "comment comments disqus replies",
        Region.ADVERT: "ad ads advert adverts advertisement advertising adslot sponsor sponsors sponsored werbung dfp",
        Region.OVERLAY: "modal popup cookie cookies consent dialog onetrust gdpr",
        Region.BYLINE: "author authors byline avatar gravatar headshot contributor autor auteur writer bio",
        Region.LOGO: "logo logos brand branding",
        Region.HERO: "hero lead featured lede cover splash primary mainimage leadimage topimage",
        Region.CAPTION: "caption credit credits copyright",
    }.items()
    for word in vocabulary.split()
}
_NAME_WORD = re.compile(
    r"(?<!\d)(?:[A-Z][a-z]++|(?<![A-Za-z])[a-z]++|(?<![A-Z])[A-Z]++(?![a-z]))"
)  # "b9ad" is a hash, not an advert
# Classes that describe a state or a post's taxonomy, not the element: "has-sidebar", "tag-social".
_NOT_A_NAME = re.compile(r"(?<!\S)(?:has|no|not|with|without|is|tag|category|js-no)[-_]\S*|\S*[:\[]\S*")
_INVISIBLE_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")


@lru_cache(maxsize=4096)
def regions_named(label: str) -> int:
    found = 0
    for word in _NAME_WORD.findall(_NOT_A_NAME.sub("", label)):
        found |= _WORDS.get(word.lower(), 0)
    # "author-share" holds the byline as well as the buttons.
    return found & ~int(Region.NAVIGATION) if found & Region.BYLINE else found


def own_regions(node: LexborNode) -> int:
    attributes = node.attrs
    hidden = "hidden" in attributes or _INVISIBLE_STYLE.search(attributes.get("style") or "")
    named = regions_named(label_of(node))
    if node.tag in ("img", "a"):
        # "modal-image" and "size-with-sidebar" say how a picture behaves, not where it stands.
        named &= ~int(Region.OVERLAY | Region.SIDEBAR)
    if named & Region.HERO:
        named &= ~int(Region.ADVERT)  # a lead picture that adverts may be laid over
    return int(_TAGS.get(node.tag or "", 0)) | named | (int(Region.HIDDEN) if hidden else 0)
