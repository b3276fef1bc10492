"""The links in a message, in plain text, Markdown or BBCode. No character is read more than a few times."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from imgspider.urls.message_markup import Span, blanked, without_code_and_spoilers
from imgspider.urls.parsing import InvalidUrlError, parse_link
from imgspider.urls.public_suffix import is_public_suffix

# Where markup says what the link is: [label](link "title"), <link> and <link|label>.
_MARKED = re.compile(
    r"\[[^\[\]]{0,1000}+\]\(\s?<?(?P<url>https?://(?:\\[()]|[^\s()<>]|\([^\s()]*+\))++)>?"
    r"(?:\s[\"'][^\n\"']{0,500}+[\"'])?\)|<(?P<angled>https?://[^\s<>|]++)(?:\|[^<>]{0,1000}+)?>",
    re.I,
)
# Thai, Lao, Burmese, Khmer, kana, Han and Hangul, whose words may touch a link.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W_{_UNSPACED}]"
_WORD = rf"(?:(?!https?://){_LETTER})++"
_LABEL = rf"{_LETTER}++(?:[-_]++{_LETTER}++)*+"
_ANY_LABEL = rf"(?:{_LABEL}(?:[{_UNSPACED}]{{1,30}}+(?=\.[a-z]))?|[{_UNSPACED}]\w*+(?=\.)|[{_UNSPACED}]{{2}}(?=/))"
_HOST = re.compile(
    rf"(?<![a-z\d])(?P<scheme>https?://)(?:[\w.:%+!$~-]{{1,200}}+@)?"
    rf"(?:\[[\da-f:.]{{2,45}}+\]|{_ANY_LABEL}(?:\.{_ANY_LABEL})*+)(?::\d{{1,5}})?"
    rf"|(?P<bare>{_WORD}(?:(?:-++|\.){_WORD})*+)(?::\d{{2,5}}+(?!\d))?",
    re.I,
)
_MAILBOX = re.compile(r"[\w.+-]{0,64}@")
_BRACKETS = {"(": ")", "[": "]", "{": "}", "（": "）"}
# A bracket, or what cannot be a part of an address.
_BREAK = re.compile(
    r"\[/|[()\[\]{}（）]|[\s\0<>\"`“”„«»‹›…،؛؟।\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\u3000-\u3004"
    r"\u3008-\u301f\uff01-\uff0f\uff1a-\uff20\uff3b-\uff40\uff5b-\uff65\u2600-\u27bf\U0001f000-\U0001faff]"
    r"|\*\*|~~|(?<=[!-^`-~])—(?!_)|(?:[_,;|]|[^\x00-\x7f])(?=https?://)|[^\x00-\x7f](?=www\.)",
    re.I,
)
_NOT_PLAIN = re.compile(r"[^!-~]")
_PARTICLES = "をがはにでとのもへ"
_OPENS_EMPHASIS = re.compile(r"(?<![^\s(\[*~])_(?!\s)")
_ESCAPE = re.compile(r"\\([_*()\[\]~#!.+=|&-])")
# With no scheme, no www and no path, other endings are more often those of a file or of a sentence with no space.
_PLAIN_ENDINGS = frozenset(
    """com org net edu gov info io dev app co tv eu uk de fr es nl se ch ru jp cn br ca au""".split()
)


class TextLink(NamedTuple):
    """`text[start:end]` is the link as it was written. `url` is that, with a scheme and without Markdown's escapes."""

    url: str
    start: int
    end: int


def find_links(text: str) -> list[TextLink]:
    """In the order of the text. Those in code and under a spoiler mark are left alone."""
    return links_among_words(without_code_and_spoilers(text))


def links_among_words(text: str) -> list[TextLink]:
    marked = list(_MARKED.finditer(text))
    spans = [each.span(each.lastgroup or 0) for each in marked]
    spans += _unmarked(blanked(text, (each.span() for each in marked)))
    return [link for start, end in sorted(spans) if (link := _link(text[start:end], start, end))]


def _unmarked(text: str) -> Iterator[Span]:
    at, is_the_whole_paste = 0, len(text.split(maxsplit=1)) == 1 and not re.search("[。、，！？]", text)
    while host := _HOST.search(text, at):
        start, end = host.span()
        at, name, following = end, host["bare"], text[end : end + 1]
        if name and not ("." in name and _is_a_site(text, start, end, name, following == "/")):
            continue
        if following in ("/", "?", "#"):
            cut, at = _end_of_path(text, end, "|" if text[start - 1 : start] == "|" else "")
            may_go_on = is_the_whole_paste and not text[:start].strip()
            end += len(_trimmed(_before_words(text[end:cut], may_go_on), text[max(0, start - 200) : start]))
            at = end if at - end < 200 else at  # what is read twice stays short
        yield start, end


def _is_a_site(text: str, start: int, end: int, name: str, has_a_path: bool) -> bool:
    """Not a mailbox, an account, or a part of a path or of another kind of address."""
    before = text[max(0, start - 2) : start]
    if before.endswith(("@", "/", "\\", "$", "=")) or re.fullmatch(r"\w[_.-]", before) or _MAILBOX.match(text, end):
        return False
    ending = name.rpartition(".")[2].lower()
    return ending in _PLAIN_ENDINGS or ((has_a_path or name.lower().startswith("www.")) and _is_a_real_ending(ending))


@lru_cache(maxsize=256)
def _is_a_real_ending(ending: str) -> bool:
    return ending.isalpha() and len(ending) < 25 and is_public_suffix(ending)


def _end_of_path(text: str, start: int, cell_wall: str) -> tuple[int, int]:
    """Where it ends, before any bracket that has no partner; and how far the text was read."""
    opened: list[tuple[str, int]] = []
    end = len(text)
    for found in _BREAK.finditer(text, start):
        if found[0] in _BRACKETS:
            opened.append((_BRACKETS[found[0]], found.start()))
        elif opened and found[0] == opened[-1][0]:
            opened.pop()
        else:
            end = found.start()
            break
    cut = opened[0][1] if opened else end
    return (wall if cell_wall and (wall := text.find(cell_wall, start, cut)) >= 0 else cut), end


def _before_words(path: str, may_go_on: bool) -> str:
    """Behind a plain address, an unspaced letter takes up the sentence again, unless it starts a folder or a value."""
    if not (found := _NOT_PLAIN.search(path)):
        return path
    plain, letter = path[: found.start()], found[0]
    if letter == "（":
        return plain if plain[-1].isalnum() and not path[found.end()].isdigit() and not may_go_on else path
    if letter == _PARTICLES[0]:  # no word starts with that
        return plain
    if may_go_on or not re.match(f"[{_UNSPACED}]", letter):
        return path
    return plain if plain[-1].isalnum() or plain[-1] == ")" or (plain == "/" and letter in _PARTICLES) else path


def _trimmed(path: str, before: str) -> str:
    """Emphasis closes with the mark that opened it."""
    is_emphasised = "_" in path[-6:] and _OPENS_EMPHASIS.search(before.rpartition("\n")[2] + "h")
    return path.rstrip(".,;:!?'‘’*|\\—" + "_" * bool(is_emphasised))


def _link(written: str, start: int, end: int) -> TextLink | None:
    written = _ESCAPE.sub(r"\1", written)
    try:
        scheme = parse_link(written).url.partition(":")[0]
    except InvalidUrlError:
        return None
    return TextLink(written if re.match("(?i)https?://", written) else f"{scheme}://{written}", start, end)
