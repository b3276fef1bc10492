"""Signs that scripts will draw pictures which the HTML does not have."""

import re

from imgspider.extract.html.document import Document

_CONTAINERS = ", ".join(
    f"[{attribute}*={word} i]"
    for word in ("galler", "photos", "masonry", "album", "slideshow", "portfolio", "infinite")
    for attribute in ("id", "class")
)
_BLOCKS = ("div", "section", "ul", "main")
# The browser presses what has such a label, so this is a pattern that JavaScript reads too.
LOAD_MORE = (
    r"^\W*(?:(?:load|show|view|see) more(?: \w+)?|more (?:photos|pictures|images)|mehr (?:laden|anzeigen)"
    r"|(?:voir|afficher|charger) plus|(?:ver|cargar|mostrar) más|carica altr[oi]|meer laden)\W*$"
)
_LOAD_MORE = re.compile(LOAD_MORE, re.I)
_FEW = 3


def may_draw_pictures(document: Document, shown: int, listed: int) -> bool:
    """`shown` pictures are in the markup, and `listed` more in its scripts' data."""
    tree = document.tree
    if not document.scripts:
        return False
    controls = tree.css("button, a:not([href]), a[href='#'], [role=button]")[:300]
    if any(_LOAD_MORE.match(" ".join(node.text()[:200].split())) for node in controls):
        return True
    if tree.css_first("template[shadowrootmode], [data-infinite-scroll], [id*=sentinel], [class*=sentinel]"):
        return True
    if listed > _FEW:
        return False
    if any(node.tag in _BLOCKS and not node.css_first("img, a, p") for node in tree.css(_CONTAINERS)[:20]):
        return True
    # A custom element with nothing in it keeps its content in a shadow root.
    elements = tree.css("body :empty")[:500] if shown <= _FEW else []
    return any("-" in (node.tag or "") for node in elements) or (not shown and not tree.css_first("p, a"))
