"""The rows of JSON Lines, of an array, or of the one list of links in an object."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import orjson

from imgspider.seeds.lists import columns
from imgspider.seeds.lists.columns import SAMPLE_ROWS, STARTS_A_LINK, Row, is_header, is_link
from imgspider.storage.text_lines import is_blank, is_remark, whole_text

_LONG_NUMBER = re.compile(r"\d{19}")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def json_rows(lines: Iterator[str], wanted: str | None) -> Iterator[Row]:
    lines = (line for line in lines if not (is_blank(line) or is_remark(line)))
    first = next(lines)
    entries: Iterable[object]
    if isinstance(parsed(first), dict):
        entries = map(parsed, (line for line in chain([first], lines) if line.strip() not in "[]"))
    elif isinstance(whole := parsed(text := whole_text(chain([first], lines), "JSON")), str):
        entries = map(parsed, (line for line in text.split("\n") if line.strip() not in "[]"))
    else:
        entries = whole if isinstance(whole, list) else [whole]
    sample = list(islice(entries := iter(entries), SAMPLE_ROWS))
    if len(sample) == 1 and (listed := _listed_in(sample[0], wanted)):
        sample = list(islice(entries := iter(listed), SAMPLE_ROWS))
    key = wanted or _unnamed_key(sample)
    if sample and not any(is_link(json_row(entry, key).link) for entry in sample):
        raise ValueError(f'looks like JSON, but has no object with a "{wanted or "url"}" key, one to a line')
    yield from (json_row(entry, key) for entry in chain(sample, entries))


def parsed(text: str) -> object:
    """The text itself where it is no JSON."""
    line = text.strip("\ufeff \t\n,")
    try:
        return _leniently(line) if _LONG_NUMBER.search(line) else orjson.loads(line)
    except ValueError:
        try:
            return _leniently(line)
        except (ValueError, RecursionError):
            return text


def _leniently(text: str) -> object:
    """As Python writes it. A record holds no NaN, no half of a character and no number of over 64 bits."""
    value = json.loads(
        text,
        strict=False,
        parse_constant=lambda _: None,
        parse_int=lambda digits: int(digits) if len(digits) < 22 and -(2**63) <= int(digits) < 2**64 else digits,
    )
    return orjson.loads(_LONE_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))


def json_row(entry: object, wanted: str | None) -> Row:
    if isinstance(entry, dict):
        named = (name for name in filter(is_header, entry) if _as_cell(entry[name]))
        key = wanted or min(named, key=columns.header_rank, default=None)
        if (link := _as_cell(entry.get(key))).strip():
            return Row(link, {name: value for name, value in entry.items() if name != key} or None)
    return Row(entry if isinstance(entry, str) else orjson.dumps(entry).decode())


def _as_cell(value: object) -> str:
    is_a_list_of_links = isinstance(value, list) and all(
        isinstance(each, str) and STARTS_A_LINK.match(each) for each in value
    )
    return (
        " ".join(value) if isinstance(value, list) and is_a_list_of_links else value if isinstance(value, str) else ""
    )


def _listed_in(entry: object, wanted: str | None) -> list[object] | None:
    """`{"images": […]}`, as an API answers. COCO's files list the addresses of their licences too."""
    if not isinstance(entry, dict) or ((row := json_row(entry, wanted)).link in entry.values() and is_link(row.link)):
        return None
    lists = {
        name: value
        for name, value in entry.items()
        if isinstance(value, list) and not name.startswith("licen") and any(map(_has_a_link, value[:SAMPLE_ROWS]))
    }
    if len(lists) > 1:
        raise ValueError(f"has links in the lists {' and '.join(map(repr, lists))}; save one of them by itself")
    inner = (_listed_in(value, wanted) for value in entry.values() if isinstance(value, dict))
    return next(iter(lists.values()), None) or next(filter(None, inner), None)


def _has_a_link(entry: object) -> bool:
    values = entry.values() if isinstance(entry, dict) else [entry]
    return any(isinstance(value, str) and STARTS_A_LINK.match(value) for value in values)


def _unnamed_key(sample: Sequence[object]) -> str | None:
    """The one key that holds links, where none is named like a column of them."""
    entries = [entry for entry in sample if isinstance(entry, dict)]
    if any(is_link(json_row(entry, None).link) for entry in sample):
        return None
    keys = {
        name: None
        for entry in entries
        for name, value in entry.items()
        if isinstance(value, str) and _has_a_link(value)
    }
    if len(keys) > 1:
        raise ValueError(f"has links under {' and '.join(map(repr, keys))}; name the one to read with -a url_column")
    return next(iter(keys), None)
