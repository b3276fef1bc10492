"""Links that do something when a logged-in visitor follows them, though a GET should not."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from imgspider.urls.parsing import origin_of

_VERBS = (
    r"(?:log|sign)[-_ ]?(?:out|off)|delete|destroy|remove|erase|purge|trash|revoke|deactivate|cancel|opt[-_ ]?out"
    r"|(?:un)?(?:subscribe|follow|like|block|publish|watch)|unfriend|(?:up|down)?vote|approve|reject|toggle|reset"
    r"|add[-_ ]?to[-_ ]?(?:cart|basket|wishlist)|mark[-_ ]?(?:all)?[-_ ]?(?:as)?[-_ ]?read"
    r"|abmelden|ausloggen|l[öo]e?schen|d[ée]connexion|supprimer|eliminar|borrar|cerrar[-_ ]?sesi[óo]n|выйти|удалить"
)
_OBJECTS = r"all|account|user|photo|image|item|post|comment|\d+"
# A verb with at most one other word, so "/delete-photo" and "/wp-logout.php" but not "/how-to-delete-a-photo".
_STEP = rf"(?:[a-z]{{1,12}}[-_:])?(?:user|do)?(?:{_VERBS})(?:[-_]?(?:{_OBJECTS}))?"
_ADDRESS = re.compile(
    rf"/{_STEP}(?:\.\w{{2,5}})?(?:[/?;]|$)|[?&;](?:(?!(?:q|s|query|search|tag)=)\w+=)?{_STEP}(?:[=&]|$)"
    r"|[?&;][\w-]{0,20}(?:csrf|xsrf|nonce|sesskey|authenticity_token|form_key)[\w-]{0,20}=",
    re.I,
)
_LABEL = re.compile(rf"\W*(?:{_VERBS})(?: (?:this|my|all))?(?: \w+)?\W*", re.I)
_ATTRIBUTES = ("data-method", "data-turbo-method", "data-confirm", "data-turbo-confirm", "hx-post", "hx-delete")


def is_action_address(url: str) -> bool:
    return bool(_ADDRESS.search(unquote(url[len(origin_of(url)) :])))


def action_in(url: str) -> str | None:
    return found[0].lower() if (found := re.search(_VERBS, url[len(origin_of(url)) :], re.I)) else None


def is_action_anchor(anchor: LexborNode) -> bool:
    attributes = anchor.attributes
    if any((attributes.get(name) or "get").lower() != "get" for name in _ATTRIBUTES):
        return True
    label = anchor.text().strip() or attributes.get("aria-label") or attributes.get("title") or ""
    return "confirm(" in (attributes.get("onclick") or "") or bool(_LABEL.fullmatch(" ".join(label[:80].split())))
