"""Decide from its start what form a text file has, and hand it to that form's reader."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from imgspider.seeds.lists.columns import SAMPLE_ROWS, Row, Warn
from imgspider.seeds.lists.json_rows import json_rows
from imgspider.seeds.lists.plain import html_rows, plain_rows
from imgspider.seeds.lists.table import find_table, may_be_a_row
from imgspider.storage.text_lines import is_blank, is_remark, lines_of

_JSON = re.compile(r'\{|\[\s*(?:["{]|$)')
_HTML = re.compile(r"<(?:!doctype|!--|html|meta|dl|ul|ol|table|a\s)", re.I)
_MOST_SAMPLE_LINES = 100_000


def text_rows(file: IO[bytes], wanted: str | None, warn: Warn) -> Iterator[Row]:
    """Raises ValueError."""
    lines, head, sample = lines_of(file), [], []
    for line in lines:
        head.append(line)
        sample += [line] * (not is_blank(line) and (not is_remark(line) or may_be_a_row(line)))
        if len(sample) >= SAMPLE_ROWS or (sample and len(head) >= _MOST_SAMPLE_LINES):
            break
    if not sample:
        return
    start = sample[0].lstrip("\ufeff \t")
    # A caption can start like either.
    is_markup = not re.search(r"[^\s:]\t *https?://", start)
    if is_markup and _JSON.match(start):
        yield from json_rows(chain(head, lines), wanted)
    elif is_markup and _HTML.match(start):
        yield from html_rows(chain(head, lines))
    elif table := find_table(head, sample, wanted):
        yield from table.rows(chain(head, lines), warn)
    else:
        yield from plain_rows(chain(head, lines), wanted)
