"""The parts of a message whose links are not meant to be shown: code, and spoilers. Each is found in one pass."""

import re
from collections.abc import Iterable, Iterator

Span = tuple[int, int]

_FENCE = re.compile(r"`{3,}+|(?<![^\n])[ >]{0,8}+~{3,}+")
_UNQUOTED_LINE = re.compile(r"\n(?! {0,3}>)")
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)?")
_LIST_ITEM = re.compile(r" {0,3}(?:[-*+]|\d{1,9}[.)])\s")
_TICKS = re.compile(r"`+|\n[ \t\r]*+\n")
# An address is passed over, since it may have two bars of its own.
_SPOILER = re.compile(r"https?://[!-~]*+|(\|\||>!|\[spoiler(?:=[^\]]{0,100})?\]|<(?:tg-)?spoiler>)", re.I)
_SPOILER_ENDS = {"||": r"\|\|", ">!": "!<", "[s": r"\[/spoiler\]", "<s": "</spoiler>", "<t": "</tg-spoiler>"}


def without_code_and_spoilers(text: str) -> str:
    """Of the same length, with those parts blank."""
    for find in (_fenced_code, _indented_code, _code_spans, _spoilers):
        text = blanked(text, find(text))
    return text


def blanked(text: str, spans: Iterable[Span]) -> str:
    parts, done = list[str](), 0
    for start, end in spans:
        parts += text[done:start], "\0" * (end - start)
        done = end
    return "".join([*parts, text[done:]])


def _fenced_code(text: str) -> Iterator[Span]:
    """As chats have it, a fence of backticks may open and close anywhere in a line."""
    at, unclosed = 0, set[str]()
    while opening := _FENCE.search(text, at):
        mark, at = opening[0][-1], opening.end()
        closing = -1 if mark in unclosed else text.find(opening[0].lstrip(" >"), at)
        before = text[max(0, opening.start() - 12) : opening.start()].rpartition("\n")[2] + opening[0]
        if closing >= 0:
            at = closing + len(opening[0].lstrip(" >"))
        elif before.lstrip(" >").startswith(mark):  # it runs to the end of the quotation, or of the message
            at = found.start() if ">" in before and (found := _UNQUOTED_LINE.search(text, at)) else len(text)
        if closing < 0:
            unclosed.add(mark)
        yield opening.start(), at


def _indented_code(text: str) -> Iterator[Span]:
    """It follows an empty line. The start of a message, and what goes on with a list, are no code."""
    may_start = has_begun = is_in_a_list = False
    for line in _LINE.finditer(text) if "    " in text or "\t" in text else ():
        if not line[0].strip():
            may_start = has_begun
        elif may_start and not is_in_a_list and line[0].startswith(("    ", "\t")):
            yield line.span()
        else:
            is_in_a_list = bool(_LIST_ITEM.match(line[0])) or (is_in_a_list and (line[0][0] in " \t" or not may_start))
            may_start, has_begun = False, True


def _code_spans(text: str) -> Iterator[Span]:
    """A run of backticks is closed by the next one of its length in the paragraph."""
    runs, closers, latest = list(_TICKS.finditer(text)), dict[int, int](), dict[str, int]()
    for number, run in reversed(list(enumerate(runs))):
        if run[0][0] != "`":
            latest.clear()
            continue
        if run[0] in latest:
            closers[number] = latest[run[0]]
        latest[run[0]] = number
    number = 0
    while number < len(runs):
        if number in closers:
            yield runs[number].start(), runs[closers[number]].end()
        number = closers.get(number, number) + 1


def _spoilers(text: str) -> Iterator[Span]:
    at, ends = 0, {start: re.compile(end, re.I) for start, end in _SPOILER_ENDS.items()}
    while opening := _SPOILER.search(text, at):
        at, kind = opening.end(), (opening[1] or "")[:2].lower()
        if kind in ends and (closing := ends[kind].search(text, at)):
            yield opening.start(), (at := closing.end())
        else:
            ends.pop(kind, None)
