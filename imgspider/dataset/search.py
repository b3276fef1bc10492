"""Find a picture in a harvest."""

import heapq
from collections.abc import Mapping
from pathlib import Path

from imgspider.dataset.output import Output, Record
from imgspider.dataset.selection import fingerprint_of

# Unrelated pictures differ in about 32 of the 64 bits.
COPY_DISTANCE = 10


def copies(output: Output, picture: Path, limit: int) -> list[Record]:
    """By perceptual hash. The score is the share of its bits that agree."""
    query = fingerprint_of(str(picture))
    distances = ((query.distance(int(record["phash"], 16)), record) for record in output.kept_images())
    near = {record["id"]: (distance, record) for distance, record in distances if distance <= COPY_DISTANCE}
    nearest = heapq.nsmallest(limit, near.values(), key=lambda each: (each[0], -each[1]["width"]))
    return [_result(output, record, 1 - distance / 64) for distance, record in nearest]


def results_by_content(output: Output, scores: Mapping[int, float]) -> list[Record]:
    found = {key: record for record in output.kept_images() if (key := content_key(record)) in scores}
    return [_result(output, found[key], score) for key, score in scores.items() if key in found]


def content_key(record: Record) -> int:
    return int(record["sha256"][:15], 16)


def _result(output: Output, record: Record, score: float) -> Record:
    described = {name: record[name] for name in ("url", "page_url", "id", "width", "height")}
    return {"score": round(score, 4), "path": str(output.file(record["path"]))} | described
