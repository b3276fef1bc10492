"""The site's name: declared, or where the page's title, logo or text agrees with its host."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from imgspider.extract.fields.rules import Found, Rule, first, meta
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.text import SEPARATOR, clean, squash
from imgspider.urls.parsing import hostname_of, path_of

_HOST_LIKE = re.compile(r"[\w.-]{1,80}\.[a-z]{2,3}\b", re.I)
_NAME_SEPARATOR = re.compile(rf"{SEPARATOR.pattern}|\s?: | (?:on|at) (?=\S+$)")
_LOGO_WORDS = re.compile(r"(?i)\s+(?:logo|home(?:page)?|search)\s*$")
# As the alt text of a logo has it.
_LOGO_OF = re.compile(r"(?i)^logo(?:tipo|type)?(?: (?:of|for|von|der|des|de la|del?|du|di|van|d[ao])|:) (?=\S)| logo$")
HOME_WORDS = r"home ?(?:page)?|index|startseite|inicio|início|accueil|главная|首页|トップページ"
_PAGE_LABEL = re.compile(rf"{HOME_WORDS}|log ?in|sign in|forums?|blog|news|welcome", re.I)
_NOT_A_NAME = frozenset({"www", "com", "org", "net", "co", "blog", "news", "en", "m"})


def names_host(text: str, url: str) -> bool:
    """Whether the text is the site's host name in words, as "The Verge" is for theverge.com."""
    name = squash(text if text.isascii() else unicodedata.normalize("NFKD", text))  # hosts leave accents out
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


def _without_logo_words(text: str) -> str:
    return _LOGO_OF.sub("", _LOGO_WORDS.sub("", text)).removeprefix("Logo ")


def _website_name(page: Layout) -> str | None:
    data = page.document.linked_data
    return next((name for node in data.of_type("WebSite") for name in data.texts(node, "name")), None)


def _publisher(page: Layout) -> str | None:
    """Not a company that owns the site, where the title ends with the site's own name."""
    name, last = page.document.linked_data.text("publisher", "name"), _title_parts(page)[-1]
    return (
        None
        if name and squash(last) in _host_names(page.document.url) and not names_host(name, page.document.url)
        else name
    )


def _title_parts(page: Layout) -> list[str]:
    return _NAME_SEPARATOR.split(page.document.title or "")


def _host_names(url: str) -> set[str]:
    host = hostname_of(url).removeprefix("www.")
    return {squash(host), *(squash(label) for label in host.split(".")[:-1] if label not in _NOT_A_NAME)}


def _named_in_title(page: Layout) -> str | None:
    """An end of the title that resembles the host, unless it is the headline; or any part that is just the host."""
    title, url = page.document.title or "", page.document.url
    parts, exact = _title_parts(page), _host_names(url)
    ends = [part for each in (SEPARATOR.split(title), parts) for part in (each[-1], each[0])]
    named = [part for part in ends if part and (names_host(part, url) or _starts_host(part, page))]
    if page.page_type != "home":
        named = [part for part in named if squash(part) in exact or not (part == title or page.is_headline(part))]
    return min(
        named or (part for part in parts[1:-1] if squash(part) in exact),
        key=lambda part: (len(_NAME_SEPARATOR.split(part)), not names_host(part, url)),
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
    shown = {squash(_without_logo_words(name)) for name in names}
    return next(
        (part for part in (parts[-1], parts[0]) if squash(part) in shown - {"", "home"} and not page.is_headline(part)),
        None,
    )


def _host_in_text(page: Layout) -> str | None:
    """The host's name, as the page's pictures, feeds and text spell it most often."""
    document, body = page.document, page.document.tree.body
    texts = [
        node.attrs.get("alt") or node.attrs.get("aria-label") or ""
        for node in document.tree.css("[alt], a[aria-label]")[:30]
    ]
    texts += [link.get("title") or "" for relation in ("alternate", "search") for link in document.links(relation)]
    texts += [
        document.meta("description", "og:description") or "",
        body.text(separator=" | ")[:200_000] if body else "",
    ]
    return next((name for name, _ in Counter(_spellings(" | ".join(texts), document.url)).most_common(1)), None)


def _spellings(text: str, url: str) -> Iterator[str]:
    """With a capital letter, which tells the name from the address, and from the plain words that it is made of."""
    host = hostname_of(url).removeprefix("www.")
    domain = next((label for label in reversed(host.split(".")[:-1]) if label not in _NOT_A_NAME), "")
    if 1 < len(letters := squash(domain)) < 64:
        pattern = (
            r"(?<![\w@/.-])"
            + r"[ '’.&-]{0,3}".join(letters)
            + rf"(?:{re.escape(host.rpartition(domain)[2])})?(?![\w-])"
        )
        yield from (found[0] for found in re.finditer(pattern, text, re.I) if not found[0].islower())


def _host_start_in_title(page: Layout) -> str | None:
    """ "Harbour Rope", for harbourropeworks.example."""
    tokens, hosts = (page.document.title or "").split()[:40], _host_names(page.document.url)
    runs = (" ".join(tokens[at : at + count]) for count in (3, 2, 1) for at in range(len(tokens)))
    named = (run for run in runs if run[0].isupper() and run[-1].isalnum() and len(squash(run)) > 6)
    return next((run for run in named if any(host.startswith(squash(run)) for host in hosts)), None)


def _logo_text(page: Layout) -> str | None:
    texts = (clean(node.attrs.get("alt")) or "" for node in page.document.tree.css("img[alt]")[:8])
    names = (_without_logo_words(text) for text in texts if not text.lower().endswith(" icon"))
    return next((name for name in names if name and names_host(name, page.document.url)), None)


def _after_headline_in_title(page: Layout) -> str | None:
    parts = SEPARATOR.split(page.document.title or "")
    heading = squash(page.headline.text()[:1000]) if page.headline else None
    named = len(parts) > 1 and squash(parts[0]) in (heading, "home", "homepage", "welcome")
    name, folders = parts[-1], path_of(page.document.url).lower().split("/")[1:-1]
    is_a_section = " " not in name and any(folder.startswith(name.lower()) for folder in folders)
    return name if named and not is_a_section and len(name) <= 40 and not re.match(r"\d+ [a-z]", name) else None


# Each of these may name the site in words, where another only repeats its host.
STATED: tuple[Rule, ...] = (
    meta("og:site_name"),
    ("json-ld publisher", _publisher),
    ("json-ld WebSite", _website_name),
    meta("application-name"),
    ("title", _named_in_title),
)
INFERRED: tuple[Rule, ...] = (
    meta("apple-mobile-web-app-title"),
    meta("citation_journal_title"),
    meta("dc.publisher"),
    meta("publisher"),
    ("logo", _logo_text),
    ("masthead", lambda page: page.masthead),
    ("title and header", _agreed_with_title),
    ("title", _after_headline_in_title),
    ("host, as the page spells it", _host_in_text),
    ("title", _host_start_in_title),
)


def find_site_name(page: Layout) -> Found | None:
    """A name in words is preferred to one that only repeats the host's."""
    found = first(page, STATED + INFERRED, lambda name: _plain_name(name, page))
    if found and _HOST_LIKE.fullmatch(found.value):
        return first(page, STATED, lambda name: None if _HOST_LIKE.search(name) else _plain_name(name, page)) or found
    return found


def _plain_name(name: str, page: Layout) -> str | None:
    if name.startswith(("http://", "https://", "{{", "%%")):
        return None
    if _PAGE_LABEL.fullmatch(name) and squash(name) not in hostname_of(page.document.url).split(".")[-2:-1]:
        return None
    first_part, *slogan = SEPARATOR.split(name := _LOGO_OF.sub("", re.sub(r" [!:|-]+$", "", name)))
    # A template may give the whole title as the name, or put the slogan first.
    if slogan and (name == page.document.title or len(first_part.split()) > 4):
        return next((part for part in (first_part, *slogan) if names_host(part, page.document.url)), first_part)
    return first_part if first_part and len(" ".join(slogan).split()) > 2 else name
