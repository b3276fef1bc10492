"""Cut from a title what is not the page's own name: the site's, a section's, or an archive's date."""

import re

from imgspider.extract.fields.site_name import HOME_WORDS, names_host
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.placeholders import is_placeholder
from imgspider.extract.html.text import SEPARATOR, squash, words

_EMPTY_TITLE = re.compile(
    rf"untitled(?: document| page)?|{HOME_WORDS}|document|(?:react|vue|vite) app|vite \+ \w+(?: \+ ts)?|\W*",
    re.I,
)
# What a template leaves where a part of the title is empty.
_LOOSE_SEPARATOR = re.compile("^[|»·•–—-] | [|»·•–—-]$")
_ONLY_THE_SITE = re.compile(r"[|·•–—-] \S+(?: \S+)?")
_HOME_SUFFIX = re.compile(rf" [|»·•–—-] (?:{HOME_WORDS})$", re.I)
_ARCHIVE_DATE = re.compile(r" [(\[](?:(?:first |originally )?published|archived|updated)\b[^()]{0,20}\d{4}[)\]]$", re.I)
_LAST_BAR = re.compile(r"(.+?)\s*[|｜│┃∣丨ㅣ]\s*([^|｜│┃∣丨ㅣ]+)")
# French sets its quotation marks off with spaces, as templates do their separators.
_QUOTED = re.compile(r"« ([^«»]+) »")
_MOST_LABEL_WORDS = 4


class TitleLabels:
    def __init__(self, page: Layout, site_name: str | None) -> None:
        self._page, self._site_name = page, site_name or ""

    def is_site(self, text: str) -> bool:
        """The site's name, or that and a word: "Example Sport"."""
        name = self._site_name
        is_section = name and text.startswith(f"{name} ") and len(text.split()) <= len(name.split()) + 1
        return squash(text) == squash(name) or names_host(text, self._page.document.url) or bool(is_section)

    def starts_with_site(self, title: str) -> bool:
        return bool(self._site_name) and title.startswith(self._site_name)

    def cut(self, title: str) -> str | None:
        """None where nothing is left."""
        if _ONLY_THE_SITE.fullmatch(title := self._page.own_words(title)):
            return None
        title = _QUOTED.sub("«\0\\1\0»", title)
        title = _HOME_SUFFIX.sub("", title) if self._page.page_type in ("home", "listing", None) else title
        title = self._without_section(self._without_site(_LOOSE_SEPARATOR.sub("", title)))
        title = _ARCHIVE_DATE.sub("", title).replace("\0", " ")
        is_empty = _EMPTY_TITLE.fullmatch(title) or is_placeholder(title)
        return None if is_empty or squash(title) == squash(self._site_name) else title

    def _without_site(self, title: str) -> str:
        site_name = "" if self._page.page_type == "home" else self._site_name
        if site_name and site_name in title and re.search(r": | (?:on|at) |^\[", title):  # compiling is slow
            name = re.escape(site_name)
            title = re.sub(rf"(?<=\S)(?: (?:on|at) | ?: ){name}$|^\[[^\]]*{name}\] ?|^{name}: ", "", title)
        cuts = list(SEPARATOR.finditer(title))
        for cut, following in zip(cuts, [*cuts[1:], None], strict=False):
            rest = title[cut.end() :]
            part = title[cut.end() : following.start()] if following else rest
            if cut.start() and (self.is_site(part) or squash(rest) == squash(site_name)):
                return title[: cut.start()]
        start = title[: cuts[0].start()] if cuts and cuts[0].end() < len(title) else ""
        # A first part that only mentions the site is the start of the title.
        only_mentions = site_name and site_name in start[1:] and len(start.split()) > len(site_name.split()) + 1
        return title[cuts[0].end() :] if start and self.is_site(start) and not only_mentions else title

    def _without_section(self, title: str) -> str:
        """A few words after a bar, behind a far longer headline that the page shows without them."""
        while self._page.page_type not in ("home", "product") and (found := _LAST_BAR.fullmatch(title)):
            name, label = found.groups()
            is_short = len(label.split()) <= _MOST_LABEL_WORDS and len(words(name)) >= max(4, 2 * len(words(label)))
            if not is_short or (self._page.headline and squash(title) in squash(self._page.headline.text()[:500])):
                break
            title = name
        return title
