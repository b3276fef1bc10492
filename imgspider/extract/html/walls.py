"""Pages that stand in front of the page that was asked for, and pages that are only a script.

A wall has little text of its own. That is what keeps an article about walls from being one.
"""

import re

from imgspider.extract.html.document import ancestors, text_of
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.text import clean
from imgspider.reasons import LinkError, Reason
from imgspider.urls.parsing import hostname_of, path_of

_MOST_WALL_TEXT = 1500
_BOT_TITLE = re.compile(
    r"(?:just a moment|un (?:instant|momento)|einen moment bitte|nur einen moment|one moment,? please"
    r"|attention required|checking your browser.*|pardon our interruption|are you a (?:robot|human)|robot check"
    r"|(?:please )?(?:verify|verifying|confirm) (?:that )?you(?: are|'re) (?:a )?(?:human|not a (?:ro)?bot)"
    r"|(?:human|bot) verification|security check(?:point)?|vercel security checkpoint|ddos-guard|captcha"
    r"|access to this page has been denied|making sure you're not a bot|robot or human|you have been blocked"
    r"|request rejected|client challenge)\W*",
    re.I,
)
_BOT_TEXT = re.compile(
    r"enable javascript and cookies to continue|(?:verify|verifying|confirm) (?:that )?you are (?:a )?human"
    r"|checking (?:your browser|if the site connection)|unusual traffic from your|incapsula incident id"
    r"|enable js and disable any ad ?blocker|press (?:&|and) hold|(?:not|are) a robot"
    r"|complete the (?:security check|captcha)|you don't have permission to access.{0,300}reference #",
    re.I,
)
_BOT_MARKUP = (
    "#challenge-form, #challenge-running, #challenge-error-text, #cf-wrapper #cf-error-details, #px-captcha, "
    ".cf-browser-verification, iframe[src*='captcha-delivery'], iframe[src*='_Incapsula_Resource'], "
    "form[action*='validateCaptcha']"
)
_CAPTCHA = ".g-recaptcha, .h-captcha, .cf-turnstile, iframe[src*=captcha]"
_CAPTCHA_PARTS = "form [class*=captcha i], form [id*=captcha i], form [name*=captcha i], form img[src*=captcha i]"
_CAPTCHA_ADDRESS = re.compile(r"captcha[\w.]*/?$|/(?:re|h)?captcha/|/sorry/index")
_TYPED_FIELDS = "textarea, select, input:not([type]), input:is([type=text], [type=email], [type=password], [type=tel])"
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
# Proof-of-work challenges explain themselves at length, and may copy the real page's meta tags.
_CHALLENGE_SCRIPT = re.compile(
    r"^anubis_(?:challenge|version) |/\.within\.website/x/cmd/anubis/|/go-away/.*/challenge/"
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

BOT_WALL = "The site answered with a check for bots. imgspider does not get around these; ask the site for access."


def find_wall(page: Layout, requested_url: str, status: int) -> LinkError | None:
    document = page.document
    parts = _TITLE_PARTS.split(document.title or "")
    here = (hostname_of(document.url) + path_of(document.url)).lower()
    moved = here.rstrip("/") != (hostname_of(requested_url) + path_of(requested_url)).lower().rstrip("/")
    if any(map(_CHALLENGE_SCRIPT.search, document.script_names)):
        return LinkError(Reason.BOT_WALL, BOT_WALL, status)
    if moved and _CONSENT_ADDRESS.search(here) and not _CONSENT_ADDRESS.search(requested_url.lower()):
        return _consent(status)
    if moved and not _LOGIN_ADDRESS.search(path_of(requested_url).lower()):
        signs = _LOGIN_ADDRESS.search(here), _LOGIN_TITLE.search(document.title or ""), _asks_password(page)
        if sum(map(bool, signs)) >= 2 or (signs[0] and "?" in document.url):
            return _login(status)
    if moved and _is_captcha_form(page, here):
        return LinkError(Reason.BOT_WALL, BOT_WALL, status)
    if (status < 400 and document.meta("og:type") == "article") or (
        prose := sum(page.paragraphs.values())
    ) > _MOST_WALL_TEXT:
        return None
    text = visible_text(page)
    described = status < 400 and document.meta("og:description", "og:image")
    if not described and _is_challenge(page, parts, text, status):
        return LinkError(Reason.BOT_WALL, BOT_WALL, status)
    if not described and any(map(_CONSENT_TITLE.fullmatch, parts)) and _offers_to_accept(page):
        return _consent(status)
    if status in (401, 403) and _asks_password(page):
        return _login(status)
    if status < 300 and _says_not_found(page, parts, prose):
        return LinkError(Reason.HTTP_ERROR, f'The server answered {status}, but with a "page not found" page.', status)
    return None


def _says_not_found(page: Layout, title_parts: list[str], prose: int) -> bool:
    """The whole title or heading says so. A short page by an author, or with a date, is about such pages."""
    document = page.document
    headings = [text_of(node)[:100] for node in document.tree.tags("h1")[:2]]
    if prose > _MOST_NOT_FOUND_TEXT or not any(map(_NOT_FOUND.fullmatch, [*title_parts, *headings])):
        return False
    return not (document.linked_data.text("datePublished") or document.tree.css_first("article time, [rel~=author]"))


def _is_challenge(page: Layout, title_parts: list[str], text: str, status: int) -> bool:
    tree, titled = page.document.tree, any(map(_BOT_TITLE.fullmatch, title_parts))
    worded = len(text) < _MOST_WALL_TEXT and _BOT_TEXT.search(text)
    if status >= 400:
        return status not in (404, 410) and bool(titled or worded or tree.css_first(f"{_BOT_MARKUP}, {_CAPTCHA}"))
    return bool(
        tree.css_first(_BOT_MARKUP)
        or (titled and (worded or (len(text) < 300 and (page.document.scripts or not tree.css_first("img")))))
        or (worded and len(text) < 200 and not tree.css_first("textarea"))
    )


def _is_captcha_form(page: Layout, address: str) -> bool:
    """In any language: a captcha, and nothing else to fill in or to read. A form for contact or comments has more."""
    tree = page.document.tree
    is_named = bool(_CAPTCHA_ADDRESS.search(address))
    widget = tree.css_first(f"{_CAPTCHA}, {_CAPTCHA_PARTS}") or (is_named and tree.css_first("form"))
    if not widget or sum(page.paragraphs.values()) > _MOST_WALL_TEXT:
        return False
    form = next((each for each in (widget, *ancestors(widget)) if each.tag == "form"), None)
    typed = form.css(_TYPED_FIELDS) if form else []
    asked = [field for field in typed if "captcha" not in f"{field.attrs.get('name')} {field.id}".lower()]
    if is_named:
        return len(asked) <= 1
    return form is not None and not asked and len(visible_text(page)) < _MOST_NOT_FOUND_TEXT


def _asks_password(page: Layout) -> bool:
    return page.document.tree.css_first("input[type=password i]") is not None


def _offers_to_accept(page: Layout) -> bool:
    controls = page.document.tree.css("button, input[type=submit], a")[:60]
    return any(_ACCEPT.search(node.attrs.get("value") or "") or _ACCEPT.search(node.text()[:200]) for node in controls)


def _consent(status: int) -> LinkError:
    return LinkError(
        Reason.CONSENT_WALL, "The site shows a consent page first, and imgspider consents for nobody.", status
    )


def _login(status: int) -> LinkError:
    return LinkError(Reason.LOGIN_WALL, "The link leads to a login page; use a public link.", status)


def visible_text(page: Layout) -> str:
    body = page.document.tree.body
    return (clean(body.text(separator=" ")) if body else None) or ""


def is_empty_shell(page: Layout) -> bool:
    """Whether the page has nothing to preview until its scripts have run."""
    document = page.document
    if not document.scripts or (document.meta("og:title") and document.meta("og:description", "og:image")):
        return False
    if document.tree.css_first("body :is(img, h1):not(noscript *)") and not document.tree.css_first(
        "#root, #app, app-root"
    ):
        return False
    fallback = sum(len(clean(node.text()) or "") for node in document.tree.css("noscript")[:10])
    return len(visible_text(page)) - fallback < 80
