"""Checks for bots, known by their vendor, their words or their shape. None of this runs a script."""

import re
from collections.abc import Callable

from imgspider.extract.html.document import Document, ancestors, text_of
from imgspider.extract.html.layout import Layout
from imgspider.reasons import LinkError, Reason

MOST_WALL_TEXT = 1500
_MOST_FORM_TEXT, _MOST_SILENT_TEXT = 600, 300
# What a check loads, or sends its answer to.
CHALLENGE_ADDRESS = re.compile(
    r"challenges\.cloudflare\.com/|/cdn-cgi/challenge-platform/|/recaptcha/|hcaptcha\.com/|\.awswaf\.com/|/_fs-ch-"
    r"|captcha-delivery\.com/|/_Incapsula_Resource|/_sec/(?:verify|cp_challenge)|/\.well-known/sgcaptcha/|/TSPD/"
    r"|/\.within\.website/x/cmd/anubis/|/go-away/.*/challenge/|/\.well-known/(?:vercel/security|ddos-guard)/"
)
_HEADERS = {"cf-mitigated": "challenge", "x-vercel-mitigated": "challenge", "sg-captcha": "", "x-amzn-waf-action": ""}
# LinkedIn's, and taken up by others.
_REFUSAL_STATUS = 999
_TITLE = re.compile(
    r"(?:just a moment|un (?:instant|momento)|einen moment bitte|nur einen moment|one moment,? please"
    r"|attention required|checking your browser.*|pardon our interruption|are you a (?:robot|human)|robot check"
    r"|(?:please )?(?:verify|verifying|confirm) (?:that )?you(?: are|'re) (?:a )?(?:human|not a (?:ro)?bot)"
    r"|(?:human|bot|browser|security) verification|security check(?:point)?|vercel security checkpoint|ddos-guard"
    r"|please wait for verification|verifying(?: your (?:browser|connection|request))?|prove your humanity|captcha"
    r"|access to this page has been denied|making sure you're not a bot|robot or human|you have been blocked"
    r"|request rejected|client challenge)\W*",
    re.I,
)
_TEXT = re.compile(
    r"enable javascript and cookies to continue|(?:verify|verifying|confirm) (?:that )?you are (?:a )?human"
    r"|(?:checking|verify|verifying) (?:your browser|if the site connection)|unusual traffic from your"
    r"|incapsula incident id|enable js and disable any ad ?blocker|press (?:&|and) hold|(?:not|are) a robot"
    r"|been blocked by network security|while your request is being verified|please wait for verification"
    r"|complete the (?:security check|captcha)|you don't have permission to access.{0,300}reference #",
    re.I,
)
_MARKUP = (
    "#challenge-form, #challenge-running, #challenge-error-text, #cf-wrapper #cf-error-details, #px-captcha, "
    ".cf-browser-verification, iframe[src*='captcha-delivery'], iframe[src*='_Incapsula_Resource'], "
    "form[action*='validateCaptcha'], #sec-if-cpt-container, #wci._wafchallengeid"
)
_CAPTCHA = ".g-recaptcha, .h-captcha, .cf-turnstile, iframe[src*=captcha]"
_CAPTCHA_PARTS = "form [class*=captcha i], form [id*=captcha i], form [name*=captcha i], form img[src*=captcha i]"
_CAPTCHA_ADDRESS = re.compile(r"captcha[\w.]*/?$|/(?:re|h)?captcha/|/sorry/index")
_TYPED_FIELDS = "textarea, select, input:not([type]), input:is([type=text], [type=email], [type=password], [type=tel])"
# Proof-of-work challenges explain themselves at length, and may copy the real page's meta tags.
_PROOF_OF_WORK = re.compile(r"^anubis_(?:challenge|version) |/\.within\.website/x/cmd/anubis/|/go-away/.*/challenge/")
_VENDORS_SCRIPT = re.compile(
    r"AwsWafIntegration|_cf_chl_opt|KPSDK|sucuri_cloudproxy_js|bm-verify|captcha-delivery|bobcmn"
)
_SUBMITS = re.compile(r"\.(?:submit|requestSubmit)\s*\(|\[['\"]submit['\"]\]")
_RELOADS = re.compile(r"location\.reload\s*\(")
_SETS_A_COOKIE = re.compile(r"document\.cookie\s*=[^=]")
_NAVIGATES = re.compile(r"location(?:\.href)?\s*=[^=]|location\.(?:replace|assign)\s*\(")
_COMPUTES = re.compile(r"crypt|sha-?\d|md5|atob|eval\(|charCode|Math\.|\d ?[*^] ?\d|=\s*(?:\w+\.)?location\b", re.I)
_APPLICATION = "[id*=root i], [id*=app i], #__next, #__nuxt, app-root, script[type=module][src]"


def bot_wall(status: int | None) -> LinkError:
    detail = "The site answered with a check for bots. imgspider does not get around these; ask the site for access."
    return LinkError(Reason.BOT_WALL, detail, status)


def announces_a_challenge(status: int, header: Callable[[str], str | None]) -> bool:
    said = ((header(name), sign) for name, sign in _HEADERS.items())
    return status == _REFUSAL_STATUS or any(value is not None and sign in value for value, sign in said)


def is_proof_of_work(document: Document) -> bool:
    return any(map(_PROOF_OF_WORK.search, document.script_names))


def is_challenge(page: Layout, title_parts: list[str], status: int) -> bool:
    tree, text, titled = page.document.tree, page.visible_text, any(map(_TITLE.fullmatch, title_parts))
    worded = len(text) < MOST_WALL_TEXT and _TEXT.search(" ".join([text, *map(text_of, tree.tags("noscript")[:5])]))
    if status in (404, 410):
        return False
    if status >= 400 and (titled or worded or tree.css_first(_CAPTCHA)):
        return True
    return bool(
        tree.css_first(_MARKUP)
        or (titled and (worded or (len(text) < 300 and (page.document.scripts or not tree.css_first("img")))))
        or (worded and len(text) < 200 and not tree.css_first("textarea"))
        or has_the_shape_of_a_challenge(page)
    )


def has_the_shape_of_a_challenge(page: Layout) -> bool:
    """Nothing to read, and a script that sends an answer: in a form that no person fills in, or in a cookie."""
    document, tree = page.document, page.document.tree
    if not document.scripts or len(page.visible_text) > _MOST_SILENT_TEXT or len(tree.css("a[href], img")) > 3:
        return False
    code = " ".join(node.text()[:50_000] for node in document.scripts[:20])
    has_a_silent_form = any(
        form.css_first("input[type=hidden i]") and not form.css_first(_TYPED_FIELDS) for form in tree.css("form")[:5]
    )
    if has_a_silent_form and _SUBMITS.search(code):
        return True
    if tree.css_first(_APPLICATION):  # an application has such lines too, among its thousands
        return False
    return bool(
        (has_a_silent_form and not tree.css_first("form :is(button, input[type=submit]):not(noscript *)"))
        or _VENDORS_SCRIPT.search(code)
        or _RELOADS.search(code)
        or all(sign.search(code) for sign in (_SETS_A_COOKIE, _NAVIGATES, _COMPUTES))
        or (len(page.visible_text) < 80 and any(map(CHALLENGE_ADDRESS.search, document.script_addresses)))
    )


def is_captcha_form(page: Layout, address: str) -> bool:
    """In any language: a captcha, and nothing else to fill in or to read. A form for contact or comments has more."""
    tree = page.document.tree
    is_named = bool(_CAPTCHA_ADDRESS.search(address))
    widget = tree.css_first(f"{_CAPTCHA}, {_CAPTCHA_PARTS}") or (is_named and tree.css_first("form"))
    if not widget or page.prose_length > MOST_WALL_TEXT:
        return False
    form = next((each for each in (widget, *ancestors(widget)) if each.tag == "form"), None)
    typed = form.css(_TYPED_FIELDS) if form else []
    asked = [field for field in typed if "captcha" not in f"{field.attrs.get('name')} {field.id}".lower()]
    if is_named:
        return len(asked) <= 1
    return form is not None and not asked and len(page.visible_text) < _MOST_FORM_TEXT
