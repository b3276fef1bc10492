"""The first real paragraph of a page: no epigraph, byline, note or footnote."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from imgspider.extract.fields.names import opens_with_lead_in, people_in
from imgspider.extract.html.document import is_in_a_fallback, spoken_text, text_of
from imgspider.extract.html.layout import NOT_PROSE, Layout
from imgspider.extract.html.notices import asks_for_another_browser
from imgspider.extract.html.regions import OFF_TOPIC, Region
from imgspider.extract.html.text import shorten

_LENGTH = 300
_MOST_PARAGRAPHS, _MOST_READ = 2000, 40
# In bytes, because Chinese says as much in fewer letters.
_FULL, _SENTENCE, _LAST_RESORT = 60, 30, 20
_SENTENCE_END = tuple(".!?。！？…")
_REFERENCE = re.compile(r"\[\w{1,3}\]")
_NOTICE = re.compile(r"uses? cookies|^©|^copyright\b|(?:contains?|includes?|uses?) affiliate links", re.I)
_NOTE = re.compile(
    r"\W{0,3}(?:(?:update[ds]?|edit(?:ed)?|correction|disclaimer|disclosure|(?:editor['’]s |author['’]s )?note|n\.?b\.?"
    r"|warning|nachtrag|hinweis|mise à jour|actualización|atualização|aggiornamento|nota|upd|追記|更新)"
    r"(?:[ ,(]{1,2}(?:on |of )?(?:\w+\.? )?#?\d[^:：]{0,24})? ?(?:[:：]| [-–—] )"
    r"|(?:last (?:updated|modified)|(?:posted|published|updated) (?:on|in|at))\b.{0,80}$"
    r"|(?:this (?:post|article|story|piece) )?(?:was |is |has been )?(?:originally|first|cross)[ -]?"
    r"(?:published|posted|appeared)"
    r"|this (?:post|article) was written (?:entirely )?in\b)",
    re.I,
)
_CREDIT = re.compile(
    r"(?:authors?|author\(s\)|credits?|contributors?|source|photos?|tags?|categor(?:y|ies)|reading time|filed under"
    r"|autor(?:en|es)?|auteurs?|作者|原文|译者|来源) ?[:：]",
    re.I,
)
_EPIGRAPH = re.compile(r"""["“„«'‘「].{8,300}["”“»'’」]\s*[-–—―~]{1,2}\s*[^\W\d_][^.!?]{0,2}.{0,60}""")
_LINK_ALONE = re.compile(r"https?://\S+")


def is_beside_the_point(text: str) -> bool:
    """By its words alone: a credit, a note about the text, or a quotation with its source."""
    if _CREDIT.match(text) or _NOTE.match(text) or _EPIGRAPH.fullmatch(text) or _LINK_ALONE.fullmatch(text):
        return True
    return len(text) < 120 and opens_with_lead_in(text) and _is_only_a_byline(text)


def _is_only_a_byline(text: str) -> bool:
    names = people_in(text.rstrip("."), strict=True)
    rest = [word for word in text.split()[1:] if word.islower() and len(word) > 4 and word not in " ".join(names)]
    return bool(names) and len(rest) <= 1


def find_opening(page: Layout) -> str | None:
    if "opening" not in page.memo:
        page.memo["opening"] = shorten(_opening(page), _LENGTH)
    opening: str | None = page.memo["opening"]
    return opening


def _opening(page: Layout) -> str | None:
    lesser: dict[tuple[bool, ...], str] = {}
    for node, is_below_headline in islice(_paragraphs(page), _MOST_READ):
        text = _REFERENCE.sub("", spoken_text(node)) if node.css_first("sup") else spoken_text(node)
        length, linked = len(text.encode(errors="replace")), sum(len(link.text()) for link in node.css("a")[:50])
        if length < _LAST_RESORT or linked >= 0.7 * len(text) or _is_a_notice(text) or is_beside_the_point(text):
            continue
        is_full = length >= _FULL or (length >= _SENTENCE and text.endswith(_SENTENCE_END) and not linked)
        faults = _is_set_apart(page, node, text), not is_full, not is_below_headline, _is_a_control(page, node)
        if not any(faults):
            return text
        if is_full or is_below_headline:
            lesser.setdefault(faults, text)
    loose = page.texts_outside(NOT_PROSE | Region.NOTE, lambda text: len(text.strip().encode(errors="replace")) >= 100)
    return (
        lesser[min(lesser)]
        if lesser
        else next((" ".join(text.split()) for text in loose if not _is_a_notice(text)), None)
    )


def _is_a_notice(text: str) -> bool:
    return bool(_NOTICE.search(text)) or asks_for_another_browser(text)


def _paragraphs(page: Layout) -> Iterator[tuple[LexborNode, bool]]:
    """Those below the headline and then those above it, each with which it is."""
    headline = page.headline
    tag = headline.tag if headline and (headline.tag or "").isalnum() else "p"
    nodes = page.document.tree.css(f"p, {tag}")[:_MOST_PARAGRAPHS]
    start = nodes.index(headline) + 1 if headline in nodes else 0
    for at, node in enumerate([*nodes[start:], *nodes[: max(0, start - 1)]]):
        if (
            node.tag == "p"
            and not page.regions(node) & (OFF_TOPIC | Region.BYLINE | Region.CAPTION)
            and not is_in_a_fallback(node)
        ):
            yield node, at < len(nodes) - start


def _is_a_control(page: Layout, node: LexborNode) -> bool:
    """Between the name of a product or a dish and its text stand the words that go with buttons."""
    return page.page_type in ("product", "recipe") and not page.spot(node).is_inside(page.main_text)


def _is_set_apart(page: Layout, node: LexborNode, text: str) -> bool:
    """Quoted, boxed, hidden, in brackets, or all in small or slanted type."""
    if page.regions(node) & (NOT_PROSE | Region.NOTE) or text[0] + text.rstrip(".")[-1:] in ("()", "[]", "（）"):
        return True
    return any(len(text_of(each)) >= 0.9 * len(text) for each in node.css("em, i, small, cite")[:1])
