"""The page that a site puts between its reader and a link to another site: "You are leaving…"."""

import re
from urllib.parse import unquote

from imgspider.extract.html.layout import Layout
from imgspider.extract.html.regions import FURNITURE
from imgspider.urls.parsing import host_of

_MOST_PROSE, _MOST_LINKS = 700, 200
_LEAVING = re.compile(
    r"you(?: are|['’]re| will be) (?:now |about to )?(?:leav|be(?:ing)? redirected|redirected)|redirect notice"
    r"|(?:link|page) (?:will take|is taking|is sending|takes) you|sie verlassen|du verlässt|werden weitergeleitet"
    r"|vous (?:allez )?quitte[rz]|allez être redirigé|(?:estás?|vas?) (?:a punto de |a )?(?:sali(?:r|endo)|abandona)"
    r"|você está saindo|stai (?:lasciando|per lasciare)|(?:je|u) verlaat|opuszczasz|вы покидаете|внешней ссылке"
    r"|即将(?:离开|跳转|访问)|即將離開|外部(?:サイト|のページ|ページ)[にへ]|외부 (?:사이트|링크)로",
    re.I,
)
_TITLED_SO = re.compile(r"leaving |external link|redirecting", re.I)


def exit_target(page: Layout) -> str | None:
    """Where it leads: its one link out, which either its own address or its words must vouch for."""
    document = page.document
    if page.prose_length > _MOST_PROSE or page.document.meta("og:type") == "article":
        return None
    anchors = document.tree.css("a[href*='//']")[:_MOST_LINKS]
    targets = {document.resolve(node.attrs.get("href")) for node in anchors if not page.regions(node) & FURNITURE}
    outside = [url for url in targets if url and host_of(url) != host_of(document.url)]
    own_address = unquote(unquote(document.url.partition("//")[2].partition("/")[2]))
    named = [url for url in outside if unquote(url).partition("//")[2].rstrip("/") in own_address]
    if len(named or outside) != 1 or len(text := page.visible_text) > 2 * _MOST_PROSE:
        return None
    heading = f"{document.title or ''} {page.headline.text()[:200] if page.headline else ''}"
    if not named:
        return outside[0] if _LEAVING.search(f"{heading} {text[:150]}") and not page.main_paragraphs[2:] else None
    # A form for sharing, or a report about a site, has its address too.
    is_bare = len(outside) == 1 and len(text) < 400 and not document.tree.css_first("textarea, table, input[type=text]")
    return named[0] if is_bare or _LEAVING.search(f"{heading} {text}") or _TITLED_SO.search(heading) else None
