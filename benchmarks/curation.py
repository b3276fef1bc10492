"""What `annotate` and `search --text` get right on real pictures, and what they cost at scale.

python -m benchmarks.curation PICTURES [FOLDER]     FOLDER keeps the output, so that a second run only scores it
python -m benchmarks.curation scale

descriptions.json has model-labelled descriptions of 100 pictures, drawn by a seeded sample of the content.
"""

import json
import random
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pyarrow.parquet
from PIL import Image

from benchmarks.measure import measure, print_table, read_lines, scratch
from imgspider.dataset.annotations.groups import assign_groups, find_variants
from imgspider.dataset.annotations.session import Session
from imgspider.dataset.annotations.tables import Tables
from imgspider.dataset.annotations.vectors import Vectors, nearest
from imgspider.imaging.decode import decode
from imgspider.resolver.outputs import find_outputs
from imgspider.resolver.verdicts import resolved
from imgspider.storage.locations import Location
from tests.support.pictures import detailed, encode
from tests.support.runs import crawl_command
from tests.support.variants import CHANGES, mirrored
from tests.support.web import Web

DESCRIPTIONS = json.loads(Path(__file__).with_name("descriptions.json").read_text())
COMMAND = sys.executable, "-m", "imgspider"
EVERY_SIZE = {"min_area": 0, "max_aspect": 100, "expect": "images"}


def set_aside(cases):
    """Every second owner. The prompts and the thresholds were chosen on the others."""
    owners = sorted({case["source"].split("/")[0].lower() for case in cases})[1::2]
    return [case for case in cases if case["source"].split("/")[0].lower() in owners]


def harvest(corpus, cases, folder):
    """Every picture, and a changed copy of each that is set aside. A described one has a second row, with another's caption."""
    rng, described = random.Random(1), list(DESCRIPTIONS)
    swapped = dict(zip(described, described[1:] + described[:1], strict=True))
    with Web() as web:
        rows = []
        for case in cases:
            url = web.image(f"/{case['id']}", (corpus / case["file"]).read_bytes())
            rows.append({"url": url, "caption": DESCRIPTIONS.get(case["id"]), "of": case["id"], "is": "original"})
            if case["id"] in swapped:
                rows.append(rows[-1] | {"caption": DESCRIPTIONS[swapped[case["id"]]], "is": "swapped"})
        pictures = (
            (case, decode((corpus / case["file"]).read_bytes(), lambda _: 1).pixels) for case in set_aside(cases)
        )
        for number, (case, picture) in enumerate(each for each in pictures if min(each[1].size) >= 100):
            change = CHANGES[number % len(CHANGES)]
            url = web.image(f"/{case['id']}-copy", encode(change(picture, rng), quality=85))
            rows.append({"url": url, "caption": None, "of": case["id"], "is": change.__name__})
        (folder / "list.jsonl").write_text("\n".join(map(json.dumps, rows)))
        measure(crawl_command(folder, urls_file=folder / "list.jsonl", **EVERY_SIZE))


def exported(folder, role):
    (target := folder / "rows.parquet").unlink(missing_ok=True)
    condition = f"input.is = '{role}'" if role else "true"
    measure([*COMMAND, "export", folder / "output", "--format", "parquet", "--to", target, "--where", condition])
    return pyarrow.parquet.read_table(target).drop_columns("image").to_pylist()


def share(name, verdicts):
    verdicts = list(verdicts)
    return name, len(verdicts), round(100 * sum(verdicts) / len(verdicts), 1)


def accuracy(corpus, folder):
    cases = read_lines(corpus / "cases.jsonl")
    if not (folder / "output").exists():
        folder.mkdir(exist_ok=True)
        harvest(corpus, cases, folder)
    cost = measure([*COMMAND, "annotate", folder / "output"])
    every, originals = exported(folder, None), {row["input"]["of"]: row for row in exported(folder, "original")}
    queries = [word for text in DESCRIPTIONS.values() for word in ("--text", text)]
    search = [*COMMAND, "search", folder / "output", "--where", "input.is = 'original'", *queries]
    found = defaultdict(list)
    for line in map(json.loads, subprocess.run(search, capture_output=True, check=True).stdout.splitlines()):
        found[line["query"]].append(line["id"])
    table = [
        share(
            "among the first five",
            (originals[key]["id"] in found[text] for key, text in DESCRIPTIONS.items() if key in originals),
        )
    ]
    pairs = (
        (originals[row["input"]["of"]], row) for row in exported(folder, "swapped") if row["input"]["of"] in originals
    )
    table.append(
        share("the true caption scores higher", (true["text_score"] > other["text_score"] for true, other in pairs))
    )
    unseen = (case for case in set_aside(cases) if case["id"] in originals)
    table.append(
        share("the kind is right", (originals[case["id"]]["picture_kind"] in case["kinds"] for case in unseen))
    )
    for change in CHANGES:
        copies = (row for row in every if row["input"]["is"] == change.__name__ and row["input"]["of"] in originals)
        table.append(
            share(
                f"{change.__name__}, in its group",
                (row["group"] == originals[row["input"]["of"]]["group"] for row in copies),
            )
        )
    members = defaultdict(set)
    for row in every:
        members[row["group"]].add(row["input"]["of"])
    table.append(share("groups that hold two originals", (len(each) > 1 for each in members.values())))
    print_table(
        f"{len(every)} pictures; annotate took {cost.wall:.0f} s and {cost.megabytes:.0f} MB",
        ("", "of", "percent"),
        table,
    )
    print("\nJoined:", [sorted(each) for each in members.values() if len(each) > 1])


def made_up_vectors(count, rng):
    """In clusters, as embeddings are."""
    centres = np.random.default_rng(0).standard_normal((1000, 768), np.float32)
    return (0.8 * centres[rng.integers(1000, size=count)] + rng.standard_normal((count, 768), np.float32)).astype(
        np.float16
    )


def grouping_seconds(folder, count):
    """With made-up embeddings, since the model's cost is the same for each picture. One in fifty is a mirrored copy."""
    with Web() as web:
        for number in range(count):
            is_a_copy = number % 50 == 49
            picture = detailed(number - is_a_copy, (96, 64)).resize((120, 80), Image.Resampling.BILINEAR)
            web.image(f"/{number}", encode(mirrored(picture, None) if is_a_copy else picture))
        measure(crawl_command(folder, [f"{web.origin}/{number}" for number in range(count)], **EVERY_SIZE))
    vectors = made_up_vectors(count, np.random.default_rng(1))
    vectors[49::50] = vectors[48::50]
    with resolved(find_outputs([folder / "output"])) as catalog:
        session = Session(catalog, "made up")
        keys = dict(catalog.all("SELECT parse_filename(url)::INTEGER, key FROM wanted JOIN kept USING (place)"))
        start, session.tables = time.perf_counter(), Tables(catalog, session.places)
        session.vectors.add(0, [*keys.values()], vectors[[*keys]])
        find_variants(session, session.tables, [])
        assign_groups(session, session.tables)
        return count, catalog.one('SELECT count(DISTINCT "group") FROM known_groups'), time.perf_counter() - start


def scale(folder):
    rows = [grouping_seconds(folder / str(count), count) for count in (1000, 10_000)]
    print_table("Indexing and grouping", ("pictures", "groups", "seconds"), rows)
    rng, home = np.random.default_rng(2), [Location.of(folder)]
    vectors = Vectors("made up", home, folder)
    vectors.add(0, [0], made_up_vectors(1, rng))
    # A query scans the vectors, so the graph that grouping needs is left as thin as it can be.
    vectors._indexes[0] = index = type(vectors._indexes[0])(ndim=768, dtype="f16", connectivity=2, expansion_add=2)
    for start in range(0, 1_000_000, 50_000):
        index.add(np.arange(start, start + 50_000), made_up_vectors(50_000, rng))
    vectors.save()
    del vectors, index
    start = time.perf_counter()
    stored = Vectors("made up", home, folder).get(np.arange(1_000_000))
    loaded = time.perf_counter()
    assert [nearest(stored, stored[number], 5)[0][0] for number in range(10)] == list(range(10))
    print_table(
        "A million vectors", ("loading, s", "a query, s"), [(loaded - start, (time.perf_counter() - loaded) / 10)]
    )


if __name__ == "__main__":
    with scratch() as temporary:
        if sys.argv[1] == "scale":
            scale(temporary)
        else:
            accuracy(Path(sys.argv[1]).resolve(), Path(sys.argv[2]) if sys.argv[2:] else temporary)
