"""Tell what describes a picture from its credit, its file's name and words that would fit any picture."""

import re
from typing import NamedTuple

from imgspider.imaging.texts import LONGEST_NAME

_IMAGE = (
    r"(?:photo(?:graph(?:y|ie)?)?s?|images?|pictures?|illustration|graphic|artwork|fotos?|bild|imagen|фото|写真|撮影)"
)
_LABEL = (
    rf"(?:{_IMAGE} )?(?:cr[eé]dits?|cr[eé]dito)(?: {_IMAGE})?\s*[:：]|(?:{_IMAGE} )?courtesy(?: of|:)"
    rf"|{_IMAGE} (?:courtesy|(?:taken )?(?:by|von|par|por)\b:?)|(?:photographer|fotograf(?:in)?|bildquelle)\s*:"
)
_COPYRIGHT = r"(?:©|\(c\) (?=\d{4})|copyright\b:?(?= ?(?:©|\(c\)|\d{4}|by\b|(?-i:[A-Z]))))"
# A credit opens the text, a sentence, a line or a bracket, and runs to the end.
_CREDIT = re.compile(
    r"(?:(?:^|(?<=[.!?。,;])\s*|\s*[(\[|/–—]\s*|\s-\s|(?P<run_on>\s)(?=(?-i:[A-Z])\w+:))"
    rf"(?:{_LABEL}|(?P<bare>(?:{_IMAGE}|source|quelle)\s*[:：])|{_COPYRIGHT})"
    r"|\s*©)(?P<name>.{0,120})$",
    re.I,
)
_AROUND_THE_NAME = re.compile(
    r"^(?:[\s:©,]|\(c\)|by\b|\d{4}(?:\s?[-–]\s?\d{2,4})?)+"
    r"|[\s,.;(/|–—-]*(?:\b(?:on (?:unsplash|flickr|pexels|pixabay)|via|all rights|CC[ -]?(?:BY|0)"
    r"|public domain|gemeinfrei|domaine public|dominio público|creative commons|open government|OGL"
    r"|licen[sc]ed?|used (?:with|under))\b.*|\d{4})?[\s.)\]]*$",
    re.I,
)
_AGENCY = re.compile(
    r"(?:^|(?<=[.!?]) |\s*\()(?P<name>(?:[^.!?()/]{1,40}/ ?){0,2}"
    r"(?:Getty Images|Reuters|REUTERS|AFP|AP Photo|Shutterstock|iStock|Alamy|Unsplash)"
    r"(?: ?/[^.!?()/]{1,40}){0,2})\)?\.?$"
)
_AGENCY_NAME = re.compile(
    r"\b(?:getty|shutterstock|istock\w*|alamy|reuters|associated press|adobe stock|keystone-sda|picture.alliance"
    r"|(?-i:AFP|AP Photo|EPA|dpa|PA (?:Images|Media|Wire)))\b",
    re.I,
)
_FILE_NAME = re.compile(
    r"(?:\S+ ){0,5}\S*\.(?:jpe?g|png|gif|webp|avif|svg|tiff?|heic|bmp)(?: \(.*\))?|https?://\S+"
    r"|(?:_?(?:img|dsc[fn]?|pxl|mg|dji|gopr|imgp|mvimg|p)[-_ ]?\d{3,}|screen ?shot[-_ ]\d{4}|whatsapp image \d).*"
    r"|(?-i:[a-z\d]+(?:[-_]+[a-z\d]+){2,}|[A-Za-z\d-]*_[\w-]*|[a-z]+-[a-z\d]*\d[a-z\d]*)|(?=[a-z]*\d)[a-z\d]{16,}"
    r"|\S+-\d{2,4}x\d{2,4}(?:-\S+)?",
    re.I,
)
# What a theme puts before a post's title, and what a template has where nobody has written anything yet.
_LEAD_IN = re.compile(r"^(?:featured|cover|thumbnail|preview) (?:image|photo) (?:of|for)(?: (?:the )?post)?:? ", re.I)
_FILLER = re.compile(r"lorem ipsum\b.*|(?:\w+ ){1,3}goes here\W*|(?:enter|insert|add|your) (?:\w+ ){1,3}here\W*", re.I)
_FITS_ANY = re.compile(
    rf"(?:(?:{_IMAGE}|img|pic|thumb(?:nail)?|figure|fig|slide|banner|header|hero|cover|featured?|main|post|blog|product"
    r"|gallery|background|placeholder|preview|screenshot|untitled|default|alt|text|title|caption|description|null|undefined"
    r"|none|no|here|click|tap|to|enlarge|zoom|open|view|show|see|read|more|in|full|size|larger?|original|next|prev(?:ious)?"
    r"|download|link|an?|the|of|this|for|olympus|sony|samsung|digital|camera|dsc|enter|lightbox|new|sale"
    r"|details?|quick|add|cart|buy|shop|now|learn|profile|avatar|subscribe|newsletter|off|your|first|order)(?![^\W\d])|[\W\d_])*+",
    re.I,
)


_MAKERS = (
    r"olympus|sony|samsung|canon|nikon|kodak|konica|minolta|fuji(?:film)?|panasonic|pentax|casio|sanyo|leica|ricoh"
    r"|huawei|xiaomi|oppo|vivo|motorola|nokia|apple|iphone|gopro|dji|benq|hp|lg|vluu|exilim|lumix|finepix"
)
_PROGRAMS = (
    r"picasa|photoshop|adobe(?: \w+)?|lightroom|gimp|imagemagick|irfanview|acd ?see|paint\.net|snapseed|vsco(?:cam)?"
    r"|canva|picsart|instagram|google(?: photos)?|inkscape|matplotlib|darktable|capture one|pixelmator"
    r"|lead technologies inc\.?|microsoft(?: \w+)*"
)
_DEVICES_NOTE = re.compile(
    rf"(?:<?(?:{_MAKERS}|digimax|digital)(?:[\s,/-]+(?:{_MAKERS}|digital|still"
    r"|camera|pictures?|techwin|dsc|csc|[a-z]*\d\w*|(?-i:[A-Z]+)))*+>?"
    rf"|(?:{_PROGRAMS})(?: (?:v?\d[\w.]*|cs\d?|cc|classic|\(\w+\)))*+"
    r"|(?:processed|edited|created|made|generated|compressed|optimi[sz]ed|resized|converted|scanned|shot|file written) "
    rf"(?:with|by|using|in|on) (?:an? |the )?(?:{_PROGRAMS}|{_MAKERS}|.*(?:preset|filter|\bapp\b|\.com|\d\.\d)).*"
    r"|.*\bpreset|maker:.*,date:.*"
    r"|(?-i:[a-z]{3})|(?:sdr|hdr|cof|dav|mde|ptr|rbt|rhdr|hdrpl|oznor|smacap|fptbty|ozedf)(?:_\w+)?|dcim\W.*"
    r"|my beautiful picture|exif_jpeg\w*|autosave-file.*|camera|user comments?|ascii|charset=.*|binary comment"
    r"|creator: gd-jpeg.*|cropped-.*|[<{\[].*[>}\]])",
    re.I | re.S,
)


class Reading(NamedTuple):
    description: str | None  # without its credit
    creator: str | None


def read_text(text: str) -> Reading:
    creator = None
    if (found := _CREDIT.search(text) or _AGENCY.search(text)) and _is_a_credit(found):
        creator = _AROUND_THE_NAME.sub("", found["name"])[:LONGEST_NAME] or None
        text = text[: found.start()].rstrip(" ,;")
    text = _LEAD_IN.sub("", text)
    says_nothing = _FILE_NAME.fullmatch(text) or _FITS_ANY.fullmatch(text) or _FILLER.fullmatch(text)
    return Reading(None if says_nothing else text, creator)


def is_a_devices_note(text: str) -> bool:
    """What a camera or a program writes into a file by itself."""
    return bool(_DEVICES_NOTE.fullmatch(text.strip(" .")))


def names_an_agency(text: str) -> bool:
    return bool(_AGENCY_NAME.search(text))


def credits_someone(text: str) -> bool:
    """Then the picture is someone else's work, which its page's author cannot license."""
    return "©" in text or names_an_agency(text) or bool(read_text(text).creator)


def _is_a_credit(found: re.Match[str]) -> bool:
    """After "Photo:" may come a name, or what the photo shows: "Photo: the harbour at dawn"."""
    if not found.groupdict().get("bare") or (found.start() and not found["run_on"]):
        return True
    return is_a_name(found["name"])


def is_a_name(text: str) -> bool:
    words = _AROUND_THE_NAME.sub("", text).split()
    return len(words) <= 8 and (len(words) < 2 or sum(word.islower() for word in words) < len(words) / 2)
