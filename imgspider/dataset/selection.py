"""What a kept picture is, for every command: the largest stored copy of a picture that has not been withdrawn."""

import contextlib
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import islice

from imgspider.dataset.catalog import Catalog
from imgspider.dataset.output import Record
from imgspider.dataset.stored_files import settle_files
from imgspider.imaging.crops import is_cut_from, is_larger
from imgspider.imaging.fingerprint import Fingerprint, same_picture
from imgspider.imaging.process import fingerprint_file
from imgspider.reasons import LinkError, SetupError
from imgspider.storage import picture_index
from imgspider.storage.locations import Location

# Hashes this many bits apart may be one picture's. Unrelated pictures differ in about 32 of the 64.
NEAR = 10
# Thousands of screenshots can share a hash; the work for each picture stays bounded all the same.
MOST_IN_A_BAND, MOST_COMPARED = 300, 6


def band_count(pictures: int) -> int:
    """Only hashes that agree in a whole band are compared. More bands find more, and among many pictures too much."""
    return 6 if pictures < 50_000 else 4


def find_kept(catalog: Catalog, *, match_crops: bool = False) -> None:
    """Adds the view `kept`, and the table `copies`: for each other record of a picture, the id of the kept one."""
    run = catalog.all
    settle_files(catalog)
    # A picture is its bytes, since an address may change its picture. Older records name only the address.
    run(
        "CREATE TABLE stored AS SELECT a.place, a.id, a.sha256, coalesce(a.duplicate_sha256, first.sha256, "
        "a.duplicate_of, a.sha256) AS family, a.width * a.height AS area, greatest(a.width, a.height) AS side, "
        "a.path = a.thumbnail_path AS is_thumbnail FROM images a LEFT JOIN images first ON first.id = a.duplicate_of "
        "WHERE a.path IS NOT NULL"
    )
    run(
        "CREATE TABLE copies AS SELECT * FROM (SELECT id, first_value(id) OVER "
        "(PARTITION BY family ORDER BY side DESC, area DESC, is_thumbnail, place) AS kept_id FROM stored) "
        "WHERE id <> kept_id"
    )
    run(
        "INSERT INTO copies SELECT * FROM (SELECT id, first_value(id) OVER "
        "(PARTITION BY sha256 ORDER BY is_thumbnail, place) AS kept_id FROM stored ANTI JOIN copies USING (id)) "
        "WHERE id <> kept_id"
    )
    run(
        "CREATE VIEW kept AS SELECT * FROM images WHERE place IN (SELECT place FROM stored ANTI JOIN copies USING (id))"
    )
    _find_near_copies(catalog)
    if match_crops:
        _find_crops(catalog)
    run(
        "INSERT INTO copies SELECT a.id, coalesce(holder.id, duplicate_of) FROM images a LEFT JOIN (SELECT sha256, "
        "min(id) AS id FROM stored GROUP BY 1) holder ON holder.sha256 = duplicate_sha256 WHERE path IS NULL "
        "AND duplicate_of IS NOT NULL AND (holder.id IS NOT NULL OR duplicate_sha256 IS NULL)"
    )
    for _ in range(4):  # a copy of a copy
        run("UPDATE copies SET kept_id = next.kept_id FROM copies AS next WHERE copies.kept_id = next.id")


def _find_near_copies(catalog: Catalog) -> None:
    """Separate runs and separate workers have not compared their pictures with each other's."""
    catalog.all(
        "CREATE TABLE hashes AS SELECT place, ('0x' || phash)::UBIGINT AS phash, width, height, "
        "hash(output, crawl_id) AS run, row_number() OVER (ORDER BY width * height DESC, place) AS rank FROM "
        "(SELECT place, phash, width, height, output, crawl_id FROM kept)"
    )
    catalog.all("CREATE TABLE suspects (place BIGINT, larger BIGINT, distance INTEGER)")
    bands = band_count(catalog.one("SELECT count(*) FROM hashes"))
    for band in range(bands):
        key = f"(phash >> {band * (64 // bands)}) % {1 << 64 // bands}"
        catalog.all(f"CREATE OR REPLACE TABLE banded AS SELECT *, ({key})::INTEGER AS key FROM hashes")
        catalog.all(
            "CREATE OR REPLACE TABLE largest AS SELECT * FROM banded "
            f"QUALIFY row_number() OVER (PARTITION BY key ORDER BY rank) <= {MOST_IN_A_BAND}"
        )
        # Workers may share a folder and a crawl id, so within one run other sizes are still compared.
        # The CASE keeps the join to its key: given these conditions to join on, DuckDB compares every pair.
        catalog.all(
            "INSERT INTO suspects SELECT a.place, b.place, bit_count(xor(a.phash, b.phash)) FROM banded a "
            f"JOIN largest b ON a.key = b.key WHERE CASE WHEN bit_count(xor(a.phash, b.phash)) <= {NEAR} "
            "THEN b.rank < a.rank AND (a.run <> b.run OR a.width <> b.width) "
            "AND abs(ln(a.width * b.height / (a.height * b.width))) < 0.05 ELSE false END"
        )
    pairs = catalog.rows(
        "SELECT a.id, a.output, a.path, b.id AS kept_id, b.output AS kept_output, b.path AS kept_path FROM "
        "(SELECT * FROM (SELECT DISTINCT * FROM suspects) QUALIFY row_number() OVER (PARTITION BY place ORDER BY "
        f"distance, larger) <= {MOST_COMPARED}) s JOIN all_images a ON a.rowid = s.place JOIN all_images b "
        "ON b.rowid = s.larger ORDER BY s.place, s.distance"
    )
    last = None
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while batch := list(islice(pairs, 500)):
            files = [
                (catalog.file(pair), catalog.store_of(pair["kept_output"], pair["kept_path"]) / pair["kept_path"])
                for pair in batch
            ]
            distinct = {file for both in files for file in both}
            marks = dict(zip(distinct, pool.map(_stored_fingerprint, distinct), strict=True))
            found = {}
            for pair, (own, larger) in zip(batch, files, strict=True):
                if pair["id"] != last and same_picture(marks[own], marks[larger]):
                    found[last := pair["id"]] = pair["kept_id"]
            catalog.all(
                "INSERT INTO copies SELECT unnest(?::VARCHAR[]), unnest(?::VARCHAR[])", [*found], [*found.values()]
            )


def _find_crops(catalog: Catalog) -> None:
    """As one run would have. Records hold no hashes of strips, so every picture is read."""
    is_shared = any(note.is_shared for output in catalog.outputs for note in output.notes())
    if not is_shared and catalog.one("SELECT count(DISTINCT (output, crawl_id)) FROM kept") < 2:
        return

    def mark_of(row: Record) -> Fingerprint | None:
        with contextlib.suppress(SetupError):  # the export names what is damaged
            return fingerprint_of(catalog.file(row))
        return None

    rows = catalog.rows("SELECT id, output, path, sha256 FROM kept ORDER BY greatest(width, height) DESC, place")
    found: dict[str, str] = {}
    with contextlib.closing(sqlite3.connect("")) as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        database.executescript(picture_index.SCHEMA)
        index = picture_index.PictureIndex(database)
        while batch := list(islice(rows, 500)):
            for row, mark in zip(batch, pool.map(mark_of, batch), strict=True):
                copies = index.copies_of(row["sha256"], mark) if mark else []
                other = next((each for each in copies if mark and is_cut_from(mark, each.fingerprint)), None)
                if mark and other and not is_larger(mark, other.fingerprint):
                    found[row["id"]] = other.id
                elif mark:
                    found |= {other.id: row["id"]} if other else {}
                    index.add(picture_index.Kept(row["id"], row["id"], row["sha256"], mark))
    catalog.all("INSERT INTO copies SELECT unnest(?::VARCHAR[]), unnest(?::VARCHAR[])", [*found], [*found.values()])


def fingerprint_of(file: Location) -> Fingerprint:
    try:
        return fingerprint_file(file.read())
    except LinkError as error:
        raise SetupError(f"{file}: {error.detail}") from None


# A stored file is named by its content, so it never changes.
_stored_fingerprint = lru_cache(maxsize=4096)(fingerprint_of)
