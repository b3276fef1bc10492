"""Everyone who wrote the page, without job titles or the publisher."""

import re
from collections.abc import Callable, Iterable

from imgspider.extract.fields.bylines import (
    MOST_AUTHORS,
    beside_headline,
    credits_in,
    is_linked,
    nearest_byline,
    under_headline,
)
from imgspider.extract.fields.names import ACCOUNT, is_a_dateline, is_company, is_lead_in, people_in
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
_ONE_PROFILE = re.compile(rf"/(?:author/|user/|@){ACCOUNT}/?")
_POSTED_BY = re.compile(r"(.{2,50}?)(?: \(@[\w.@-]+\)| on (\w+)(?::|$))")
_MADE_BY = re.compile(r"\S(,?) by ((?:(?! [-–—|] | on ).){2,50})")
_ACCOUNT_FOLDER = re.compile(r"/(?:photos|people|profile|users?)/[^/]+")
_AUTHOR_META = re.compile(r"(?:authors?|byline)(?:[-_]?names?)?$")
# A collective byline stands only where no person is named.
_DESK = re.compile(r"\b(?:staff|team|desk|newsroom|redaktion|rédaction|redacción|editorial)\b", re.I)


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


def _only_profile_link(page: Layout) -> Iterable[str]:
    """Wherever it stands, if an article links to one author's page and no other's."""
    links = (
        credits_in(page, "a[href*='/author/'], a[href*='/@'], a[href*='/user/']")
        if page.page_type in ("article", "recipe")
        else ()
    )
    host = host_of(page.document.url)
    own = (
        link
        for _, link in links
        if host_of(url := page.document.resolve(link.attrs.get("href")) or "http://none/") == host
        and _ONE_PROFILE.fullmatch(path_of(url))
    )
    names = {text for link in own if (text := text_of(link))}
    return names if len(names) == 1 else []


def _labelled_meta(page: Layout) -> Iterable[str]:
    """The pairs of labels and values that chat programs show under a link."""
    meta = page.document.meta
    return [meta(f"twitter:data{at}") or "" for at in "12" if is_lead_in(meta(f"twitter:label{at}") or "")]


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


def _named_in_title(page: Layout) -> Iterable[str]:
    """ "… by Jane Roe", where a link on the page has just that name."""
    found = re.search(r"\sby ((?:(?! [-–—|] ).){3,50})", page.document.title or "") if page.is_credited else None
    return [found[1]] if found and is_linked(page, found[1]) else []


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


def _meta(name: str) -> tuple[str, Callable[[Layout], Iterable[str]]]:
    return f"meta {name}", lambda page: page.document.all_meta(name)


def _meta_author(page: Layout) -> Iterable[str]:
    return page.document.all_meta("author")


def _other_meta(page: Layout) -> Iterable[str]:
    tags = (content for name, content in page.document.meta_tags if name != "author" and _AUTHOR_META.search(name))
    return (name for content in tags for name in people_in(content, strict=True))


def _citation(page: Layout) -> Iterable[str]:
    """Scholarly pages write "Surname, Given names"."""
    return (" ".join(reversed(name.split(",", 1))) for name in page.document.all_meta("citation_author"))


AUTHORS: tuple[tuple[str, Callable[[Layout], Iterable[str]]], ...] = (
    ("json-ld author", _json_ld),
    ("meta citation_author", _citation),
    _meta("article:author"),
    _meta("og:article:author"),
    ("meta author", _meta_author),
    _meta("parsely-author"),
    _meta("sailthru.author"),
    _meta("dc.creator"),
    _meta("dcterms.creator"),
    _meta("byl"),
    ("microdata author", _microdata),
    ("twitter:data", _labelled_meta),
    ("byline", nearest_byline),
    ("line under the headline", under_headline),
    ("meta author", _other_meta),
    ("h-card", _microformats),
    ("title", _named_in_title),
    ("byline", beside_headline),
    ("link to the author", _only_profile_link),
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


def is_a_work(page: Layout) -> bool:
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
    is_product = page.page_type == "product"
    if page.page_type in ("home", "listing", "profile") or (is_product and not is_a_work(page)):
        return None
    is_publisher = _publisher_test(page, site_name)
    for source, rule in ACCOUNTS.get(page.page_type or "", ()):
        if name := next((name for text in rule(page) if (name := _account_name(text, site_name))), None):
            return Found(name, source)
    reserve = None
    for source, rule in AUTHORS:
        # An h-card is a person's, also on a site that has their name.
        excluded = is_publisher if rule is not _microformats else lambda _: False
        # A company is the author of an app. Elsewhere it is the site's owner or its builder.
        takes_any = is_product or rule is _citation  # there "AG" is two initials
        bylines = [text for text in rule(page) if not excluded(text) and (takes_any or not is_company(text))]
        people = (name for text in bylines for name in people_in(text) if not is_a_dateline(name, page.language))
        names = {squash(name): name for name in people if not excluded(name)}
        found = Found(", ".join(list(names.values())[:MOST_AUTHORS]), source)
        if not names:
            continue
        # A theme or a site's builder leaves a name in this tag. It stands unseen only in an article with no byline.
        if rule is _meta_author and not _is_shown(page, next(iter(names.values()))):
            reserve = reserve or (found if page.is_content else None)
        elif all(map(_DESK.search, names.values())):
            reserve = reserve or found
        else:
            return found
    return reserve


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
