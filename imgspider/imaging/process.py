"""Everything that is made from one image file, from one decode."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from imgspider.imaging.appearance import Style, appearance, placeholder_hash
from imgspider.imaging.decode import MAX_PIXELS, Decoded, decode
from imgspider.imaging.fingerprint import Fingerprint, fingerprint
from imgspider.imaging.kinds import Verdict
from imgspider.imaging.size import Size
from imgspider.imaging.thumbnails import Frame, Subject, as_jpeg, make_thumbnail

# Fingerprints must not depend on the thumbnail sizes that a run happens to ask for.
_LEAST_LONG_SIDE = 256
# To cut through words is worse than to leave a photograph whole, so a doubt is enough.
_MAY_HAVE_WORDS = 0.25


@dataclass(frozen=True, slots=True)
class ProcessedImage:
    size: Size
    format: str
    sha256: str
    style: Style
    verdict: Verdict
    focus: tuple[float, float]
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
    verdict, subject = recognise(decoded)
    thumbnails = {name: make_thumbnail(decoded.pixels, frame, decoded.size, subject) for name, frame in frames.items()}
    style, colour = appearance(decoded.pixels)
    return ProcessedImage(
        size=decoded.size,
        format=decoded.format,
        sha256=hashlib.sha256(data).hexdigest(),
        style=style,
        verdict=verdict,
        focus=subject.focus,
        colour=colour,
        placeholder=placeholder_hash(next(iter(thumbnails.values()), decoded.pixels)),
        thumbnails={name: as_jpeg(pixels) for name, pixels in thumbnails.items()},
        fingerprint=fingerprint(decoded.pixels, decoded.size, decoded.format) if with_fingerprint else None,
    )


def recognise(decoded: Decoded) -> tuple[Verdict, Subject]:
    # NumPy takes a tenth of a second to import, which a command that sees no picture need not wait for.
    from imgspider.imaging.classifier import classify, observe
    from imgspider.imaging.focus import find_subject

    square, facts = observe(decoded.pixels, decoded.size, decoded.transparent)
    verdict = classify(square, facts)
    return verdict, find_subject(square, verdict.read_whole > _MAY_HAVE_WORDS)


def fingerprint_file(data: bytes) -> Fingerprint:
    """Raises LinkError."""
    decoded = decode(data, lambda size: _LEAST_LONG_SIDE / max(size))
    return fingerprint(decoded.pixels, decoded.size, decoded.format)
