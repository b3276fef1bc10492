"""The rows of plain text, CSV, TSV or JSON Lines, as spreadsheets and people save them."""

import codecs
import contextlib
import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

import orjson

from imgspider.extract.text import to_text
from imgspider.url_list import columns
from imgspider.url_list.columns import HYPERLINK_FORMULA, SAMPLE_ROWS, STARTS_A_LINK, Row, is_header, is_link

MAX_LINE_BYTES = 256 * 1024 * 1024  # a JSON array may be one line
_BLOCK = 1 << 20
_MOST_LINES_IN_A_ROW = 500
# A header or a row of a "#" column, or the end of a quoted cell of several lines.
_TABLE_ROW = re.compile(r'#(?:\d*|[^"]*")[,;\t]')
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,6}[.)])\s+(?=\S)")
_BETWEEN_LINKS = re.compile(r"\s(?=https?://)", re.I)
_NOT_TEXT = {
    b"PK\x03\x04": "a spreadsheet or archive",
    b"\xd0\xcf\x11\xe0": "a spreadsheet",
    b"\x1f\x8b": "compressed twice",
    b"{\\rtf": "rich text",
    b"%PDF": "a PDF",
}


def text_rows(file: IO[bytes], wanted: str | None) -> Iterator[Row]:
    """Raises ValueError."""
    lines, head, sample = _lines(file), [], []
    for line in lines:
        head.append(line)
        sample += [line] * _has_content(line)
        if len(sample) >= SAMPLE_ROWS:
            break
    if not sample:
        return
    if re.match(r'\{|\[\s*(?:["{]|$)', sample[0].lstrip("\ufeff \t")):
        yield from _from_json(sample, filter(_has_content, lines), wanted)
        return
    if hint := re.fullmatch(r'"?sep=(.)"?[,;\s]*', sample[0]):
        head.remove(sample.pop(0))
    if delimiter := hint[1] if hint else _delimiter(sample, wanted):
        yield from _from_table(chain(head, lines), delimiter, wanted)
    else:
        yield from _from_plain(chain(sample, filter(_has_content, lines)), wanted)


def _lines(file: IO[bytes]) -> Iterator[str]:
    rest = ""
    for text in _texts(file):
        if "\0" in text:
            raise ValueError("is not text, or is UTF-16 without a byte order mark; save it as UTF-8")
        text = rest + text
        held = "\r" * text.endswith("\r")  # it may be half of a line break
        *lines, rest = text.removesuffix("\r").replace("\r\n", "\n").replace("\r", "\n").split("\n")
        rest += held
        yield from lines
    yield rest.rstrip("\x1a\r")


def _texts(file: IO[bytes]) -> Iterator[str]:
    blocks = chain([first := file.read(_BLOCK)], iter(lambda: file.read(_BLOCK), b""))
    for signature, what in _NOT_TEXT.items():
        if first.startswith(signature):
            raise ValueError(f"is {what}; save it as CSV or plain text")
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        yield from codecs.iterdecode(blocks, "utf-32" if first[2:4] == b"\0\0" else "utf-16", "replace")
        return
    held = bytearray()
    for block in blocks:
        if end := max(block.rfind(b"\n"), block.rfind(b"\r")) + 1:  # so that no character is cut in two
            yield to_text(bytes(held + block[:end]))
            held.clear()
        held += block[end:]
        if len(held) > MAX_LINE_BYTES:
            raise ValueError(f"has a line of over {MAX_LINE_BYTES >> 20} MB")
    yield to_text(bytes(held))


def _has_content(line: str) -> bool:
    """It is not blank, a comment, or the fence around a list pasted from a chat."""
    line = line.strip(" \t\xa0\ufeff\u200b")
    return bool(line) and not (line.startswith(("// ", "```")) or (line[0] == "#" and not _TABLE_ROW.match(line)))


def _from_plain(lines: Iterable[str], wanted: str | None) -> Iterator[Row]:
    """A line may have a bullet, or several links."""
    lines = iter(lines)
    if wanted and columns.named_column([first := next(lines)], wanted) is None:
        raise columns.no_such_column(wanted, [first])
    for line in lines:
        if bullet := _BULLET.match(line):
            line = line[bullet.end() :]
        if line.lstrip().startswith("{"):
            yield _json_row(_json_line(line), None)
            continue
        for cell in _BETWEEN_LINKS.split(line.strip()) if STARTS_A_LINK.match(line) else [line]:
            if not is_header(cell):
                yield Row(_link_in(cell))


def _link_in(cell: str) -> str:
    return formula[1] if (formula := HYPERLINK_FORMULA.match(cell := cell.strip())) else cell


def _from_json(sample: list[str], rest: Iterator[str], wanted: str | None) -> Iterator[Row]:
    entries: Iterable[object] = map(_json_line, (line for line in chain(sample, rest) if line.strip() not in "[]"))
    if not isinstance(_json_line(sample[0]), dict):  # one document, which has to be read whole
        size = 0
        for line in rest:
            sample.append(line)
            if (size := size + len(line)) > MAX_LINE_BYTES:
                raise ValueError(f"is one JSON document of over {MAX_LINE_BYTES >> 20} MB; save it as JSON Lines")
        with contextlib.suppress(ValueError):
            entries = whole if isinstance(whole := orjson.loads("\n".join(sample).lstrip("\ufeff")), list) else [whole]
    rows = (_json_row(entry, wanted) for entry in entries)
    if (first := list(islice(rows, SAMPLE_ROWS))) and not any(is_link(row.link) for row in first):
        raise ValueError(f'looks like JSON, but has no object with a "{wanted or "url"}" key, one to a line')
    yield from chain(first, rows)


def _json_line(line: str) -> object:
    try:
        return orjson.loads(line.strip("\ufeff \t,"))
    except ValueError:
        return line


def _json_row(entry: object, wanted: str | None) -> Row:
    if isinstance(entry, dict):
        key = wanted or min(filter(is_header, entry), key=columns.header_rank, default=None)
        if isinstance(link := entry.get(key), str) and link.strip():
            return Row(link, {name: value for name, value in entry.items() if name != key} or None)
    return Row(entry if isinstance(entry, str) else orjson.dumps(entry).decode())


def _from_table(lines: Iterator[str], delimiter: str, wanted: str | None) -> Iterator[Row]:
    rows = _split(lines, delimiter)
    if not (sample := list(islice(rows, SAMPLE_ROWS))):
        return
    header_at, column = columns.find_column(sample, wanted)
    header = [columns.tidy(name) for name in sample[header_at]] if header_at >= 0 else []
    names = {at: name for at, name in enumerate(header) if name and header.index(name) == at}
    for row in chain(sample[header_at + 1 :], rows):
        others = {
            names.get(at) or f"column_{at + 1}": cell
            for at, cell in enumerate(row)
            if at != column and (cell or at in names)
        }
        # A row with something in it but no link is reported, not passed over.
        link = _link_in(row[column]) if column < len(row) else ""
        rest = " ".join(" ".join(row).split())
        if not link and len(row) == len(header) and is_link(rest):
            yield Row("", others)  # a file name or a page's address must not stand in for it
        elif (link := link or rest) and not is_header(link) and link != names.get(column):
            yield Row(link, others or None)


def _split(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """A stray quote must cost its own row, not swallow the rest; so the lines that it took are read again."""
    csv.field_size_limit(MAX_LINE_BYTES)
    lines, again, taken = iter(lines), deque[str](), list[str]()

    def source() -> Iterator[str]:
        while (
            len(taken) < _MOST_LINES_IN_A_ROW and (line := again.popleft() if again else next(lines, None)) is not None
        ):
            if taken or _has_content(line) or _is_tagged_row(line, delimiter):
                taken.append(line)
                yield line + "\n"

    while True:
        try:
            for row in csv.reader(source(), delimiter=delimiter, skipinitialspace=True, strict=True):
                taken.clear()
                yield row
            return
        except csv.Error:
            yield next(csv.reader(taken[:1], delimiter=delimiter, skipinitialspace=True))
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _is_tagged_row(line: str, delimiter: str) -> bool:
    """A caption may start with a hashtag. A link that was commented out starts the line."""
    first, *others = line.split(delimiter)
    return bool(re.match(r"#\w", first)) and not is_link(first[1:]) and any(map(STARTS_A_LINK.match, others))


def _delimiter(lines: list[str], wanted: str | None) -> str | None:
    """None for one link to a line: commas and semicolons are legal inside a link."""

    def heads(cell: str) -> bool:
        return is_header(cell) or columns.tidy(cell) == wanted

    for delimiter in sorted("\t,;|", key=lambda mark: -sum(mark in line for line in lines)):
        rows = [row for row in _split(lines, delimiter) if any(map(is_link, row)) or any(map(heads, row))]
        divided = [row for row in rows if len(row) > 1]
        if divided and any(map(heads, rows[0])) and len(rows[0]) > 1:
            return delimiter
        # With no header, the mark must be in most lines, and somewhere that it cannot be part of a link.
        if 2 * len(divided) > len(rows) and any(_is_divided(line, delimiter) for line in lines if line[0] != "{"):
            return delimiter
    return None


def _is_divided(line: str, delimiter: str) -> bool:
    first, found, rest = line.strip(" ").partition(delimiter)
    return bool(found) and (
        delimiter == "\t"
        or not is_link(first)
        or not rest.strip(delimiter)
        or '"' in line
        or " " in rest
        or bool(STARTS_A_LINK.match(rest))
    )
