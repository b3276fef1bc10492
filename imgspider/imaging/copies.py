"""The one test for "the same picture", and for which copy is the better: in a crawl, the resolver and a takedown."""

import base64
from collections.abc import Iterator
from typing import Any

from imgspider.imaging.crops import compare_cuts, is_cut_from, strip_hashes
from imgspider.imaging.fingerprint import MAX_DISTANCE, Fingerprint, as_stored, fine_hash, looks_alike, same_picture


def is_copy(first: Fingerprint, second: Fingerprint) -> bool:
    """At any size and compression, and also cut from the other's middle, set between bars, or left unturned."""
    return any(
        same_picture(one, other) or (_has_a_near_hash(one, other) and is_cut_from(one, other))
        for one, other in _ways_up(first, second)
    )


def is_rendition(first: Fingerprint, second: Fingerprint, *, is_listed: bool = True) -> bool:
    """For two files that a page's markup or their addresses connect, less is enough: a cut may be from anywhere."""
    return any(
        same_picture(one, other) or (is_listed and looks_alike(one, other)) or is_cut_from(one, other, anywhere=True)
        for one, other in _ways_up(first, second)
    )


def compare_copies(first: Fingerprint, second: Fingerprint) -> float:
    """Above 0 if the first is the better to keep, and 0 if their pixels do not decide."""
    return compare_cuts(first, second) or (first.orientation > 1) - (second.orientation > 1)


def fingerprint_fields(image: Fingerprint) -> dict[str, Any]:
    """As it is written down. `hashes` are those of the whole, of its two strips, and of the unturned file."""
    strips = dict(strip_hashes(image))
    hashes = image.phash, strips.get(0), strips.get(1), as_stored(image).phash if image.orientation > 1 else None
    return image.size._asdict() | {
        "hashes": [None if each is None else f"{each:016x}" for each in hashes],
        "fine_hash": fine_hash(image),
        "lossless": image.lossless,
        "orientation": image.orientation,
        "sketch": base64.b64encode(image.sketch).decode(),
    }


def _ways_up(first: Fingerprint, second: Fingerprint) -> Iterator[tuple[Fingerprint, Fingerprint]]:
    yield first, second
    if first.orientation > 1 and second.orientation == 1:
        yield as_stored(first), second
    elif second.orientation > 1 and first.orientation == 1:
        yield first, as_stored(second)


def _has_a_near_hash(first: Fingerprint, second: Fingerprint) -> bool:
    if first.distance(second.phash) <= MAX_DISTANCE:
        return True
    strips = dict(strip_hashes(second))
    return any(
        down in strips and (each ^ strips[down]).bit_count() <= MAX_DISTANCE for down, each in strip_hashes(first)
    )
