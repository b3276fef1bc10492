"""Read a date as people and templates write it. What is ambiguous is left unknown.

htmldate and dateparser were both less often right on labelled pages, and dateparser costs twelve times as much.
"""

import re
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime

from imgspider.extract.fields.cldr import month_number, weekday_number

# Not \w, which leaves out the vowel signs of Indian scripts.
_WORD = r"[^\W\d_][^\s\d,.:;/()|-]{1,20}+"
_MONTH = rf"(?P<name>{_WORD})\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)"
_WRITTEN = tuple(
    re.compile(rf"(?<!\d){pattern}(?!\d)", re.I)
    for pattern in (
        rf"{_YEAR}\s?[-/.年년]\s?(?P<month>\d\d?)\s?[-/.月월]\s?{_DAY}",
        rf"(?<![^\W\d]){_MONTH}\s{_DAY}(?:st|nd|rd|th)?,?\s{_YEAR}",
        rf"{_DAY}(?:st|nd|rd|th|er|º|\.)?[\s-](?:de\s|of\s)?{_MONTH}[,،]?[\s-](?:del?\s)?{_YEAR}",
        rf"{_YEAR}(?:\.|\sm\.)\s{_MONTH}\s{_DAY}",  # Hungarian and Lithuanian
        rf"{_YEAR}\.\sgada\s{_DAY}\.\s{_MONTH}",  # Latvian
        rf"{_DAY}\s(?:tháng|thg)\s(?P<month>\d\d?),?\s(?:năm\s)?{_YEAR}",  # Vietnamese
        rf"{_DAY}\.\s?(?P<month>\d\d?)\.\s?{_YEAR}",
        r"(?<!\.)(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>[0-3]\d)(?=[,\s]+\|?\s*\d\d?:\d\d)",
        rf"(?P<first>\d\d?)[/-](?P<second>\d\d?)[/-]{_YEAR}",
    )
)
_LAST_WORD = re.compile(rf"(?<![^\W\d])({_WORD})\.?,?\s$")
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
_IN_URL = re.compile(rf"[/_-]{_YEAR}([/-]?)(?:(?P<month>[01]\d)|(?P<name>[a-z]{{3}}))\2(?P<day>[0-3]\d)(?=[/_.-]|$)")
_ISO = re.compile(r"\d{4}-?\d\d-?\d\d(?P<time>[T ]?\d\d:?\d\d.*)?")


def parse_date(text: str, language: str | None = None) -> str | None:
    """ISO 8601: a day, or a moment where the text gives one."""
    text = text.strip()[:200]
    try:
        if re.fullmatch(r"1\d{9}(?:\d{3})?", text):
            return _if_plausible(datetime.fromtimestamp(int(text[:10]), UTC))
        if iso := _ISO.fullmatch(text):
            moment = datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$", "Z", text)).replace(microsecond=0)
            return _if_plausible(moment if iso["time"] else moment.date())
        if re.fullmatch(r"\w{3}, \d\d? \w{3} \d{4} [\d:]+ (?:[-+]\d{4}|[A-Z]{1,3})", text):
            return _if_plausible(parsedate_to_datetime(text))
    except ValueError:
        pass
    text = text if text.isascii() else _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    found = [match for pattern in _WRITTEN for match in pattern.finditer(text)] if re.search(r"\d\d", text) else []
    dated = (match for match in sorted(found, key=re.Match.start) if _month(match, language) is not None)
    return _day(first, language) if (first := next(dated, None)) else None


def date_in_url(url: str) -> str | None:
    found = _IN_URL.search(url.partition("?")[0])
    return _day(found, None) if found else None


def _month(found: re.Match[str], language: str | None) -> int | None:
    """None where the word in its place is no month; 0 where either of two numbers may be it."""
    parts = found.groupdict()
    return month_number(parts["name"], language) if parts.get("name") else int(parts.get("month") or 0)


def _day(found: re.Match[str], language: str | None) -> str | None:
    year = int(("20" + found["year"])[-4:])
    if "first" in found.groupdict():
        day = _either_way(found, year, language)
    else:
        day = _date(year, _month(found, language) or 0, int(found["day"]))
    return _if_plausible(day) if day else None


def _either_way(found: re.Match[str], year: int, language: str | None) -> date | None:
    """01/02/2024 is January in one country and February in the next. A weekday says more than the language does."""
    first, second = int(found["first"]), int(found["second"])
    month_first, day_first = _date(year, first, second), _date(year, second, first)
    if not (month_first and day_first) or first == second:
        return month_first or day_first
    before = _LAST_WORD.search(found.string, 0, found.start())
    weekday = weekday_number(before[1], language) if before else None
    if len(agreeing := [day for day in (month_first, day_first) if day.weekday() == weekday]) == 1:
        return agreeing[0]
    return None if language in (None, "en") else month_first if language == "en-US" else day_first


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def _if_plausible(when: date) -> str | None:
    """Templates print 0001-01-01 or the Unix epoch for "no date"."""
    day = when.date() if isinstance(when, datetime) else when
    empty = day.year < 1600 or abs(day - date(1970, 1, 1)) <= timedelta(1)
    return None if empty or day > date.today() + timedelta(366) else when.isoformat()
