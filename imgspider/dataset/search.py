"""Find a picture in a harvest."""

from collections.abc import Mapping

from imgspider.dataset.catalog import Catalog
from imgspider.dataset.near_copies import fingerprint_of
from imgspider.dataset.output import Record
from imgspider.imaging.fingerprint import MAX_DISTANCE
from imgspider.storage.locations import Location

DISTANCE = "bit_count(xor(('0x' || phash)::UBIGINT, ?::UBIGINT))"
# What the index of similar pictures knows a file by.
CONTENT_KEY = "('0x' || sha256[:15])::BIGINT"


def copies(catalog: Catalog, picture: Location, limit: int) -> list[Record]:
    """By perceptual hash. The score is the share of its bits that agree."""
    query = f"SELECT *, {DISTANCE} AS distance FROM kept WHERE distance <= ? ORDER BY distance, width DESC LIMIT ?"
    found = catalog.rows(query, fingerprint_of(picture).phash, MAX_DISTANCE, limit)
    return [_result(catalog, record, 1 - record["distance"] / 64) for record in found]


def results_by_content(catalog: Catalog, scores: Mapping[int, float]) -> list[Record]:
    rows = catalog.rows(f"SELECT *, {CONTENT_KEY} AS key FROM kept WHERE list_contains(?::BIGINT[], key)", [*scores])
    found = {record["key"]: record for record in rows}
    return [_result(catalog, found[key], score) for key, score in scores.items() if key in found]


def _result(catalog: Catalog, record: Record, score: float) -> Record:
    described = {name: record[name] for name in ("url", "page_url", "id", "width", "height")}
    return {"score": round(score, 4), "path": str(catalog.file(record))} | described
