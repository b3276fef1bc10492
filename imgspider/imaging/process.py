"""Everything that is made from one image file, from one decode."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from imgspider.imaging.appearance import Style, appearance
from imgspider.imaging.crops import strip_hashes
from imgspider.imaging.decode import MAX_PIXELS, Decoded, decode
from imgspider.imaging.fingerprint import Fingerprint, fine_hash, fingerprint
from imgspider.imaging.kinds import Verdict
from imgspider.imaging.placeholder import placeholder_hash
from imgspider.imaging.size import Size
from imgspider.imaging.thumbnails import Frame, Subject, as_jpeg, make_thumbnail
from imgspider.reasons import LinkError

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
    (made,) = process_all([(data, with_fingerprint)], frames, max_pixels)
    if isinstance(made, LinkError):
        raise made
    return made


def process_all(
    files: Sequence[tuple[bytes, bool]], frames: Mapping[str, Frame], max_pixels: int
) -> list[ProcessedImage | LinkError]:
    """Each file comes with whether its fingerprint is wanted.

    All take each step before any takes the next. That keeps a step's code and weights in the processor's cache,
    which saves a quarter of the time.
    """

    def scale_for(size: Size) -> float:
        return max([_LEAST_LONG_SIDE / max(size), *(frame.scale(size) for frame in frames.values())])

    results: dict[int, ProcessedImage | LinkError] = {}
    pictures: dict[int, Decoded] = {}
    for at, (data, _) in enumerate(files):
        try:
            pictures[at] = decode(data, scale_for, max_pixels)
        except LinkError as error:
            results[at] = error
    seen = dict(zip(pictures, recognise(list(pictures.values())), strict=True))
    appearances = {at: appearance(each.pixels) for at, each in pictures.items()}
    thumbnails = {
        at: {name: make_thumbnail(each.pixels, frame, each.size, seen[at][1]) for name, frame in frames.items()}
        for at, each in pictures.items()
    }
    blurs = {at: placeholder_hash(next(iter(thumbnails[at].values()), each.pixels)) for at, each in pictures.items()}
    fingerprints = {at: _fingerprint(each) for at, each in pictures.items() if files[at][1]}
    for at, each in pictures.items():
        results[at] = ProcessedImage(
            size=each.size,
            format=each.format,
            sha256=hashlib.sha256(files[at][0]).hexdigest(),
            style=appearances[at][0],
            verdict=seen[at][0],
            focus=seen[at][1].focus,
            colour=appearances[at][1],
            placeholder=blurs[at],
            thumbnails={name: as_jpeg(pixels) for name, pixels in thumbnails[at].items()},
            fingerprint=fingerprints.get(at),
        )
    return [results[at] for at in range(len(files))]


def recognise(pictures: Sequence[Decoded]) -> list[tuple[Verdict, Subject]]:
    # NumPy takes a tenth of a second to import, which a command that sees no picture need not wait for.
    from imgspider.imaging.classifier import classify, observe
    from imgspider.imaging.focus import find_subject

    observed = [observe(each.pixels, each.size, each.transparent) for each in pictures]
    verdicts = [classify(square, facts) for square, facts in observed]
    return [
        (verdict, find_subject(square, verdict.read_whole > _MAY_HAVE_WORDS))
        for verdict, (square, _) in zip(verdicts, observed, strict=True)
    ]


def fingerprint_file(data: bytes) -> Fingerprint:
    """Raises LinkError."""
    return _fingerprint(decode(data, lambda size: _LEAST_LONG_SIDE / max(size)))


def _fingerprint(image: Decoded) -> Fingerprint:
    """With its other hashes worked out here, where a crawl has cores to spare."""
    plain = fingerprint(image.pixels, image.size, image.format)
    return replace(plain, orientation=image.orientation, strips=strip_hashes(plain), fine_hash=fine_hash(plain))
