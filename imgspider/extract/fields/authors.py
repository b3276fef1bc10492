"""Everyone who wrote the page, without job titles or the publisher."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from imgspider.extract.fields.bylines import (
    MOST_AUTHORS,
    beside_headline,
    credits_in,
    is_linked,
    nearest_byline,
    under_headline,
)
from imgspider.extract.fields.names import ACCOUNT, is_a_dateline, is_company, people_in
from imgspider.extract.fields.rules import Found
from imgspider.extract.fields.site_name import names_host
from imgspider.extract.fields.threads import starter
from imgspider.extract.html.document import is_top_level, item_value, text_of
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.linked_data import type_of
from imgspider.extract.html.placeholders import is_placeholder
from imgspider.extract.html.text import clean, squash
from imgspider.urls.parsing import host_of, path_of

_CHANNEL = re.compile(rf"/(?:@|(?:channels?|users?|c|accounts|a|artists?)/){ACCOUNT}")
# In a forum, /c/ is a category.
_MEMBER = re.compile(rf"/(?:@|(?:users?|u|members?|profile)/){ACCOUNT}")
_POSTED_BY = re.compile(r"(.{2,50}?)(?: \(@[\w.@-]+\)| on (\w+)(?::|$))")
_MADE_BY = re.compile(r"\S(,?) by ((?:(?! [-–—|] | on ).){2,50})")
_ACCOUNT_FOLDER = re.compile(r"/(?:photos|people|profile|users?)/[^/]+")
_AUTHOR_META = re.compile(r"(?:authors?|byline)(?:[-_]?names?)?$")
# A collective byline stands only where no person is named.
_DESK = re.compile(r"\b(?:staff|team|desk|newsroom|redaktion|rédaction|redacción|editorial)\b", re.I)


class AuthorRule(NamedTuple):
    source: str
    read: Callable[[Layout], Iterable[str]]
    may_be_the_publisher: bool = False
    # Elsewhere a company is the site's owner or its builder.
    may_look_like_a_company: bool = False
    # A name that the page does not show then stands only in an article with no other byline.
    must_be_shown: bool = False


def _json_ld(page: Layout) -> Iterable[str]:
    data = page.document.linked_data
    found = (data.texts(node, key, "name") for node in data.subjects for key in ("author", "creator"))
    return next(filter(None, found), [])


def _microdata(page: Layout) -> Iterable[str]:
    if not page.document.item_nodes("author") and not page.document.item_nodes("creator"):
        return []
    found = [each for each in credits_in(page, "[itemprop~=author], [itemprop~=creator]") if is_top_level(each[1])]
    nearest = min((distance for distance, _ in found), default=0)
    return [
        item_value(node.css_first("[itemprop~=name]") or node) or "" for distance, node in found if distance == nearest
    ]


def _account_in_title(page: Layout) -> Iterable[str]:
    """ "Name (@handle) on Site", or "Work, by Name"."""
    title = page.document.meta("og:title") or page.document.title or ""
    if page.page_type == "post":
        found = _POSTED_BY.match(title)
        return [found[1]] if found and (not found[2] or names_host(found[2], page.document.url)) else []
    # Without the comma it may be the work's own name, unless a link has it too.
    found = _MADE_BY.search(title)
    return [found[2]] if found and (found[1] or is_linked(page, found[2])) else []


def _microformats(page: Layout) -> Iterable[str]:
    cards = [node for _, node in credits_in(page, ".p-author, .u-author")]
    return [text_of(card.css_first(".p-name") or card) for card in cards[:1]]


def _artist(page: Layout) -> Iterable[str]:
    return [
        page.document.linked_data.text("byArtist", "name") or "",
        *page.document.all_meta("music:musician_description"),
    ]


def _account_link(page: Layout) -> Iterable[str]:
    """The link nearest the headline that leads to a channel, or to the folder that this page is in."""
    if re.search("Movie|TV", " ".join(map(type_of, page.document.linked_data.subjects))):
        return []  # the links there are to its cast and its reviewers
    here, found = path_of(page.document.url), []
    account = _MEMBER if page.page_type == "discussion" else _CHANNEL
    for distance, link in credits_in(page, "a[href]", 400):
        there = path_of(page.document.resolve(link.attrs.get("href")) or "http://none/").rstrip("/")
        if (account.fullmatch(there) or (here.startswith(there + "/") and _ACCOUNT_FOLDER.fullmatch(there))) and (
            text := text_of(link)
        ):
            found.append((distance, text))
    return [min(found, key=lambda each: each[0])[1]] if found else []


def _meta(name: str, **conditions: bool) -> AuthorRule:
    return AuthorRule(f"meta {name}", lambda page: page.document.all_meta(name), **conditions)


def _other_meta(page: Layout) -> Iterable[str]:
    tags = (content for name, content in page.document.meta_tags if name != "author" and _AUTHOR_META.search(name))
    return (name for content in tags for name in people_in(content, strict=True))


def _citation(page: Layout) -> Iterable[str]:
    """Scholarly pages write "Surname, Given names"."""
    return (" ".join(reversed(name.split(",", 1))) for name in page.document.all_meta("citation_author"))


AUTHORS = (
    AuthorRule("json-ld author", _json_ld),
    AuthorRule("meta citation_author", _citation, may_look_like_a_company=True),  # there "AG" is two initials
    _meta("article:author"),
    _meta("author", must_be_shown=True),  # a theme or a site's builder leaves a name here
    _meta("dc.creator"),
    _meta("dcterms.creator"),
    _meta("byl"),
    AuthorRule("microdata author", _microdata),
    AuthorRule("byline", nearest_byline),
    AuthorRule("line under the headline", under_headline),
    AuthorRule("meta author", _other_meta),
    AuthorRule("h-card", _microformats, may_be_the_publisher=True),  # a person's, also on a site with their name
    AuthorRule("byline", beside_headline),
)
# Where anyone can publish, the author is an account, whose name need not look like a person's.
_UPLOADER = (("json-ld author", _json_ld), ("microdata author", _microdata), ("link to the account", _account_link))
ACCOUNTS: dict[str, tuple[tuple[str, Callable[[Layout], Iterable[str]]], ...]] = {
    "discussion": (
        ("json-ld author", _json_ld),
        ("first post", lambda page: filter(None, [starter(page)])),
        ("link to the account", _account_link),
    ),
    "video": _UPLOADER,
    "audio": (("json-ld byArtist", _artist), *_UPLOADER, ("title", _account_in_title)),
    "post": (*_UPLOADER, ("title", _account_in_title)),
}


def has_an_author(page: Layout) -> bool:
    return _is_a_work(page) if page.page_type == "product" else page.page_type not in ("home", "listing", "profile")


def _is_a_work(page: Layout) -> bool:
    """A book or an app has an author and a date, where other products have none."""
    document = page.document
    declared = (
        document.meta("og:type") or "",
        *map(type_of, document.linked_data.subjects),
        *(kind for kind, _ in document.item_scopes),
    )
    has_isbn = document.item_nodes("isbn") or document.meta("book:isbn", "books:isbn", "og:isbn", "isbn")
    return any(re.search("^book|Book|Application", kind) for kind in declared) or bool(has_isbn)


def _account_name(text: str, site_name: str | None) -> str | None:
    name = clean(text) or ""
    usable = 0 < len(name) <= 60 and "://" not in name and not is_placeholder(name)
    return name if usable and squash(name) not in ("", squash(site_name or "")) else None


def find_authors(page: Layout, site_name: str | None) -> Found | None:
    return _account(page, site_name) or _people(page, site_name) if has_an_author(page) else None


def _account(page: Layout, site_name: str | None) -> Found | None:
    texts = ((text, source) for source, rule in ACCOUNTS.get(page.page_type or "", ()) for text in rule(page))
    return next((Found(name, source) for text, source in texts if (name := _account_name(text, site_name))), None)


def _people(page: Layout, site_name: str | None) -> Found | None:
    is_publisher, reserve = _publisher_test(page, site_name), None
    for rule in AUTHORS:
        if not (names := _names(page, rule, (lambda _: False) if rule.may_be_the_publisher else is_publisher)):
            continue
        found = Found(", ".join(names[:MOST_AUTHORS]), rule.source)
        is_unseen = rule.must_be_shown and not _is_shown(page, names[0])
        if not (is_unseen or all(map(_DESK.search, names))):
            return found
        if page.is_content or not is_unseen:
            reserve = reserve or found
    return reserve


def _names(page: Layout, rule: AuthorRule, is_excluded: Callable[[str], bool]) -> list[str]:
    takes_any = rule.may_look_like_a_company or page.page_type == "product"  # a company is the author of an app
    bylines = [text for text in rule.read(page) if not is_excluded(text) and (takes_any or not is_company(text))]
    people = (name for text in bylines for name in people_in(text) if not is_a_dateline(name, page.language))
    return list({squash(name): name for name in people if not is_excluded(name)}.values())


def _is_shown(page: Layout, name: str) -> bool:
    text = body.text().lower() if (body := page.document.tree.body) else ""
    return all(word in text for word in name.lower().split())


def _publisher_test(page: Layout, site_name: str | None) -> Callable[[str], bool]:
    document, data = page.document, page.document.linked_data
    owners = {squash(name) for name in (site_name, data.text("publisher", "name")) if name}
    # On a personal site, the author is the publisher.
    owners -= {
        squash(name)
        for node in data.of_type("Person")
        if "Organization" in type_of(node)
        for name in data.texts(node, "name")
    }

    def is_publisher(name: str) -> bool:
        first_word, *others = name.split() or [""]
        could_be_a_person = others and first_word != "The" and squash(others[-1]) in squash(host_of(document.url))
        in_house = first_word.isupper() and names_host(first_word, document.url) and not _DESK.search(name)
        return (
            squash(name) in owners
            or in_house
            or (not could_be_a_person and not _DESK.search(name) and names_host(name, document.url))
        )

    return is_publisher
