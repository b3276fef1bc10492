"""Cut markup that would keep the parser busy for minutes.

The HTML algorithm takes time in proportion to tags × depth, and to the square of one tag's
attributes: 30,000 nested lists take nine seconds. Browsers cap the depth; Lexbor does not.
"""

import re

_TAGS_ALWAYS_SAFE = 14_000
_MOST_WORK = 60_000_000
_MOST_ATTRIBUTES = 2000
_WINDOW = 8192

_TOKEN = re.compile(
    r"""<(?:!--(?:.*?-->|.*)|(script|style|textarea|title)[\s>](?:[^<]++|<(?!/\1))*+(?:</\1)?"""
    r"""|(/?)([a-z][^\s/>]*+)(?:[^>=]++|=\s*+"[^"]*+"|=\s*+'[^']*+'|=)*+)""",
    re.I | re.S,
)
_CROWDED_TAG = re.compile(
    rf"""<[a-z][^\s/>]*+(?:[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+){{{_MOST_ATTRIBUTES}}}""",
    re.I,
)
# Elements that have no content, or that the next one of their kind closes.
_NEVER_NESTED = frozenset(
    [
        "a",
        "area",
        "base",
        "br",
        "circle",
        "col",
        "dd",
        "dt",
        "embed",
        "hr",
        "img",
        "input",
        "li",
        "line",
        "link",
        "meta",
        "option",
        "p",
        "path",
        "polygon",
        "rect",
        "source",
        "stop",
        "td",
        "th",
        "tr",
        "track",
        "use",
        "wbr",
    ]
)


def parseable_length(markup: str) -> int:
    """How much of the markup can be parsed quickly: all of it, for any page meant for people."""
    end = _before_crowded_tag(markup)
    if end < 3 * _TAGS_ALWAYS_SAFE or markup.count("<", 0, end) <= _TAGS_ALWAYS_SAFE:
        return end
    unclosed: dict[str, int] = {}
    depth = work = 0
    for token in _TOKEN.finditer(markup, 0, end):
        if (work := work + depth) > _MOST_WORK:
            return token.start()
        if not token[3] or (name := token[3].lower()) in _NEVER_NESTED:
            continue
        step = -1 if token[2] else 1
        if (count := unclosed.get(name, 0) + step) >= 0:
            unclosed[name] = count
            depth += step
    return end


def _before_crowded_tag(markup: str) -> int:
    """Thousands of attributes make a long stretch in which no other tag starts; look only there."""
    position = 0
    while 0 <= position < len(markup) - _WINDOW:
        if markup.find("<", position, position + _WINDOW) >= 0:
            position += _WINDOW
        elif _CROWDED_TAG.match(markup, start := max(0, markup.rfind("<", 0, position))):
            return start
        else:
            position = markup.find("<", position)
    return len(markup)
