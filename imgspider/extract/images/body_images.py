"""The pictures that a page shows, each with what its place and markup say about it."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from imgspider.extract.html.document import text_of
from imgspider.extract.html.layout import Layout, Spot
from imgspider.extract.html.referrers import referrer_policy
from imgspider.extract.html.regions import ADVERT_LABEL, FURNITURE, Region
from imgspider.extract.html.text import clean, squash, whole_number, words
from imgspider.extract.images.inline_images import MOST_OF_A_PAGE, inline_image
from imgspider.extract.images.licences import Credits
from imgspider.extract.images.page_texts import describe
from imgspider.extract.images.renditions import IMAGE_FILE, Shown, can_be_zoomed, is_image_address, shown_by
from imgspider.extract.images.shortlist import Shortlist
from imgspider.extract.images.zoom_attributes import guesses_around
from imgspider.extract.site_rules.harvest_rule import HarvestRule
from imgspider.imaging.candidates import IMPLAUSIBLE, Candidate, Clue, Guess, Source
from imgspider.urls.parsing import file_name_of, host_of, path_of

MOST_ELEMENTS = 5000

_PICTURES = (
    "img, amp-img, picture, video[poster], [style*='url(' i], [data-bg], [data-background], [data-background-image], "
    "[data-bg-src]"
)
_REGION_CLUES = (
    (FURNITURE, Clue.FURNITURE),
    (Region.TEASER | Region.COMMENTS, Clue.TEASER),
    (Region.ADVERT, Clue.ADVERT),
    (Region.BYLINE, Clue.AVATAR),
    (Region.HIDDEN, Clue.HIDDEN),
    (Region.FIGURE, Clue.FIGURE),
)
_ADDRESS_CLUES = re.compile(
    r"(?P<avatar>//avatars?\d*\.|avatar(?![^/]*\.[^/]*/)|gravatar|/authors?/|headshot|profile[-_]?(?:image|pic|photo))"
    r"|(?P<badge>shields\.io/|badgen\.net/|/badges?(?:\.svg|/)|powered[-_]?by|captcha|(?:app-?store|google-?play)[-_]badge"
    r"|licensebuttons\.net|creativecommons\.org/l/|[/_-]88x31)"
    r"|(?P<advert>//ads?\.|/(?:ads?|adverts?|adserver|pagead)/|doubleclick|[/_-](?:300x250|728x90|160x600)\.)"
)
_PARTNERS = re.compile(r"vendor|partner|sponsor|client|payment", re.I)
_ICON_WORD = re.compile(r"icons?|emoji|smiley|smilies|badges?|buttons?|btn|spinner|(?:ajax)?loader|arrow|pixel")
_ADDRESS_WORD = re.compile(r"[A-Z]?[a-z]{3,}")
# Beside a declared picture, a shortlist passes over the pictures that are further above the headline: they are menus.
_NEAREST_ABOVE = 6
_MOST_SEARCHED = 60


def place_clues(spot: Spot) -> set[Clue]:
    return {clue for mask, clue in _REGION_CLUES if spot.regions & mask}


class BodyImages:
    def __init__(self, page: Layout, title: str | None, for_harvest: bool, credits: Credits | None) -> None:
        self._page, self._for_harvest, self._credits = page, for_harvest, credits
        self._document = page.document
        self._subjects = {squash(title or ""), squash(text_of(page.headline)[:300] if page.headline else "")} - {""}
        self._title_words = {word for word in words(title or "") if len(word) > 3 or not word.isascii()}
        preloads = (link for link in self._document.links("preload") if link.get("as") == "image")
        self._inlined = 0
        self._rule = HarvestRule(page.rule if for_harvest else None, page.document)
        self.elements: list[tuple[LexborNode, str]] = []  # each with the address of its candidate
        self.skipped: set[str] = set()  # the addresses of the images that a site rule leaves out
        self._captions: dict[Spot, str | None] = {}
        self._opening_texts: dict[Spot, str] = {}
        self._preloaded = " ".join(f"{link.get('href')} {link.get('imagesrcset')}" for link in preloads)

    def find(self, enough: int | None, has_declared: bool) -> list[Candidate]:
        """Every picture or, with `enough`, a shortlist: that many likely ones and a few spares."""
        listed, pictures = Shortlist(enough, has_declared), list(self._in_order())
        if enough and has_declared:
            del pictures[: max(0, sum(is_above for _, is_above, _ in pictures) - _NEAREST_ABOVE)]
        for node, is_above, is_after_text in pictures:
            if not is_above and listed.is_complete(is_after_text):
                break
            spot = self._page.spot(node)
            if read := self._read_in_place(spot, is_after_text, listed.has_its_spares):
                if self._rule.skips(node):
                    self.skipped.update(filter(None, (read[0].url, *map(self._document.resolve, read[1]))))
                    continue
                self._rule.apply(node, read[0])
                if Clue.FURNITURE not in read[0].clues and self._is_labelled_advert(spot):
                    read[0].clues.add(Clue.ADVERT)
                self.elements.append((node, listed.add(*read, is_above).url))
        listed.number()
        if self._page.page_type not in ("home", "listing") and len(self._page.main_paragraphs) > 2:
            for candidate in filter(_is_elsewhere, listed.candidates):
                candidate.clues.add(Clue.BESIDE_A_STORY)
        return listed.candidates

    def showing(self, url: str) -> Candidate | None:
        """The picture at this address as the body shows it, with its alt text and its caption."""
        name = path_of(url).rpartition("/")[2][-40:]
        named = (node for node in self._document.tree.tags("img")[:_MOST_SEARCHED] if name in (node.html or ""))
        shown = (self._read_in_place(self._page.spot(node)) for node in islice(named, 3))
        return next((read[0] for read in shown if read and read[0].url == url), None)

    def _read_in_place(
        self, spot: Spot, is_after_text: bool = False, only_plausible: bool = False
    ) -> tuple[Candidate, list[str]] | None:
        clues = place_clues(spot)
        if is_after_text:
            clues.add(Clue.AFTER_TEXT)
        if only_plausible and clues & IMPLAUSIBLE:
            return None  # before the link is resolved, which costs more
        target = self._document.resolve(spot.link.attrs.get("href")) if spot.link else None
        clues.update(self._link_clues(target))
        return None if only_plausible and clues & IMPLAUSIBLE else self._read(spot, clues, target)

    def _in_order(self) -> Iterator[tuple[LexborNode, bool, bool]]:
        """Each picture, whether it is above the headline, and whether it is below the main text."""
        page = self._page
        headline = page.headline.mem_id if page.headline else None
        last = page.main_paragraphs[-1].mem_id if len(page.main_paragraphs) > 2 else None
        landmarks = {"p", page.headline.tag if page.headline and (page.headline.tag or "").isalnum() else "p"}
        above, after, previous, count = headline is not None, False, None, 0
        for node in self._document.tree.css(f"{_PICTURES}, {', '.join(map(str, landmarks))}"):
            if (key := node.mem_id) == previous:
                continue  # a node comes once for each selector that it matches
            above, after, previous = above and key != headline, after or key == last, key
            if (tag := node.tag) in landmarks:
                if "url(" not in (node.attrs.get("style") or ""):
                    continue
            elif tag == "picture" and node.css_first("img"):
                continue
            if (count := count + 1) > MOST_ELEMENTS:
                return
            yield node, above, after

    def _read(self, spot: Spot, clues: set[Clue], target: str | None) -> tuple[Candidate, list[str]] | None:
        attributes = spot.node.attributes
        width, height = whole_number(attributes.get("width")), whole_number(attributes.get("height"))
        shown = shown_by(spot.node, attributes, width, trust_zoom=not self._for_harvest)
        if not (candidate := self._at_address(shown) if shown else self._inline(attributes.get("src"))):
            return None
        url = candidate.url
        shown = shown or Shown(url, candidate.source, [url], None)
        if shown.aliases == [attributes.get("src")] and self._is_tracker(spot, url, max(width or 0, height or 0)):
            return None
        candidate.alt, candidate.clues = clean(attributes.get("alt")), clues
        candidate.referrer_policy = referrer_policy([attributes.get("referrerpolicy") or ""])
        if width and width > 16:  # smaller numbers are a placeholder's size, or a ratio
            candidate.stated_width, candidate.stated_height = width, height
        if len(shown.aliases) > 2:
            clues.add(Clue.RESPONSIVE)
        if attributes.get("fetchpriority") == "high" or any(alias in self._preloaded for alias in shown.aliases):
            clues.add(Clue.PRIORITY)
        if not clues & IMPLAUSIBLE and can_be_zoomed(attributes):
            clues.add(Clue.ZOOMED)
        if _is_in_a_pop_up(spot):
            clues.add(Clue.IN_A_POP_UP)
        if candidate.has_address:
            self._describe_by_address(candidate)
        self._describe_by_holders(candidate, spot)
        if candidate.alt and spot.distance in (1, 2, 3) and squash(candidate.alt[:300]) in self._subjects:
            # The person on a profile, or the cover beside a book's title.
            clues -= {Clue.AVATAR, Clue.FURNITURE}
            clues.add(Clue.ECHOES_TITLE)
        is_linked = target and target != url and is_image_address(target)
        # "detail.php?media=a.jpg" is as often a page about the picture, so a harvest makes sure.
        is_doubtful = self._for_harvest and not is_image_address((target or "").partition("?")[0])
        if target and is_linked and not (is_doubtful and candidate.has_address):
            candidate.fallback_url = url if candidate.has_address else None
            candidate.url, candidate.source, candidate.data, candidate.size = target, Source.ORIGINAL, None, None
        elif shown.plain and (plain := self._document.resolve(shown.plain)) != url:
            candidate.fallback_url = plain
        if self._for_harvest:
            linked = [Guess("link", target, is_listed=True)] if target and is_linked and is_doubtful else []
            candidate.guesses = (*linked, *guesses_around(self._document, spot))
            candidate.aliases = tuple(shown.aliases)
            describe(self._page, spot, candidate)
            names = (each.node.attrs.get("class") or "" for each in spot.upwards(4))
            if any(map(_PARTNERS.search, (path_of(url), *names))):
                clues.add(Clue.AMONG_PARTNERS)
        return candidate, shown.aliases

    def _at_address(self, shown: Shown) -> Candidate | None:
        url = self._document.resolve(shown.reference)
        return Candidate(url, shown.source) if url and url != self._document.url else None

    def _inline(self, reference: str | None) -> Candidate | None:
        if self._inlined < MOST_OF_A_PAGE and (found := inline_image(reference, self._document.url, Source.IMG)):
            self._inlined += 1
            return found
        return None

    def _is_tracker(self, spot: Spot, url: str, longest_side: int) -> bool:
        """Fetching one would count as a visit."""
        if longest_side or IMAGE_FILE.search(url) or host_of(url) == host_of(self._document.url):
            return 0 < longest_side <= 2
        unseen = spot.own & Region.HIDDEN or any(each.node.tag == "noscript" for each in spot.upwards(3))
        return bool(unseen) and not spot.node.attrs.get("alt") and not spot.regions & (Region.ARTICLE | Region.FIGURE)

    def _describe_by_address(self, candidate: Candidate) -> None:
        address = candidate.url.partition("?")[0]
        # A word that the title has too is what the picture shows: a phone called Pixel, a film called Avatar.
        if (named := _ADDRESS_CLUES.search(address.lower())) and named[0] not in self._title_words:
            candidate.clues.add(Clue(named.lastgroup or ""))
        if any(map(_ICON_WORD.fullmatch, set(map(str.lower, _ADDRESS_WORD.findall(address))) - self._title_words)):
            candidate.clues.add(Clue.ICON)
        shared = self._title_words.intersection(words(f"{(candidate.alt or '')[:300]} {file_name_of(address)}"))
        if len(shared) >= max(2, 0.6 * len(self._title_words)):
            candidate.clues.add(Clue.ECHOES_TITLE)

    def _describe_by_holders(self, candidate: Candidate, spot: Spot) -> None:
        clues = candidate.clues
        if spot.is_inside(self._page.content):
            clues.add(Clue.MAIN_CONTENT)
        if spot.distance is not None and spot.distance <= 3 and len(self._page.spine) > spot.distance + 1:
            clues.add(Clue.BESIDE_HEADLINE)
        for level, holder in enumerate(spot.upwards(5)):
            if holder.own & Region.LOGO and level <= 2:
                clues.add(Clue.LOGO)
            if holder.own & Region.HERO:
                clues.add(Clue.HERO)
            if holder.own & Region.CAPTIONED and candidate.caption is None:
                candidate.caption = (caption := self._caption_in(holder)) or None
                clues.update([Clue.CAPTION] * (caption is not None))
        if self._credits:
            credit = self._credits.of(spot, candidate)
            candidate.license = credit.licence
            clues.update([Clue.CREDITED] * credit.is_someone_elses, [Clue.RESERVED] * credit.is_reserved)

    def _caption_in(self, holder: Spot) -> str | None:
        """Read once, since one figure may hold thousands of pictures."""
        if holder not in self._captions:
            caption = holder.node.css_first("figcaption, .wp-caption-text, .caption")
            self._captions[holder] = text_of(caption)[:2000] if caption else None
        return self._captions[holder]

    def _is_labelled_advert(self, spot: Spot) -> bool:
        """In a small block of its own that opens with a word such as "Promoted"."""
        for holder in list(spot.upwards(4))[1:]:
            if holder.node.mem_id in self._page.spine or holder is self._page.main_text:
                break
            if holder not in self._opening_texts:
                self._opening_texts[holder] = _opening_text(holder.node)
            if text := self._opening_texts[holder]:
                return bool(ADVERT_LABEL.fullmatch(text)) and len(holder.node.text()) < 600
        return False

    def _link_clues(self, target: str | None) -> list[Clue]:
        if not target or IMAGE_FILE.search(target):
            return []
        here, there = path_of(self._document.url), path_of(target)
        same_host = host_of(target) == host_of(self._document.url)
        if same_host and there == "/" and "?" not in target and here != "/":
            return [Clue.LOGO]
        within = (same_host and there == here) or (len(here) > 1 and there.startswith(here.removesuffix(".html")))
        return [] if within else [Clue.LINKS_AWAY]


def _opening_text(node: LexborNode) -> str:
    texts = (each.text_content for each in islice(node.traverse(include_text=True), 25) if each.is_text_node)
    return next((text.strip()[:60] for text in texts if text and not text.isspace()), "")


def _is_in_a_pop_up(spot: Spot) -> bool:
    """One that asks for something. A lightbox is an overlay too, and holds the page's own picture."""
    if not spot.regions & (Region.OVERLAY | Region.HIDDEN):
        return False
    if spot.regions & (Region.TEASER | Region.ADVERT) and spot.regions & Region.OVERLAY:
        return True
    boxes = (each for each in spot.upwards(8) if each.own & (Region.OVERLAY | Region.HIDDEN))
    return any(
        each.own & Region.TEASER or each.node.css_first("input[type=email], input[name*=email i]") for each in boxes
    )


def _is_elsewhere(candidate: Candidate) -> bool:
    """Two things say that it belongs to the page's frame or to another page, since either alone can err."""
    clues = candidate.clues
    outside = clues & {Clue.AFTER_TEXT, Clue.BEFORE_HEADLINE} or Clue.MAIN_CONTENT not in clues
    return len(clues & {Clue.FURNITURE, Clue.TEASER, Clue.LINKS_AWAY}) + bool(outside) > 1
