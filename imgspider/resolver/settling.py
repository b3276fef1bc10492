"""Write a run's final verdicts into its record files, and bring its image store in line.

Every step can be done again, so a run that is killed here is settled by its resume, or by whatever reads it.
"""

import contextlib
import json
import os
import shutil
from collections.abc import Iterator
from typing import IO

import orjson

from imgspider.record_format import RECORD_FILES, SETTLED_FIELDS, THUMBNAIL_FIELDS
from imgspider.resolver.catalog import Catalog, line_marker
from imgspider.resolver.outputs import Record, in_store
from imgspider.storage.locations import Location
from imgspider.storage.outbox import locked
from imgspider.storage.tombstones import Tombstones

SETTLED = {"preview": THUMBNAIL_FIELDS, "image": ("id", *SETTLED_FIELDS)}


def as_json(table: str, record_type: str) -> str:
    """SQL for a record's settled fields, as one JSON text."""
    pairs = ", ".join(f"{name}: {table}.{name}" for name in SETTLED[record_type])
    return f"to_json({{{pairs}}})::VARCHAR"


def held_files(catalog: Catalog) -> list[tuple[str, str]]:
    """The path and format of each that has turned out to be kept. They go into the store before the records change."""
    return catalog.all("SELECT path, format FROM keepers JOIN files USING (sha256) WHERE is_held")


def rewrite_records(catalog: Catalog) -> None:
    for record_type, name in RECORD_FILES.items():
        before, after = as_json("line", record_type), as_json("final", record_type)
        # A card is settled only if it was mended, so the others' candidates need not be compared.
        finals = "images" if record_type == "image" else "cards LEFT JOIN mended_cards m USING (place)"
        differs = (
            f"{before} <> {after}" if record_type == "image" else "final.place IN (SELECT place FROM mended_cards)"
        )
        catalog.define(
            **{
                f"{record_type}_changes": f"""
                SELECT line.output, line.place - first AS number, {before} AS before,
                    if(final.place IS NULL, NULL, {after}) AS after
                FROM all_{record_type}s line LEFT JOIN (FROM {finals}) final USING (place)
                JOIN (SELECT output, min(rowid) AS first FROM {record_type}_lines
                GROUP BY output) f ON f.output = line.output
                WHERE final.place IS NULL OR {differs} ORDER BY 1, 2"""
            }
        )
        for (number,) in catalog.all(f"SELECT DISTINCT output FROM {record_type}_changes"):
            changes = catalog.rows(f"FROM {record_type}_changes WHERE output = {number} ORDER BY number")
            _rewrite(catalog, catalog.outputs[number].folder / name, changes)


def _rewrite(catalog: Catalog, file: Location, changes: Iterator[Record]) -> None:
    """Other runs' lines stay as they are, also those that are being added meanwhile."""
    marker, change, number = line_marker(str(catalog.crawl_id)), next(changes, None), -1
    if file.local:
        file = Location.of(file.local.resolve())
    settled = (file.local.parent if file.local else catalog.scratch) / f".{file.name}.settling"
    try:
        with _alone_with(file) as lines:
            with settled.open("wb") as target:
                for line in lines:
                    number += (is_ours := marker in line)
                    if is_ours and change and change["number"] == number:
                        line, change = _changed(line, change), next(changes, None)
                    target.write(line)
                target.flush()
                os.fsync(target.fileno())
            if file.local:
                shutil.copymode(file.local, settled)
            file.write(settled)
    finally:
        settled.unlink(missing_ok=True)


@contextlib.contextmanager
def _alone_with(file: Location) -> Iterator[IO[bytes]]:
    """Another run may have replaced it while this one waited."""
    while True:
        with file.open() as lines, locked(lines) if file.local else contextlib.nullcontext():
            if not file.local or os.fstat(lines.fileno()).st_nlink:
                yield lines
                return


def _changed(line: bytes, change: Record) -> bytes:
    """A field that a pipeline has taken out stays out. orjson would round a user's number of over 64 bits."""
    if change["after"] is None:
        return b""
    record, before = json.loads(line), orjson.loads(change["before"])
    after = orjson.loads(change["after"])
    record |= {name: value for name, value in after.items() if value != before[name] and name in record}
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def opted_out_files(catalog: Catalog) -> set[str]:
    query = """
        SELECT sha256 FROM unfit WHERE reason = 'opted_out' UNION SELECT sha256 FROM banned_files
        UNION SELECT sha256 FROM pictures SEMI JOIN banned_files USING (picture)"""
    return {name for (name,) in catalog.all(query)}


def opted_out_addresses(catalog: Catalog) -> dict[str, str]:
    """Each with who objects."""
    query = """
        SELECT address, min(detail) FROM addresses JOIN subjects USING (url) JOIN opted_out USING (picture)
        GROUP BY address"""
    return dict(catalog.all(query))


def tidy_store(catalog: Catalog, store: Location, *, is_its_own: bool) -> None:
    """Remove what has opted out. Copies that lost go too where no other run can have come to rely on them."""
    Tombstones(store).remove(opted_out_files(catalog))
    if is_its_own and not catalog.has_other_runs:
        query = """
            SELECT file FROM downloads WHERE starts_with(file, 'full/') EXCEPT SELECT file FROM downloads WHERE was_kept
            EXCEPT SELECT path FROM keepers EXCEPT SELECT path FROM images"""
        for row in catalog.rows(query):
            in_store(store, row["file"]).delete()
