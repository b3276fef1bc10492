"""The title: the first that the page declares, unless its other sources agree on a better one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from imgspider.extract.fields.offers import main_product
from imgspider.extract.fields.rules import Found, Rule, first, json_ld, meta
from imgspider.extract.fields.subject import own_text, shared_part
from imgspider.extract.fields.title_labels import TitleLabels
from imgspider.extract.html.document import spoken_text
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.placeholders import is_placeholder
from imgspider.extract.html.text import SEPARATOR, squash, words
from imgspider.urls.parsing import path_of

TITLE: tuple[Rule, ...] = (
    meta("og:title"),
    meta("twitter:title"),
    json_ld("headline"),
    meta("citation_title"),
    json_ld("name"),
    meta("title"),
    meta("dc.title"),
    ("title", lambda page: page.document.title),
)
# The source of a title that an inner page has for want of its own.
SITE_NAME = "site name"
_FOR_SHARING = ("og:title", "twitter:title")


@dataclass(frozen=True, slots=True)
class Titles:
    """What a page's sources say, each without the site's name."""

    page: Layout
    labels: TitleLabels
    declared: str
    source: str
    heading: str  # empty where there is none

    @property
    def is_the_tab(self) -> bool:
        """Whether the declared title is only what <title> says."""
        return self.source == "title" or self.declared == self.page.document.title

    def says(self, text: str | None, title: str) -> bool:
        said = (self.labels.cut(text) or "", SEPARATOR.split(text)[0], text.partition(" : ")[0]) if text else ()
        return squash(title) in map(squash, said)


def _name_of_a_listing(titles: Titles) -> str | None:
    is_listed = titles.page.page_type == "listing" and squash(titles.heading) in squash(titles.declared)
    return titles.heading if is_listed else None


def _shown_product(titles: Titles) -> str | None:
    """A shop's titles are written for search engines: the name, and then words that sell it."""
    if titles.page.page_type != "product" or len(words(titles.heading)) < 2:
        return None
    is_named = squash(titles.heading) in squash(titles.declared)
    return titles.heading if is_named or any(map(titles.page.is_headline, _product_names(titles.page))) else None


def _product_names(page: Layout) -> list[str]:
    return page.document.linked_data.texts(product, "name") if (product := main_product(page)) else []


def _without_labels(titles: Titles) -> str | None:
    """A title that is written for sharing stands, unless it is the headline with labels attached."""
    declared, shown = titles.declared, squash(titles.heading)
    if not shown or shown not in squash(declared):
        return None
    parts = [squash(part) for part in re.split(f"{SEPARATOR.pattern}| : ", declared)]
    runs = ("".join(run) for at in range(len(parts)) for run in (parts[:at], parts[at:], parts[at : at + 1]))
    label, _, rest = declared.partition(": ")
    if len(parts) > 1 and shown in runs:
        has_a_subtitle = parts[0] == shown and len(shown) < max(map(len, parts))
        is_labelled = not has_a_subtitle or titles.is_the_tab or "|" in declared
    elif squash(rest) == shown:
        is_labelled = len(label.split()) == 1
    else:
        is_labelled = titles.is_the_tab and len(shown) >= len(squash(declared)) / 2
    return titles.heading if is_labelled else None


def _cut_short(titles: Titles) -> str | None:
    is_cut = titles.declared.endswith(("...", "…")) and squash(titles.heading).startswith(squash(titles.declared))
    return titles.heading if is_cut else None


def _cut_by_a_quote(titles: Titles) -> str | None:
    """A quotation mark that was not escaped has ended the attribute."""
    start = re.compile(re.escape(titles.declared) + r' ?["“„«]')
    others = titles.labels.cut(titles.page.document.title or ""), titles.heading
    return next((each for each in others if each and titles.source in _FOR_SHARING and start.match(each)), None)


def _beside_a_slogan(titles: Titles) -> str | None:
    """The title for sharing is the site's, where only <title> has words of the page's address or its headline."""
    page, document = titles.page, titles.page.document
    if (
        titles.source not in _FOR_SHARING
        or page.page_type == "home"
        or not (tab := titles.labels.cut(document.title or ""))
    ):
        return None
    name = tab.partition(" : ")[0]
    own = f"{unquote(path_of(document.url)).replace('_', ' ')} {titles.heading}"
    if shared_part(tab, titles.declared) or shared_part(titles.declared, own):
        return None
    is_the_sites = titles.labels.starts_with_site(document.meta(titles.source) or "")
    return name if is_the_sites or (len(words(name)) > 1 and shared_part(name, own) == 1) else None


def _agreed(titles: Titles) -> str | None:
    """Two sources that agree outweigh the title of a series or a site. A rewording for sharing stands."""
    document = titles.page.document
    name = titles.heading or document.linked_data.text("name") or ""
    if titles.page.page_type == "home" or not name:
        return None
    if titles.source in _FOR_SHARING and shared_part(name, titles.declared) >= 0.5:
        return None
    unnumbered = re.sub(r"^[\d.]{1,8} ", "", name)  # a chapter's number is shown on the page alone
    others = (
        document.title,
        document.linked_data.text("headline"),
        titles.heading and document.linked_data.text("name"),
    )
    return next((each for each in (name, unnumbered) for other in others if titles.says(other, each)), None)


def _under_the_sites_title(titles: Titles) -> str | None:
    """A <title> that has nothing in common with an inner page's one headline, nor with its address or its text."""
    page, heading = titles.page, titles.heading
    if not (titles.is_the_tab and heading and page.headline) or page.page_type == "home":
        return None
    if shared_part(heading, titles.declared) > 0.2 or shared_part(titles.declared, unquote(path_of(page.document.url))):
        return None
    if titles.labels.starts_with_site(page.document.title or "") and len(words(heading)) > 3:
        return heading
    is_the_one = page.headline.tag == "h1" and len(page.document.tree.tags("h1")) == 1
    is_addressed = bool(set(words(heading)).intersection(words(unquote(path_of(page.document.url)))))
    is_foreign = len(page.paragraphs) > 1 and shared_part(titles.declared, own_text(page)) < 0.5
    return heading if is_the_one and (is_addressed or is_foreign) else None


def _under_a_repeated_title(titles: Titles) -> str | None:
    is_repeated = titles.page.claims.is_site_wide(f"title {titles.declared}")
    return titles.heading if is_repeated and titles.page.page_type != "home" else None


# The first that has something to say is right, be it the declared title or another.
BETTER_TITLES: tuple[tuple[str, Callable[[Titles], str | None]], ...] = (
    ("heading", _name_of_a_listing),
    ("heading", _shown_product),
    ("heading", _without_labels),
    ("heading", _cut_short),
    ("title", _cut_by_a_quote),
    ("heading and title", _agreed),
    ("title", _beside_a_slogan),
    ("heading", _under_a_repeated_title),
    ("heading", _under_the_sites_title),
)


def find_title(page: Layout, site_name: str | None) -> Found | None:
    labels, heading = TitleLabels(page, site_name), shown_heading(page)
    if not (declared := first(page, TITLE, labels.cut)):
        # A home page is titled with the site's name, and that is right.
        whole = first(
            page, TITLE, lambda title: site_name if site_name and site_name in title else page.own_words(title)
        )
        is_home = path_of(page.document.url) == "/" and "?" not in page.document.url
        if heading and not (whole and path_of(page.document.url) == "/"):
            return Found(heading, "heading")
        return (
            whole
            if not whole or is_home or page.page_type == "home"
            else Found(whole.value.strip(" |·•–—-") or whole.value, SITE_NAME)
        )
    has_another = bool(heading) and squash(heading) != squash(declared.value)
    page.claims.make(f"title {declared.value}", is_decisive=has_another and page.page_type != "home")
    titles = Titles(page, labels, *declared, "" if labels.is_site(heading) else heading)
    better = next((Found(title, source) for source, rule in BETTER_TITLES if (title := rule(titles))), declared)
    return declared if squash(better.value) == squash(declared.value) else better


def shown_heading(page: Layout) -> str:
    """The visible headline, without the anchor sign that documentation tools append. Empty where there is none."""
    text = page.own_words(spoken_text(page.headline).rstrip(" ¶#\uf0c1\u2060")) if page.headline else ""
    return text if len(text) <= 250 and not is_placeholder(text) else ""
