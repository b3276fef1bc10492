"""Run an order over a recorded site, a page at a time."""

from collections import deque

from imgspider.scheduling.learner import gain_of
from imgspider.scheduling.traits import LinkDescriber, with_parent_yield
from imgspider.storage.page_request import Bucket


def replay(site, order, budget):
    """The distinct good pictures after each page. With no order, breadth-first."""
    pages, seen, good, found, curve = site["pages"], {site["seed"]}, set(), set(), []
    waiting = {Bucket(0, ""): deque([site["seed"]])}
    while waiting and len(curve) < budget:
        bucket = order.best(waiting) if order else min(waiting)
        url = waiting[bucket].popleft()
        if not waiting[bucket]:
            del waiting[bucket]
        pictures = dict(sorted(map(tuple, pages[url]["pictures"])))
        worth = sum(each not in good if is_good else 0.1 * (each not in found) for each, is_good in pictures.items())
        found.update(pictures), good.update(each for each, is_good in pictures.items() if is_good)
        new = {link: place for link, place in pages[url]["links"].items() if link in pages and link not in seen}
        seen.update(new)
        describer = LinkDescriber(url, new)
        for link, place in new.items():
            traits = with_parent_yield(describer.traits(link, place), worth) if order else ""
            waiting.setdefault(Bucket(bucket.depth + 1, traits), deque()).append(link)
        if order:
            order.started(bucket), order.learn(bucket, gain_of(worth, len(new)))
        curve.append(len(good))
    return curve
