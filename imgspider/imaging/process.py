"""Everything that is made from one image file, from one decode."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from imgspider.imaging.appearance import Style, appearance, placeholder_hash
from imgspider.imaging.decode import MAX_PIXELS, decode
from imgspider.imaging.fingerprint import Fingerprint, fingerprint
from imgspider.imaging.size import Size
from imgspider.imaging.thumbnails import Frame, as_jpeg, make_thumbnail

# Fingerprints must not depend on the thumbnail sizes that a run happens to ask for.
_LEAST_LONG_SIDE = 256


@dataclass(frozen=True, slots=True)
class ProcessedImage:
    size: Size
    format: str
    sha256: str
    style: Style
    colour: str
    placeholder: str
    thumbnails: dict[str, bytes]
    fingerprint: Fingerprint | None


def process(
    data: bytes, frames: Mapping[str, Frame], *, with_fingerprint: bool = True, max_pixels: int = MAX_PIXELS
) -> ProcessedImage:
    """Raises LinkError for a file that is no image, is damaged or has too many pixels."""

    def scale_for(size: Size) -> float:
        return max([_LEAST_LONG_SIDE / max(size), *(frame.scale(size) for frame in frames.values())])

    decoded = decode(data, scale_for, max_pixels)
    thumbnails = {name: make_thumbnail(decoded.pixels, frame, decoded.size) for name, frame in frames.items()}
    style, colour = appearance(decoded.pixels, decoded.transparent)
    return ProcessedImage(
        size=decoded.size,
        format=decoded.format,
        sha256=hashlib.sha256(data).hexdigest(),
        style=style,
        colour=colour,
        placeholder=placeholder_hash(next(iter(thumbnails.values()), decoded.pixels)),
        thumbnails={name: as_jpeg(pixels) for name, pixels in thumbnails.items()},
        fingerprint=fingerprint(decoded.pixels, decoded.size, decoded.format) if with_fingerprint else None,
    )


def fingerprint_file(data: bytes) -> Fingerprint:
    """Raises LinkError."""
    decoded = decode(data, lambda size: _LEAST_LONG_SIDE / max(size))
    return fingerprint(decoded.pixels, decoded.size, decoded.format)
