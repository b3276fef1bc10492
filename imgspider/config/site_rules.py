"""The file that IMGSPIDER_SITE_RULES names."""

import hashlib
import re
import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from imgspider.config import values
from imgspider.extract.html.text import to_text
from imgspider.extract.site_rules import TEXT_FIELDS, Selector, SiteRule
from imgspider.reasons import SetupError
from imgspider.urls.parsing import InvalidUrlError, domain_in, host_of, hostname_of


@dataclass(frozen=True)
class SiteRules:
    by_domain: Mapping[str, SiteRule] = field(default_factory=dict)

    def of(self, url: str | None) -> SiteRule | None:
        """That of the longest domain that the address is in."""
        if not (self.by_domain and url and url.startswith(("http://", "https://"))):
            return None
        labels = hostname_of(url).rstrip(".").split(".")
        names = (host_of(url).removeprefix("www."), *(".".join(labels[at:]) for at in range(len(labels))))
        return next(filter(None, map(self.by_domain.get, names)), None)

    def digest(self, urls: Iterable[str | None]) -> str:
        """It changes with the rules that bear on any of them."""
        rules = sorted({repr((each, each.rewrite and each.rewrite[0].pattern)) for each in map(self.of, urls) if each})
        return hashlib.sha256("".join(rules).encode()).hexdigest()[:12] if rules else ""


def read_site_rules(name: object) -> SiteRules:
    """Raises SetupError."""
    if not name:
        return SiteRules()
    try:
        text = to_text(Path(str(name)).expanduser().read_bytes())
        rules: dict[str, SiteRule] = {}
        for site, table in _tables(text).items():
            if rules.setdefault((rule := _rule(site, table)).domain, rule) is not rule:
                raise ValueError(f"there are two tables for {rule.domain}; join them")
    except (OSError, ValueError) as error:
        raise SetupError(
            f"IMGSPIDER_SITE_RULES={name}: {str(getattr(error, 'strerror', error)).rstrip('.')}."
        ) from None
    return SiteRules(rules)


def _tables(text: str) -> dict[str, Any]:
    lines = re.split(r"\r\n?|\n", text)
    try:
        return tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        # Escaped, since the fault may be a character that looks like a space or a quote.
        number = re.search(r"line (\d+)", str(error))
        raise ValueError(
            f"this is no TOML: {error}" + (f": {lines[int(number[1]) - 1][:100]!a}" if number else "")
        ) from None


def _rule(site: str, table: object) -> SiteRule:
    if not isinstance(table, dict) or any(isinstance(each, dict) for each in table.values()):
        raise ValueError(f'at {site}, expected a table that is headed with a domain in quotes, as ["example.com"]')
    try:
        domain = domain_in(site)
    except InvalidUrlError:
        raise ValueError(f"{site!r} is no domain") from None
    given = {}
    for key, value in table.items():
        try:
            if key not in _READERS:
                raise ValueError(str(values.unknown("key", key, _READERS)))
            given[key] = _READERS[key](value)
        except (ValueError, re.error, IndexError) as error:
            raise ValueError(f'["{site}"], {key}: {error}') from None
    return SiteRule(domain, **given)


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("expected true or false, without quotes")
    return value


def _render(value: object) -> bool | None:
    """As a flag, or in the words of the argument."""
    words = {"always": True, "never": False, "auto": None}
    return words[value] if isinstance(value, str) and value in words else _flag(value)


def _rewrite(value: object) -> tuple[re.Pattern[str], str]:
    if not (isinstance(value, list) and len(value) == 2 and all(isinstance(each, str) for each in value)):
        raise ValueError("expected a pattern and its replacement, as ['//www\\.', '//old.']")
    (pattern := re.compile(value[0])).sub(value[1], "")  # a group that the pattern lacks fails here
    return pattern, value[1]


_READERS: dict[str, Callable[[object], Any]] = dict.fromkeys((*TEXT_FIELDS, "image"), Selector.parse)
_READERS |= {"rewrite": _rewrite, "render": _render, "sensitive": _flag, "thumbnail": _flag}
