"""Harvest sites that real software made from known photos, and count what was kept.

python -m benchmarks.galleries [FOLDER [NAME ...]]     FOLDER keeps the built sites for the next time
"""

import hashlib
import re
import sys
from collections import Counter
from pathlib import Path

from benchmarks.galleries.sites import SITES, built
from benchmarks.measure import measure, print_table, read_lines, scratch
from tests.support.runs import crawl_command
from tests.support.web import Web


def photo_of(record):
    return (found := re.search(r"photo-(\d{3})", record["url"], re.I)) and found[1]


def score(records, originals):
    """A stored copy that a larger one has replaced is not kept twice, but it is counted apart."""
    stored = [record for record in records if record["status"] == "ok" and photo_of(record)]
    by_id = {record["id"]: record for record in records}
    pictures = Counter(photo_of(record) for record in stored if not record["duplicate_of"])
    merged = {
        photo_of(record)
        for record in records
        if record["duplicate_of"] and photo_of(record) != photo_of(by_id[record["duplicate_of"]])
    }
    kept = len({record["sha256"] for record in stored} & originals)
    replaced = sum(bool(record["duplicate_of"]) for record in stored)
    return kept, sum(count > 1 for count in pictures.values()), len(merged), replaced


def main(keep=None, *names):
    rows = []
    with scratch() as folder:
        for name in names or SITES:
            with built(Path(keep or folder), name) as (photos, route, start), Web() as web:
                files = [each.read_bytes() for each in photos.glob("*/*.jpg")]
                web.fallback = route
                cost = measure(crawl_command(folder / name, web.origin + start, depth=4, AUTOTHROTTLE_ENABLED=False))
            originals = {hashlib.sha256(each).hexdigest() for each in files}
            counts = score(read_lines(folder / name / "output/images.jsonl"), originals)
            spent = sum(seen.sent for seen in web.requests) / sum(map(len, files))
            rows.append((name, *counts, len(web.requests), spent, round(cost.wall)))
    header = "site", "originals", "twice", "wrongly merged", "replaced", "requests", "bytes ÷ originals'", "seconds"
    print_table("Harvests of 120 known photos", header, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
