"""What a page says about its site: name, language, canonical address and icon."""

import re

from imgspider.extract.layout import Layout
from imgspider.extract.rules import Found, Rule, first, json_ld, meta
from imgspider.extract.text import SEPARATOR, clean, squash, whole_number
from imgspider.urls import hostname_of, origin_of

_LANGUAGE_TAG = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?:$|[-_,;. ])", re.I)
_HOST_LIKE = re.compile(r"[\w.-]{1,80}\.[a-z]{2,3}\b", re.I)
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


def _named_in_title(page: Layout) -> str | None:
    parts = SEPARATOR.split(page.document.title or "")
    return next((part for part in (parts[-1], parts[0]) if part and names_host(part, page.document.url)), None)


def _logo_text(page: Layout) -> str | None:
    texts = (clean(node.attrs.get("alt")) or "" for node in page.document.tree.css("img[alt]")[:8])
    names = (re.sub(r"(?i)\s+(?:logo|home(?:page)?)$", "", text) for text in texts)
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
    ("title", _after_headline_in_title),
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
    ("link canonical", lambda page: page.document.link("canonical")),
    ("og:url", lambda page: page.document.resolve(page.document.meta("og:url"))),
)


def find_site_name(page: Layout) -> Found | None:
    """A name in words is preferred to one that only repeats the host's."""
    found = first(page, SITE_NAME, _plain_name)
    if found and _HOST_LIKE.fullmatch(found.value):
        return first(page, SITE_NAME[:5], lambda name: None if _HOST_LIKE.search(name) else _plain_name(name)) or found
    return found


def _plain_name(name: str) -> str | None:
    if name.startswith(("http://", "https://", "{{", "%%")):
        return None
    first_part, *slogan = SEPARATOR.split(name)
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
            if url := page.document.resolve(link.get("href")):
                sides = [whole_number(side) or 0 for side in re.findall(r"(\d+)[xX]", (link.get("sizes") or "")[:200])]
                icons.append((max(sides, default=96 if url.endswith(".svg") else usual_side), url, relation))
    if not icons:
        return Found(origin_of(page.document.url) + "/favicon.ico", "convention")
    _, url, relation = max(icons, key=lambda icon: icon[0])
    return Found(url, f"link {relation}")
