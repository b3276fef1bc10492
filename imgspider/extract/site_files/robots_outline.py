"""Tell at a glance that a robots.txt has nothing against a path. Most of a list's hosts are asked about one."""

import re
from urllib.parse import unquote

# Lines that can forbid nothing and ask for no delay, in their usual spelling.
_HARMLESS = r"(?:#|user-agent[ \t]*:|sitemap[ \t]*:|allow[ \t]*:|host[ \t]*:).*|(?:disallow[ \t]*:[ \t]*)?"
# A rule can match only paths that start as it does, up to its first character with a meaning or another spelling.
_LINE = re.compile(rf"[ \t]*(?:disallow[ \t]*:[ \t]*(/[\w/.~-]*).*|{_HARMLESS})", re.I | re.A)


def forbidden_starts(text: str) -> tuple[str, ...] | None:
    """How every path starts that any group may forbid. None where it takes a parser to tell."""
    starts = []
    for line in text.splitlines():
        if not (found := _LINE.fullmatch(line)):
            return None
        if found[1]:
            starts.append(found[1])
    return tuple(starts)


def may_be_forbidden(path: str, starts: tuple[str, ...]) -> bool:
    return unquote(path).startswith(starts)
