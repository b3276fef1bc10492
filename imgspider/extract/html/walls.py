"""Pages that stand in front of the page that was asked for.

A wall has little text of its own. That is what keeps an article about walls from being one.
"""

import re

from imgspider.extract.html.challenges import (
    MOST_WALL_TEXT,
    bot_wall,
    has_the_shape_of_a_challenge,
    is_captcha_form,
    is_challenge,
    is_proof_of_work,
)
from imgspider.extract.html.document import text_of
from imgspider.extract.html.layout import Layout
from imgspider.reasons import LinkError, Reason
from imgspider.urls.parsing import hostname_of, path_of

_CONSENT_TITLE = re.compile(
    r"(?:before you continue|bevor sie (?:zu|fortfahren)|avant d[e'’] ?(?:continuer|accéder)"
    r"|antes de (?:ir a|continuar)|prima di continuare|voordat je verdergaat)(?: \w+){0,3}\W*"
    r"|(?:cookie (?:consent|wall|settings|preferences|notice)|consent(?: required)?|we use cookies"
    r"|we (?:value|care about) your privacy|your privacy choices|privacy (?:gate|settings|choices)"
    r"|zustimmung|datenschutzeinstellungen)\W*",
    re.I,
)
_CONSENT_ADDRESS = re.compile(
    r"^(?:consent|myprivacy)\.|/(?:cookie-?)?(?:consent|cookiewall|zustimmung)(?:[/.]|$)|collectconsent"
)
_ACCEPT = re.compile(r"\b(?:accept|agree|allow all|akzeptieren|zustimmen|accepter|aceptar|accetta|akkoord)", re.I)
_LOGIN_ADDRESS = re.compile(
    r"/(?:wp-|service)?(?:log[-_]?[io]n|sign[-_]?in|sso|authwall|authorize|auth|session/new)(?:[/.]|$)"
)
_LOGIN_TITLE = re.compile(r"\b(?:log[ -]?in|sign[ -]?in|anmelden|connexion|iniciar sesión)\b", re.I)
_AGE_ADDRESS = re.compile(r"/(?:over-?18|age[-_]?(?:gate|check|verif\w+)|verify[-_]?age|adult[-_]?(?:check|warning))\b")
_AGE_TITLE = re.compile(
    r"(?:.{0,20}: )?(?:are you )?(?:over|at least) (?:18|19|21)(?: years)?(?: old| of age)?\?"
    r"|are you (?:18|21|of legal).{0,25}"
    r"|age (?:verification|check|gate|confirmation)(?: required)?|(?:please )?(?:verify|confirm) your age\W*"
    r"|you must be (?:18|21).{0,40}|sind sie (?:über|mindestens) 18.{0,15}|altersverifi\w+"
    r"|avez-vous (?:plus de )?18 ans.{0,3}|年齢確認|年齢認証",
    re.I,
)
_MOST_NOT_FOUND_TEXT = 600
_NOT_FOUND = re.compile(
    r"(?:(?:o+ps|whoops|sorry|uh.oh|error|fehler|erreur)\W*)?(?:(?:404\W*)(?:error\W*)?)?"
    r"(?:404|(?:(?:the|this|that) )?(?:(?:requested )?(?:page|file|article|product|content|post) )?(?:was )?not found"
    r"|(?:the|this|that) page (?:you.{0,30} )?"
    r"(?:(?:can[’']?t|cannot|could ?n[o’']t) be found|does ?n[o’']t exist|no longer exists)"
    r"|we (?:can[’']?t|could ?n[o’']t) find (?:that|this|the) page.{0,30}"
    r"|seite (?:wurde )?nicht gefunden|page (?:introuvable|non trouvée)"
    r"|página no encontrada|página não encontrada|pagina (?:non trovata|niet gevonden)"
    r"|страница не найдена|ページが見つかりません|页面不存在)"
    r"(?:\W*(?:error )?404)?\W*",
    re.I,
)
_TITLE_PARTS = re.compile(r"\s[-–—|·]\s")


def find_wall(page: Layout, requested_url: str, status: int) -> LinkError | None:
    document = page.document
    parts = _TITLE_PARTS.split(document.title or "")
    here = (hostname_of(document.url) + path_of(document.url)).lower()
    moved = here.rstrip("/") != (hostname_of(requested_url) + path_of(requested_url)).lower().rstrip("/")
    if is_proof_of_work(document):
        return bot_wall(status)
    if moved and _CONSENT_ADDRESS.search(here) and not _CONSENT_ADDRESS.search(requested_url.lower()):
        return _consent(status)
    if moved and not is_login_address(requested_url):
        signs = _LOGIN_ADDRESS.search(here), _LOGIN_TITLE.search(document.title or ""), _asks_password(page)
        if sum(map(bool, signs)) >= 2 or (signs[0] and "?" in document.url):
            return login_wall(status)
    if moved and is_captcha_form(page, here):
        return bot_wall(status)
    if (status < 400 and document.meta("og:type") == "article") or page.prose_length > MOST_WALL_TEXT:
        return bot_wall(status) if not page.prose_length and has_the_shape_of_a_challenge(page) else None
    described = status < 400 and document.meta("og:description", "og:image")
    if has_the_shape_of_a_challenge(page) if described else is_challenge(page, parts, status):
        return bot_wall(status)
    lines = [*parts, *(text_of(node)[:100] for node in document.tree.tags("h1")[:2])]
    asks_age = any(map(_AGE_TITLE.fullmatch, lines if moved else parts)) and not page.is_dated_or_signed
    if (moved and (asks_age or _AGE_ADDRESS.search(here))) or (asks_age and not described):
        return LinkError(
            Reason.CONSENT_WALL, "The site asks for the visitor's age first, and imgspider answers for nobody.", status
        )
    if not described and any(map(_CONSENT_TITLE.fullmatch, parts)) and _offers_to_accept(page):
        return _consent(status)
    if status in (401, 403) and _asks_password(page):
        return login_wall(status)
    # A short page by an author, or with a date, is about such pages.
    is_missing = page.prose_length <= _MOST_NOT_FOUND_TEXT and any(map(_NOT_FOUND.fullmatch, lines))
    if status < 300 and is_missing and not page.is_dated_or_signed:
        return LinkError(Reason.HTTP_ERROR, f'The server answered {status}, but with a "page not found" page.', status)
    return None


def is_login_address(url: str) -> bool:
    return bool(_LOGIN_ADDRESS.search(path_of(url).lower()))


def _asks_password(page: Layout) -> bool:
    return page.document.tree.css_first("input[type=password i]") is not None


def _offers_to_accept(page: Layout) -> bool:
    controls = page.document.tree.css("button, input[type=submit], a")[:60]
    return any(_ACCEPT.search(node.attrs.get("value") or "") or _ACCEPT.search(node.text()[:200]) for node in controls)


def _consent(status: int) -> LinkError:
    return LinkError(
        Reason.CONSENT_WALL, "The site shows a consent page first, and imgspider consents for nobody.", status
    )


def login_wall(status: int) -> LinkError:
    return LinkError(Reason.LOGIN_WALL, "The link leads to a login page; use a public link.", status)
