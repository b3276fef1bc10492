"""Which column of a list holds its links."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

_HEADER = re.compile(
    r"(?:(?:page|web|site|seed|start|source|target|full|article|image|img|photo)[\s_-]?)?(?:ur[li]|link|href|address)s?:?"
    r"|(?:web[\s_-]?)?(?:site|page)s?|domains?",
    re.I,
)
_LOOKS_LIKE_LINK = re.compile(
    r"""[\s\u200b\ufeff<("'“]*(?:[a-z][a-z0-9+.-]*://|(?:(?:[\w-]{1,63}\.){1,8}[^\W\d]{2,}|\d+(?:\.\d+){3}|localhost)(?:[/:?>]|\s*$))""",
    re.I,
)
STARTS_A_LINK = re.compile(r"""\s*["<]?https?://""", re.I)
HYPERLINK_FORMULA = re.compile(r'=HYPERLINK\("([^"]*)"', re.I)
_BETWEEN_LINKS = re.compile(r"""(?<![,;|\s'"])['"]?[,;|\s]++['"]?(?=https?://)""", re.I)
SAMPLE_ROWS = 200

# Is told the rest of a sentence that starts with the file's name.
Warn = Callable[[str], None]


class Row(NamedTuple):
    link: str
    input: dict[str, Any] | None = None  # the other columns


def is_link(cell: str) -> bool:
    return bool(_LOOKS_LIKE_LINK.match(cell) or HYPERLINK_FORMULA.match(cell))


def link_in(cell: str) -> str:
    return formula[1] if (formula := HYPERLINK_FORMULA.match(cell := cell.strip())) else cell


def links_in_cell(cell: str) -> list[str]:
    """A shop's export lists a product's photos in one cell. An address that holds others in its query stays whole."""
    if cell.count("://") < 2 or not (
        STARTS_A_LINK.match(inner := cell.strip(" []{}'\"")) and _BETWEEN_LINKS.search(inner)
    ):
        return [cell]
    links = [link.rstrip(",;|") for link in _BETWEEN_LINKS.split(inner)]
    return [cell] if links[0].count("://") > 1 and not re.search(r"\s", inner) else list(dict.fromkeys(links))


def tidy(name: str) -> str:
    return name.strip(' \t\xa0"\ufeff')


def is_header(cell: str) -> bool:
    return len(cell) < 40 and bool(_HEADER.fullmatch(tidy(cell)))


def header_rank(name: str) -> tuple[bool, bool, bool]:
    """Beside a page's address, a picture's is one of the other columns."""
    name = tidy(name).lower()
    return name not in ("url", "urls"), name.startswith(("im", "photo")), not re.search("ur[li]|link", name)


def named_column(names: Sequence[str], wanted: str) -> int | None:
    alike = (at for at, name in enumerate(names) if tidy(name).casefold() == wanted.casefold())
    return names.index(wanted) if wanted in names else next(alike, None)


def no_such_column(wanted: str, names: Sequence[str]) -> ValueError:
    return ValueError(f"has no column {wanted!r}; it has {', '.join(repr(name[:40]) for name in names[:30])}")


def find_column(rows: Sequence[Sequence[str]], wanted: str | None) -> tuple[int, int]:
    """The header's row (-1 for none) and the column of links."""
    if wanted:
        for at, row in enumerate(rows):
            if (column := named_column(row, wanted)) is not None:
                return at, column
        raise no_such_column(wanted, rows[0])
    counts = Counter(index for row in rows for index, cell in enumerate(row) if is_link(cell))
    for at, row in enumerate(rows):
        if named := [index for index, cell in enumerate(row) if is_header(cell) and (counts[index] or not counts)]:
            return at, min(named, key=lambda index: header_rank(row[index]))
        if any(STARTS_A_LINK.match(cell) for cell in row):
            break
    explicit = Counter(index for row in rows for index, cell in enumerate(row) if STARTS_A_LINK.match(cell)) or counts
    ranked = explicit.most_common(2)
    if len(ranked) == 2 and 2 * ranked[1][1] > ranked[0][1]:
        first, second = sorted(index + 1 for index, _ in ranked)
        raise ValueError(f"has links in columns {first} and {second}; name the one to read with -a url_column")
    column = ranked[0][0] if ranked else 0
    first_link = next((at for at, row in enumerate(rows) if column < len(row) and is_link(row[column])), 0)
    # In a table, what stands above the first link is its title and header, whatever their language.
    return (first_link - 1 if len(rows) > first_link and len(rows[first_link]) > 1 else -1), column
