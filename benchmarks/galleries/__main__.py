"""Harvest sites that real software made from known photos, and count what was kept.

FOLDER keeps the built sites for the next time.
"""

import argparse
import hashlib
import re
from collections import Counter, defaultdict
from pathlib import Path

from PIL import Image

from benchmarks.galleries.sites import SITES, built
from benchmarks.measure import measure, print_table, read_lines, scratch
from tests.support.runs import crawl_command
from tests.support.web import Web


def number_in(name):
    return (found := re.search(r"photo-(\d{3})", name, re.I)) and found[1]


def photo_of(record):
    return number_in(record["url"])


def largest_files(folder):
    """The hashes of each photo's largest files. Some software publishes no original, only its own encoding of it."""
    files = defaultdict(list)
    for file in (each for each in folder.rglob("*.jpg") if number_in(each.name) and each.is_file()):
        with Image.open(file) as picture:
            files[number_in(file.name)].append((picture.width * picture.height, file))
    largest = (file for sizes in files.values() for area, file in sizes if area == max(sizes)[0])
    return {hashlib.sha256(file.read_bytes()).hexdigest() for file in largest}


def score(records, originals):
    stored = [record for record in records if record["status"] == "ok" and photo_of(record)]
    by_id = {record["id"]: record for record in records}
    pictures = Counter(photo_of(record) for record in stored)
    merged = {
        photo_of(record)
        for record in records
        if record["duplicate_of"] and photo_of(record) != photo_of(by_id[record["duplicate_of"]])
    }
    kept = len({photo_of(record) for record in stored if record["sha256"] in originals})
    return kept, sum(count > 1 for count in pictures.values()), len(merged)


def main(keep, names, pictures):
    rows = []
    with scratch() as folder:
        for name in names or SITES:
            with built(keep or folder, name, pictures) as (photos, route, start), Web() as web:
                web.fallback = route
                cost = measure(crawl_command(folder / name, web.origin + start, depth=4, AUTOTHROTTLE_ENABLED=False))
            originals = largest_files((keep or folder) / name / "site") or largest_files(photos)
            counts = score(read_lines(folder / name / "output/images.jsonl"), originals)
            spent = sum(seen.sent for seen in web.requests) / sum(each.stat().st_size for each in photos.rglob("*.jpg"))
            rows.append((name, *counts, len(web.requests), spent, round(cost.wall)))
    header = "site", "originals", "twice", "wrongly merged", "requests", "bytes ÷ originals'", "seconds"
    print_table("Harvests of 120 known photos", header, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keep", metavar="FOLDER", nargs="?", type=Path)
    parser.add_argument("names", metavar="NAME", nargs="*")
    parser.add_argument("--pictures", type=Path, help="a labelled corpus, whose photographs replace the generated ones")
    main(**vars(parser.parse_args()))
