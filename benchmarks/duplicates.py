"""Precision and recall of the near-duplicate check, on the pictures of two real sites.

Recall: each picture is resized or recompressed, and looked up in the index of all of them.
Precision: every other picture that a look-up returns is wrong, unless its pixels are exactly the same.
"""

import hashlib
import sqlite3
import sys
from collections import Counter

from PIL import Image

from benchmarks.measure import SITES, print_table
from imgspider.imaging.appearance import Style
from imgspider.imaging.decode import decode
from imgspider.imaging.process import process
from imgspider.imaging.size import Size, probe_size
from imgspider.imaging.thumbnails import Frame
from imgspider.storage.image_index import SCHEMA, ImageIndex, Kept
from tests.support.pictures import encode

FRAMES = {"preview": Frame(Size(400, 400))}
CHANGES = {
    "JPEG, quality 75": (1, "JPEG", 75),
    "JPEG, quality 40": (1, "JPEG", 40),
    "WebP, quality 75": (1, "WEBP", 75),
    "75% size, PNG": (0.75, "PNG", 0),
    "50% size, JPEG": (0.5, "JPEG", 80),
    "150% size, JPEG": (1.5, "JPEG", 85),
}


def originals():
    """Short side of 200 or more; one file for each set of pixels."""
    seen = set()
    for path in sorted(path for root in SITES.values() for path in root.rglob("*") if path.suffix in (".png", ".jpg")):
        data = path.read_bytes()
        if (size := probe_size(data)) and min(size) >= 200 and size.aspect <= 3:
            pixels = decode(data, lambda _: 1).pixels
            if (digest := hashlib.sha256(pixels.tobytes()).hexdigest()) not in seen:
                seen.add(digest)
                yield path, digest[:32], data, pixels


def main():
    database = sqlite3.connect("")
    database.executescript(SCHEMA)
    index, names, merged, found, wrong = ImageIndex(database), {}, [], Counter(), Counter()
    for path, key, data, _ in originals():
        if (made := process(data, FRAMES)).style is Style.BLANK:
            continue
        if copies := index.copies_of(made.sha256, made.fingerprint):
            merged.append((path, names[copies[0].id]))
        else:
            names[key] = path
            index.add(Kept(key, made.sha256, made.fingerprint))
    for _, key, _, pixels in originals():
        for change, (scale, format_name, quality) in CHANGES.items() if key in names else ():
            copy = pixels.resize([round(side * scale) for side in pixels.size], Image.Resampling.LANCZOS)
            made = process(encode(copy, format_name, quality=quality, compress_level=1), FRAMES)
            ids = {kept.id for kept in index.copies_of(made.sha256, made.fingerprint)}
            found[change] += key in ids
            wrong[change] += bool(ids) and key not in ids
    rows = [
        (change, f"{found[change] / len(names):.1%}", f"{found[change] / (found[change] + wrong[change]):.1%}")
        for change in CHANGES
    ]
    print_table(f"Near-duplicates, {len(names)} pictures", ("copy", "recall", "precision"), rows)
    print(f"\n{len(merged)} of {len(names) + len(merged)} files with different pixels were merged with another.")
    for pair in merged:
        print(*pair, file=sys.stderr)


if __name__ == "__main__":
    main()
