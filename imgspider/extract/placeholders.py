"""What a template or a script leaves where it had no value."""

import re

_VARIABLE = (
    r"\{\{[^{}]*\}\}|\{%[^%]*%\}|[$#]\{[^{}]*\}|<%=?[^%]*%>|%%?[A-Za-z_]+%%?|__[A-Z_]+__"
    r"|\{[a-z_.]+\}|\[object \w+\]|null|undefined|NaN|None"
)
# All of the text: a headline about templates has words around its braces.
_PLACEHOLDER = re.compile(
    rf"(?:(?:{_VARIABLE})[\s|:,·–—-]*+)++|(?i:null|undefined|loading|please wait|lorem ipsum\b.*)[ .…]*+"
)


def is_placeholder(text: str) -> bool:
    return len(text) < 300 and bool(_PLACEHOLDER.fullmatch(text))
