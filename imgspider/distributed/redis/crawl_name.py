"""The name under which workers find one crawl in Redis.

It is part of a stored format: the text that is hashed may never change for the same arguments, or a crawl in
progress would be orphaned. So it is spelt out here, and does not follow the Arguments class.
"""

import hashlib
from collections.abc import Iterable

from imgspider.config.arguments import Arguments

_TEXT = (
    "(Arguments(url=None, urls_file=None, depth={a.depth}, max_pages={a.max_pages}, order={order}, scope={scope}, "
    "allow={a.allow!r}, deny={a.deny!r}, sitemaps={a.sitemaps}, images={images}, max_images={a.max_images}, "
    "min_area={a.min_area}, min_side={a.min_side}, max_aspect={a.max_aspect}, picker={picker}, render={render}), ["
)


def crawl_name(arguments: Arguments, links: Iterable[str], crawl_id: str | None) -> str:
    choices = {
        name: f"<{name.title()}.{value.upper()}: '{value}'>"
        for name in ("order", "scope", "images", "picker", "render")
        for value in [getattr(arguments, name).value]
    }
    digest = hashlib.sha256(_TEXT.format(a=arguments, **choices).encode(errors="replace"))
    for number, link in enumerate(links):
        digest.update(f"{', ' if number else ''}{link!r}".encode(errors="replace"))
    digest.update(f"], {crawl_id!r})".encode(errors="replace"))
    return digest.hexdigest()[:16]
