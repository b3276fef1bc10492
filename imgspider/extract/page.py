"""One page's fields and image candidates."""

from dataclasses import dataclass, field

from imgspider.extract.fields.authors import find_authors
from imgspider.extract.fields.dates import parse_date
from imgspider.extract.fields.description import find_description
from imgspider.extract.fields.duration import find_duration
from imgspider.extract.fields.embeds import Embed, declared_embed
from imgspider.extract.fields.offers import find_offer
from imgspider.extract.fields.page_type import PageType, find_page_type
from imgspider.extract.fields.published import find_published
from imgspider.extract.fields.rating import find_adult_rating
from imgspider.extract.fields.rules import Found, first
from imgspider.extract.fields.site import CANONICAL, LANGUAGE, find_icon, language_tag
from imgspider.extract.fields.site_name import find_site_name
from imgspider.extract.fields.threads import named_post
from imgspider.extract.fields.title import SITE_NAME, find_title, shown_heading
from imgspider.extract.html.document import Document
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.reading_order import ReadingOrder
from imgspider.extract.html.site_wide import checksum
from imgspider.extract.html.text import shorten, squash
from imgspider.extract.images.body_images import BodyImages
from imgspider.extract.images.context import add_context
from imgspider.extract.images.declared_images import asked_layout, declared_images
from imgspider.extract.images.emblems import mark_logos, mark_site_wide
from imgspider.extract.images.fragments import named_image
from imgspider.extract.images.licences import Credits, attach_licences
from imgspider.extract.images.page_texts import add_declared_texts
from imgspider.extract.images.style_sheets import style_sheet_images
from imgspider.extract.images.subjects import mark_subjects
from imgspider.extract.main_content import Part, main_content
from imgspider.extract.site_rules.rule import SOURCE, TEXT_FIELDS, SiteRule
from imgspider.extract.site_rules.tables import SiteRules
from imgspider.imaging.candidates import IMPLAUSIBLE, Candidate, Clue
from imgspider.imaging.card_layout import CardLayout
from imgspider.imaging.rank import MOST_FOR_THE_BODY, Ranked, rank
from imgspider.urls.parsing import parse_link

# How many likely pictures of the body are listed for a thumbnail, and how many where the page declares one.
_SHORTLIST, _FALLBACKS = 20, 5
TEXT_LIMITS = {"title": 300, "description": 1000, "site_name": 100, "author": 500, "alt": 1000, "caption": 1000}


@dataclass(slots=True)
class Page:
    """What is known about a link. `sources` says, for each field that has a value, where it came from."""

    title: str | None = None
    description: str | None = None
    site_name: str | None = None
    author: str | None = None
    published_at: str | None = None
    language: str | None = None
    page_type: str | None = None
    price: str | None = None
    currency: str | None = None
    duration: int | None = None
    sensitive: bool = False
    canonical_url: str | None = None
    icon_url: str | None = None
    embed: Embed | None = None
    layout: CardLayout | None = None  # the page's own word
    candidates: list[Candidate] = field(default_factory=list)
    sources: dict[str, str] = field(default_factory=dict)
    # False where the candidates are the declared pictures alone, and the body may have others.
    has_fallbacks: bool = True
    # For a harvest: the addresses that a site rule leaves out, and the main content if it was asked for.
    skipped: frozenset[str] = frozenset()
    parts: tuple[Part, ...] = ()

    @property
    def thumbnail_alt(self) -> str | None:
        """Of the best candidate by markup alone."""
        return self.candidates[0].alt if self.candidates else None

    def set(self, name: str, found: Found | None) -> None:
        if found:
            setattr(self, name, shorten(found.value, TEXT_LIMITS[name]) if name in TEXT_LIMITS else found.value)
            self.sources[name] = found.source

    def set_sensitive(self, is_sensitive: bool, source: str) -> None:
        self.sensitive, self.sources["sensitive"] = is_sensitive, source

    def set_embed(self, embed: Embed | None) -> None:
        if embed:
            self.embed, self.sources["embed"] = embed, embed.source

    def of_its_site(self) -> "Page":
        """What still holds where the page's own content is missing."""
        known = {name: getattr(self, name) for name in ("site_name", "language", "icon_url", "sensitive")}
        return Page(**known, sources={name: self.sources[name] for name in self.sources.keys() & {*known, SOURCE}})

    def drop_repetition(self) -> None:
        if self.description and squash(self.description[:400]) == squash(self.title or ""):
            self.description = None
            self.sources.pop("description", None)

    @property
    def has_own_words(self) -> bool:
        return bool(self.description or (self.title and self.sources["title"] != SITE_NAME))

    def offer(self, name: str, value: str | None, source: str) -> None:
        """Fill a field that is still unknown."""
        if value and getattr(self, name) is None:
            self.set(name, Found(value, source))


def extract(
    html: bytes | str, url: str, content_type: str | None = None, *, all_images: bool = False, fallbacks: bool = True
) -> Page:
    """Read a page's preview from its HTML, with no network. Candidates come best first, by markup alone.

    `url` is where the page was served from, and `content_type` its Content-Type header, if known.
    The candidates are a shortlist for the thumbnail, unless `all_images` asks for every picture.
    Without `fallbacks`, the body's pictures are left out where none could beat a declared one.
    Raises ValueError if `url` is no http(s) address.
    """
    address, _, fragment = parse_link(url).url.partition("#")
    layout = Layout(Document(html, address, content_type, fragment), rule=SiteRules().of(address))
    page = read_page(layout, all_images, fallbacks=fallbacks)
    page.candidates = [each for each in page.candidates if each.has_address]
    return page


def read_page(
    layout: Layout, all_images: bool, for_harvest: bool = False, *, fallbacks: bool = True, document: bool = False
) -> Page:
    page = Page()
    page.set("page_type", Found(PageType.DISCUSSION, SOURCE) if named_post(layout) else find_page_type(layout))
    layout.page_type = page.page_type
    page.set("site_name", find_site_name(layout))
    page.set("language", first(layout, LANGUAGE, language_tag))
    layout.language = page.language
    page.set("title", find_title(layout, page.site_name))
    layout.claims.subject = checksum(squash(shown_heading(layout) or page.title or ""))
    page.set("description", find_description(layout, page.title if page.has_own_words else None, page.site_name))
    page.set("author", find_authors(layout, page.site_name))
    page.set("published_at", find_published(layout))
    page.set("canonical_url", first(layout, CANONICAL))
    page.set("icon_url", find_icon(layout))
    _add_details(layout, page)
    if rating := find_adult_rating(layout.document):
        page.set_sensitive(True, rating.source)
    named = _apply(layout.rule, layout.document, page) if layout.rule else None
    page.drop_repetition()
    page.set_embed(declared_embed(layout.document))
    page.layout = asked_layout(layout.document)
    credits = Credits(layout) if all_images else None
    body = BodyImages(layout, page.title, for_harvest, credits)
    if not (fallbacks or all_images or layout.document.fragment or named):
        ranking = _declared_ranking(layout, page, body)
        page.has_fallbacks = not ranking or ranking[0].score <= MOST_FOR_THE_BODY
    if page.has_fallbacks:
        ranking = rank(_candidates(layout, page, body, all_images, named))
    page.candidates = [each.candidate for each in ranking]
    if for_harvest:
        add_declared_texts(layout, page.title, page.candidates)
        mark_subjects(layout, page.candidates)
        _place_in_the_text(layout, page, body, document)
    if credits:
        attach_licences(layout, page.candidates, credits)
    return page


def _place_in_the_text(layout: Layout, page: Page, body: BodyImages, as_a_document: bool) -> None:
    page.skipped = frozenset(body.skipped - {url for _, url in body.elements})
    by_url = {each.url: each for each in page.candidates}
    if body.elements or as_a_document:
        order = ReadingOrder(layout, [node for node, _ in body.elements])
        shown_by = {node.mem_id: by_url[url] for node, url in body.elements}
        add_context(order.blocks, shown_by)
        page.parts = main_content(layout, order, shown_by) if as_a_document else ()


def _apply(rule: SiteRule, document: Document, page: Page) -> Candidate | None:
    """Gives the picture that it names. Where a selector finds nothing, the usual answer stands."""
    picture = rule.image.picture(document) if rule.image else None
    missed = ["image"] * bool(rule.image and not picture)
    for name in TEXT_FIELDS:
        if texts := list(dict.fromkeys(selector.texts(document.tree))) if (selector := getattr(rule, name)) else None:
            value = ", ".join(texts) if name == "author" else texts[0]
            if name == "published_at":
                value = parse_date(value, page.language) or parse_date(value.split()[0]) or ""
            page.set(name, Found(value, SOURCE) if value else None)
        elif selector:
            missed.append(name)
    page.sources[SOURCE] = rule.domain + f"; nothing matched for {', '.join(missed)}" * bool(missed)
    return picture


def _add_details(layout: Layout, page: Page) -> None:
    if page.page_type == PageType.PRODUCT and (found := find_offer(layout)):
        offer, source = found
        page.offer("price", offer.amount, source)
        page.offer("currency", offer.currency, source)
    elif page.page_type in (PageType.RECIPE, PageType.VIDEO, PageType.AUDIO):
        seconds = find_duration(layout, of_recipe=page.page_type == PageType.RECIPE)
        if seconds:
            page.duration, page.sources["duration"] = int(seconds.value), seconds.source


def _declared_ranking(layout: Layout, page: Page, body: BodyImages) -> list[Ranked]:
    ranking = rank(candidates := _described(layout, page, declared_images(layout.document)))
    if ranking and (shown := body.showing(ranking[0].candidate.url)):
        _add_what_is_shown(ranking[0].candidate, shown)
        _described(layout, page, [ranking[0].candidate])
        return rank(candidates)
    return ranking


def _candidates(
    layout: Layout, page: Page, body: BodyImages, all_images: bool, by_rule: Candidate | None
) -> list[Candidate]:
    by_url = {candidate.url: candidate for candidate in declared_images(layout.document)}
    enough = None if all_images else _FALLBACKS if by_url else _SHORTLIST
    for shown in body.find(enough, bool(by_url)):
        if (declared := by_url.setdefault(shown.url, shown)) is not shown:
            _add_what_is_shown(declared, shown)
    if all(candidate.clues & IMPLAUSIBLE for candidate in by_url.values()):
        by_url = {each.url: each for each in style_sheet_images(layout)} | by_url
    if named := named_image(layout):
        by_url.setdefault(named.url, named).clues.add(Clue.NAMED_BY_LINK)
    if by_rule:
        by_url.setdefault(by_rule.url, by_rule).clues.add(Clue.NAMED_BY_RULE)
    return _described(layout, page, list(by_url.values()))


def _add_what_is_shown(declared: Candidate, shown: Candidate) -> None:
    stated = declared.all_texts
    declared.alt, declared.caption = shown.alt or declared.alt, shown.caption or declared.caption
    declared.take_texts(shown)
    declared.add_texts(stated)
    declared.license, declared.guesses, declared.aliases = shown.license, shown.guesses, shown.aliases
    declared.clues |= shown.clues & {Clue.CREDITED, Clue.RESERVED}
    declared.referrer_policy = shown.referrer_policy
    declared.clues |= shown.clues & ({Clue.LOGO} if shown.clues & IMPLAUSIBLE else {Clue.MAIN_CONTENT})
    declared.clues |= shown.clues & {Clue.KEPT_BY_RULE, Clue.SUBJECT}


def _described(layout: Layout, page: Page, candidates: list[Candidate]) -> list[Candidate]:
    mark_logos(layout.document, candidates, page.title, page.site_name)
    mark_site_wide(layout, candidates)
    for candidate in candidates:
        if page.page_type == PageType.PRODUCT:
            candidate.clues.add(Clue.OF_A_PRODUCT)
        if "sprite" in f"{page.title} {candidate.alt}".lower():
            candidate.clues.add(Clue.SHOWS_A_SPRITE)
        candidate.alt = shorten(candidate.alt, TEXT_LIMITS["alt"])
        candidate.caption = shorten(candidate.caption, TEXT_LIMITS["caption"])
    return candidates
