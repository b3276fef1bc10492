"""The one test for "the same picture": in a crawl, across a cluster's parts, in an export and for a takedown."""

from imgspider.imaging.crops import is_cut_from, strip_hashes
from imgspider.imaging.fingerprint import MAX_DISTANCE, Fingerprint, same_picture


def is_copy(first: Fingerprint, second: Fingerprint) -> bool:
    """At any size and compression, and also cut from the other's middle, or set between bars."""
    return same_picture(first, second) or (_has_a_near_hash(first, second) and is_cut_from(first, second))


def _has_a_near_hash(first: Fingerprint, second: Fingerprint) -> bool:
    if first.distance(second.phash) <= MAX_DISTANCE:
        return True
    strips = dict(strip_hashes(second))
    return any(
        down in strips and (each ^ strips[down]).bit_count() <= MAX_DISTANCE for down, each in strip_hashes(first)
    )
