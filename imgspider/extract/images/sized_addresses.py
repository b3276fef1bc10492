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
        ("size suffix", rf"[-_.](?:thumb(?:nail)?|tn|small|medium|preview|\d{{3,4}}w|w\d{{3,4}}){_END}", ""),
        ("size prefix", r"/(?:thumbs?|tn)[-_](?=[^/]+\.\w{3,4}$)", "/"),
        ("size folder", r"/(?:_?thumb(?:nail)?s?|small|medium|resized|\d{2,4}x\d{2,4}|[wh]_?\d{3,4})(?=/)", ""),
    )
]
_SIZE_PARAMETER = re.compile(
    r"(?:w|h|width|height|wid|hei|sw|sh|imwidth|max-?w(?:idth)?|max-?h(?:eight)?|size|resize|tr)=.*|format=\d+w", re.I
)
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
    is_only_resized = is_sized and len(kept) == 1
    if is_only_resized and (source := dict(parse_qsl(query)).get("url")) and (target := resolve(url, source)):
        yield Guess("resizing proxy", target)
    for name, pattern, replacement in _PATH_RULES:
        if (changed := pattern.sub(replacement, path, 1)) != path:
            if (options := re.search(_OPTIONS_OF.get(name, "(?!)"), path)) and not _is_harmless(options[1]):
                return
            yield Guess(name, origin + changed + rest)
            break
    if is_sized:
        yield Guess("size in the query", address + rest)


def _is_harmless(options: str) -> bool:
    return all(map(_HARMLESS.fullmatch, re.split("[,/]|:(?=[a-z]{1,3}-)", options)))
