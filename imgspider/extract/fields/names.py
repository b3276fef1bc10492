"""Pick people's names out of a byline."""

import re

from imgspider.extract.fields.cldr import is_place
from imgspider.extract.html.text import clean

_WRITTEN = (
    "written|posted|reported|story|words|text|reviewed|published|reporting|analysis|opinion|edited|recipe|created"
    "|submitted|shared|uploaded|started|article|post|geschrieben|verfasst|veröffentlicht|erstellt|gespeichert|[ée]crit"
    "|publié|rédigé|posté|soumis|escrito|publicado|enviado|postado|geschreven|geplaatst|skrevet|skriven"
)
_LEAD_IN = re.compile(
    rf"^(?:(?:(?:{_WRITTEN})\s+)?"
    r"(?:by|von|durch|par|por|door|av|af|di|de|from|authors?|autor(?:/?in)?(?:/autor)?|auteur|text|автор|yazar|بقلم)"
    r"|(?:scritto|pubblicato) da|(?:ditulis|diposting) oleh"
    r"|(?-i:oleh|Oleh(?=\s*(?::|$)|\s+[A-Z]\w+\s+[A-Z])))(?:\s*:\s*|\s+)"  # Oleh is a Ukrainian name too
    r"|^(?-i:(?:(?:Written|Posted) by|[Bb]y|BY|Von|Par|Por|Door)(?=[A-ZÀ-Þ][a-zß-ÿ]++ [A-ZÀ-Þ])|By(?=[A-Z][A-Z. ]))"
    r"|^(?:文|作者|记者|撰文)\s*[:：/]\s*",
    re.I,
)
_COMPANY = re.compile(r"[^,]*?,?\s(?:(?i:gmbh|ltd|llc|inc)\b|d\.o\.o\.|s\.r\.[ol]\.|e\.\s?V\.|(?:B\.V\.|AG)(?:$|,))")
_ASIDE = re.compile(r"\([^()]*\)|（[^（）]*）|\S+@\S+|(?<!\S)@\w+|https?://\S+")
# The labels of buttons and icons beside a name.
_CONTROL = (
    r"(?:Get (?:author|the|an?) |Subscribe|Follow(?![a-z])|Contact (?:the )?author|(?:Send (?:an )?)?E-?mail"
    r"|View (?:all|more|author|profile|bio)|(?:Author )?RSS|Verified|Opens in ).*"
)
_TAIL = re.compile(
    r"\s+(?:for|für|pour|in|on|at|via|[-–—])\s.*|\s*[|·•].*|\s+(?i:updated|published|posted|last)\b.*"
    rf"|(?:^|\s+|(?<=[a-z])){_CONTROL}"
)
_JOINER = re.compile(
    r"\s*(?:[,;、，،]|(?<!\bu)/)\s*(?:and\s+)?|\s+(?i:and|und|et|og|och|with|&)\s+|\s+[ye]\s+(?=\S+\s+\S)"
)
_ROLE = re.compile(
    r"\b(?:(?:senior|chief|staff|deputy|associate|assistant|contributing|political|foreign|national|managing|special"
    r"|executive|news|sports?|business|digital|tech|science|health)\s+)*"
    r"(?:editors?|writers?|reporters?|correspondents?|columnist|contributors?|journalist|producer|analyst|critic"
    r"|기자|redakteur(?:in)?|korrespondent(?:in)?|ceo|founder|director|professor|ph\.?d\.?|m\.d\.)(?!\w).*",
    re.I,
)
_NOT_A_PERSON = re.compile(
    r"admin(?:istrator)?|authors?|staff|unknown|anonymous|none|null|undefined|guest|in|on|at|by|von|par|por|share|follow.*"
    r"|about.*|(?:read|learn) more|for .*|www\..*|webmaster|super ?user|others|tags?|categor(?:y|ies)"
    r"|(?:view|see|all|show) .*|more .*|written by|posted.*|updated.*|published.*"
    r"|(?:inc|llc|ltd|gmbh)\.?",
    re.I,
)
# In an address after /user/, where the pages for signing in are too.
ACCOUNT = (
    r"(?!(?:log[-_]?(?:in|out)|sign[-_]?(?:in|up|out)|regist(?:er|ration)|(?:forgot|reset)?[-_]?password|settings"
    r"|edit|new|me)\b)[^/]+"
)
# Where stories are often filed from, beyond the cities that CLDR has; and places that are given names too.
_DATELINES = re.compile(
    r"washington(?: d\.?c\.?)?|new york city|san francisco|boston|seattle|atlanta|miami|ottawa|beijing|new delhi|mumbai"
    r"|frankfurt|münchen|munich|hamburg|köln|geneva|milano?|barcelona|tel aviv|canberra|ankara|cape town|osaka",
    re.I,
)
_GIVEN_NAMES = re.compile(
    r"sofia|victoria|regina|jordan|chad|georgia|sydney|adelaide|casey|davis|dawson|stanley|israel|india|santiago", re.I
)
_ALSO_ORDINARY = frozenset({"de", "di", "from", "text"})
_SUFFIX = re.compile(r",\s*((?:Jr|Sr)\.?|II|III)(?!\w)")
_PARTICLES = frozenset(
    [
        "al",
        "bin",
        "da",
        "das",
        "de",
        "del",
        "della",
        "den",
        "der",
        "di",
        "do",
        "dos",
        "du",
        "el",
        "ibn",
        "la",
        "le",
        "ten",
        "ter",
        "van",
        "von",
        "y",
        "zu",
    ]
)


def is_lead_in(text: str) -> bool:
    return bool(_LEAD_IN.fullmatch(text + " ")) and text.lower() not in _ALSO_ORDINARY


def opens_with_lead_in(text: str) -> bool:
    found = _LEAD_IN.match(text)
    return bool(found and found[0].strip().lower() not in _ALSO_ORDINARY)


def is_company(byline: str) -> bool:
    return bool(_COMPANY.match(_TAIL.sub("", _ASIDE.sub("", byline[:600])).strip()))


def is_a_dateline(name: str, language: str | None) -> bool:
    """The place that a story is filed from, which stands where a byline does."""
    return bool(_DATELINES.fullmatch(name)) or (is_place(name, language) and not _GIVEN_NAMES.fullmatch(name))


def is_joiner(text: str) -> bool:
    return text.lower().strip(" ,") in ("", "&", "/", "and", "und", "et", "y", "e", "og", "och")


def people_in(byline: str, *, strict: bool = False) -> list[str]:
    """`strict` is for visible text, where only what is shaped like a full name counts."""
    text = _ASIDE.sub(" ", (clean(byline) or "")[:600]).strip()
    introduced = _LEAD_IN.match(text)
    if introduced and introduced[0].strip() not in ("De", "Di"):  # those begin surnames too
        text = re.sub(r"(?i)^by ", "", text[introduced.end() :])
    names = []
    for part in _JOINER.split(_SUFFIX.sub(r" \1", _TAIL.sub("", text))):
        role = _ROLE.search(part)
        name = " ".join((part[: role.start()] if role else part).split()).strip(" :-–—")
        if role and " " not in name and name[:1] < "\u2e80":  # Chinese, Japanese and Korean names have no space
            continue
        if _is_name(name, strict) or (introduced and " " not in name and _is_name(name, False)):
            names.append(name)
    return names


def _is_name(text: str, strict: bool) -> bool:
    parts = text.split()
    if not 0 < len(parts) <= 5 or not 2 <= len(text) <= 60 or _NOT_A_PERSON.fullmatch(text):
        return False
    if not re.search(r"[^\W\d_]", text) or re.search(r"(?<![^\W\d])\d|[{}<>:=?®™]", text):
        return False
    if not strict:
        return True
    return (len(parts) > 1 or not text.isascii()) and all(not part[0].islower() or part in _PARTICLES for part in parts)
