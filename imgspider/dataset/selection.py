"""What a kept picture is, for every command: the largest stored copy of a picture that its site still offers."""

import contextlib
import sqlite3

from imgspider.dataset.catalog import Catalog
from imgspider.dataset.near_copies import insert_pairs, near_copies, with_fingerprints
from imgspider.dataset.removals import mark_removed
from imgspider.dataset.sightings import load_sightings
from imgspider.dataset.stored_files import settle_files
from imgspider.imaging.crops import is_cut_from, is_larger
from imgspider.storage import picture_index


def find_kept(catalog: Catalog) -> None:
    """Adds the view `kept`, and the table `copies`: for each other record of a picture, the id of the kept one."""
    run = catalog.all
    load_sightings(catalog)
    mark_removed(catalog)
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
    run(
        "INSERT INTO copies SELECT a.id, coalesce(holder.id, duplicate_of) FROM images a LEFT JOIN (SELECT sha256, "
        "min(id) AS id FROM stored GROUP BY 1) holder ON holder.sha256 = duplicate_sha256 WHERE path IS NULL "
        "AND duplicate_of IS NOT NULL AND (holder.id IS NOT NULL OR duplicate_sha256 IS NULL)"
    )
    _follow_copies(catalog)


def _follow_copies(catalog: Catalog) -> None:
    for _ in range(4):  # a copy of a copy
        catalog.all("UPDATE copies SET kept_id = next.kept_id FROM copies AS next WHERE copies.kept_id = next.id")


def _find_near_copies(catalog: Catalog) -> None:
    pictures = (
        "SELECT id, phash, width, height, output, path, hash(output, crawl_id) AS run, "
        "row_number() OVER (ORDER BY width * height DESC, place) AS rank FROM kept"
    )
    found = near_copies(catalog.database, pictures, lambda output, path: catalog.store_of(output, path) / path)
    insert_pairs(catalog.database, "copies", found)


def find_crops(catalog: Catalog) -> bool:
    """Among the kept pictures, as one run would have; True if there are any.

    Records hold no hashes of strips, so every picture is read.
    """
    is_shared = any(note.is_shared for output in catalog.outputs for note in output.notes())
    if not is_shared and catalog.one("SELECT count(DISTINCT (output, crawl_id)) FROM kept") < 2:
        return False

    query = "SELECT id, output, path, sha256 FROM kept ORDER BY greatest(width, height) DESC, place"
    found: dict[str, str] = {}
    with contextlib.closing(sqlite3.connect("")) as database:
        database.executescript(picture_index.SCHEMA)
        index = picture_index.PictureIndex(database)
        for row, mark in with_fingerprints(catalog, query):
            copies = index.copies_of(row["sha256"], mark)
            other = next((each for each in copies if is_cut_from(mark, each.fingerprint)), None)
            if other and not is_larger(mark, other.fingerprint):
                found[row["id"]] = other.id
            else:
                found |= {other.id: row["id"]} if other else {}
                index.add(picture_index.Kept(row["id"], row["id"], row["sha256"], mark))
    insert_pairs(catalog.database, "copies", iter(found.items()))
    _follow_copies(catalog)
    return bool(found)
