"""Licences as pages and files name them, and their SPDX ids."""

import re

_CC_ADDRESS = re.compile(
    r"https?://(?:www\.)?creativecommons\.org/(?:licenses/(?P<terms>by(?:-(?:nc|nd|sa)){0,2})"
    r"|publicdomain/(?P<mark>zero|mark))/(?P<version>\d\.\d)(?:/(?P<port>[a-z]{2,3})(?![\w.]))?[^\s\"'<>)]*",
    re.I,
)
_CC_NAME = re.compile(
    r"\bCC[ -]?(?:(?P<terms>BY(?:[ -](?:NC|ND|SA)){0,2})|(?P<mark>0|zero)|PDM)\b"
    r"(?:[ -]v?(?P<version>\d\.\d)(?:[ -](?P<port>(?-i:[A-Z]{2}|IGO))\b)?)?",
    re.I,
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
    r"|(?:used|reproduced|reprinted) (?:with|by) (?:kind )?permission|not (?:covered by|included in|under) th\w+ licen",
    re.I,
)


def open_licence_in(text: str) -> str | None:
    """A Creative Commons licence's address or name, wherever it stands in the text."""
    return found[0].rstrip(".,;") if (found := _CC_ADDRESS.search(text) or _CC_NAME.search(text)) else None


def spdx_id(licence: str | None) -> str | None:
    """None unless it names exactly one licence: "CC BY" has five versions."""
    text = (licence or "").strip()
    if not (found := _CC_ADDRESS.fullmatch(text) or _CC_NAME.fullmatch(text.removesuffix(" International"))):
        return _OTHER_IDS.get((listed[1] if (listed := _SPDX_ADDRESS.fullmatch(text)) else text).lower())
    if not found["terms"]:
        return "CC0-1.0" if (found["mark"] or "mark").lower() != "mark" else "CC-PDM-1.0"
    terms = "-".join(sorted(re.split("[ -]", found["terms"].upper())))
    if found["port"]:
        return (
            f"CC-{name}" if (name := f"{terms}-{found['version']}-{found['port'].upper()}") in _PORTS.split() else None
        )
    return f"CC-{terms}-{found['version']}" if found["version"] in ("1.0", "2.0", "2.5", "3.0", "4.0") else None
