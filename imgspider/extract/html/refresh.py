"""Redirects that are written in the page, or in a Refresh header."""

import re

from imgspider.extract.html.document import Document, ancestors
from imgspider.urls.parsing import host_of

_REFRESH = re.compile(r"""\s*(\d{1,6})?[\d.]*\s*[;,\s]\s*(?:url\s*=?\s*)?["']?([^"']+)""", re.I)


def refresh_target(document: Document, header: str | None, sooner_than: float = 11) -> str | None:
    instructions = [(header, False)] if header else []
    if document.all_meta("refresh"):
        for node in document.tree.css("meta[http-equiv=refresh i]")[:5]:
            in_noscript = any(each.tag == "noscript" for each in ancestors(node))
            instructions.append((node.attrs.get("content") or "", in_noscript))
    for instruction, in_noscript in instructions:
        found = _REFRESH.match(instruction[:9000])
        if not found or int(found[1] or 0) >= sooner_than or not (target := document.resolve(found[2])):
            continue
        # Inside <noscript> it leads to a "please enable JavaScript" page, unless this one only forwards elsewhere.
        stays = document.scripts and host_of(target) == host_of(document.url)
        if not (in_noscript and (stays or document.meta("og:title", "description"))):
            return target if target != document.url else None
    return None
