"""Read the values of arguments and settings, which arrive as text. Each raises ValueError with what it expected."""

import difflib
import math
import re
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import TypeVar

from imgspider.reasons import SetupError

Value = TypeVar("Value")
Choice = TypeVar("Choice", bound=StrEnum)


def read(name: str, value: object, parse: Callable[[object], Value]) -> Value:
    try:
        return parse(value)
    except ValueError as error:
        raise SetupError(f"{name}={without_secrets(str(value))[:80]!r} is not valid: expected {error}.") from None


def without_secrets(address: str) -> str:
    """Drop a user and password, even where the address is too broken to parse."""
    return re.sub(r"^(\w+://)?(?!//)[^/:]*:(?!//).*@", r"\1", address)


def unknown(kind: str, name: str, known: Iterable[str]) -> SetupError:
    close = difflib.get_close_matches(name, known := list(known), 1)
    return SetupError(
        f"Unknown {kind} {name!r}. " + (f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}.")
    )


def whole(least: int) -> Callable[[object], int]:
    def parse(value: object) -> int:
        text = str(value).strip()
        if not re.fullmatch(r"[0-9][0-9_]{0,14}", text) or int(text.replace("_", "")) < least:
            raise ValueError(f"a whole number, {least} or more")
        return int(text.replace("_", ""))

    return parse


def number(least: float) -> Callable[[object], float]:
    def parse(value: object) -> float:
        try:
            parsed = float(str(value))
        except ValueError:
            parsed = math.nan
        if not parsed >= least:
            raise ValueError(f"a number, {least:g} or more" if math.isfinite(least) else "a number")
        return parsed

    return parse


def flag(value: object) -> bool:
    text = str(value).strip().lower()
    if text not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("true or false")
    return text in ("1", "true", "yes", "on")


def choice(options: type[Choice]) -> Callable[[object], Choice]:
    def parse(value: object) -> Choice:
        try:
            return options(str(value).strip().lower())
        except ValueError:
            raise ValueError("one of " + ", ".join(options)) from None

    return parse


def pattern(value: object) -> re.Pattern[str] | None:
    try:
        return re.compile(str(value)) if value else None
    except re.error as error:
        raise ValueError(f"a regular expression ({error})") from None


def text(value: object) -> str | None:
    return str(value) or None


def listed(value: object) -> list[str]:
    parts = value if isinstance(value, list | tuple | set | frozenset) else re.split(r"[,\s]+", str(value))
    return [str(part) for part in parts if part]
