"""Redirects that are written in the page, or in a Refresh header."""

import re

from imgspider.extract.document import Document, ancestors

# A longer delay is a page that reloads while it is read, not a forwarding address.
_LONGEST_DELAY = 10
_REFRESH = re.compile(r"""\s*(\d{1,6})?[\d.]*\s*[;,\s]\s*(?:url\s*=?\s*)?["']?([^"']+)""", re.I)


def refresh_target(document: Document, header: str | None) -> str | None:
    instructions = [header] if header else []
    if document.all_meta("refresh"):
        for node in document.tree.css("meta[http-equiv=refresh i]")[:5]:
            # Inside <noscript> it leads to a "please enable JavaScript" page, unless the page is nothing else.
            if not document.meta("og:title", "description") or all(each.tag != "noscript" for each in ancestors(node)):
                instructions.append(node.attrs.get("content") or "")
    for instruction in instructions:
        if (found := _REFRESH.match(instruction[:9000])) and int(found[1] or 0) <= _LONGEST_DELAY:
            target = document.resolve(found[2])
            return target if target != document.url else None
    return None
