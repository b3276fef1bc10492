"""Group the files that show one picture. Adds `fingerprints`, `files` and `pictures`.

Hashes name a few suspects for each file, and their sketches decide. Each copy then follows the best file that it is a
copy of. So a thumbnail that passes for two frames of a burst joins one of them, and does not make them one.
"""

import base64
from collections.abc import Iterator
from functools import lru_cache

from imgspider.imaging.copies import compare_copies, is_copy, is_rendition
from imgspider.imaging.fingerprint import BAND_BITS, BANDS, FLIPS, MAX_DISTANCE, SHAPE_MARGIN, Fingerprint
from imgspider.imaging.size import Size
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.old_files import fingerprint_old_files
from imgspider.resolver.outputs import Record

# Thousands of screenshots or scanned pages can share a hash, and the work for one file must stay bounded.
_MOST_FOR_A_KEY, _MOST_COMPARED = 24, 6

_FINGERPRINTS = """
    FROM (SELECT * EXCLUDE (schema_version) FROM fingerprinted UNION ALL BY NAME FROM old_fingerprints)"""
# Of copies that show the same, the one with the lower rank is the better.
_FILES = """
    SELECT *, row_number() OVER (ORDER BY width * height DESC, is_turned DESC, byte_size DESC, sha256) AS rank FROM (
        SELECT sha256, max(width) AS width, max(height) AS height, max(byte_size) AS byte_size, max(format) AS format,
            max(phash) AS phash, coalesce(max(orientation) > 1, false) AS is_turned
        FROM (
            SELECT sha256, width, height, byte_size, format, phash, NULL AS orientation, true AS counts FROM facts
            WHERE sha256 IS NOT NULL AND coalesce(reason, 'opted_out') = 'opted_out'
            UNION ALL SELECT sha256, width, height, byte_size, format, hashes[1], orientation, id IS NOT NULL
            FROM fingerprints
        ) GROUP BY sha256 HAVING bool_or(counts)
    )"""
_SKETCHES = """
    SELECT rank, ln(width / height) AS shape, is_turned, line, hashes, [
        ('0x' || fine_hash[16 * part + 1:16 * part + 16])::UBIGINT FOR part IN range(4)
    ] AS fine FROM files JOIN (
        SELECT sha256, rowid AS line, hashes, fine_hash FROM fingerprints
        WHERE rowid IN (SELECT min(rowid) FROM fingerprints GROUP BY sha256)
    ) USING (sha256)"""
# The hashes of the whole and of the unturned file are of one kind, and each strip's is of its own.
_KEYS = f"""
    SELECT rank, shape, is_turned, kind, hash,
        ((kind * {BANDS} + band) << {BAND_BITS}) | ((hash >> (band * {BAND_BITS})::UBIGINT) %
            {1 << BAND_BITS})::INTEGER AS key
    FROM (
        SELECT rank, shape, is_turned, unnest([0, 1, 2, 0]) AS kind, ('0x' || unnest(hashes))::UBIGINT AS hash
        FROM sketches
    ), (SELECT range::INTEGER AS band FROM range({BANDS})) WHERE hash IS NOT NULL"""
_FIRST_FOR_A_KEY = f"QUALIFY row_number() OVER (PARTITION BY key ORDER BY rank, hash) <= {_MOST_FOR_A_KEY}"
# The CASE keeps a join to its key: given these conditions to join on, DuckDB compares every pair.
_NEAR = f"""
    WITH fine_keys AS (
        SELECT rank, shape, ('0x' || hashes[1])::UBIGINT AS hash,
            (part << 16) | ((fine[part // 4 + 1] >> (part % 4 * 16)::UBIGINT) % 65536)::INTEGER AS key
        FROM sketches, (SELECT range AS part FROM range(16))
        WHERE rank IN (SELECT rank FROM keys WHERE kind = 0
        QUALIFY count(*) OVER (PARTITION BY key) > {_MOST_FOR_A_KEY})
    ) SELECT a.rank, b.rank AS other, a.kind > 0 AS is_cut, bit_count(xor(a.hash, b.hash)) AS distance
    FROM (SELECT * REPLACE (xor(key, unnest({list(FLIPS)})) AS key) FROM keys) a
    JOIN (FROM keys {_FIRST_FOR_A_KEY}) b USING (key)
    WHERE CASE WHEN bit_count(xor(a.hash, b.hash)) > {MAX_DISTANCE} THEN false
        WHEN a.kind > 0 THEN abs(a.shape - b.shape) >= {SHAPE_MARGIN}
        ELSE b.rank < a.rank AND (abs(a.shape - b.shape) < {SHAPE_MARGIN} OR a.is_turned <> b.is_turned) END
    UNION SELECT a.rank, b.rank, false, bit_count(xor(a.hash, b.hash))
    FROM fine_keys a JOIN (FROM fine_keys {_FIRST_FOR_A_KEY}) b USING (key)
    WHERE CASE WHEN b.rank < a.rank
        THEN bit_count(xor(a.hash, b.hash)) <= {MAX_DISTANCE} AND abs(a.shape - b.shape) < {SHAPE_MARGIN}
            ELSE false END"""
# The nearest by either hash, and the files that a page offers as sizes of one image.
_SUSPECTS = f"""
    WITH measured AS (
        SELECT near.rank, other, is_cut, min(distance) AS distance,
            min({" + ".join(f"bit_count(xor(a.fine[{at}], b.fine[{at}]))::INTEGER" for at in range(1, 5))}) AS fine
        FROM near JOIN sketches a USING (rank) JOIN sketches b ON b.rank = other GROUP BY near.rank, other, is_cut
    ), ranked AS (
        SELECT DISTINCT run, url, rank FROM facts JOIN files USING (sha256)
    ) SELECT greatest(rank, other) AS lesser, least(rank, other) AS greater, bool_or(is_listed) AS is_listed FROM (
        SELECT rank, other, false AS is_listed FROM measured QUALIFY least(
            row_number() OVER (PARTITION BY rank, is_cut ORDER BY distance, fine, other),
            row_number() OVER (PARTITION BY rank, is_cut ORDER BY fine, distance, other)
        ) <= {_MOST_COMPARED}
        UNION ALL SELECT a.rank, b.rank, true FROM (SELECT DISTINCT run, url, shown_url FROM sightings) s
        JOIN ranked a USING (run, url) JOIN ranked b ON b.run = s.run AND b.url = shown_url
    ) WHERE rank <> other GROUP BY 1, 2"""
_SKETCH = """
    SELECT rank, (hashes[1], sketch, width, height, lossless, orientation) AS {} FROM fingerprints
    JOIN (SELECT line, rank FROM sketches) ON line = fingerprints.rowid"""
_PAIRS = f"""
    SELECT lesser, greater, is_listed, one, other FROM suspects
    JOIN ({_SKETCH.format("one")}) a ON a.rank = lesser JOIN ({_SKETCH.format("other")}) b ON b.rank = greater"""
# A file that did not come again is a copy of what its state says. An old record names the first copy of its picture.
_PARENTS = """
    WITH old_families AS (
        SELECT DISTINCT unnest([sha256, replaces]) AS sha256, replaces AS first FROM facts WHERE replaces IS NOT NULL
    ), stated AS (
        SELECT a.rank, b.rank AS parent FROM facts JOIN files a USING (sha256) JOIN files b ON b.sha256 = copy_of
        UNION SELECT rank, first_value(rank) OVER (PARTITION BY first ORDER BY greatest(width, height) DESC, rank)
        FROM old_families JOIN files USING (sha256)
    ) SELECT rank, min(parent) AS parent FROM (
        FROM matches UNION ALL FROM stated WHERE (parent, rank) NOT IN (SELECT (rank, parent) FROM matches)
    ) WHERE rank <> parent GROUP BY rank"""
# `merit` orders a picture's files: its best, then those of the same shape, then the cuts.
_PICTURES = """
    WITH RECURSIVE tree(rank, root) AS (
        SELECT DISTINCT parent, parent FROM parents WHERE parent NOT IN (SELECT rank FROM parents)
        UNION ALL SELECT parents.rank, root FROM parents JOIN tree ON tree.rank = parent
    ) SELECT own.sha256, best.sha256 AS picture, row_number() OVER (
        PARTITION BY best.rank ORDER BY own.rank <> best.rank,
        abs(ln(own.width * best.height / (own.height * best.width))) > 0.03, own.rank
    ) AS merit FROM files own LEFT JOIN tree USING (rank) JOIN files best ON best.rank = coalesce(root, own.rank)"""


def group_copies(catalog: Catalog) -> None:
    fingerprint_old_files(catalog)
    catalog.define(fingerprints=_FINGERPRINTS, files=_FILES, sketches=_SKETCHES)
    catalog.define(keys=_KEYS, near=_NEAR, suspects=_SUSPECTS)
    catalog.create_table("matches", {"rank": "BIGINT", "parent": "BIGINT"}, _matches(catalog))
    catalog.define(parents=_PARENTS, pictures=_PICTURES)


def _matches(catalog: Catalog) -> Iterator[Record]:
    for pair in catalog.rows(_PAIRS):
        one, other = _fingerprint(*pair["one"]), _fingerprint(*pair["other"])
        if (is_rendition if pair["is_listed"] else is_copy)(one, other):
            ranks = pair["lesser"], pair["greater"]
            yield dict(zip(("rank", "parent"), ranks[::-1] if compare_copies(one, other) > 0 else ranks, strict=True))


@lru_cache(maxsize=512)
def _fingerprint(phash: str, sketch: str, width: int, height: int, lossless: bool, orientation: int) -> Fingerprint:
    return Fingerprint(int(phash, 16), base64.b64decode(sketch), Size(width, height), lossless, orientation)
