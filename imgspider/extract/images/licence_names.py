"""Licences as pages and files name them, and their SPDX ids."""

import re

_CC_ADDRESS = re.compile(
    r"https?://(?:www\.)?creativecommons\.org/(?:licenses/(?P<terms>by(?:-(?:nc|nd|sa)){0,2})"
    r"|publicdomain/(?:(?P<zero>zero)|mark))/(?P<version>\d\.\d)(?:/(?P<port>[a-z]{2,3})(?![\w.]))?[^\s\"'<>)]*",
    re.I,
)
# Typesetters join the terms with any kind of hyphen or dash.
_JOIN = r"(?:\s?[-\u2010-\u2015\u2212_/]\s?|\s)"
_PORT_NAMES = "ar|at|au|br|ca|ch|cn|cz|de|dk|ee|es|fi|fr|hr|hu|ie|igo|it|jp|kr|lu|mx|nl|no|nz|pl|pt|ro|se|tw|uk|us|za"
_CC_NAME = re.compile(
    # "cc 0" is also an engine's size and its acceleration.
    rf"\b(?:CC{_JOIN}?(?:(?P<terms>BY(?:{_JOIN}(?:NC|ND|SA)){{0,2}})|(?P<zero>zero)|PDM)"
    r"|(?P<nought>cc0|(?-i:CC)[ -]0))\b"
    rf"(?:{_JOIN}v?(?P<version>\d\.\d)\b(?:{_JOIN}(?P<port>(?-i:[A-Z]{{2}})|(?:{_PORT_NAMES})(?! [a-z]))\b)?)?",
    re.I,
)
# What follows a name and shows that it is not whole, or no licence at all.
_GOES_ON = re.compile(r"\W{0,3}(?:NC|ND|SA|non-?commercial|no-?deriv\w*|share-?alike)\b|[-–]\d", re.I)
_DENIED = re.compile(
    r"\b(?:not|never|nicht|kein\w*|pas|non|except\w*|exclud\w*|exempt\w*|outside|ausgenommen)\b[^.;]{0,60}$", re.I
)
_OPEN_GOVERNMENT = re.compile(
    r"https?://(?:www\.)?nationalarchives\.gov\.uk/doc/open-government-licence(?:/version/(?P<linked>[123]))?/?"
    r"|\b(?:Open Government Licen[cs]e|OGL),? v(?:ersion )?\.?(?P<named>[123])(?:\.0)?\b",
    re.I,
)
_PUBLIC_DOMAIN = re.compile(
    r"(?:^|(?<=[,;(/|.–—-])) ?(?P<name>public domain|gemeinfrei|domaine public|dominio público)(?=\W*$)", re.I
)
_SPDX_ADDRESS = re.compile(r"https?://(?:spdx\.org|opensource\.org)/licenses?/([\w.+-]+?)(?:\.html|\.php|/)?")
_OTHER_IDS = {name.lower(): name for name in ("MIT", "Apache-2.0", "Unlicense", "LAL-1.3", "ODbL-1.0", "OGL-UK-3.0")}
# A port to a country's law is another licence, and SPDX lists only these.
_PORTS = """BY-2.5-AU BY-3.0-AT BY-3.0-AU BY-3.0-DE BY-3.0-IGO BY-3.0-NL BY-3.0-US BY-NC-3.0-DE BY-NC-ND-3.0-DE
BY-NC-ND-3.0-IGO BY-NC-SA-2.0-DE BY-NC-SA-2.0-FR BY-NC-SA-2.0-UK BY-NC-SA-3.0-DE BY-NC-SA-3.0-IGO BY-ND-3.0-DE
BY-SA-2.0-UK BY-SA-2.1-JP BY-SA-3.0-AT BY-SA-3.0-DE BY-SA-3.0-IGO"""
ALL_RIGHTS_RESERVED = re.compile(
    r"all rights reserved|alle rechte vorbehalten|tous droits réservés|todos los derechos reservados"
    r"|tutti i diritti riservati|todos os direitos reservados|alle rechten voorbehouden|все права защищены|無断転載"
    r"|(?:used|reproduced|reprinted) (?:with|by) (?:kind )?permission"
    r"|(?:not (?:covered by|included in|(?:licen[sc]ed |released )?under|subject to)|exclu[ds]\w+ from)"
    r" (?:th\w+ |our )?(?:\S+ ){0,4}?(?:licen|CC\b|creative commons)",
    re.I,
)


def open_licence_in(text: str) -> str | None:
    """The address or the name of an open licence that the text gives. In doubt, None."""
    if not (found := _CC_ADDRESS.search(text) or _OPEN_GOVERNMENT.search(text) or _CC_NAME.search(text)):
        return found["name"] if (found := _PUBLIC_DOMAIN.search(text.strip())) else None
    is_in_doubt = _DENIED.search(text[max(0, found.start() - 80) : found.start()]) or _GOES_ON.match(text, found.end())
    return None if is_in_doubt else found[0].rstrip(".,;")


def spdx_id(licence: str | None) -> str | None:
    """None unless it names exactly one licence: "CC BY" has five versions."""
    text = (licence or "").strip()
    if found := _OPEN_GOVERNMENT.fullmatch(text):
        return f"OGL-UK-{found['linked'] or found['named'] or 3}.0"  # the address with no version leads to the last
    if not (found := _CC_ADDRESS.fullmatch(text) or _CC_NAME.fullmatch(text.removesuffix(" International"))):
        return _OTHER_IDS.get((listed[1] if (listed := _SPDX_ADDRESS.fullmatch(text)) else text).lower())
    if not found["terms"]:
        return "CC0-1.0" if found["zero"] or found.groupdict().get("nought") else "CC-PDM-1.0"
    terms = "-".join(sorted(re.findall("[A-Z]+", found["terms"].upper())))
    if found["port"]:
        name = f"{terms}-{found['version']}-{found['port'].upper()}"
        return f"CC-{name}" if name in _PORTS.split() else None
    return f"CC-{terms}-{found['version']}" if found["version"] in ("1.0", "2.0", "2.5", "3.0", "4.0") else None
