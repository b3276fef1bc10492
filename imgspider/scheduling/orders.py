"""The orders in which a site's pages can be fetched. Each picks the bucket to take the next link from."""

from imgspider.storage.page_request import Bucket

# How many links wait in each bucket, the newest bucket last.
Buckets = dict[Bucket, int]

_HUB_LEVELS = 2


class Breadth:
    newest_first = False

    def best(self, buckets: Buckets) -> Bucket:
        return min(buckets)

    def started(self, bucket: Bucket) -> None:
        """Told of each page as it is taken."""

    def learn(self, bucket: Bucket, gain: float) -> None:
        """Told what each page brought."""


class Depth(Breadth):
    newest_first = True

    def best(self, buckets: Buckets) -> Bucket:
        return max(buckets)


class Deep(Breadth):
    """Dive through the hub levels, then go breadth-first among the pages below them."""

    def best(self, buckets: Buckets) -> Bucket:
        return min(buckets, key=deep_rank)


def deep_rank(bucket: Bucket) -> tuple[bool, int]:
    return bucket.depth < _HUB_LEVELS, abs(bucket.depth - _HUB_LEVELS)
