"""Pictures that a page holds itself, in a `data:` address."""

import hashlib
import re

from w3lib.url import parse_data_uri

from imgspider.imaging.candidates import Candidate, Source
from imgspider.imaging.size import image_format, probe_size
from imgspider.urls.parsing import MAX_URL_LENGTH

MOST_OF_A_PAGE = 8
_MOST_BYTES = 2 * 1024 * 1024
# Anything less is an icon, or the blur that stands in for a picture until it loads.
_LEAST_BYTES, _LEAST_SIDE = 600, 100
_START = re.compile(r"\s*data:image/", re.I)


def inline_image(reference: str | None, page_url: str, source: Source) -> Candidate | None:
    """Its `url` is the page's with a fragment, which names it and cannot be fetched."""
    if not (reference and _LEAST_BYTES < len(reference) < 3 * _MOST_BYTES and _START.match(reference)):
        return None
    try:
        data = parse_data_uri(reference.strip()).data
    except ValueError:
        return None
    size = probe_size(data) if _LEAST_BYTES < len(data) <= _MOST_BYTES and image_format(data) else None
    if not size or min(size) < _LEAST_SIDE:
        return None
    url = f"{page_url[: MAX_URL_LENGTH - 32]}#data-{hashlib.sha256(data).hexdigest()[:24]}"
    return Candidate(url, source, data=data, size=size)
