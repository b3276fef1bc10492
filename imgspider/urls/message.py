"""The links of a message that are unfurled."""

from collections.abc import Mapping
from typing import Any

from imgspider.urls.links_in_text import TextLink, find_links

MOST_UNFURLED, LONGEST_MESSAGE = 20, 100_000

# By address.
Previews = Mapping[str, Any]


class Message:
    """A full stop after a link mostly ends the sentence, but not in "/wiki/Apple_Inc.". Only the site can tell."""

    def __init__(self, text: str) -> None:
        self._text, self._links = text, find_links(text)[:MOST_UNFURLED]

    @property
    def urls(self) -> list[str]:
        return list(dict.fromkeys(link.url for link in self._links))

    def second_tries(self, previews: Previews) -> list[str]:
        """The addresses that were not found, each with the full stop that follows it."""
        missing = (link for link in self._links if previews[link.url]["http_status"] in (404, 410))
        return list(dict.fromkeys(longer.url for link in missing if (longer := self._with_its_stop(link))))

    def links(self, previews: Previews) -> list[TextLink]:
        """Each with its full stop where only that has a preview."""

        def is_ok(link: TextLink) -> bool:
            return link.url in previews and not previews[link.url]["reason"]

        readings = ((link, self._with_its_stop(link)) for link in self._links)
        return [longer if longer and is_ok(longer) and not is_ok(link) else link for link, longer in readings]

    def _with_its_stop(self, link: TextLink) -> TextLink | None:
        mark = self._text[link.end : link.end + 1]
        has_a_path = link.url.count("/") > 2 and not link.url.endswith("/") and "#" not in link.url
        return TextLink(link.url + mark, link.start, link.end + 1) if mark in (".", "!") and has_a_path else None
