"""The links in a message, in plain text or Markdown.

linkify-it finds them. It is shown a copy of the same length, in which all that cannot be part of a link is blank.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from imgspider.urls.parsing import InvalidUrlError, parse_link

MOST_UNFURLED, LONGEST_MESSAGE = 20, 100_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")
_TICKS = re.compile(r"`+|\n[ \t\r]*\n")
# Where markup says what the link is: [label](link "title"), <link> and <link|label>.
_MARKED = re.compile(
    r"\[[^\[\]]{0,1000}\]\(\s?<?(?P<url>https?://(?:[^\s()<>]|\([^\s()]*+\))++)>?(?:\s[\"'][^\n\"']{0,500}[\"'])?\)"
    r"|<(?P<angled>https?://[^\s<>|]++)(?:\|[^<>]{0,1000})?>",
    re.I,
)
# Thai, Lao, Burmese, Khmer, kana, Han and Hangul, whose words may touch a link.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_NO_PART = re.compile(
    r"[“”„«»‹›…—،؛؟।\u200b\u2060\u3000-\u3004\u3008-\u301f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65"
    r"\u2600-\u27bf\U0001f000-\U0001faff]|\*{2,}|~~|\|\|"
    rf"|[^\x00-\x7f](?=https?://|www\.)|[_,;](?=https?://)|(?<![a-z\d/])[{_UNSPACED}](?=[a-z\d-]+\.(?:com|org|net)\b)",
    re.I,
)
_PLAIN_START = re.compile(rf"((?:https?://|www\.)[!-~]*+)([{_UNSPACED}]?)", re.I)
_PARTICLES = "をがはにでとのもへ"
_UNUSUAL_HOST = re.compile(r"(?<=://)(?:\[[\da-f:.]{2,45}\]|[a-z\d.-]*+(?:_[a-z\d][a-z\d.-]*+)++)", re.I)
_HAS_SCHEME = re.compile(r"https?://", re.I)
# With no scheme, no www and no path, other endings are more often those of a file or of a sentence with no space.
_PLAINLY_A_SITE = re.compile(
    r"www\..*|[^/]*/.*|.*\.(?:com|org|net|edu|gov|info|io|dev|app|co|tv|eu|uk|de|fr|es|nl|se|ch|ru|jp|cn|br|ca|au)",
    re.S,
)


class TextLink(NamedTuple):
    """`text[start:end]` is the link as it was written. `url` is that, with a scheme."""

    url: str
    start: int
    end: int


def find_links(text: str) -> list[TextLink]:
    """In the order of the text. Those in Markdown's code spans and code blocks are left alone."""
    return links_among_words(
        _blanked(text, sorted(_code_spans(_blanked(text, blocks := list(_code_blocks(text)))) + blocks))
    )


def links_among_words(text: str) -> list[TextLink]:
    marked = list(_MARKED.finditer(text))
    spans = [each.span(each.lastgroup or 0) for each in marked]
    shown = _NO_PART.sub(lambda found: " " * len(found[0]), _blanked(text, [each.span() for each in marked]))
    shown = _PLAIN_START.sub(_ended_by_words, _UNUSUAL_HOST.sub(lambda found: "h" * len(found[0]), shown))
    for found in _linkifier().match(shown) or ():
        # Emphasis closes with the mark that opened it.
        opening = text[max(0, found.index - 3) : found.index]
        written = text[found.index : found.last_index].rstrip(":*" + "_" * ("_" in opening))
        if _HAS_SCHEME.match(written) or (_PLAINLY_A_SITE.fullmatch(written) and not opening.endswith("@")):
            spans.append((found.index, found.index + len(written)))
    return [link for start, end in sorted(spans) if (link := _link(text[start:end], start, end))]


def _ended_by_words(found: re.Match[str]) -> str:
    """Behind a plain address, such a letter takes up the sentence again, unless it starts a folder or a value."""
    plain, letter = found.groups()
    particles = _PARTICLES if plain.partition("//")[2].count("/") == 1 else _PARTICLES[0]  # no word starts with that
    is_a_word = letter and (plain[-1].isalnum() or plain[-1] == ")" or (plain[-1] == "/" and letter in particles))
    return f"{plain} " if is_a_word else found[0]


def _link(written: str, start: int, end: int) -> TextLink | None:
    try:
        scheme = parse_link(written).url.partition(":")[0]
    except InvalidUrlError:
        return None
    return TextLink(written if _HAS_SCHEME.match(written) else f"{scheme}://{written}", start, end)


def _code_blocks(text: str) -> Iterator[tuple[int, int]]:
    """A message that only starts with spaces is no code."""
    if re.search(r"```|~~~|\n(?:    |\t)", text):
        from markdown_it import MarkdownIt

        starts = [line.start() for line in _LINE.finditer(text)]
        for token in MarkdownIt().disable(["inline", "html_block", "reference"]).parse(text):
            if token.map and (token.type == "fence" or (token.type == "code_block" and token.map[0])):
                yield starts[token.map[0]], starts[token.map[1]]


def _code_spans(text: str) -> list[tuple[int, int]]:
    """A run of backticks is closed by the next one of its length in the paragraph."""
    runs, closers, latest = list(_TICKS.finditer(text)), dict[int, int](), dict[str, int]()
    for number, run in reversed(list(enumerate(runs))):
        if run[0] in latest:
            closers[number] = latest[run[0]]
        latest = latest | {run[0]: number} if run[0][0] == "`" else {}
    spans, number = [], 0
    while number < len(runs):
        if number in closers:
            spans.append((runs[number].start(), runs[closers[number]].end()))
        number = closers.get(number, number) + 1
    return spans


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    parts, done = list[str](), 0
    for start, end in (each for each in spans if each[0] >= done):
        parts += text[done:start], " " * (end - start)
        done = end
    return "".join([*parts, text[done:]])


@cache
def _linkifier() -> Any:
    """Its patterns take a tenth of a second to compile, which a list of plain links need not wait for."""
    from linkify_it import LinkifyIt
    from linkify_it.tlds import TLDS

    return LinkifyIt(dict.fromkeys(("ftp:", "//", "mailto:")), {"fuzzy_email": False}).tlds(TLDS)
