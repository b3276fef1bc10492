"""What a finished run has come to, without what may differ between two runs of the same pages."""

import hashlib

from tests.support.runs import exported, read_lines

MAY_DIFFER = ("crawl_id", "fetched_at", "depth")


def result_of(output):
    """By kind and address. The output may be a cluster's."""
    found = {}
    for kind in ("previews", "images"):
        for record in (each for file in sorted(output.rglob(f"{kind}.jsonl")) for each in read_lines(file)):
            assert found.setdefault((kind, record["url"], record["id"]), record) is record, f"twice: {record['url']}"
    for row in exported(output, options=("--split", "train=0.5,test=0.5")):
        found["export", row["url"], row["id"]] = row | {"data": hashlib.sha256(row["data"]).hexdigest()}
    return {key: {name: each for name, each in row.items() if name not in MAY_DIFFER} for key, row in found.items()}


def differences(one, other):
    """For each record that differs, the fields that do."""
    pairs = ((key, one.get(key, {}), other.get(key, {})) for key in sorted({*one, *other}))
    return {
        key[:2]: {name: (a.get(name), b.get(name)) for name in {*a, *b} if a.get(name) != b.get(name)}
        for key, a, b in pairs
        if a != b
    }
