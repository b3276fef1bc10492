"""Find pictures in a harvest: by their hash, or by what a model sees in them."""

from collections.abc import Sequence

import numpy as np

from imgspider.dataset.annotations.annotator import annotator_for
from imgspider.dataset.annotations.models import Array
from imgspider.dataset.annotations.session import Session
from imgspider.dataset.annotations.vectors import nearest
from imgspider.imaging.fingerprint import MAX_DISTANCE
from imgspider.reasons import SetupError
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.old_files import fingerprint_of
from imgspider.resolver.outputs import Record
from imgspider.storage.locations import Location

DISTANCE = "bit_count(xor(('0x' || phash)::UBIGINT, ?::UBIGINT))"


def copies(catalog: Catalog, picture: Location, limit: int) -> list[Record]:
    """Among the chosen pictures, by perceptual hash. The score is the share of its bits that agree."""
    query = (
        f"SELECT *, {DISTANCE} AS distance FROM chosen WHERE distance <= ? ORDER BY distance, width DESC, id LIMIT ?"
    )
    found = catalog.rows(query, fingerprint_of(picture).phash, MAX_DISTANCE, limit)
    return [_result(catalog, record, 1 - record["distance"] / 64) for record in found]


def embed_queries(model: str, pictures: Sequence[Location], texts: Sequence[str]) -> list[Array]:
    annotator, rows = annotator_for(model), [{"file": each} for each in pictures]
    if texts:
        annotator.embedder.check_reads_text()
    annotator.embed(rows)
    if fault := next((row["fault"] for row in rows if "fault" in row), None):
        raise SetupError(str(fault))
    return [*(row["vector"] for row in rows), *(annotator.embedder.embed_texts(texts) if texts else ())]


class ContentSearch:
    """Holds the chosen pictures' embeddings. The score is the cosine with the query's."""

    def __init__(self, session: Session) -> None:
        self._catalog = session.catalog
        chosen = self._catalog.database.sql("SELECT key, place FROM wanted SEMI JOIN chosen USING (place)").fetchnumpy()
        has = session.vectors.has(chosen["key"])
        self._places, self._rows = np.asarray(chosen["place"])[has], session.vectors.get(chosen["key"][has])

    def find(self, vector: Array, limit: int) -> list[Record]:
        scores = {int(self._places[number]): score for number, score in nearest(self._rows, vector, limit)}
        query = "FROM kept WHERE place IN (SELECT unnest(?::BIGINT[]))"
        records = {record["place"]: record for record in self._catalog.rows(query, [*scores])}
        return [_result(self._catalog, records[place], score) for place, score in scores.items()]


def _result(catalog: Catalog, record: Record, score: float) -> Record:
    described = {name: record[name] for name in ("url", "page_url", "id", "width", "height")}
    return {"score": round(score, 4), "path": str(catalog.file(record))} | described
