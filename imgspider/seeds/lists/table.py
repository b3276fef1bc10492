"""The rows of a CSV or TSV file. Its delimiter, its quoting and its header are decided once, from its start."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from imgspider.seeds.lists import columns
from imgspider.seeds.lists.columns import STARTS_A_LINK, Row, Warn, is_header, is_link, link_in
from imgspider.storage.text_lines import MAX_LINE_BYTES, is_blank, is_remark

_SEPARATOR_HINT = re.compile(r'\ufeff?"?sep=(.)"?[,;\s]*')
# The header or a row of a "#" column; or a caption, and then a link.
_ROW_LIKE_A_REMARK = re.compile(r'#\d*[,;\t]|(?!\W*https?://).*[,;\t|] *"?https?://')
# After this many lines that are rows by themselves, a quote that is still open was part of a caption.
_PROOF_OF_A_STRAY = 3


def may_be_a_row(remark: str) -> bool:
    return bool(_ROW_LIKE_A_REMARK.match(remark))


@dataclass(frozen=True, slots=True)
class Table:
    delimiter: str
    # False where the writer quoted nothing, so that a quote is what the caption says.
    is_quoted: bool = True
    # Known once the start has been read.
    width: int = 0
    link_column: int | None = None
    header: tuple[str, ...] = ()
    header_at: int = -1

    def rows(self, lines: Iterable[str], warn: Warn) -> Iterator[Row]:
        records, header, column = self.records(lines), self.header, self.link_column
        assert column is not None
        for title in list(islice(records, self.header_at + 1))[:-1]:
            if text := " ".join(" ".join(title).split()):
                warn(f"has a line above its header, which is left out: {text[:100]!r}")
        names = {at: name for at, name in enumerate(header) if name and header.index(name) == at}
        for row in records:
            others = {
                names.get(at) or f"column_{at + 1}": cell
                for at, cell in enumerate(row)
                if at != column and (cell or at in names)
            }
            link = link_in(row[column]) if column < len(row) else ""
            # A row with something in it but no link is reported, not passed over.
            rest = "" if link else " ".join(" ".join(row).split())
            if len(row) == len(header) and is_link(rest):
                yield Row("", others)  # a file name or a page's address must not stand in for it
            elif (link or rest) and columns.tidy(link) != names.get(column):  # files that were joined repeat the header
                yield Row(link or rest, others or None)

    def records(self, lines: Iterable[str]) -> Iterator[list[str]]:
        csv.field_size_limit(MAX_LINE_BYTES)
        lines, again = iter(lines), deque[str]()
        while (line := again.popleft() if again else next(lines, None)) is not None:
            if is_blank(line) or _SEPARATOR_HINT.fullmatch(line) or (is_remark(line) and not may_be_a_row(line)):
                continue
            taken = [line]
            if '"' not in line or (row := self._quoted(taken, again, lines)) is None:
                row = self._as_written(line)
                again.extendleft(reversed(taken[1:]))
            yield row

    def _quoted(self, taken: list[str], again: deque[str], lines: Iterator[str]) -> list[str] | None:
        """None where a quote is not the file's but a caption's. The lines that a cell spans are added to `taken`."""
        whole_rows = 0

        def cell_lines() -> Iterator[str]:
            nonlocal whole_rows
            yield taken[0] + "\n"
            while (
                whole_rows < _PROOF_OF_A_STRAY and (line := again.popleft() if again else next(lines, None)) is not None
            ):
                taken.append(line)
                whole_rows += self._is_a_row(line)
                yield line + "\n"

        try:
            row = next(csv.reader(cell_lines(), delimiter=self.delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            return None
        if len(taken) == 1:
            return row if self.is_quoted or self._needs_quotes(row) else None
        # A second line that starts with a link and has a comma is ordinary prose. One with a tab is not.
        least = max(1 if self.delimiter == "\t" else 2, sum(not is_blank(line) for line in taken[1:]) / 2)
        is_stray = self._is_a_row(taken[0]) and whole_rows >= least
        return None if is_stray or whole_rows >= _PROOF_OF_A_STRAY else row

    def _as_written(self, line: str) -> list[str]:
        cells = [cell.lstrip(" ") for cell in line.split(self.delimiter)]
        if '"' in line and self.is_quoted and len(cells) > self.width:  # some of its quotes may hold a delimiter
            unquoted = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True))
            return unquoted if len(unquoted) >= max(2, self.width) else cells
        return cells

    def _is_a_row(self, line: str) -> bool:
        """By itself, whatever its quotes."""
        cells = line.split(self.delimiter)
        links = cells if self.link_column is None else cells[self.link_column : self.link_column + 1]
        return len(cells) >= max(2, self.width) and any(is_link(cell) and " " not in cell.strip() for cell in links)

    def _needs_quotes(self, row: Sequence[str]) -> bool:
        return any(mark in cell for cell in row for mark in (self.delimiter, '"', "\n"))


def find_table(head: list[str], sample: list[str], wanted: str | None) -> Table | None:
    """None for one link to a line. `sample` are those of the first lines that are no comment."""
    hint = _SEPARATOR_HINT.fullmatch(sample[0])
    if not (delimiter := hint[1] if hint else _delimiter(sample, wanted)):
        return None
    if not (records := list((table := Table(delimiter)).records(head))):
        return None
    header_at, column = columns.find_column(records, wanted)
    header = tuple(map(columns.tidy, records[header_at])) if header_at >= 0 else ()
    ((usual_width, _),) = Counter(map(len, records[header_at + 1 :] or records)).most_common(1)
    is_quoted = delimiter != "\t" or _quotes_its_tabs(sample, header)
    return replace(
        table,
        is_quoted=is_quoted,
        width=len(header) or usual_width,
        link_column=column,
        header=header,
        header_at=header_at,
    )


def _quotes_its_tabs(sample: list[str], header: tuple[str, ...]) -> bool:
    """R quotes every text, and a spreadsheet each that has a comma. Most writers of TSV quote nothing."""
    cells = [cell for line in sample for cell in line.split("\t")]
    quoted = [cell[1:-1] for cell in cells if len(cell) > 1 and cell[0] == cell[-1] == '"']
    if any(cell in header or STARTS_A_LINK.match(cell) for cell in quoted if cell):
        return True
    has_strays = any('"' in cell and not cell[0] == cell[-1] == '"' for cell in cells)
    has_bare_commas = any("," in cell and '"' not in cell for cell in cells)
    return bool(quoted) and not has_strays and not has_bare_commas and all(re.search('[,;"]', cell) for cell in quoted)


def _delimiter(lines: list[str], wanted: str | None) -> str | None:
    """Commas and semicolons are legal inside a link, and common in a caption."""

    def heads(cell: str) -> bool:
        return is_header(cell) or columns.tidy(cell) == wanted

    def is_json(line: str) -> bool:
        return line[0] == "{" and line.rstrip(", ")[-1] == "}"

    for delimiter in sorted("\t,;|", key=lambda mark: -sum(mark in line for line in lines)):
        rows = [row for row in Table(delimiter).records(lines) if any(map(is_link, row)) or any(map(heads, row))]
        divided = [row for row in rows if len(row) > 1]
        if divided and any(map(heads, rows[0])) and len(rows[0]) > 1:
            return delimiter
        # With no header, the mark must be in most lines, and somewhere that it cannot be part of a link.
        if 2 * len(divided) > len(rows) and any(_is_divided(line, delimiter) for line in lines if not is_json(line)):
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
