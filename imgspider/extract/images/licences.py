"""Give each picture the licence that is stated for it, or its page's where that can be meant to cover it."""

import re
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborNode

from imgspider.extract.html.document import Document
from imgspider.extract.html.layout import Layout, Spot
from imgspider.extract.html.regions import FURNITURE, Region
from imgspider.extract.html.text import shorten
from imgspider.extract.images.descriptions import credits_someone, names_an_agency
from imgspider.extract.images.licence_names import ALL_RIGHTS_RESERVED, open_licence_in, spdx_id
from imgspider.imaging.candidates import Candidate, Clue, LicenceSource

_LONGEST, _LONGEST_CREDIT, _MOST_NODES = 500, 600, 80
_LINKS = "a[rel~=license], a[href*='creativecommons.org/'], a[href*='/open-government-licence']"
_IMAGE_WORDS = r"(?:photo|image|picture|illustration|graphic|foto|bild|imagen)"
# Someone else's work, which the page's author cannot license.
_CREDIT = re.compile(
    rf"©|\(c\)|copyright|courtesy|(?:{_IMAGE_WORDS}\w*|credits?|source|quelle)\s*(?:[:/]|by\b|von\b|par\b|via\b)",
    re.I,
)
# One that could not be read whole is still not the page's.
_NAMES_A_LICENCE = re.compile(r"\bCC\W?BY\b|creative commons", re.I)
_ONLY_THE_TEXT = re.compile(
    rf"\b(?:texts?|texte|code)\b(?!.*{_IMAGE_WORDS})|(?:except|excluding) (?:the )?{_IMAGE_WORDS}", re.I | re.S
)
_ABOUT_THE_WHOLE = re.compile(
    r"this (?:work|page|site|website|blog|post|article)|content|otherwise|\ball (?!rights)", re.I
)
_OTHERS_IMAGES = frozenset({Clue.ADVERT, Clue.AVATAR, Clue.BADGE, Clue.LOGO, Clue.TEASER})


@dataclass(frozen=True, slots=True)
class Credit:
    """What stands with a picture."""

    licence: str | None = None
    is_someone_elses: bool = False
    is_reserved: bool = False


class Credits:
    """Each is read once, since one figure may hold thousands of pictures."""

    def __init__(self, page: Layout) -> None:
        self._page = page
        self._read: dict[int, Credit] = {}
        # The links that have turned out to be about one picture.
        self.links: set[int] = set()

    def of(self, spot: Spot, candidate: Candidate) -> Credit:
        said = f"{candidate.alt or ''} {spot.node.attrs.get('title') or ''}"
        is_reserved = bool(ALL_RIGHTS_RESERVED.search(said))
        credits = [
            *map(self._in, self._notes_of(spot)),
            Credit(None, is_reserved or credits_someone(said), is_reserved),
        ]
        return next((each for each in credits if each.licence or each.is_someone_elses), Credit())

    def _notes_of(self, spot: Spot) -> list[LexborNode]:
        """Its figure; or the small block that holds it alone, and the line of credit after that."""
        notes: list[LexborNode] = []
        block = spot.node
        for holder in list(spot.upwards(5))[1:]:
            if holder.own & Region.CAPTIONED:
                return [holder.node]
            if holder.node.mem_id in self._page.spine or not _is_small(holder.node, 1):
                continue
            notes = [block := holder.node]
        following = block.next
        while following is not None and (following.tag == "br" or following.is_empty_text_node):
            following = following.next
        is_a_credit = (
            following is not None and _is_small(following, 0) and not _is_about_the_page(self._page, following)
        )
        return [*notes, following] if following is not None and is_a_credit else notes

    def _in(self, note: LexborNode) -> Credit:
        if note.mem_id not in self._read:
            links = note.css(_LINKS)[:10] if note.is_element_node else []
            self.links.update(link.mem_id for link in links)
            text = note.text(separator=" ")[:2000]
            named = set(filter(None, (_licence_at(self._page.document, link) for link in links)))
            has_credit, is_reserved = _CREDIT.search(text) or names_an_agency(text), ALL_RIGHTS_RESERVED.search(text)
            is_credit = note.tag == "figure" or len(text) < _LONGEST_CREDIT / 4 or has_credit
            named = named or set(filter(None, [open_licence_in(text) if is_credit else None]))
            # Where a caption gives several, it does not say which picture has which.
            is_clear = len({spdx_id(each) or each for each in named}) == 1 and not is_reserved
            is_others = bool(named or is_reserved or has_credit or _NAMES_A_LICENCE.search(text))
            self._read[note.mem_id] = Credit(min(named) if is_clear else None, is_others, bool(is_reserved))
        return self._read[note.mem_id]


def _is_small(node: LexborNode, pictures: int) -> bool:
    """With at most that many pictures, badges apart, and no more words than a credit has."""
    nodes = list(islice(node.traverse(), _MOST_NODES)) if node.is_element_node else []
    shown = [each for each in nodes if each.tag == "img" and not _is_a_badge(each)]
    return len(nodes) < _MOST_NODES and len(shown) <= pictures and len(node.text()) <= _LONGEST_CREDIT


def _is_a_badge(image: LexborNode) -> bool:
    is_a_twin = image.parent is not None and image.parent.tag == "noscript"
    return is_a_twin or bool(re.search("creativecommons|licensebuttons|88x31|80x15", image.attrs.get("src") or ""))


def _is_about_the_page(page: Layout, note: LexborNode) -> bool:
    return bool(note.is_element_node and page.regions(note) & FURNITURE) or bool(_ABOUT_THE_WHOLE.search(note.text()))


def _licence_at(document: Document, link: LexborNode) -> str | None:
    url = document.resolve(link.attrs.get("href"))
    return url if url and ("license" in (link.attrs.get("rel") or "") or open_licence_in(url)) else None


def attach_licences(page: Layout, candidates: list[Candidate], credits: Credits) -> None:
    """The body's pictures have their own already."""
    document, data = page.document, page.document.linked_data
    images = [*data.of_type("ImageObject"), *(each for node in data.subjects for each in data.values(node, "image"))]
    described = {
        document.resolve(reference): image
        for image in images
        if isinstance(image, dict) and image.keys() & {"license", "copyrightNotice", "copyrightHolder", "creditText"}
        for reference in data.texts(image, "contentUrl") + data.texts(image, "url")
    }
    whole_page = _page_licence(page, credits)
    for candidate in candidates:
        image = described.get(candidate.url)
        own = next(iter(data.texts(image, "license", "url", "@id")), None) if image else None
        if own := own or candidate.license:
            candidate.license, candidate.license_source = shorten(own, _LONGEST), LicenceSource.PICTURE
        elif whole_page and not (image or candidate.clues & {Clue.CREDITED, *_OTHERS_IMAGES}):
            candidate.license, candidate.license_source = shorten(whole_page, _LONGEST), LicenceSource.PAGE


def _page_licence(page: Layout, credits: Credits) -> str | None:
    document = page.document
    if "mediawiki" in (document.meta("generator") or "").lower():
        return None  # a wiki's licence is its text's; each file has a page with its own
    notices = [link for link in document.tree.css("a[rel~=license]")[:20] if link.mem_id not in credits.links]
    for link in notices:
        words = link.parent.text(separator=" ")[:_LONGEST_CREDIT] if link.parent else ""
        if _ONLY_THE_TEXT.search(words) or ALL_RIGHTS_RESERVED.search(words):
            return None
    if licence := document.link("license") or document.linked_data.text("license", "url", "@id"):
        return licence
    named = {document.resolve(link.attrs.get("href")) for link in notices if not _credits_an_image(page, link)}
    return named.pop() if len(named) == 1 else None


def _credits_an_image(page: Layout, link: LexborNode) -> bool:
    """Some picture, though it does not stand beside it: "Header photo by Ann Lee, CC BY"."""
    words = link.parent.text(separator=" ")[:_LONGEST_CREDIT] if link.parent else ""
    is_in_a_figure = page.regions(link) & (Region.FIGURE | Region.CAPTION) and not page.regions(link) & FURNITURE
    names_one = re.search(rf"\b{_IMAGE_WORDS}\b", words, re.I) and not _ABOUT_THE_WHOLE.search(words)
    return bool(is_in_a_figure or names_one)
