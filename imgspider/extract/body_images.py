"""The pictures that a page shows, each with what its place and markup say about it."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from imgspider.extract.document import ancestors, label_of, text_of
from imgspider.extract.layout import Layout
from imgspider.extract.regions import FURNITURE, Region, own_regions
from imgspider.extract.renditions import IMAGE_FILE, Shown, shown_by
from imgspider.extract.text import clean, whole_number, words
from imgspider.imaging.candidates import IMPLAUSIBLE, Candidate, Clue, Source
from imgspider.urls import file_name_of, host_of, path_of

MOST_ELEMENTS = 5000

_PICTURES = (
    "img, amp-img, picture, video[poster], [style*='url(' i], [data-bg], [data-background], [data-background-image], "
    "[data-bg-src]"
)
_LANDMARKS = "h1, h2, h3, p, [itemprop~=headline], .title, .headline"
_REGION_CLUES = (
    (FURNITURE, Clue.FURNITURE),
    (int(Region.TEASER | Region.COMMENTS), Clue.TEASER),
    (int(Region.ADVERT), Clue.ADVERT),
    (int(Region.HIDDEN), Clue.HIDDEN),
    (int(Region.FIGURE), Clue.FIGURE),
)
_URL_CLUES = (
    (re.compile(r"gravatar|^[^/]*//[^/]+/.*avatar|/authors?/|headshot|profile[-_]?(?:image|pic|photo)"), Clue.AVATAR),
    (
        re.compile(
            r"(?<![a-z])(?:icons?|emoji|smil(?:ey|ies)|badges?|buttons?|btn|spinner|(?:ajax)?loader|arrow|pixel)(?![a-z])"
        ),
        Clue.ICON,
    ),
    (
        re.compile(r"//ads?\.|/(?:ads?|adverts?|adserver|pagead)/|doubleclick|[/_-](?:300x250|728x90|160x600)\."),
        Clue.ADVERT,
    ),
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]{3})")
_HERO_LABEL = re.compile(
    r"(?:main|top|header|article|post|story|product|feature|title)[-_]{0,2}(?:image|img|photo|media|picture|figure|visual)"
    r"|post-thumbnail|wp-post-image",
    re.I,
)


class BodyImages:
    def __init__(self, page: Layout, title: str | None) -> None:
        self._page = page
        self._document = page.document
        self._title_words = {word for word in words(title or "") if len(word) > 3 or not word.isascii()}
        self._content = page.content.mem_id if page.content else None
        preloads = (link for link in self._document.links("preload") if link.get("as") == "image")
        self._preloaded = " ".join(f"{link.get('href')} {link.get('imagesrcset')}" for link in preloads)

    def find(self) -> list[Candidate]:
        found: dict[str, Candidate] = {}
        above: list[Candidate] = []
        for node, is_above, paragraphs_before in self._in_order():
            attributes = node.attributes
            width, height = whole_number(attributes.get("width")), whole_number(attributes.get("height"))
            shown = shown_by(node, attributes, width)
            if not shown or not (url := self._document.resolve(shown.reference)) or url == self._document.url:
                continue
            if self._is_tracker(node, shown, url, max(width or 0, height or 0)):
                continue
            candidate = Candidate(url, shown.source, clean(attributes.get("alt")))
            if width and width > 16:  # smaller numbers are a placeholder's size, or a ratio
                candidate.stated_width, candidate.stated_height = width, height
            self._describe(candidate, node, shown)
            if paragraphs_before is None:
                candidate.clues.add(Clue.AFTER_TEXT)
            if twin := found.get(shown.aliases[-1]) or found.get(candidate.url):
                _merge(twin, candidate)
                continue
            found |= dict.fromkeys((*shown.aliases, candidate.url), candidate)
            if is_above:
                above.append(candidate)
        candidates = list({id(candidate): candidate for candidate in found.values()}.values())
        _number(candidates, above)
        return candidates

    def _is_tracker(self, node: LexborNode, shown: Shown, url: str, longest_side: int) -> bool:
        """Fetching one would count as a visit."""
        if shown.aliases != [node.attrs.get("src")]:
            return False
        if longest_side or IMAGE_FILE.search(url) or host_of(url) == host_of(self._document.url):
            return 0 < longest_side <= 2
        unseen = own_regions(node) & Region.HIDDEN or any(each.tag == "noscript" for each in ancestors(node, 2))
        return (
            bool(unseen)
            and not node.attrs.get("alt")
            and not self._page.regions(node) & (Region.ARTICLE | Region.FIGURE)
        )

    def _in_order(self) -> Iterator[tuple[LexborNode, bool, int | None]]:
        """Each picture, whether it is above the headline, and how many paragraphs precede it (None: all)."""
        page = self._page
        headline = page.headline.mem_id if page.headline else None
        prose = {node.mem_id for node in page.main_paragraphs}
        pictures = {node.mem_id for node in self._document.tree.css(_PICTURES)[:MOST_ELEMENTS]}
        above, passed = headline is not None, 0
        for node in self._document.tree.css(f"{_PICTURES}, {_LANDMARKS}"):
            key = node.mem_id
            above = above and key != headline
            passed += key in prose
            if key in pictures and not (node.tag == "picture" and node.css_first("img")):
                pictures.remove(key)
                yield node, above, None if len(prose) > 2 and passed >= len(prose) else passed

    def _describe(self, candidate: Candidate, node: LexborNode, shown: Shown) -> None:
        clues, page = candidate.clues, self._page
        regions = page.regions(node)
        clues.update(clue for mask, clue in _REGION_CLUES if regions & mask)
        address = _CAMEL_HUMP.sub("-", candidate.url.partition("?")[0]).lower()
        clues.update(clue for pattern, clue in _URL_CLUES if pattern.search(address))
        if len(shown.aliases) > 2:
            clues.add(Clue.RESPONSIVE)
        attributes = node.attrs
        if attributes.get("fetchpriority") == "high" or any(alias in self._preloaded for alias in shown.aliases):
            clues.add(Clue.PRIORITY)
        if regions & Region.BYLINE:
            clues.add(Clue.AVATAR)
        if self._echoes_title(candidate):
            clues.add(Clue.ECHOES_TITLE)
        distance, linked = None, False
        for level, holder in enumerate((node, *ancestors(node))):
            key = holder.mem_id
            if key == self._content:
                clues.add(Clue.MAIN_CONTENT)
            if distance is None:
                distance = page.spine.get(key)
            if distance is None and level <= 4:
                self._describe_by_holder(candidate, holder, level)
            if holder.tag == "a" and not linked:
                linked = True
                self._describe_by_link(candidate, self._document.resolve(holder.attrs.get("href")))
        if distance is not None and distance <= 3 and len(page.spine) > distance + 1:
            clues.add(Clue.BESIDE_HEADLINE)

    def _describe_by_holder(self, candidate: Candidate, holder: LexborNode, level: int) -> None:
        own, label = own_regions(holder), label_of(holder)
        if own & Region.LOGO and level <= 2:
            candidate.clues.add(Clue.LOGO)
        if own & Region.HERO or _HERO_LABEL.search(label) or holder.attrs.get("itemprop") == "image":
            candidate.clues.add(Clue.HERO)
        if candidate.caption is None and (holder.tag == "figure" or "caption" in label or "figure" in label):
            if caption := holder.css_first("figcaption, .wp-caption-text, .caption"):
                candidate.caption = text_of(caption) or None
                candidate.clues.add(Clue.CAPTION)
            if licence := holder.css_first("a[rel~=license]"):
                candidate.license = self._document.resolve(licence.attrs.get("href"))

    def _describe_by_link(self, candidate: Candidate, target: str | None) -> None:
        if not target or target == candidate.url:
            return
        # Wikis name the page about a picture like the picture: "File:Cat.jpg".
        if IMAGE_FILE.search(target):
            if ":" not in file_name_of(target):
                candidate.fallback_url, candidate.url, candidate.source = candidate.url, target, Source.ORIGINAL
            return
        here, there = path_of(self._document.url), path_of(target)
        same_host = host_of(target) == host_of(self._document.url)
        if same_host and there == here:
            return
        if same_host and there == "/" and "?" not in target:
            candidate.clues.add(Clue.LOGO)
        elif not (len(here) > 1 and there.startswith(here.removesuffix(".html"))):
            candidate.clues.add(Clue.LINKS_AWAY)

    def _echoes_title(self, candidate: Candidate) -> bool:
        shared = self._title_words.intersection(words(f"{(candidate.alt or '')[:300]} {file_name_of(candidate.url)}"))
        return len(shared) >= max(2, 0.6 * len(self._title_words))


def _merge(first: Candidate, again: Candidate) -> None:
    """A picture shown twice, say in a menu and in the story, is judged by its better place."""
    if len(again.clues & IMPLAUSIBLE) < len(first.clues & IMPLAUSIBLE) or Clue.HIDDEN in first.clues:
        first.clues = again.clues | (first.clues & {Clue.LOGO})
        first.stated_width, first.stated_height = again.stated_width, again.stated_height
    first.alt, first.caption = first.alt or again.alt, first.caption or again.caption


def _number(candidates: list[Candidate], above: list[Candidate]) -> None:
    """Count places from the headline. The last plausible picture above it may be the lead picture."""

    def plausible(candidate: Candidate) -> bool:
        return not candidate.clues & IMPLAUSIBLE and (candidate.stated_width or 999) >= 150

    lead = next(filter(plausible, reversed(above)), None)
    place = 0
    for candidate in candidates:
        near = candidate.clues & {Clue.MAIN_CONTENT, Clue.BESIDE_HEADLINE, Clue.HERO, Clue.PRIORITY}
        if above and candidate is above[0]:
            above.pop(0)
            if not (near and (candidate is lead or Clue.MAIN_CONTENT in candidate.clues)):
                candidate.clues.add(Clue.BEFORE_HEADLINE)
                candidate.place = int(candidate is not lead)
                continue
        candidate.place = place
        place += plausible(candidate)
