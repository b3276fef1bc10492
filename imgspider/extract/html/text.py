"""Turn what publishers write into one clean line."""

import html
import re

from w3lib.encoding import html_to_unicode

# Between the parts of a title.
SEPARATOR = re.compile(
    r"\s+(?:[-–—|·•»«›‹/~@]|::|//|--|>>?)\s+|\s*[|｜│┃∣丨ㅣ]\s*"
    r"|(?<=[^\x00-\u2e7f])(?:[_－：-]| : )|[_：](?=[^\x00-\u2e7f])"  # Chinese and Japanese put no spaces around it
)
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u00ad\u200b\u200e\ufeff\ufffe\uffff\ud800-\udfff]")
# Only the tags that editors leave behind: "<script>" or "vector<int>" in a title is what the author wrote.
_LEFTOVER_TAG = re.compile(r"</?(p|br|div|li|ul|h[1-6])(?:\s[^<>]*)?/?>|</?(?:a|b|i|em|strong|span|img)\b[^<>]*>", re.I)
# "[sic]" and "[PDF]" are words. A shortcode has attributes, an underscore or an end. The last may be cut off.
_SHORTCODE = re.compile(r"\[/?([a-z][\w-]*+)(\s+[\w-]+=[^\[\]]*+)? ?/?(?:\]|(?(2)$|(?!)))")
_MARKDOWN = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\{\{[<%][^{}]*[>%]\}\}|!\[[^\[\]]*\]\([^()]*\)", " "),
        (r"\[([^\[\]]+)\]\((?:https?:|[/#.]|[\w-]+[./])(?:[^()]|\([^()]*\))*+\)", r"\1"),
        (r"(?<![\w*])(\*{1,3})(?=[^\s*.])([^*]+)(?<=\S)\1(?![\w*])", r"\2"),
        (r"(?<!\w)__([^_ ]+ [^_]+)__(?!\w)", r"\1"),  # with a space, since __init__ is a name
        (r"`{1,3}([^`]+)`{1,3}", r"\1"),
        (r"^#{1,6} | #{2,6} ", " "),
    )
]
_ENTITY = re.compile(r"&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z]{2,8});", re.I)
_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W_]+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")  # the same words, in a third of the time
_MOST_READ = 10_000


def to_text(data: bytes, content_type: str | None = None) -> str:
    """Decode as a browser would."""
    # w3lib's detector panics, with an exception that is no Exception, on input that ends in these five bytes.
    return html_to_unicode(content_type, data[:-5] if data[-5:].lower() == b"<meta" else data)[1]


def clean(text: object) -> str | None:
    """Collapse white space, and undo the second layer of escaping that many templates add."""
    if not isinstance(text, str):
        return None
    line = " ".join(_UNPRINTABLE.sub("", text.strip()[:_MOST_READ]).split())
    if "&" in line:
        line = " ".join(_UNPRINTABLE.sub("", _ENTITY.sub(lambda found: html.unescape(found[0]), line)).split())
    return line or None


def without_markup(text: str | None) -> str | None:
    """For descriptions that were filled from what an editor typed: HTML, Markdown or shortcodes."""
    if text and re.search(r"</\w+>|<br\b", text):
        text = clean(_LEFTOVER_TAG.sub(lambda tag: " " if tag[1] else "", text))
    if not (text and re.search(r"[\[*`#{]|__", text)):
        return text
    closed = set(re.findall(r"\[/([\w-]+)\]", text))
    text = _SHORTCODE.sub(lambda code: " " if code[2] or "_" in code[1] or code[1] in closed else code[0], text)
    for pattern, replacement in _MARKDOWN:
        text = pattern.sub(replacement, text)
    return clean(text)


def shorten(text: str | None, limit: int) -> str | None:
    if text is None or len(text) <= limit:
        return text
    cut = text[: limit - 1]
    return (cut.rpartition(" ")[0] if " " in cut[-30:] else cut) + "…"


def words(text: str) -> list[str]:
    """Lower-case words; in scripts without spaces, characters."""
    return (_ASCII_WORD if text.isascii() else _WORD).findall(text.casefold())


def squash(text: str) -> str:
    """Letters and digits only, for comparing two spellings."""
    return "".join(words(text))


def whole_number(value: object) -> int | None:
    """A positive size written as 640, 640.0, "640" or "640px"; not a percentage."""
    found = (
        re.fullmatch(r"\s*(\d{1,6})(?:\.\d*)?(?:px)?\s*", str(value)) if isinstance(value, str | int | float) else None
    )
    return (int(found[1]) or None) if found else None
