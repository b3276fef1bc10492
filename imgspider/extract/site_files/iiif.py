"""IIIF, by which museums and libraries publish: image services and Presentation manifests, in versions 2 and 3."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

import orjson

from imgspider.extract.html.text import clean, shorten, whole_number, without_markup
from imgspider.extract.images.descriptions import read_text
from imgspider.imaging.candidates import Candidate, Clue, Source
from imgspider.imaging.size import Size
from imgspider.imaging.texts import LONGEST_NAME, LONGEST_TEXT, Text, TextSource
from imgspider.urls.parsing import resolve

Json = dict[str, Any]

MOST_JSON_BYTES = 32 * 1024 * 1024
_REQUEST = re.compile(
    r"(https?://[^?#]+?)/(full|square|(?:pct:)?[\d.]+(?:,[\d.]+){3})/\^?(?:full|max|pct:[\d.]+|!?\d*,\d*)/!?[\d.]+"
    r"/(?:default|native|colou?r|gr[ae]y|bitonal)\.[a-z\d]{3,4}(?:\?[^#]*)?"
)
_NAMED = re.compile(
    r"""["'=]((?:https?(?::|%3A)|[/.\w])[^\s"'<>=]{0,1000}?(?:info\.json|manifest(?:\.json)?))(?=["'&#])""", re.I
)
_NO_IIIF = re.compile(
    r"webmanifest|(?:asset|app|build|site|mix|precache|rev)[-_.]?manifest|^[./]*manifest(?:\.json)?$", re.I
)
# Of IIIF and its viewers. A search that ignores case would take as long as parsing the page.
_SIGNS = ("iiif", "IIIF", "info.json", "eadragon", "irador", "niversalviewer", "niversalViewer")
_CREATOR = re.compile(r"creator|artist|author|photographer|maker|künstler|urheber|auteur|autor", re.I)
_MOST_LINKED, _MOST_CANVASES = 8, 20_000


@dataclass(slots=True)
class Manifest:
    label: str | None = None
    summary: str | None = None
    creator: str | None = None
    # Each with the address of its image service, if it has one.
    images: list[tuple[Candidate, str | None]] = field(default_factory=list)
    members: list[str] = field(default_factory=list)  # of a collection


def service_of(url: str) -> str | None:
    """The image service that this address asks for a size or a tile."""
    return (
        found[1]
        if "/0/" in url and (found := _REQUEST.fullmatch(url.replace("%2C", ",").replace("%21", "!")))
        else None
    )


def shows_it_whole(url: str) -> bool:
    return bool((found := _REQUEST.fullmatch(url.replace("%2C", ",").replace("%21", "!"))) and found[2] == "full")


def descriptions_named_in(markup: str, base: str, web_manifest: str | None) -> list[str]:
    """The manifests and the services that a page links to, or hands to a viewer."""
    if not any(sign in markup for sign in _SIGNS):
        return []
    named = (found[1] for found in _NAMED.finditer(markup.replace("\\/", "/").replace("&quot;", '"')))
    references = (unquote(each) if each.lower().startswith(("http%3a", "https%3a")) else each for each in named)
    urls = (resolve(base, each) for each in references if "/" in each or each.endswith(".json"))
    return list(dict.fromkeys(url for url in urls if url and url != web_manifest and not _NO_IIIF.search(url)))[
        :_MOST_LINKED
    ]


def parse(body: bytes) -> Json | None:
    try:
        data = orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except ValueError:
        return None
    return data if isinstance(data, dict) and "iiif.io/api/" in str(data.get("@context")) else None


def is_a_service(data: Json) -> bool:
    return "iiif.io/api/image" in str(data.get("@context")) and bool(_size_in(data))


def largest(service: str, info: Json, most_pixels: int) -> str | None:
    """The address of the largest whole picture that the service allows, and that has at most so many pixels."""
    if not (whole := _size_in(info)):
        return None
    is_v3, profiles = "image/3" in str(info.get("@context")), _listed(info.get("profile"))
    limits = info | {key: value for each in profiles if isinstance(each, dict) for key, value in each.items()}
    most_width = whole_number(limits.get("maxWidth")) or whole.width
    most_height = whole_number(limits.get("maxHeight") or limits.get("maxWidth")) or whole.height
    area = limits.get("maxArea")
    most_area = min(most_pixels, area) if isinstance(area, int) and area > 0 else most_pixels
    scale = min(1, most_width / whole.width, most_height / whole.height, math.sqrt(most_area / whole.area))
    features = str([limits.get("supports"), limits.get("extraFeatures")])
    if not any("level0" in str(each) for each in profiles) or re.search(r"sizeByW\b", features):
        size = f"{max(1, math.floor(whole.width * scale + 1e-6))}," if scale < 1 else "max" if is_v3 else "full"
        return f"{service}/full/{size}/0/default.jpg"
    # A folder of files has only the sizes that it lists, and the one that its tiles come to at their smallest scale.
    listed = list(filter(None, map(_size_in, _objects(info.get("sizes")))))
    for tiles in _objects(info.get("tiles")):
        factors = [each for each in _listed(tiles.get("scaleFactors")) if isinstance(each, int) and each > 0]
        smaller = (Size(math.ceil(whole.width / each), math.ceil(whole.height / each)) for each in factors)
        listed += [each for each in smaller if max(each) <= (whole_number(tiles.get("width")) or 0)]
    if not (allowed := [each for each in listed if each.width <= whole.width * scale + 1]):
        return None
    best = max(allowed, key=lambda each: each.area)
    return f"{service}/full/{best.width},{best.height if is_v3 else ''}/0/default.jpg"


def may_have_a_full_size(info: Json, most_pixels: int) -> bool:
    """Whether this is a folder of files whose full size, if it is there, is within all limits."""
    whole, said = _size_in(info), str([info.get("profile"), *(key for key in info if key.startswith("max"))])
    return bool(whole and whole.area <= most_pixels and "level0" in said and not re.search("max[WHA]|sizeByW\\b", said))


def at_full_size(service: str, info: Json) -> str:
    """The standard has every service answer this, but tools that cut tiles often leave the file out."""
    return f"{service}/full/{'max' if 'image/3' in str(info.get('@context')) else 'full'}/0/default.jpg"


def read_manifest(data: Json, url: str) -> Manifest:
    if is_a_service(data):
        own = url.partition("?")[0].removesuffix("/info.json")
        return Manifest(images=[(_candidate(at_full_size(own, data), data, {}, Manifest()), own)])
    manifest = Manifest(
        _words(data.get("label")), _words(data.get("summary") or data.get("description")), _creator(data)
    )
    if "collection" in _type_of(data):
        members = (each for key in ("items", "manifests", "collections", "members") for each in _objects(data.get(key)))
        manifest.members = [found for each in members if (found := resolve(url, _id_of(each)))]
        return manifest
    canvases = _objects(data.get("items")) or [
        each for one in _objects(data.get("sequences"))[:1] for each in _objects(one.get("canvases"))
    ]
    for canvas in canvases[:_MOST_CANVASES]:
        for body in _painted_on(canvas):
            services = (resolve(url, _id_of(each)) for each in _objects(body.get("service")) if _serves_images(each))
            if address := resolve(url, _id_of(body)):
                service = next(filter(None, services), None) or service_of(address)
                image = _candidate(address, data, canvas, manifest)
                manifest.images.append((image, service and service.removesuffix("/info.json").rstrip("/")))
    return manifest


def _candidate(url: str, data: Json, canvas: Json, manifest: Manifest) -> Candidate:
    """A canvas is often labelled "p. 1", which describes nothing. The work's own label then does."""
    work, own = manifest.label, _words(canvas.get("label"))
    describes = own and len(re.findall(r"[^\W\d]{3,}", own)) > 1 and read_text(own).description
    image = Candidate(url, Source.IIIF, caption=own if describes else work, heading=work, clues={Clue.SUBJECT})
    image.add_texts(Text(text, TextSource.NAME) for text in [work] if text)
    image.context = shorten(_words(canvas.get("summary") or canvas.get("description")) or manifest.summary, 1000)
    stated = (_listed(each.get("rights") or each.get("license")) for each in (canvas, data))
    image.license = next((value[:500] for values in stated for value in values if isinstance(value, str)), None)
    image.credit = _creator(canvas) or manifest.creator
    return image


def _painted_on(canvas: Json) -> Iterator[Json]:
    """Of a choice, such as a painting and its X-ray, the first is the one that a viewer shows."""
    annotations = [each for page in _objects(canvas.get("items")) for each in _objects(page.get("items"))]
    for annotation in annotations or _objects(canvas.get("images")):
        for body in _objects(annotation.get("body") or annotation.get("resource")):
            if "choice" in _type_of(body):
                body = next(iter(_objects(body.get("default") or body.get("items"))), {})
            if "specificresource" in _type_of(body):
                body = next(iter(_objects(body.get("source") or body.get("full"))), {})
            if "image" in _type_of(body) or not _type_of(body):
                yield body


def _serves_images(service: Json) -> bool:
    said = f"{_type_of(service)} {service.get('@context')} {service.get('profile')}"
    return bool(re.search(r"imageservice|api/image|image-api|level\d", said))


def _creator(data: Json) -> str | None:
    named = (
        each
        for each in _objects(data.get("metadata"))
        if _CREATOR.fullmatch((_words(each.get("label")) or "").rstrip(":s"))
    )
    return shorten(next(filter(None, (_words(each.get("value")) for each in named)), None), LONGEST_NAME)


def _words(value: object) -> str | None:
    """A text, a list of them, or a map from languages to them. English is taken where there is a choice."""
    if isinstance(value, dict) and "@value" not in value:
        value = next((value[key] for key in ("en", "none") if key in value), next(iter(value.values()), None))
    values = sorted(_listed(value), key=lambda each: isinstance(each, dict) and each.get("@language") != "en")
    first = next(iter(values), None)
    return shorten(without_markup(clean(first.get("@value") if isinstance(first, dict) else first)), LONGEST_TEXT)


def _size_in(data: Json) -> Size | None:
    width, height = whole_number(data.get("width")), whole_number(data.get("height"))
    return Size(width, height) if width and height else None


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _objects(value: object) -> list[Json]:
    return [each for each in _listed(value) if isinstance(each, dict)]


def _id_of(data: Json) -> str | None:
    return value if isinstance(value := data.get("id") or data.get("@id"), str) else None


def _type_of(data: Json) -> str:
    return str(data.get("type") or data.get("@type") or "").lower()
