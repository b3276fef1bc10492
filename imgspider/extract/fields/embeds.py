"""Players. Whatever a page or a provider sends, the result is one sandboxed https iframe that we write."""

import re
from dataclasses import dataclass, replace
from html import escape

from imgspider.extract.html.document import Document
from imgspider.extract.html.text import whole_number
from imgspider.extract.images.renditions import IMAGE_FILE
from imgspider.urls.parsing import host_of, resolve

_SANDBOX = "allow-scripts allow-same-origin allow-presentation allow-popups"
_LONGEST_ADDRESS = 2000
_START = re.compile(
    r"[?&#](?:t|start|time_continue)=(?:(\d{1,2})h)?(?:(\d{1,4})m)?(?:(\d{1,5})(?:\.\d+)?s?)?(?:[&#,]|$)"
)


@dataclass(frozen=True, slots=True)
class Embed:
    url: str
    width: int | None
    height: int | None
    source: str
    is_video: bool = False

    def starting_at(self, seconds: int, parameter: str | None) -> "Embed":
        """In the query `parameter` that the player is known to read, or else as a media fragment."""
        address, _, fragment = self.url.partition("#")
        if not parameter:
            return self if fragment else replace(self, url=f"{address}#t={seconds}")
        base, _, query = address.partition("?")
        kept = [pair for pair in query.split("&") if pair and pair.partition("=")[0] != parameter]
        return replace(
            self, url=f"{base}?{'&'.join([*kept, f'{parameter}={seconds}'])}" + f"#{fragment}" * bool(fragment)
        )

    @property
    def html(self) -> str:
        size = "".join(f' {name}="{side}"' for name, side in (("width", self.width), ("height", self.height)) if side)
        return (
            f'<iframe src="{escape(self.url)}"{size} sandbox="{_SANDBOX}" allow="fullscreen; picture-in-picture" '
            'referrerpolicy="strict-origin-when-cross-origin" loading="lazy" frameborder="0"></iframe>'
        )


def start_asked_by(url: str) -> int | None:
    """The second at which a link says to begin, as `t=204`, `t=3m24s` or `start=204`."""
    found = _START.search(url)
    return (
        (sum(int(part or 0) * unit for part, unit in zip(found.groups(), (3600, 60, 1), strict=True)) or None)
        if found
        else None
    )


def make_embed(base: str, reference: str | None, width: object, height: object, source: str) -> Embed | None:
    # An address with no scheme works on https, whatever the page that gave it was served over.
    url = resolve("https://" + host_of(base) if (reference or "").startswith("//") else base, reference)
    if not url or not url.startswith("https://") or len(url) > _LONGEST_ADDRESS:
        return None
    return Embed(url, whole_number(width), whole_number(height), source)


def embed_in_html(html: str, base: str, width: object, height: object, source: str) -> Embed | None:
    """The first iframe of a provider's HTML. An embed that needs a script in the host page is dropped."""
    if frame := Document(html, base).tree.css_first("iframe[src]"):
        width = whole_number(width) or frame.attrs.get("width")
        return make_embed(
            base, frame.attrs.get("src"), width, whole_number(height) or frame.attrs.get("height"), source
        )
    return None


def declared_embed(document: Document) -> Embed | None:
    for family, names in (
        ("twitter:player", ("twitter:player",)),
        ("og:video", ("og:video:secure_url", "og:video:url", "og:video")),
    ):
        sizes = document.meta(f"{family}:width"), document.meta(f"{family}:height")
        for reference in (value for name in names for value in document.all_meta(name)):
            playable = ".swf" not in reference and not IMAGE_FILE.search(reference)
            if playable and (embed := make_embed(document.base, reference.strip(), *sizes, family)):
                return replace(
                    embed,
                    is_video=bool(document.meta("og:video", "og:video:url", "og:video:secure_url"))
                    or "video" in (document.meta("og:type") or ""),
                )
    embed = make_embed(document.base, document.linked_data.text("embedUrl"), None, None, "json-ld embedUrl")
    return embed and replace(embed, is_video=any(document.linked_data.of_type("VideoObject")))
