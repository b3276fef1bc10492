"""Names of months, weekdays and places, from Unicode's CLDR through Babel. Each is loaded when it is first needed."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from babel import Locale

# Tried where a page does not state its language, or states its template's.
_WEB_LANGUAGES = """de fr es pt it nl ru pl tr cs sk uk sv da no fi hu ro el bg hr sl sr lt lv et ca id vi ar he hi"""
_NOT_LETTERS = re.compile(r"^(?:de |d['’])|[\u0300-\u036f.׳]")


def month_number(name: str, language: str | None) -> int | None:
    """None also where languages disagree: "listopada" is October in Croatia and November in Poland."""
    return _number("months", name, language)


def weekday_number(name: str, language: str | None) -> int | None:
    """Monday is 0."""
    return _number("days", name, language)


@lru_cache(maxsize=1024)
def _number(field: str, name: str, language: str | None) -> int | None:
    name, own = _plain(name), (language or "en").partition("-")[0]
    for languages in ([own], ["en"], _WEB_LANGUAGES.split()):
        known = [pair for each in languages for pair in _names(field, each)]
        # Hebrew glues "in" to a month, and people cut a name wherever they like.
        found = {number for each, number in known if each in (name, name.removeprefix("ב"))}
        if found := found or {number for each, number in known if len(name) > 2 and each.startswith(name)}:
            return found.pop() if len(found) == 1 else None
    return None


@cache
def _names(field: str, language: str) -> frozenset[tuple[str, int]]:
    by_context = getattr(locale, field) if (locale := _locale(language)) else {}
    tables = (names for widths in by_context.values() for width, names in widths.items() if width != "narrow")
    return frozenset((_plain(name), number) for names in tables for number, name in names.items())


def is_place(name: str, language: str | None) -> bool:
    """A country, or a city that a time zone is named after."""
    return _plain(name) in _places((language or "en").partition("-")[0])


@lru_cache(maxsize=16)
def _places(language: str) -> frozenset[str]:
    from babel.core import get_global

    names = [zone.rpartition("/")[2].replace("_", " ") for zone in get_global("zone_territories") if "/" in zone]
    for locale in filter(None, map(_locale, {language, "en"})):
        names += [*locale.territories.values(), *(zone.get("city", "") for zone in locale.time_zones.values())]
    return frozenset(map(_plain, names))


def _locale(language: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    try:
        return Locale(language)
    except (UnknownLocaleError, ValueError):
        return None


def _plain(name: str) -> str:
    return _NOT_LETTERS.sub("", unicodedata.normalize("NFD", name.casefold())).replace("ı", "i")
