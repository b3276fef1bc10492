"""The frame that holds a frameset's content."""

import re

from selectolax.lexbor import LexborNode

from imgspider.extract.html.document import Document

_MAIN_NAME = re.compile(r"main|content|body|haupt|inhalt|principal", re.I)
_SCREEN = 1000


def main_frame(document: Document) -> str | None:
    if document.tree.body is not None or not (outer := document.tree.css_first("frameset")):
        return None
    frames = [
        (bool(_MAIN_NAME.search(node.attrs.get("name") or "")), area, url)
        for node, area in _areas(outer, 1, 0)
        if (url := document.resolve(node.attrs.get("src"))) and url != document.url
    ]
    return max(frames, key=lambda each: each[:2])[2] if frames else None


def _areas(frameset: LexborNode, whole: float, depth: int) -> list[tuple[LexborNode, float]]:
    sizes = (frameset.attrs.get("cols") or frameset.attrs.get("rows") or "").split(",")[:20]
    stated = [
        None
        if "*" in size or not (number := re.search(r"\d{1,5}", size))
        else int(number[0]) / (100 if "%" in size else _SCREEN)
        for size in sizes
    ]
    rest = max(0.0, 1 - sum(filter(None, stated))) / max(1, stated.count(None))
    found = []
    children = [child for child in frameset.iter() if child.tag in ("frame", "frameset")]
    for child, share in zip(children, [*stated, *[0.0] * 20], strict=False):
        area = whole * (rest if share is None else share)
        found += [(child, area)] if child.tag == "frame" else _areas(child, area, depth + 1) if depth < 5 else []
    return found
