"""Tell what describes a picture from its credit, its file's name and words that would fit any picture."""

import re
from typing import NamedTuple

from imgspider.imaging.texts import LONGEST_NAME

_PICTURE = (
    r"(?:photo(?:graph(?:y|ie)?)?s?|images?|pictures?|illustration|graphic|artwork|fotos?|bild|imagen|фото|写真|撮影)"
)
_LABEL = (
    rf"(?:{_PICTURE} )?(?:cr[eé]dits?|cr[eé]dito)(?: {_PICTURE})?\s*[:：]|(?:{_PICTURE} )?courtesy(?: of|:)"
    rf"|{_PICTURE} (?:courtesy|(?:taken )?(?:by|von|par|por)\b:?)|(?:photographer|fotograf(?:in)?|bildquelle)\s*:"
)
_COPYRIGHT = r"(?:©|\(c\) (?=\d{4})|copyright\b:?(?= ?(?:©|\(c\)|\d{4}|by\b|(?-i:[A-Z]))))"
# A credit opens the text, a sentence, a line or a bracket, and runs to the end.
_CREDIT = re.compile(
    r"(?:(?:^|(?<=[.!?。,;])\s*|\s*[(\[|/–—]\s*|\s-\s|(?P<run_on>\s)(?=(?-i:[A-Z])\w+:))"
    rf"(?:{_LABEL}|(?P<bare>(?:{_PICTURE}|source|quelle)\s*[:：])|{_COPYRIGHT})"
    r"|\s*©)(?P<name>.{0,120})$",
    re.I,
)
_AROUND_THE_NAME = re.compile(
    r"^(?:[\s:©,]|\(c\)|by\b|\d{4}(?:\s?[-–]\s?\d{2,4})?)+"
    r"|[\s,.;(/|–—-]*(?:\b(?:on (?:unsplash|flickr|pexels|pixabay)|via|all rights|CC[ -]?(?:BY|0)"
    r"|licen[sc]ed?|used (?:with|under))\b.*|\d{4})?[\s.)\]]*$",
    re.I,
)
_AGENCY = re.compile(
    r"(?:^|(?<=[.!?]) |\s*\()(?P<name>(?:[^.!?()/]{1,40}/ ?){0,2}"
    r"(?:Getty Images|Reuters|REUTERS|AFP|AP Photo|Shutterstock|iStock|Alamy|Unsplash)"
    r"(?: ?/[^.!?()/]{1,40}){0,2})\)?\.?$"
)
_FILE_NAME = re.compile(
    r"(?:\S+ ){0,5}\S*\.(?:jpe?g|png|gif|webp|avif|svg|tiff?|heic|bmp)(?: \(.*\))?|https?://\S+"
    r"|(?:_?(?:img|dsc[fn]?|pxl|mg|dji|gopr|imgp|mvimg|p)[-_ ]?\d{3,}|screen ?shot[-_ ]\d{4}|whatsapp image \d).*"
    r"|(?-i:[a-z\d]+(?:[-_]+[a-z\d]+){2,}|[A-Za-z\d-]*_[\w-]*|[a-z]+-[a-z\d]*\d[a-z\d]*)|(?=[a-z]*\d)[a-z\d]{16,}",
    re.I,
)
_FITS_ANY = re.compile(
    rf"(?:(?:{_PICTURE}|img|pic|thumb(?:nail)?|figure|fig|slide|banner|header|hero|cover|featured?|main|post|blog|product"
    r"|gallery|background|placeholder|preview|screenshot|untitled|default|alt|text|title|caption|description|null|undefined"
    r"|none|no|here|click|tap|to|enlarge|zoom|open|view|show|see|read|more|in|full|size|larger?|original|next|prev(?:ious)?"
    r"|download|link|an?|the|of|this|for|olympus|sony|samsung|digital|camera|dsc|enter|lightbox|new|sale"
    r"|details?|quick|add|cart|buy|shop|now|learn)(?![^\W\d])|[\W\d_])*+",
    re.I,
)


class Reading(NamedTuple):
    description: str | None  # without its credit
    creator: str | None


def read_text(text: str) -> Reading:
    creator = None
    if (found := _CREDIT.search(text) or _AGENCY.search(text)) and _is_a_credit(found):
        creator = _AROUND_THE_NAME.sub("", found["name"])[:LONGEST_NAME] or None
        text = text[: found.start()].rstrip(" ,;")
    return Reading(None if _FILE_NAME.fullmatch(text) or _FITS_ANY.fullmatch(text) else text, creator)


def _is_a_credit(found: re.Match[str]) -> bool:
    """After "Photo:" may come a name, or what the photo shows: "Photo: the harbour at dawn"."""
    if not found.groupdict().get("bare") or (found.start() and not found["run_on"]):
        return True
    words = _AROUND_THE_NAME.sub("", found["name"]).split()
    return len(words) <= 8 and (len(words) < 2 or sum(word.islower() for word in words) < len(words) / 2)
