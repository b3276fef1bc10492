"""Which Referer a page, or one of its elements, lets a browser send."""

from collections.abc import Iterable

_STANDARD = (
    "no-referrer no-referrer-when-downgrade same-origin origin strict-origin origin-when-cross-origin "
    "strict-origin-when-cross-origin unsafe-url"
)
_POLICIES = {name: name for name in _STANDARD.split()} | {"never": "no-referrer", "always": "unsafe-url"}


def referrer_policy(stated: Iterable[str]) -> str | None:
    """The last one that is known, as in a browser."""
    names = [name.strip() for text in stated if text for name in text[:500].lower().split(",")]
    return next((_POLICIES[name] for name in reversed(names) if name in _POLICIES), None)
