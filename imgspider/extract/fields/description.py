"""The description: what the page declares, if that is about this page, and otherwise its opening."""

from itertools import islice

from imgspider.extract.fields.opening import find_opening, is_beside_the_point
from imgspider.extract.fields.rules import Found, Rule, first, json_ld, meta, microdata
from imgspider.extract.fields.subject import is_told, own_text, stems
from imgspider.extract.fields.threads import opening_post
from imgspider.extract.html.document import text_of
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.regions import Region
from imgspider.extract.html.text import SEPARATOR, squash, without_markup

DECLARED: tuple[Rule, ...] = (
    meta("og:description"),
    meta("twitter:description"),
    meta("description"),
    json_ld("description"),
    meta("dc.description"),
    microdata("description"),
)
OWN_WORDS: tuple[Rule, ...] = (
    ("first post", lambda page: opening_post(page) if page.page_type == "discussion" else None),
    ("main text", find_opening),
)
_LONGEST_SLOGAN = 200
# With fewer different words than this, a page's text cannot show that a description is foreign to it.
_ENOUGH_WORDS = 60


def find_description(page: Layout, title: str | None, site_name: str | None) -> Found | None:
    """`title` is the page's own, if it has one."""
    titles = {"", squash(title or ""), *map(squash, page.declared_titles)}

    def tidy(text: str) -> str | None:
        return None if squash((own := page.own_words(text))[:400]) in titles else without_markup(own)

    def unless_the_platforms(text: str) -> str | None:
        return None if _advertises_the_platform(page, text, title, site_name) else tidy(text)

    def if_to_the_point(text: str) -> str | None:
        own = unless_the_platforms(text)
        return own if own and not is_beside_the_point(own) and not _is_slogan(page, own) else None

    found = first(page, DECLARED, if_to_the_point) or first(page, OWN_WORDS, tidy)
    return found or first(page, DECLARED, unless_the_platforms)


def _advertises_the_platform(page: Layout, text: str, title: str | None, site_name: str | None) -> bool:
    """A video whose uploader wrote nothing, or one that is gone, gets the platform's words about itself."""
    if page.page_type == "home" or (title and page.page_type != "video") or len(text) > _LONGEST_SLOGAN:
        return False
    if page.claims.is_site_wide(text):
        return True
    name = site_name or (page.document.title or "").rpartition("- ")[2]
    return (
        bool(name) and name in text and not (stems(text) - stems(name)) & stems(title or "") and len(text.split()) > 7
    )


def _is_slogan(page: Layout, text: str) -> bool:
    """The site's words about itself, on one of its inner pages."""
    page.claims.make(text, is_decisive=page.page_type != "home")
    if page.claims.is_site_wide(text) and page.page_type != "home":
        return not is_told(page, text)
    if page.page_type == "home" or len(text) > _LONGEST_SLOGAN:
        return False
    data, own = page.document.linked_data, stems(text)
    of_the_site = [*data.of_type("WebSite"), *data.of_type("Organization")]
    if any(text in data.texts(node, key) for node in of_the_site for key in ("description", "slogan")):
        return not is_told(page, text)
    if (page.headline and own & stems(text_of(page.headline)[:300])) or is_told(page, text):
        return False
    told = stems(own_text(page))
    is_foreign = len(own) > 2 and len(told) > _ENOUGH_WORDS and 4 * len(own & told) <= len(own)
    if is_foreign and page.page_type in (None, "article"):
        return True
    in_the_frame = (
        () if page.page_type == "product" else page.texts_outside(Region.TEASER, lambda each: each.strip() == text)
    )
    return text in SEPARATOR.split(page.document.title or "")[1:] or any(islice(in_the_frame, 1))
