"""What a page says about its site: name, language, canonical address and icon."""

import re

from imgspider.extract.layout import Layout
from imgspider.extract.rules import Found, Rule, first, json_ld, meta
from imgspider.extract.text import SEPARATOR, clean, squash, whole_number
from imgspider.urls import hostname_of, origin_of

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?:$|[-_,;. ])", re.I)
_HOST_LIKE = re.compile(r"[\w.-]{1,80}\.[a-z]{2,3}\b", re.I)
_NAME_SEPARATOR = re.compile(rf"{SEPARATOR.pattern}|\s?: | (?:on|at) (?=\S+$)")
_LOGO_WORDS = re.compile(r"(?i)\s+(?:logo|home(?:page)?|search)\s*$")
_COPYRIGHT = re.compile(r"(?:©|copyright).{0,80}", re.I | re.S)
_NOT_A_NAME = frozenset({"www", "com", "org", "net", "co", "blog", "news", "en", "m"})


def names_host(text: str, url: str) -> bool:
    """Whether the text is the site's host name in words, as "The Verge" is for theverge.com."""
    name = squash(text)
    host = hostname_of(url).removeprefix("www.")
    labels = [squash(label) for label in host.split(".")[:-1] if label not in _NOT_A_NAME]
    initials = "".join(word[0] for word in text.lower().removeprefix("the ").split())
    return name == squash(host) or any(
        label.removeprefix("the") == name.removeprefix("the")
        or (len(label) > 3 and label in name and len(name) <= len(label) + 10)
        or (len(name) > 4 and label.startswith(name) and len(label) <= len(name) + 3)
        or (len(label) > 1 and label == initials)
        for label in labels
    )


def _website_name(page: Layout) -> str | None:
    data = page.document.linked_data
    return next((name for node in data.of_type("WebSite") for name in data.texts(node, "name")), None)


def _title_parts(page: Layout) -> list[str]:
    return _NAME_SEPARATOR.split(page.document.title or "")


def _named_in_title(page: Layout) -> str | None:
    ends = [
        part
        for parts in (SEPARATOR.split(page.document.title or ""), _title_parts(page))
        for part in (parts[-1], parts[0])
    ]
    named = [part for part in ends if part and (names_host(part, page.document.url) or _starts_host(part, page))]
    return min(
        named,
        key=lambda part: (len(_NAME_SEPARATOR.split(part)), not names_host(part, page.document.url)),
        default=None,
    )


def _starts_host(text: str, page: Layout) -> bool:
    """As "Git" does for git-scm.com, and "Steam" for steampowered.com."""
    labels = hostname_of(page.document.url).split(".")[:-1]
    name = squash(text)
    return (
        len(name) > 2
        and " " not in text
        and any(label.partition("-")[0] == name or (len(name) > 4 and label.startswith(name)) for label in labels[-1:])
    )


def _agreed_with_title(page: Layout) -> str | None:
    """An end of the title that the page's header, its logo or its search plug-in has too."""
    document, parts = page.document, _title_parts(page)
    if len(parts) < 2:
        return None
    nodes = document.tree.tags("a")[:12] + document.tree.css("img[alt]")[:5] + document.tree.css("a[href='/']")[:5]
    names = [node.attrs.get("alt") or node.attrs.get("aria-label") or node.text()[:200] for node in nodes]
    names += [link.get("title") or "" for link in document.links("search")] + document.all_meta("twitter:site")
    shown = {squash(_LOGO_WORDS.sub("", name)) for name in names}
    return next(
        (part for part in (parts[-1], parts[0]) if squash(part) in shown - {"", "home"} and not page.is_headline(part)),
        None,
    )


def _spelt_out_host(page: Layout) -> str | None:
    """The host's name, as the title or the copyright line spells it."""
    document = page.document
    footers = document.tree.css("footer, [class*=copyright], [id*=footer]")[-3:]
    notices = (found[0] for node in footers for found in _COPYRIGHT.finditer(node.text(separator=" ")[-3000:]))
    labels = {squash(label) for label in hostname_of(document.url).split(".")[:-1] if label not in _NOT_A_NAME}
    for text in (document.title or "", document.meta("og:title") or "", *notices):
        tokens = [token.strip(",.:;|()[]!") for token in text.split()[:40]]
        for run in (
            " ".join(tokens[at : at + count]) for count in (1, 2, 3, 4) for at in range(len(tokens) - count + 1)
        ):
            if squash(run) in labels and not run.islower() and run[0].isalnum() and run[-1].isalnum():
                return run
    return None


def _last_in_title(page: Layout) -> str | None:
    """A bar parts the page from its site. So does any separator, where og:title is the title without that end."""
    title, parts = page.document.title or "", SEPARATOR.split(page.document.title or "")
    shared = squash(page.document.meta("og:title") or "")
    is_parted = "|" in title or (shared and shared.endswith(squash("".join(parts[:-1]))))
    return (
        parts[-1]
        if len(parts) > 1
        and is_parted
        and 0 < len(parts[-1].split()) <= 4
        and page.page_type != "home"
        and not page.is_headline(parts[-1])
        else None
    )


def _logo_text(page: Layout) -> str | None:
    texts = (clean(node.attrs.get("alt")) or "" for node in page.document.tree.css("img[alt]")[:8])
    names = (_LOGO_WORDS.sub("", text) for text in texts)
    return next((name for name in names if name and names_host(name, page.document.url)), None)


def _after_headline_in_title(page: Layout) -> str | None:
    parts = SEPARATOR.split(page.document.title or "")
    heading = squash(page.headline.text()[:1000]) if page.headline else None
    named = len(parts) > 1 and squash(parts[0]) in (heading, "home", "homepage", "welcome")
    return parts[-1] if named and len(parts[-1]) <= 40 else None


SITE_NAME: tuple[Rule, ...] = (
    meta("og:site_name"),
    json_ld("publisher", "name"),
    ("json-ld WebSite", _website_name),
    meta("application-name"),
    ("title", _named_in_title),
    meta("apple-mobile-web-app-title"),
    meta("al:ios:app_name"),
    meta("twitter:app:name:iphone"),
    meta("citation_journal_title"),
    meta("dc.publisher"),
    meta("publisher"),
    ("logo", _logo_text),
    ("masthead", lambda page: page.masthead),
    ("title and header", _agreed_with_title),
    ("title", _after_headline_in_title),
    ("host, as the page spells it", _spelt_out_host),
    ("title", _last_in_title),
)


def _html_lang(page: Layout) -> str | None:
    root = page.document.tree.root
    return (root.attrs.get("lang") or root.attrs.get("xml:lang")) if root else None


LANGUAGE: tuple[Rule, ...] = (
    ("html lang", _html_lang),
    meta("og:locale"),
    meta("content-language"),
    json_ld("inLanguage", "alternateName"),
    meta("dc.language"),
    meta("language"),
)

CANONICAL: tuple[Rule, ...] = (
    (
        "link canonical",
        lambda page: next(
            (page.document.declared_url(link.get("href")) for link in page.document.links("canonical")), None
        ),
    ),
    ("og:url", lambda page: page.document.declared_url(page.document.meta("og:url"))),
)


def find_site_name(page: Layout) -> Found | None:
    """A name in words is preferred to one that only repeats the host's."""
    found = first(page, SITE_NAME, lambda name: _plain_name(name, page))
    if found and _HOST_LIKE.fullmatch(found.value):
        return (
            first(page, SITE_NAME[:5], lambda name: None if _HOST_LIKE.search(name) else _plain_name(name, page))
            or found
        )
    return found


def _plain_name(name: str, page: Layout) -> str | None:
    if name.startswith(("http://", "https://", "{{", "%%")):
        return None
    first_part, *slogan = SEPARATOR.split(name)
    if slogan and name == page.document.title:  # a template that gives the whole title as the name
        return next((part for part in (first_part, *slogan) if names_host(part, page.document.url)), first_part)
    return first_part if first_part and len(" ".join(slogan).split()) > 2 else name


def language_tag(text: str) -> str | None:
    """A BCP 47 tag in its usual case: "en_us" becomes "en-US"."""
    if not (found := _LANGUAGE_TAG.match(text.strip())) or found[1].lower() == "und":
        return None
    return "-".join(filter(None, (found[1].lower(), (found[2] or "").title(), (found[3] or "").upper())))


def find_icon(page: Layout) -> Found | None:
    """The largest icon, or the conventional /favicon.ico where the page names none."""
    icons = []
    for relation, usual_side in (("icon", 16), ("apple-touch-icon", 180), ("apple-touch-icon-precomposed", 152)):
        for link in page.document.links(relation):
            if url := page.document.declared_url(link.get("href")):
                sides = [whole_number(side) or 0 for side in re.findall(r"(\d+)[xX]", (link.get("sizes") or "")[:200])]
                icons.append((max(sides, default=96 if url.endswith(".svg") else usual_side), url, relation))
    if not icons:
        return Found(origin_of(page.document.url) + "/favicon.ico", "convention")
    _, url, relation = max(icons, key=lambda icon: icon[0])
    return Found(url, f"link {relation}")
