"""Read a date as people and templates write it. What is ambiguous is left unknown."""

import re
from datetime import UTC, date, datetime, timedelta
from email.utils import parsedate_to_datetime

# The start of each month's name in English, German, French, Spanish, Italian, Portuguese, Dutch, the
# Nordic languages, Polish, Turkish and Russian.
_MONTH_STARTS = (
    "jan jän ene gen stycz ocak январ",
    "feb fév fev lut şubat феврал",
    "mar mär mrz maa mrt март",
    "apr avr abr kwie nisan апрел",
    "may mai mag mei maj мая май",
    "jun juin giu czerw haziran июн",
    "jul juil lug lip temmuz июл",
    "aug aoû aou ago sierp ağustos август",
    "sep set wrze eylül сентябр",
    "oct okt ott out paźdz ekim октябр",
    "nov listop kasım ноябр",
    "dec dez déc dic des grud aralık декабр",
)
_MONTHS = {start: number for number, starts in enumerate(_MONTH_STARTS, 1) for start in starts.split()}
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[^\W\d]{{0,7}}\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)"
_WRITTEN = tuple(
    re.compile(rf"(?<!\d){pattern}(?!\d)", re.I)
    for pattern in (
        rf"{_YEAR}\s?[-/.年년]\s?(?P<month>\d\d?)\s?[-/.月월]\s?{_DAY}",
        rf"(?<![^\W\d]){_MONTH}\s{_DAY}(?:st|nd|rd|th)?,?\s{_YEAR}",
        rf"{_DAY}(?:st|nd|rd|th|er|\.)?[\s-](?:de\s|of\s)?{_MONTH},?[\s-](?:de\s)?{_YEAR}",
        rf"{_DAY}\.\s?(?P<month>\d\d?)\.\s?{_YEAR}",
        r"(?<!\.)(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>[0-3]\d)(?=[,\s]+\|?\s*\d\d?:\d\d)",
        rf"(?P<first>\d\d?)[/-](?P<second>\d\d?)[/-]{_YEAR}",
    )
)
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
    found = [match for pattern in _WRITTEN if (match := pattern.search(text))]
    return _day(min(found, key=re.Match.start).groupdict(), language) if found else None


def date_in_url(url: str) -> str | None:
    found = _IN_URL.search(url.partition("?")[0])
    return _day(found.groupdict(), None) if found else None


def _day(parts: dict[str, str], language: str | None) -> str | None:
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        if first != second and max(first, second) <= 12 and language in (None, "en"):
            return None  # 01/02/2024 is January in one country and February in the next
        month, day = (first, second) if second > 12 or (first <= 12 and language == "en-US") else (second, first)
    else:
        month = int(parts["month"]) if parts.get("month") else _MONTHS.get(parts["name"].lower(), 0)
        day = int(parts["day"])
    try:
        return _if_plausible(date(int(("20" + parts["year"])[-4:]), month, day))
    except ValueError:
        return None


def _if_plausible(when: date) -> str | None:
    """Templates print 0001-01-01 or the Unix epoch for "no date"."""
    day = when.date() if isinstance(when, datetime) else when
    empty = day.year < 1600 or abs(day - date(1970, 1, 1)) <= timedelta(1)
    return None if empty or day > date.today() + timedelta(366) else when.isoformat()
