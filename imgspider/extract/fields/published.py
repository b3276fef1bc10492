"""When the page was first published."""

import re
from datetime import date, timedelta
from itertools import islice

from imgspider.extract.fields.authors import is_a_work
from imgspider.extract.fields.dates import date_in_url, parse_date
from imgspider.extract.fields.rules import Found, Rule, first, json_ld, meta, microdata
from imgspider.extract.fields.threads import started_at
from imgspider.extract.html.document import text_of
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.regions import OFF_TOPIC, Region, label_of
from imgspider.extract.html.text import SEPARATOR

_DATE_ELEMENTS = (
    "time, [datetime], [class*=date i], [class*=time i], [class*=publish i], [class*=posted i], [class*=byline i], "
    "[class*=meta i], [id*=date i], .submitted"
)
_PUBLISHED_NAME = re.compile(r"pub(?:lish|licat)?\w*[-_.:]?(?:date|time|at)|date[-_.]?(?:pub|creat)|(?:^|[.:_-])date$")
_CHANGED = re.compile(r"update|modif|aktualis|edited", re.I)
_OTHER_OCCASION = re.compile(
    r"(?:\w+ )?(?:joined|registered|since|until|expires?|deadline|born|starts|ends|format)\b", re.I
)
_MONTH_IN_ADDRESS = re.compile(r"/((?:19|20)\d\d)/([01]\d)/[^/?]*[^\W\d]")
_SITE_BAR = re.compile(r"(?<![\w-])(?:site[-_]?)?header|masthead|top[-_]?bar|today|clock", re.I)
_ELSEWHERE = OFF_TOPIC & ~Region.SIDEBAR | Region.CAPTION
_OTHER_PAGES = Region.NAVIGATION | Region.SIDEBAR | Region.TEASER | Region.COMMENTS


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


def _in_month_of_address(page: Layout) -> str | None:
    """Many blogs put the year and the month in a post's address. The first such day that the page shows is its own."""
    month = _MONTH_IN_ADDRESS.search(page.document.url)
    if not (month and page.is_credited):
        return None
    year = month[1]
    lines = page.texts_outside(_OTHER_PAGES, lambda line: year[2:] in line and len(line) < 200)
    days = (parse_date(re.sub(rf"(\d\.\d\d?\.){year[2:]}\b", rf"\g<1>{year}", line)) for line in islice(lines, 200))
    return next((day for day in days if day and day.startswith(f"{year}-{month[2]}")), None)


def _dateline(page: Layout) -> str | None:
    """A date alone above the headline, at the end of the title, or in brackets before the story's first word."""
    if not (page.is_credited and page.headline and page.paragraphs):
        return None
    above = page.headline.prev
    while above and not above.text().strip():
        above = above.prev
    if above and above.is_element_node and _SITE_BAR.search(label_of(above.attributes)):
        above = None  # it shows today's date
    opening = re.match(r"\s*\(([^)]{8,24})\)", page.main_paragraphs[0].text())
    parts = SEPARATOR.split(page.document.title or "")
    texts = above and text_of(above), opening and opening[1], parts[-1] if len(parts) > 2 else None
    short = (text for text in texts if text and len(text) <= 30)
    return next((text for text in short if _is_past(parse_date(text, page.language))), None)


PUBLISHED: tuple[Rule, ...] = (
    json_ld("datePublished"),
    meta("article:published_time"),
    microdata("datePublished"),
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
    ("url and visible date", _in_month_of_address),
    ("visible date", _dateline),
)


def find_published(page: Layout) -> Found | None:
    if page.page_type in ("home", "listing", "profile") or (page.page_type == "product" and not is_a_work(page)):
        return None
    rules = (
        (*PUBLISHED[:3], json_ld("dateCreated"), ("first post", started_at), *PUBLISHED[3:])
        if page.page_type == "discussion"
        else PUBLISHED
    )
    if page.page_type == "event":  # a date in its address or its tags is when it takes place
        rules = PUBLISHED[:2]
    return first(page, rules, lambda text: parse_date(text, page.language))
