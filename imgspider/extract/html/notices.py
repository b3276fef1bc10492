"""Pages that have nothing of their own: an application's empty shell, or only a notice that something is amiss."""

import re

from imgspider.extract.html.document import text_of
from imgspider.extract.html.layout import Layout
from imgspider.extract.html.text import SEPARATOR
from imgspider.reasons import LinkError, Reason

_MOST_NOTICE_TEXT = 500
_BROWSER = (
    r"(?:web ?|internet-?)?(?:browser|navigateur|navegador|webbläsare|nettleser|przeglądar|браузер|ブラウザ|浏览器)"
)
_OUTDATED = (
    r"(?:out-?dated|out of date|unsupported|not (?:fully )?supported|no longer supported|does not support|verouderde?"
    r"|niet (?:meer |langer )?ondersteund|veraltete?n?|nicht (?:mehr )?unterstützt|obsol[eè]t[eo]|desa[ct]{1,2}ualizado"
    r"|pas (?:pris en charge|supporté)|no es compatible|non (?:è )?supportato|föråldrad|utdatert|forældet|устарел\w*"
    r"|не поддерживается|nieaktualn\w+|サポートされていません|版本过低)"
)
_YOU = (
    r"\b(?:your?|this|u|uw|je|jouw|deze|sie|ihr\w*|dein\w*|du|votre|vous|tu|su|seu|tuo|stai|est[aá]s?|din|ваш|вы)\b"
    r"|您|お使い"
)
_ANOTHER_BROWSER = re.compile(
    r"(?:enable|requires?|need|disabled?|turn on) javascript|javascript (?:is|must|required)|browser does not support"
    rf"|(?:{_YOU}|^)[^.!?]{{0,40}}(?:{_BROWSER}[^.!?]{{0,40}}{_OUTDATED}|{_OUTDATED}\W(?:\w+\W){{0,2}}{_BROWSER})",
    re.I,
)
_NO_SCRIPTS = re.compile(
    r"(?:please |you need to )?(?:enable|turn on) javascript.*|.{0,30}(?:requires?|needs?) javascript.{0,30}"
    r"|javascript (?:is )?(?:required|disabled|not available|not enabled|must be).{0,30}",
    re.I,
)
_OLD_BROWSER = re.compile(
    rf"(?:(?:sorry|oops)\W+)?(?:(?:{_YOU})\W(?:\w+\W){{0,3}})?"
    rf"(?:{_BROWSER}\W(?:\w+\W){{0,2}}{_OUTDATED}|{_OUTDATED}\W{_BROWSER})\W*"
    r"|(?:please )?(?:update|upgrade) your browser\W*",
    re.I,
)
_FAULT = re.compile(
    r"(?:(?:o+ps|whoops|sorry|uh.oh|hmm+)\W*)?(?:something(?: has|['’]s)? (?:went|gone) wrong(?:, but .{0,60})?"
    r"|an? (?:unexpected |unknown )?error (?:has )?occurred|application error(?::.*)?|internal server error"
    r"|(?:service )?temporarily unavailable|service unavailable|etwas ist schief ?gelaufen"
    r"|es ist ein fehler aufgetreten"
    r"|une erreur (?:s['’]est produite|est survenue)|algo sali[oó] mal|algo deu errado|qualcosa è andato storto"
    r"|er is iets misgegaan|что-то пошло не так|問題が発生しました|出错了)(?:\W+(?:please )?try .{0,40})?\W*",
    re.I,
)


def asks_for_another_browser(text: str) -> bool:
    return bool(_ANOTHER_BROWSER.search(text[:400]))


def no_content(said: str = "", *, retryable: bool = False) -> LinkError:
    detail = f'The page only says "{said}".' if said else "The page has no title, text or picture of its own."
    return LinkError(Reason.NO_CONTENT, detail, retryable=retryable)


def find_notice(page: Layout) -> LinkError | None:
    """A title, a heading or the whole text is the notice. A page that describes itself, or has a date, is about one."""
    document, tree = page.document, page.document.tree
    if page.prose_length > _MOST_NOTICE_TEXT or document.meta("og:description") or page.is_dated_or_signed:
        return None
    headings = [
        text_of(node)[:200] for node in ([page.headline] if page.headline else tree.css("h2:not(noscript *)")[:1])
    ]
    lines = [*SEPARATOR.split(document.title or ""), *headings]
    if len(text := page.visible_text) < _MOST_NOTICE_TEXT and not page.headline:
        lines += [text, *re.split(r"(?<=[.!?]) ", text)[:1]]
    if document.meta("og:title") and document.meta("og:image") and document.meta("og:title") not in lines:
        return None
    for line in filter(None, lines):
        if (is_fault := bool(_FAULT.fullmatch(line))) or _OLD_BROWSER.fullmatch(line) or _NO_SCRIPTS.fullmatch(line):
            return no_content(line.rstrip(". "), retryable=is_fault)
    return None


def is_empty_shell(page: Layout) -> bool:
    """Whether the page has nothing to preview until its scripts have run."""
    document = page.document
    if not document.scripts or (document.meta("og:title") and document.meta("og:description", "og:image")):
        return False
    if document.tree.css_first("body :is(img, h1):not(noscript *)") and not document.tree.css_first(
        "#root, #app, app-root"
    ):
        return False
    return len(page.visible_text) < 80
