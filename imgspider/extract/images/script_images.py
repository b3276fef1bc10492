"""The pictures that a page's scripts and data list. Read as tokens, since much of it is JavaScript and not JSON."""

import contextlib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

import orjson

from imgspider.extract.html.document import Document
from imgspider.extract.html.text import clean, shorten
from imgspider.extract.images.body_images import MOST_ELEMENTS
from imgspider.extract.images.renditions import IMAGE_FILE, is_image_address, size_rank
from imgspider.imaging.candidates import Candidate, Clue, Guess, Source
from imgspider.imaging.texts import Text, TextSource

_MENTIONS_IMAGE = re.compile(r"\.(?:jpe?g|png|webp|avif|gif)\b", re.I)
_TOKEN = re.compile(
    r"""(?:"((?:[^"\\\n]|\\.){0,2000}+)"|'((?:[^'\\\n]|\\.){0,2000}+)'|(?<![\w$])([\w$]++))(\s*+:)?|([{}\[\]])"""
)
_NO_PHOTO = re.compile(r"icon|logo|avatar|sprite|spinner|loader|loading|placeholder|emoji|badge|flag|cursor", re.I)
_CAPTION_KEYS = ("caption", "title", "alt", "description")
_MOST_DEPTH = 200


@dataclass(slots=True)
class _Object:
    key: str  # the name that it has in its parent
    is_list: bool = False
    pictures: list[tuple[int, str]] = field(default_factory=list)
    caption: str | None = None


def script_pictures(
    document: Document, shown: list[Candidate], loaded: Iterable[str], requested: Collection[str]
) -> list[Candidate]:
    """Those that are not among `shown`. One that is gets the largest file listed with it as a guess."""
    inline = (_listed_in(node.text()) for node in document.scripts)
    files = (
        _listed_in(text) if text.lstrip()[:1] in "{[" else _in_script(document, text, requested) for text in loaded
    )
    listed = list(islice(chain.from_iterable(chain(inline, files)), MOST_ELEMENTS))
    if not (listed := [*listed, *(([url], None) for url in requested)]):
        return []
    known = {url: each for each in shown for alias in (each.url, *each.aliases) if (url := document.resolve(alias))}
    found = []
    for references, caption in listed:
        if not (urls := [url for url in map(document.resolve, references) if url]):
            continue
        if not (twin := next((known[url] for url in urls if url in known), None)):
            fallback = urls[1] if len(urls) > 1 else None
            twin = Candidate(urls[0], Source.SCRIPT, caption=shorten(clean(caption), 1000), fallback_url=fallback)
            if urls[0] in requested and ".svg" in urls[0]:  # no element shows it, so a style does
                twin.clues.add(Clue.IN_A_STYLE_SHEET)
            found.append(twin)
        else:
            twin.guesses = (Guess("script", urls[0], is_listed=True),) * (urls[0] not in known) + twin.guesses
            twin.add_texts(Text(text, TextSource.CAPTION) for text in [shorten(clean(caption), 1000)] if text)
        known |= dict.fromkeys(urls, twin)
    return found


def _listed_in(text: str) -> Iterator[tuple[list[str], str | None]]:
    """A bare file name is mostly joined to a folder by the script."""
    return (each for each in (_renditions(text) if _MENTIONS_IMAGE.search(text) else ()) if "/" in each[0][0])


def _in_script(document: Document, text: str, requested: Collection[str]) -> list[tuple[list[str], str | None]]:
    """A file's list counts only if the page drew from it. A library names pictures that the site may not have."""
    listed = list(islice(_listed_in(text), MOST_ELEMENTS))
    named = {document.resolve(reference) for references, _ in listed for reference in references}
    return [] if named.isdisjoint(requested) else listed


def _renditions(text: str) -> Iterator[tuple[list[str], str | None]]:
    """For each picture, its addresses, the largest first, and its caption."""
    stack, key = [_Object("", is_list=True)], ""
    for token in _TOKEN.finditer(text):
        double, single, word, colon, bracket = token.groups()
        here = stack[-1]
        if colon:
            key = double or single or word or ""
        elif bracket in ("{", "["):
            if len(stack) > _MOST_DEPTH:
                return
            stack.append(_Object(here.key if here.is_list else key, bracket == "["))
            key = ""
        elif bracket and len(stack) > 1:
            yield from _close(stack.pop(), stack[-1])
        elif value := double or single:
            name = here.key if here.is_list else key
            if IMAGE_FILE.search(value) and not _NO_PHOTO.search(f"{name} {here.key}"):
                if _is_address(reference := _unescaped(value)):
                    here.pictures.append((size_rank(name) or size_rank(here.key), reference))
            elif name in _CAPTION_KEYS and not here.caption:
                here.caption = _unescaped(value)
    while stack:
        yield from _grouped(stack.pop())


def _close(inner: _Object, outer: _Object) -> Iterator[tuple[list[str], str | None]]:
    """`"thumb": {"url": …}` and `"img": ["a.jpg", [800, 600]]` are one size of the picture that holds them."""
    is_a_size = len(inner.pictures) == 1 or inner.key.lower() in ("sizes", "formats", "urls", "src", "media_details")
    if is_a_size and not outer.is_list:
        outer.pictures += inner.pictures
    else:
        yield from _grouped(inner)


def _grouped(holder: _Object) -> Iterator[tuple[list[str], str | None]]:
    ordered = sorted(holder.pictures, key=lambda each: -each[0])
    if not ordered:
        return
    largest = list(dict.fromkeys(reference for rank, reference in ordered if rank == ordered[0][0]))
    others = [reference for rank, reference in ordered if rank < ordered[0][0] and reference not in largest]
    if len(largest) == 1:
        yield [*largest, *others], None if holder.is_list else holder.caption
    else:
        yield from (([reference], None) for reference in largest)


def _unescaped(value: str) -> str:
    with contextlib.suppress(orjson.JSONDecodeError):
        return str(orjson.loads(f'"{value}"')) if "\\" in value else value
    return value


def _is_address(text: str) -> bool:
    return not re.search(r"[<>{}\"\n]", text) and is_image_address(text)
