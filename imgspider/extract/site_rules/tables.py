"""The TOML format of site rules, and which rule holds for an address."""

import difflib
import hashlib
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from imgspider.extract.site_rules.rule import TEXT_FIELDS, Selector, SiteRule, compiled
from imgspider.urls.parsing import InvalidUrlError, domain_in, host_of, hostname_of

# By domain, the keys that were given.
Tables = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class SiteRules:
    own: Tables = field(default_factory=dict)

    def of(self, url: str | None) -> SiteRule | None:
        """The user's table for the longest domain that the address is in, laid over the bundled one."""
        if not (url and url.startswith(("http://", "https://"))):
            return None
        labels, platforms = hostname_of(url).rstrip(".").split("."), _platform_tables()
        names = (host_of(url).removeprefix("www."), *(".".join(labels[at:]) for at in range(len(labels))))
        own, bundled = (next((name for name in names if name in tables), "") for tables in (self.own, platforms))
        if not (own or bundled):
            return None
        given = self.own.get(own, {})
        keys = {**(_read_platform(bundled) if bundled else {}), **given}
        return SiteRule(own or bundled, rewrites_harvests="rewrite" in given, **keys)

    def digest(self, urls: Iterable[str | None]) -> str:
        """It changes with the rules that bear on any of them."""
        rules = sorted({repr(each) for each in map(self.of, urls) if each})
        return hashlib.sha256("".join(rules).encode()).hexdigest()[:12] if rules else ""


def parse_rules(text: str) -> SiteRules:
    """Raises ValueError."""
    return SiteRules({domain: _read_keys(domain, table) for domain, table in _by_domain(text).items()})


@cache
def _platform_tables() -> Tables:
    return _by_domain((files(__package__) / "platforms.toml").read_text("utf-8"))


@cache
def _read_platform(domain: str) -> dict[str, Any]:
    """Only when it is met, so that other links wait for no pattern to compile."""
    return _read_keys(domain, _platform_tables()[domain])


def _by_domain(text: str) -> Tables:
    found: dict[str, dict[str, Any]] = {}
    for heading, table in _toml(text).items():
        if not isinstance(table, dict) or any(isinstance(each, dict) for each in table.values()):
            raise ValueError(
                f'at {heading}, expected a table that is headed with a domain in quotes, as ["example.com"]'
            )
        for site in re.split(r"\s*,\s*", heading.strip(" ,")):
            try:
                domain = domain_in(site)
            except InvalidUrlError:
                raise ValueError(f"{site!r} is no domain") from None
            if found.setdefault(domain, table) is not table:
                raise ValueError(f"there are two tables for {domain}; join them")
    return found


def _toml(text: str) -> dict[str, Any]:
    lines = re.split(r"\r\n?|\n", text)
    try:
        return tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        # Escaped, since the fault may be a character that looks like a space or a quote.
        number = re.search(r"line (\d+)", str(error))
        raise ValueError(
            f"this is no TOML: {error}" + (f": {lines[int(number[1]) - 1][:100]!a}" if number else "")
        ) from None


def _read_keys(domain: str, table: Mapping[str, Any]) -> dict[str, Any]:
    """`false` takes back what a bundled rule says."""
    given = {}
    for key, value in table.items():
        try:
            if key not in _READERS:
                close = difflib.get_close_matches(key, _READERS, 1)
                hint = f"Did you mean {close[0]}?" if close else f"Known: {', '.join(_READERS)}"
                raise ValueError(f"Unknown key {key!r}. {hint}")
            is_off = value is False and _READERS[key] not in (_flag, _render)
            given[key] = getattr(SiteRule, key) if is_off else _READERS[key](value)
        except (ValueError, re.error, IndexError) as error:
            raise ValueError(f'["{domain}"], {key}: {error}') from None
    return given


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false, without quotes")
    return value


def _render(value: object) -> bool | None:
    """As a flag, or in the words of the argument."""
    words = {"always": True, "never": False, "auto": None}
    return words[value] if isinstance(value, str) and value in words else _flag(value)


def _rewrite(value: object) -> tuple[str, str]:
    if not (isinstance(value, list) and len(value) == 2 and all(isinstance(each, str) for each in value)):
        raise ValueError("expected a pattern and its replacement, as ['//www\\.', '//old.']")
    pattern = compiled(value[0])
    # RE2 reads a replacement only once its pattern has matched, so a twin with the same groups checks it now.
    names = {number: f"?P<{name}>" for name, number in pattern.groupindex.items()}
    re.compile("".join(f"({names.get(1 + at, '')})" for at in range(pattern.groups))).sub(value[1], "")
    return value[0], value[1]


def _patterns(value: object) -> tuple[str, ...]:
    listed = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) and compiled(each) for each in listed):
        raise ValueError("expected a pattern in quotes, or a list of them")
    return tuple(map(str, listed))


def _endpoint(value: object) -> str:
    if not (isinstance(value, str) and re.fullmatch(r"https?://[^\s/]+\S*", value)):
        raise ValueError("expected an address, as 'https://example.com/oembed'")
    return value


def _parameter(value: object) -> str:
    if not (isinstance(value, str) and re.fullmatch(r"[\w-]+", value)):
        raise ValueError("expected the name of a query parameter, as 'start'")
    return value


_SELECTORS = (*TEXT_FIELDS, "image", "first_post", "keep", "skip", "caption")
_READERS: dict[str, Callable[[object], Any]] = dict.fromkeys(_SELECTORS, Selector.parse)
_READERS |= {"ignore": _patterns, "rewrite": _rewrite, "oembed": _endpoint, "player_start": _parameter}
_READERS |= {"render": _render, "sensitive": _flag, "thumbnail": _flag}
