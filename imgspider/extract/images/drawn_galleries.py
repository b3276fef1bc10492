"""Signs that scripts will draw pictures which the HTML does not have."""

import re

from imgspider.extract.html.document import Document
from imgspider.extract.html.site_wide import checksum
from imgspider.urls.parsing import host_of, path_of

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
_MAKES_IMAGES = re.compile(r"""new Image|<img|["']img["']|background-?image|\.(?:jpe?g|webp|avif)\b""", re.I)


def own_scripts(document: Document) -> int | None:
    """A checksum of the site's own script files. None where no script, linked or not, could add a picture."""
    urls = filter(None, map(document.resolve, document.script_addresses[:100]))
    paths = [path_of(url) for url in urls if host_of(url) == host_of(document.url)]
    has_any = paths or any(_MAKES_IMAGES.search(node.text()) for node in document.scripts[:100])
    return checksum(" ".join(["scripts", *paths])) if has_any else None


def may_draw_images(document: Document, shown: int, listed: int) -> bool:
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
