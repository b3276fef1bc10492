"""Undo the sizes that platforms and image CDNs write into an address. Each result is only a guess."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, unquote

from imgspider.imaging.candidates import Guess
from imgspider.urls.parsing import origin_of, resolve

_END = r"(?=\.[a-z]{3,4}(?:\.webp)?$)"
_OPTION = r"[a-z]{1,3}_[^/,]+"
# A name, what to find in the path, and what to put in its place. The most particular come first.
_PATH_RULES = [
    (name, re.compile(pattern, re.I), replacement)
    for name, pattern, replacement in (
        ("MediaWiki", r"/thumb/((?:\w/\w\w/)?[^/]+)/[^/]*\d+px-[^/]+$", r"/\1"),
        ("Drupal", r"/styles/[^/]+/(?:public|private)/", "/"),
        ("Magento", r"/cache/(?:\d+/\w+/(?:\d+x\d*/)?)?[\da-f]{32}/", "/"),
        ("Ghost", r"/content/images/size/[wh\d]+/(?:format/\w+/)?", "/content/images/"),
        ("Cloudflare Images", r"/cdn-cgi/image/[^/]+/(?!https?:)", "/"),
        ("Cloudinary", rf"(/image/upload/)(?:{_OPTION}(?:,{_OPTION})*/)+", r"\1"),
        ("Wix", r"(\.\w{3,4})/v1/(?:fill|fit|crop)/.*", r"\1"),
        ("Thumbor, imgproxy", r"/(?:unsafe|insecure)/(?:fit-in/)?\d+x\d+/(?:smart/)?", "/unsafe/"),
        ("ImageKit", r"/tr:[^/]+/", "/"),
        ("Google", r"=[swh]\d+(?:-\w+)*$", "=s0"),
        ("Blogger", r"/[sw]\d{2,4}(?:-[a-z]\w*)*(?=/[^/]+$)", "/s0"),
        ("Medium", r"/(?:resize:\w+:[\d:]+|max/\d+)(?=/)", ""),
        ("Amazon", r"\._[A-Z]{2}[\w,]*_(?=\.\w{3,4}$)", ""),
        ("PrestaShop", rf"-(?:small|cart|home|medium|large|thickbox)_default(?=/|{_END})", ""),
        ("OpenCart", rf"/image/cache/(.+)-\d+x\d+\w?{_END}", r"/image/\1"),
        ("Piwigo", rf"/(?:_data/i|i\.php\?)(/.+)-(?:sq|th|2s|xs|sm|me|la|xl|xx){_END}", r"\1"),
        ("WordPress", rf"-(?:\d{{2,4}}x\d{{2,4}}|scaled)(?:@\dx)?{_END}", ""),
        ("Shopify", rf"_(?:\d{{2,4}}x\d*|x\d{{2,4}}|compact|grande)(?:_crop_[a-z]+)?(?:@\dx)?{_END}", ""),
        ("size after a colon", r"(?<=\.[a-z]{3}):(?:thumb|small|medium|large)$", ":orig"),
        ("size suffix", rf"[-_.](?:thumb(?:nail)?|tn|small|medium|preview|\d{{3,4}}w|w\d{{3,4}}){_END}", ""),
        ("size prefix", r"/(?:thumbs?|tn)[-_](?=[^/]+\.\w{3,4}$)", "/"),
        ("size folder", r"/(?:_?thumb(?:nail)?s?|small|medium|resized|\d{2,4}x\d{2,4}|[wh]_?\d{3,4})(?=/)", ""),
    )
]
_SIZE_PARAMETER = re.compile(
    r"(?:w|h|width|height|wid|hei|sw|sh|imwidth|max-?w(?:idth)?|max-?h(?:eight)?|size|resize|tr)=.*|format=\d+w"
    r"|type=[swfm]\d{2,4}(?:_\w+)?",
    re.I,
)
_NAMED_SIZE = re.compile(r"(?<![^&])name=(?:thumb|tiny|small|medium|large|\d+x\d+)(?![^&])")
_SOURCE_PARAMETERS = ("url", "src", "source", "u", "uri", "image", "img", "imageurl", "image_url", "fname", "file")
_PROXY_PARAMETER = re.compile(r"s|sig|signature|hash|ssl|output|v|scode|nologo|we|il|ttl|l")
_ADDRESS_IN_A_PATH = re.compile(r"(?<=.)/(https?(?:://?|%3A%2F%2F).+)", re.I)
# A proxy that takes the address without its scheme, as WordPress's does.
_HOST_IN_A_PATH = re.compile(r"/((?:[a-z\d-]+\.)+[a-z]{2,}/.+\.(?:jpe?g|png|gif|webp|avif))", re.I)
_STYLE_PARAMETER = re.compile(r"(?:fit|crop|dpr|q|quality|auto|fm|format|mode|itok|strip|zoom)=.*", re.I)
# What may be undone: size, quality and format. Any other option of a CDN may be there to hide something.
_HARMLESS = re.compile(
    r"(?:w|h|width|height|q|quality|f|fm|format|dpr|ar|fit|pr|lo|fl|enc|usm|al|lg|sharpen|anim|metadata|onerror|g|gravity"
    r"|fo)[-_=:][\w.:]+|c[-_](?:fill|lfill|fit|mfit|limit|scale|pad|lpad|at_max|force|maintain_ratio)|",
    re.I,
)
_OPTIONS_OF = {
    "Cloudflare Images": r"/cdn-cgi/image/([^/]+)",
    "Cloudinary": rf"/image/upload/((?:{_OPTION}(?:,{_OPTION})*/)+)",
    "Wix": r"/v1/(?:fill|fit|crop)/([^/]*)",
    "ImageKit": r"/tr:([^/]+)",
}
_ALTERED = re.compile(
    r"blur|pixel(?:at|is|iz)|water_?mark|censor|redact|mosaic|anonym|obscur|overlay|[?&](?:rect|mark\w*|txt|px|crop=\d+\w*,)[=\d]"
    r"|=[swh]\d+(?:-\w+)*-f[A-Z]|\._[\w,]*(?<=_)(?:BL|PI|CR|Z[A-E])\w*",
    re.I,
)


def is_altered(url: str) -> bool:
    """Whether the address asks for the picture with a part of it hidden, or with a mark on it."""
    return bool(_ALTERED.search(unquote(url[len(origin_of(url)) :][:1000])))


def guesses_from(url: str) -> Iterator[Guess]:
    """The likeliest first."""
    address, _, query = url.partition("?")
    start = address.find("/", len("https://"))
    origin, path = address[:start], address[start:]
    if len(url) > 1000 or is_altered(url):
        return
    parameters = query.split("&") if query else []
    if not all(_is_harmless(unquote(each[3:])) for each in parameters if each.startswith("tr=")):
        return
    is_sized = any(map(_SIZE_PARAMETER.fullmatch, parameters))
    kept = [each for each in parameters if not (_SIZE_PARAMETER.fullmatch(each) or _STYLE_PARAMETER.fullmatch(each))]
    rest = "?" * bool(kept) + "&".join(kept)
    if target := resolve(url, _proxied(path, kept, is_sized)):
        yield Guess("resizing proxy", target)
    if _NAMED_SIZE.search(query):
        yield Guess("size by name", f"{address}?{_NAMED_SIZE.sub('name=orig', query)}")
    for name, pattern, replacement in _PATH_RULES:
        if (changed := pattern.sub(replacement, path, 1)) != path:
            if (options := re.search(_OPTIONS_OF.get(name, "(?!)"), path)) and not _is_harmless(options[1]):
                return
            yield Guess(name, origin + changed + rest)
            break
    if is_sized:
        yield Guess("size in the query", address + rest)


def _proxied(path: str, parameters: list[str], is_sized: bool) -> str | None:
    """The original's address, where a proxy's holds it. Any option that is not known may be there to hide something."""
    given = {name.lower(): value for name, value in parse_qsl("&".join(parameters))}
    source = next(filter(None, map(given.get, _SOURCE_PARAMETERS)), "")
    others = [name for name in given if name not in _SOURCE_PARAMETERS and not _PROXY_PARAMETER.fullmatch(name)]
    if source.startswith(("http://", "https://")) or (is_sized and source.startswith("/")):
        return None if others else source
    if (found := _ADDRESS_IN_A_PATH.search(path)) and all(
        map(_is_plain_option, re.split("[/,]", path[: found.start()]))
    ):
        address = re.sub(
            r"(?i)(?<=\.\w{3})@\w+$", "", unquote(found[1]) if "%2f" in found[1][:14].lower() else found[1]
        )
        return re.sub("(?i)^(https?):/+", r"\1://", address)
    found = _HOST_IN_A_PATH.fullmatch("/" + source.lstrip("/") if source else path)
    return f"//{found[1]}" if found and is_sized and not others else None


def _is_plain_option(text: str) -> bool:
    """A folder's name, a size, a signature, or an option that is harmless."""
    return bool(
        re.fullmatch(r"[a-z-]*|v?[\dx]+|\$?[\w!=-]{20,}|\$s_!\w+!|(?:rs|resize|s|size):[\w:-]+", text)
        or _is_harmless(unquote(text))
    )


def _is_harmless(options: str) -> bool:
    return all(map(_HARMLESS.fullmatch, re.split("[,/]|:(?=[a-z]{1,3}-)", options)))
