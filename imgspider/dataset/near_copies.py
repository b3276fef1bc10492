"""Find the copies among pictures that were never compared, because separate runs or workers kept them.

It looks under the same keys as a crawl's own index, and asks the same question of what it finds there.
"""

import contextlib
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice

import duckdb

from imgspider.dataset.batches import batched
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.output import Record
from imgspider.imaging.copies import is_copy
from imgspider.imaging.fingerprint import (
    BAND_BITS,
    BANDS,
    FLIPS,
    MAX_DISTANCE,
    MOST_COMPARED,
    MOST_SUSPECTS,
    SHAPE_MARGIN,
    Fingerprint,
)
from imgspider.imaging.process import fingerprint_file
from imgspider.reasons import LinkError, SetupError
from imgspider.storage.locations import Location

DISTANCE = "bit_count(xor(('0x' || phash)::UBIGINT, ?::UBIGINT))"


def fingerprint_of(file: Location) -> Fingerprint:
    try:
        return fingerprint_file(file.read())
    except LinkError as error:
        raise SetupError(f"{file}: {error.detail}") from None


def with_fingerprints(catalog: Catalog, query: str) -> Iterator[tuple[Record, Fingerprint]]:
    """A query's rows, in order, read on every core. A damaged file is passed over, since the export names it."""

    def mark_of(row: Record) -> Fingerprint | None:
        with contextlib.suppress(SetupError):
            return fingerprint_of(catalog.file(row))
        return None

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for batch in batched(catalog.rows(query), 500):
            yield from ((row, mark) for row, mark in zip(batch, pool.map(mark_of, batch), strict=True) if mark)


def near_copies(
    database: duckdb.DuckDBPyConnection, pictures: str, file_of: Callable[[int, str], Location]
) -> Iterator[tuple[str, str]]:
    """The id of each copy, and that of a picture that is kept in its place.

    `pictures` is a query for `id`, `phash`, `width`, `height`, `run`, `rank`, and the `output` and `path` that
    `file_of` is given. Of two copies, that with the lower rank is kept.
    """
    database.execute(f"CREATE TABLE hashed AS SELECT * REPLACE (('0x' || phash)::UBIGINT AS phash) FROM ({pictures})")
    database.execute("CREATE TABLE suspects (rank BIGINT, larger BIGINT, distance INTEGER)")
    for band in range(BANDS):
        key = f"((phash >> {band * BAND_BITS}) % {1 << BAND_BITS})::INTEGER"
        database.execute(
            f"CREATE OR REPLACE TABLE indexed AS SELECT rank, phash, width, height, run, {key} AS key FROM hashed "
            f"QUALIFY row_number() OVER (PARTITION BY key ORDER BY rank) <= {MOST_SUSPECTS // BANDS}"
        )
        # Workers may share a folder and a crawl id, so within one run other sizes are still compared.
        # The CASE keeps the join to its key: given these conditions to join on, DuckDB compares every pair.
        database.execute(
            "INSERT INTO suspects SELECT a.rank, b.rank, bit_count(xor(a.phash, b.phash)) FROM (SELECT rank, phash, "
            f"width, height, run, xor({key}, unnest({list(FLIPS)})) AS key FROM hashed) a JOIN indexed b USING (key) "
            f"WHERE CASE WHEN bit_count(xor(a.phash, b.phash)) <= {MAX_DISTANCE} "
            "THEN b.rank < a.rank AND (a.run <> b.run OR a.width <> b.width) "
            f"AND abs(ln(a.width * b.height / (a.height * b.width))) < {SHAPE_MARGIN} ELSE false END"
        )
    with database.cursor() as pairs, ThreadPoolExecutor(os.cpu_count()) as pool:
        pairs.execute(
            "SELECT a.id, b.id, a.output, a.path, b.output, b.path FROM (SELECT * FROM (SELECT DISTINCT * FROM "
            f"suspects) QUALIFY row_number() OVER (PARTITION BY rank ORDER BY distance, larger) <= {MOST_COMPARED}) s "
            "JOIN hashed a USING (rank) JOIN hashed b ON b.rank = s.larger ORDER BY s.rank, s.distance, s.larger"
        )
        last, mark_of = None, lru_cache(maxsize=4096)(fingerprint_of)
        while batch := [(row[0], row[1], file_of(*row[2:4]), file_of(*row[4:])) for row in pairs.fetchmany(500)]:
            distinct = {file for row in batch for file in (row[2], row[3])}
            marks = dict(zip(distinct, pool.map(mark_of, distinct), strict=True))
            for own, larger, own_file, larger_file in batch:
                if own != last and is_copy(marks[own_file], marks[larger_file]):
                    yield (last := own), larger


def insert_pairs(database: duckdb.DuckDBPyConnection, table: str, pairs: Iterator[tuple[str, str]]) -> None:
    while batch := dict(islice(pairs, 10_000)):
        statement = f"INSERT INTO {table} SELECT unnest(?::VARCHAR[]), unnest(?::VARCHAR[])"
        database.execute(statement, [[*batch], [*batch.values()]])
