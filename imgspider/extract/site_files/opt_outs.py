"""How a publisher says "do not collect my pictures": robots directives and TDM reservation."""

import json
import re
from collections.abc import Iterable
from enum import StrEnum

from imgspider.extract.site_files.usage_preferences import matches
from imgspider.reasons import LinkError, Reason


class OptOut(StrEnum):
    NOAI = "noai"
    NOIMAGEAI = "noimageai"
    NOIMAGEINDEX = "noimageindex"
    NOINDEX = "noindex"
    TDM = "tdm"
    TRAINING = "ai-train"  # Content-Signal and Content-Usage
    DATA_MINING = "data-mining"  # in the file's XMP


_SAYING = {
    OptOut.TDM: "reserves text and data mining",
    OptOut.TRAINING: "refuses training, by Content-Signal or Content-Usage",
    OptOut.DATA_MINING: "prohibits data mining in its XMP",
}


# Directives that take a value, and so look like "botname:".
_WITH_VALUE = frozenset({"max-image-preview", "max-snippet", "max-video-preview", "unavailable_after"})
_VALUE = re.compile(rf"(?:{'|'.join(_WITH_VALUE)})\s*:\s*[^\s;]*")
_SCOPE = re.compile(r"\s*([a-z][\w-]*)\s*:(.*)")


def robot_token(user_agent: str) -> str:
    """The name that rules address. Given the whole string, Protego would answer to "link" and "crawler" too."""
    return re.split(r"[/\s;)]", user_agent.lower().rpartition("compatible;")[2].strip())[0]


def directives(values: Iterable[str], robot: str) -> set[str]:
    """The directives that apply to this robot, from X-Robots-Tag headers or robots meta tags."""
    found = set()
    for value in values:
        applies = True
        for part in value.lower().split(","):
            if (scope := _SCOPE.match(part)) and scope[1] not in _WITH_VALUE:
                applies, part = scope[1] in (robot, "robots"), scope[2]
            if applies:
                found.update(re.split(r"[\s;]+", _VALUE.sub(" ", part)))
    return found | {"noindex", "nofollow"} if "none" in found else found


def reservation(*values: str | None) -> bool | None:
    """The last of these that says anything: file, header, meta. Absence resets nothing."""
    stated = [value.strip() for value in values if value and value.strip() in ("0", "1")]
    return stated[-1] == "1" if stated else None


def objection(said: Iterable[str], honoured: frozenset[OptOut], who: str) -> LinkError | None:
    if not (names := sorted(honoured.intersection(said))):
        return None
    what = " and ".join(_SAYING.get(name, f"says {name}") for name in names)
    return LinkError(Reason.OPTED_OUT, f"{who} {what}; IMGSPIDER_OPT_OUTS lists what is honoured.")


class TdmRules:
    """/.well-known/tdmrep.json. The first rule that matches a path wins."""

    def __init__(self, body: bytes) -> None:
        try:
            rules = json.loads(body)
        except (ValueError, RecursionError):
            rules = None
        self._rules = [
            (rule["location"], str(rule.get("tdm-reservation")) in ("1", "True"))
            for rule in (rules[:1000] if isinstance(rules, list) else ())
            if isinstance(rule, dict) and isinstance(rule.get("location"), str)
        ]

    def reserves(self, path: str) -> bool:
        return next((reserved for place, reserved in self._rules if matches(place, path)), False)
