"""When the page was first published."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from imgspider.extract.fields.authors import has_an_author
from imgspider.extract.fields.dates import date_in_url, parse_date
from imgspider.extract.fields.rules import Found, Rule, first, json_ld, meta, microdata
from imgspider.extract.fields.threads import started_at
from imgspider.extract.html.document import text_of
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.regions import OFF_TOPIC, Region, label_of

_DATE_ELEMENTS = (
    "time, [datetime], [class*=date i], [class*=time i], [class*=publish i], [class*=posted i], [class*=byline i], "
    "[class*=meta i], [id*=date i], .submitted"
)
_PUBLISHED_NAME = re.compile(r"pub(?:lish|licat)?\w*[-_.:]?(?:date|time|at)|date[-_.]?(?:pub|creat)|(?:^|[.:_-])date$")
_CHANGED = re.compile(r"update|modif|aktualis|edited", re.I)
_OTHER_OCCASION = re.compile(
    r"(?:\w+ )?(?:joined|registered|since|until|expires?|deadline|born|starts|ends|format)\b", re.I
)
_ELSEWHERE = OFF_TOPIC & ~Region.SIDEBAR | Region.CAPTION


def _other_meta(page: Layout) -> str | None:
    names = ((name, value) for name, value in page.document.meta_tags if _PUBLISHED_NAME.search(name))
    return next((value for name, value in names if not _CHANGED.search(name) and parse_date(value)), None)


def _some_reading(page: Layout, text: str) -> str:
    """Even of a date that is ambiguous; empty where it is none."""
    return parse_date(text, page.language) or parse_date(text, "en-US") or ""


def _is_past(day: str | None) -> bool:
    """A delivery date or an opening night lies ahead. Tomorrow may be today, further east."""
    return (day or "9") < str(date.today() + timedelta(2))


def _shown(page: Layout) -> str | None:
    """The dated element nearest to the headline; a date of change only where there is no other."""
    found = []
    for node in page.near_headline(_DATE_ELEMENTS)[:80] if page.is_credited else ():
        if not page.may_credit(node, _ELSEWHERE):
            continue
        shown = text_of(node)
        texts = node.attrs.get("datetime"), node.attrs.get("title"), shown if len(shown) < 160 else None
        if (
            text := next((text for text in texts if text and _is_past(_some_reading(page, text))), None)
        ) and not _OTHER_OCCASION.match(shown):
            distance = page.spot(node).distance
            changed = bool(_CHANGED.search(label_of(node.attributes)) or _CHANGED.match(shown))
            found.append(((99 if distance is None else distance) + 2 * changed, node.tag != "time", text))
    if in_url := date_in_url(page.document.url):
        found = [each for each in found if _some_reading(page, each[2]).startswith(in_url)]
    if not found:
        return None
    distance, _, text = min(found, key=lambda each: each[:2])
    # Many dates equally far from the headline belong to a list of other pages.
    return text if len({parse_date(each[2], page.language) for each in found if each[0] == distance}) <= 3 else None


def _under_headline(page: Layout) -> str | None:
    """Only a short line: a date inside a sentence is what the page is about."""
    lines = page.lines_under_headline
    days = {line: parse_date(line, page.language) for line in lines if len(line) <= 70}
    dated = [line for line, day in days.items() if _is_past(day) and not _OTHER_OCCASION.match(line)]
    if not 0 < len({days[line] for line in dated}) <= 4:
        return None
    # On a form or a landing page, a date further down is today's or another page's.
    return dated[0] if lines.index(dated[0]) < 12 or page.is_content else None


def _of_discussions(source: str, rule: Callable[[Layout], str | None]) -> Rule:
    return source, lambda page: rule(page) if page.page_type == "discussion" else None


# These name the day of publication outright. Any other date on an event's page is when it takes place.
STATED: tuple[Rule, ...] = (
    json_ld("datePublished"),
    meta("article:published_time"),
)
INFERRED: tuple[Rule, ...] = (
    microdata("datePublished"),
    _of_discussions(*json_ld("dateCreated")),
    _of_discussions("first post", started_at),
    ("meta date", _other_meta),
    json_ld("dateCreated"),
    json_ld("uploadDate"),
    microdata("uploadDate"),
    microdata("dateCreated"),
    meta("dcterms.created"),
    meta("dc.date.issued"),
    ("visible date", _shown),
    ("url", lambda page: date_in_url(page.document.url)),
    ("visible date", _under_headline),
)


def find_published(page: Layout) -> Found | None:
    if not has_an_author(page):
        return None
    rules = STATED if page.page_type == "event" else STATED + INFERRED
    return first(page, rules, lambda text: parse_date(text, page.language))
