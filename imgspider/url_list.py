"""Read a file of links: plain text, CSV, TSV or JSON Lines, as spreadsheets and people save them."""

import csv
import io
import json
import re
import sys
from collections import Counter
from pathlib import Path

from imgspider.extract.text import to_text
from imgspider.reasons import SetupError

MAX_LIST_BYTES = 256 * 1024 * 1024

_HEADER = re.compile(
    r"(?:(?:page|web|site|seed|start|source|target|full|article)[\s_-]?)?(?:ur[li]|link|href|address)s?:?"
    r"|(?:web[\s_-]?)?(?:site|page)s?|domains?",
    re.I,
)
_LOOKS_LIKE_LINK = re.compile(
    r"""[\s\u200b\ufeff<("'“]*(?:[a-z][a-z0-9+.-]*://|(?:(?:[\w-]{1,63}\.){1,8}[^\W\d]{2,}|\d+(?:\.\d+){3}|localhost)(?:[/:?>]|\s*$))""",
    re.I,
)
_STARTS_A_LINK = re.compile(r"""\s*["<]?https?://""", re.I)
_HYPERLINK_FORMULA = re.compile(r'=HYPERLINK\("([^"]*)"', re.I)
# A header or a row of a "#" column, or the end of a quoted cell of several lines.
_TABLE_ROW = re.compile(r'#(?:\d*|[^"]*")[,;\t]')
_BULLET = re.compile(r"\s*(?:[-*•]|\d{1,6}[.)])\s+(?=\S)")
_BETWEEN_LINKS = re.compile(r"\s(?=https?://)", re.I)
_NOT_TEXT = {
    b"PK\x03\x04": "a spreadsheet or archive",
    b"\xd0\xcf\x11\xe0": "a spreadsheet",
    b"\x1f\x8b": "compressed",
    b"{\\rtf": "rich text",
    b"%PDF": "a PDF",
}
_SAMPLE_ROWS = 200


def read_links(name: str) -> list[str]:
    """Each entry as it was written; one that is no link becomes an `invalid_url` record later."""
    try:
        with sys.stdin.buffer if name == "-" else Path(name).expanduser().open("rb") as file:
            data = file.read(MAX_LIST_BYTES + 1)
    except OSError as error:
        raise SetupError(f"urls_file={name} cannot be read: {error.strerror}.") from None
    try:
        return parse_links(data)
    except (ValueError, csv.Error) as error:
        raise SetupError(f"urls_file={name} {error}.") from None


def parse_links(data: bytes) -> list[str]:
    if len(data) > MAX_LIST_BYTES:
        raise ValueError(f"is over {MAX_LIST_BYTES >> 20} MB; split it")
    for signature, what in _NOT_TEXT.items():
        if data.startswith(signature):
            raise ValueError(f"is {what}; save it as CSV or plain text")
    text = to_text(data).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    if "\0" in text:
        raise ValueError("is not text, or is UTF-16 without a byte order mark; save it as UTF-8")
    lines = [line for line in text.split("\n") if line.strip(" \t\xa0\ufeff\u200b") and not _is_comment(line)]
    start = lines[0].lstrip("\ufeff \t") if lines else ""
    links = _from_json(lines) if re.match(r'\{|\[\s*(?:["{]|$)', start) else _from_table(lines)
    if not links:
        raise ValueError("holds no links")
    return links


def _is_comment(line: str) -> bool:
    """Or the fence around a list pasted from a chat."""
    line = line.lstrip()
    return line.startswith(("// ", "```")) or (line.startswith("#") and not _TABLE_ROW.match(line))


def _from_json(lines: list[str]) -> list[str]:
    try:
        whole = json.loads("\n".join(lines))
        entries = whole if isinstance(whole, list) else [whole]
    except (ValueError, RecursionError):
        entries = [_json_line(line) for line in lines]
    links = [_link_in(entry) for entry in entries]
    if not any(_LOOKS_LIKE_LINK.match(link) for link in links):
        raise ValueError('looks like JSON, but has no object with a "url" key, one to a line')
    return links


def _json_line(line: str) -> object:
    try:
        return json.loads(line.strip("\ufeff \t,"))
    except (ValueError, RecursionError):
        return line


def _link_in(entry: object) -> str:
    if isinstance(entry, dict):
        keys = sorted((key for key in entry if _HEADER.fullmatch(key.strip())), key=_header_rank)
        if keys and isinstance(entry[keys[0]], str) and entry[keys[0]].strip():
            return str(entry[keys[0]])
    return entry if isinstance(entry, str) else json.dumps(entry, ensure_ascii=False)


def _header_rank(name: str) -> tuple[bool, bool]:
    name = name.strip().lower()
    return name not in ("url", "urls"), not re.search("ur[li]|link", name)


def _from_table(lines: list[str]) -> list[str]:
    if lines and (hint := re.fullmatch(r'"?sep=(.)"?[,;\s]*', lines[0])):
        delimiter: str | None = hint[1]
        lines = lines[1:]
    else:
        delimiter = _delimiter(lines[:_SAMPLE_ROWS])
    rows = _split(lines, delimiter)
    header_at, column = _find_column(rows[:_SAMPLE_ROWS])
    links = []
    for row in rows[header_at + 1 :]:
        cell = row[column].strip() if column < len(row) else ""
        if formula := _HYPERLINK_FORMULA.match(cell):
            cell = formula[1]
        # A row with something in it but no link is reported, not passed over.
        if (link := cell or " ".join(" ".join(row).split())) and not _HEADER.fullmatch(link):
            links.append(link)
    return links


def _split(lines: list[str], delimiter: str | None) -> list[list[str]]:
    if delimiter is None:
        return [[link] for line in lines for link in _in_line(line)]
    csv.field_size_limit(MAX_LIST_BYTES)
    try:
        return list(csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:  # a stray quote must cost its own row, not swallow the rest
        return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]


def _in_line(line: str) -> list[str]:
    """A line of a plain list, which may have a bullet, or several links."""
    if bullet := _BULLET.match(line):
        line = line[bullet.end() :]
    return _BETWEEN_LINKS.split(line.strip()) if _STARTS_A_LINK.match(line) else [line]


def _delimiter(lines: list[str]) -> str | None:
    """None for one link to a line: commas and semicolons are legal inside a link."""
    for delimiter in sorted("\t,;|", key=lambda mark: -sum(mark in line for line in lines)):
        rows = [row for row in _split(lines, delimiter) if any(map(_is_link, row)) or any(map(_is_header, row))]
        divided = [row for row in rows if len(row) > 1]
        if divided and any(map(_is_header, rows[0])) and len(rows[0]) > 1:
            return delimiter
        # With no header, the mark must be in most lines, and somewhere that it cannot be part of a link.
        if 2 * len(divided) > len(rows) and any(_is_divided(line, delimiter) for line in lines):
            return delimiter
    return None


def _is_divided(line: str, delimiter: str) -> bool:
    first, found, rest = line.strip(" ").partition(delimiter)
    return bool(found) and (
        delimiter == "\t"
        or not _is_link(first)
        or not rest.strip(delimiter)
        or '"' in line
        or " " in rest
        or bool(_STARTS_A_LINK.match(rest))
    )


def _is_link(cell: str) -> bool:
    return bool(_LOOKS_LIKE_LINK.match(cell) or _HYPERLINK_FORMULA.match(cell))


def _is_header(cell: str) -> bool:
    return bool(_HEADER.fullmatch(cell.strip(' \t\xa0"\ufeff')))


def _find_column(rows: list[list[str]]) -> tuple[int, int]:
    """The header's row (-1 for none) and the column of links."""
    counts = Counter(index for row in rows for index, cell in enumerate(row) if _is_link(cell))
    for at, row in enumerate(rows):
        if named := [index for index, cell in enumerate(row) if _is_header(cell) and (counts[index] or not counts)]:
            return at, min(named, key=lambda index: _header_rank(row[index]))
        if any(_STARTS_A_LINK.match(cell) for cell in row):
            break
    explicit = Counter(index for row in rows for index, cell in enumerate(row) if _STARTS_A_LINK.match(cell)) or counts
    ranked = explicit.most_common(2)
    if len(ranked) == 2 and 2 * ranked[1][1] > ranked[0][1]:
        first, second = sorted(index + 1 for index, _ in ranked)
        raise ValueError(f'has links in columns {first} and {second}; head the one to read with "url"')
    column = ranked[0][0] if ranked else 0
    first_link = next((at for at, row in enumerate(rows) if column < len(row) and _is_link(row[column])), 0)
    # In a table, what stands above the first link is its title and header, whatever their language.
    return (first_link - 1 if len(rows) > first_link and len(rows[first_link]) > 1 else -1), column
