"""Links with no columns: one or more to a line, in Markdown, or in a page such as a browser's bookmarks."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser

from imgspider.seeds.lists import columns
from imgspider.seeds.lists.columns import STARTS_A_LINK, Row, is_header, link_in
from imgspider.seeds.lists.json_rows import json_row, parsed
from imgspider.storage.text_lines import is_blank, is_remark, whole_text

_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,6}[.)])\s+(?:\[[ xX]\]\s+)?(?=\S)")
_BETWEEN_LINKS = re.compile(r"\s(?=https?://)", re.I)
# Behind a link. A file's name may have a dash between spaces too, and then ends as files do.
_NOTE = re.compile(r"\s+(?:#|[-–—](?!.*\.\w{2,4}(?:\?\S*)?$))\s.*")


def plain_rows(lines: Iterator[str], wanted: str | None) -> Iterator[Row]:
    lines = (line for line in lines if not (is_blank(line) or is_remark(line)))
    if wanted and columns.named_column([first := next(lines, "")], wanted) is None:
        raise columns.no_such_column(wanted, [first])
    for line in lines:
        line = line[bullet.end() :] if (bullet := _BULLET.match(line)) else line
        if line.lstrip().startswith("{"):
            yield json_row(parsed(line), None)
        else:
            yield from (Row(link) for link in _links_on(line.strip()) if not is_header(link))


def _links_on(line: str) -> list[str]:
    """A line with none is given as it is, so that it gets a record. Among words, only a link with its scheme counts."""
    if STARTS_A_LINK.match(line):
        return [_NOTE.sub("", each) if " " in each else each for each in _BETWEEN_LINKS.split(line)]
    if columns.is_link(line):
        return [link_in(line)]
    from imgspider.urls.links_in_text import links_among_words  # its patterns are slow to compile

    return [
        each.url for each in links_among_words(line.replace("`", " ")) if line.startswith(each.url, each.start)
    ] or [line]


def html_rows(lines: Iterator[str]) -> Iterator[Row]:
    for anchor in LexborHTMLParser(whole_text(lines, "HTML")).css("a[href]"):
        if (link := (anchor.attrs.get("href") or "").strip()) and not link.startswith("#"):
            yield Row(link)
