"""How long a video or a recording lasts, or a recipe takes."""

import re

from imgspider.extract.fields.rules import Found, Rule, first, meta, microdata
from imgspider.extract.html.layout import Layout

_NUMBER = r"(\d{1,7}(?:[.,]\d+)?)"
# Templates forget the T, so "P45M" and "P5M30S" are minutes. "P1M" is a month.
_ISO = re.compile(
    rf"P(?:{_NUMBER}Y)?(?:(0*(?:1[0-2]|\d))M(?![\d.,]+S))?(?:{_NUMBER}W)?(?:{_NUMBER}D)?"
    rf"T?(?:{_NUMBER}H)?(?:{_NUMBER}M)?(?:{_NUMBER}S)?",
    re.I,
)
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,3}):(\d\d)")
_WORDS = re.compile(
    rf"{_NUMBER}\s*(?:(d(?:ays?)?)|(h(?:ours?|rs?|eures?|oras?)?|std|stunden?)|(m(?:in\w*|n)?)|(s(?:ec\w*)?))(?![a-z])",
    re.I,
)
_DAY = 86_400
_UNITS = (_DAY, 3600, 60, 1)
_ISO_UNITS = (365 * _DAY, 30 * _DAY, 7 * _DAY, *_UNITS)
# Up to the next label: "6 hours hrs 20 mins", where the first word of each pair is for screen readers.
_UNIT = r"(?:d|days?|h|hrs?|hours?|heures?|horas?|std|stunden?|m|mn|min[a-z]*|sec[a-z]*|and|et|und|y|e)"
_SPAN = rf"((?:\d{{1,4}} ?(?:{_UNIT}(?![a-z])[., ]{{0,2}}){{1,3}}){{1,3}})"
_TOTAL_TIME = re.compile(
    rf"(?:total(?: time)?|ready in|gesamtzeit|temps total|t(?:iempo|empo) totale?)\W{{0,3}}{_SPAN}", re.I
)


def parse_duration(text: str) -> int | None:
    """Seconds, from ISO 8601, a clock's 1:02:03, a plain number of seconds, or "1 hour 30 mins"."""
    text = text.strip()[:80]
    if found := _ISO.fullmatch(text.replace(" ", "")):
        parts = zip(found.groups(), _ISO_UNITS, strict=True)
        seconds = sum(float(part.replace(",", ".")) * unit for part, unit in parts if part)
    elif found := _CLOCK.match(text):
        seconds = sum(int(part) * unit for part, unit in zip(found.groups(), (3600, 60, 1), strict=True) if part)
    elif re.fullmatch(r"\d{1,7}(?:\.\d+)?", text):
        seconds = float(text)
    else:
        by_unit: dict[int, float] = {}
        for found in _WORDS.finditer(text):
            by_unit.setdefault(_UNITS[(found.lastindex or 2) - 2], float(found[1].replace(",", ".")))
        seconds = sum(unit * count for unit, count in by_unit.items())
    return round(seconds) or None


def _declared(types: str, key: str) -> Rule:
    def rule(page: Layout) -> str | None:
        data = page.document.linked_data
        nodes = [node for name in types.split() for node in data.of_type(name)][:3]
        nodes += [each for node in nodes for each in data.values(node, "associatedMedia") if isinstance(each, dict)]
        return next((str(value) for node in nodes for value in data.values(node, key) if value), None)

    return f"json-ld {key}", rule


def _sum_of_steps(page: Layout) -> str | None:
    steps = (_declared("Recipe", key)[1](page) or page.document.item(key.lower()) for key in ("prepTime", "cookTime"))
    return f"{sum(parse_duration(_in_minutes(step)) or 0 for step in steps if step)} s"


def _in_minutes(text: str) -> str:
    """A recipe's bare number is minutes."""
    return f"{text} min" if text.strip().isdecimal() else text


def _shown_total(page: Layout) -> str | None:
    body = page.document.tree.body
    found = _TOTAL_TIME.search(" ".join(body.text(separator=" ").split())) if body else None
    return found[1] if found else None


# A film's page declares its trailer too, so the work itself comes first.
RECORDING: tuple[Rule, ...] = (
    _declared("Movie Episode MusicRecording Audiobook", "duration"),
    _declared("PodcastEpisode", "timeRequired"),
    *map(meta, ("video:duration", "og:video:duration", "music:duration", "og:duration", "duration")),
    _declared("VideoObject AudioObject", "duration"),
    microdata("duration"),
)
RECIPE: tuple[Rule, ...] = (
    _declared("Recipe", "totalTime"),
    microdata("totalTime"),
    ("preparation and cooking time", _sum_of_steps),
    ("shown time", _shown_total),
)


def find_duration(page: Layout, *, of_recipe: bool) -> Found | None:
    def tidy(text: str) -> str | None:
        return str(seconds) if (seconds := parse_duration(_in_minutes(text) if of_recipe else text)) else None

    return first(page, RECIPE if of_recipe else RECORDING, tidy)
