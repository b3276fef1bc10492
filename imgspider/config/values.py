"""Types for arguments and settings, which arrive as text, and the one-line messages about bad ones."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, TypeAdapter, ValidationError

from imgspider.reasons import SetupError
from imgspider.urls.parsing import without_secrets

Value = TypeVar("Value")


def _listed(value: object) -> object:
    return [part for part in re.split(r"[,\s]+", value) if part] if isinstance(value, str) else value


# For flags and choices, which people type in any case.
Keyword = Annotated[Value, BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)]
Listed = Annotated[Value, BeforeValidator(_listed)]
Text = Annotated[str | None, BeforeValidator(lambda value: None if value is None else str(value) or None)]
UserPath = Annotated[Path | None, BeforeValidator(lambda value: Path(str(value)).expanduser() if value else None)]


@contextmanager
def validating(given: Mapping[str, object]) -> Iterator[None]:
    """Turn pydantic's report into one line about the first bad value."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ").rstrip(".")
        name = first["loc"][0] if first["loc"] else None
        if name not in given:
            raise SetupError(f"{problem}.") from None
        if str(name).endswith("_HEADERS") or "PRIVATE KEY" in str(given[str(name)]):  # they may be secrets
            raise SetupError(f"{name} is not valid: {problem[0].lower()}{problem[1:]}.") from None
        shown = without_secrets(str(given[str(name)]))[:80]
        raise SetupError(f"{name}={shown!r} is not valid: {problem[0].lower()}{problem[1:]}.") from None


def read(name: str, value: object, kind: Any) -> Any:
    """One value, as that type."""
    with validating({name: value}):
        return _adapter(kind).validate_python({name: value})[name]


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(dict[str, kind])


def unknown(kind: str, name: str, known: Iterable[str]) -> SetupError:
    close = difflib.get_close_matches(name, known := list(known), 1)
    return SetupError(
        f"Unknown {kind} {name!r}. " + (f"Did you mean {close[0]}?" if close else f"Known: {', '.join(known)}.")
    )


def language_tag(name: str, value: str | None) -> str | None:
    """Raises SetupError."""
    if (tag := (value or "").lower().replace("_", "-")) and not re.fullmatch(r"[a-z]{2,3}(?:-[a-z0-9]{2,8}){0,3}", tag):
        raise SetupError(f"{name} is one tag, such as de or pt-BR.")
    return tag or None
