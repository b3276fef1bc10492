"""Leave the near copies of some other pictures, such as a benchmark's, out of an export."""

import contextlib
import os
import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from PIL import ImageOps

from imgspider.dataset.annotations.columns import Columns
from imgspider.dataset.annotations.groups import NEIGHBOURS, suspects_among
from imgspider.dataset.annotations.session import Session
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.conditions import leave_out
from imgspider.dataset.near_copies import with_fingerprints
from imgspider.dataset.output import Record, warn
from imgspider.dataset.progress import with_progress
from imgspider.imaging.decode import decode
from imgspider.imaging.fingerprint import Fingerprint, fingerprint, looks_alike
from imgspider.imaging.process import fingerprint_file
from imgspider.reasons import LinkError, SetupError
from imgspider.storage.locations import Location
from imgspider.storage.picture_index import SCHEMA, Kept, PictureIndex

_WHY = "a near copy of an excluded picture"


def exclude(catalog: Catalog, columns: Columns, folders: Sequence[Location]) -> None:
    with contextlib.closing(sqlite3.connect("")) as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        database.executescript(SCHEMA)
        index = PictureIndex(database)
        files = [file for folder in folders for file in _add_pictures(index, folder, pool)]
        found = set(_copies(catalog, index))
    if columns.model:
        found.update(_variants(Session(catalog, columns.model), files))
    catalog.create_table("near_excluded", {"sha256": "VARCHAR"}, ({"sha256": each} for each in found))
    if columns.model:
        groups = 'SELECT "group" FROM annotated SEMI JOIN near_excluded USING (sha256)'
        catalog.all(f'INSERT INTO near_excluded SELECT sha256 FROM annotated WHERE "group" IN ({groups})')
    leave_out(catalog, "SELECT place FROM kept SEMI JOIN near_excluded USING (sha256)", _WHY)


def _add_pictures(index: PictureIndex, folder: Location, pool: ThreadPoolExecutor) -> list[Location]:
    """Each as it is, and mirrored. Gives the files that are pictures."""

    def marks_of(file: Location) -> list[Fingerprint]:
        try:
            decoded = decode(data := file.read(), lambda size: 256 / min(size))
        except LinkError:
            return []
        return [fingerprint_file(data), fingerprint(ImageOps.mirror(decoded.pixels), decoded.size, "jpeg")]

    files, pictures, unread = folder.files(), list[Location](), list[Location]()
    for file, marks in with_progress(zip(files, pool.map(marks_of, files), strict=True), len(files), "to exclude"):
        (pictures if marks else unread).append(file)
        for mark in marks:
            index.add(Kept(name := uuid.uuid4().hex, name, name, mark))
    if not pictures:
        raise SetupError(f"--exclude {folder}: there is no picture in it. Name a folder of image files.")
    if unread:
        warn(f"--exclude {folder}: {len(unread)} of its files cannot be read as pictures, such as {unread[0]}.")
    return pictures


def _copies(catalog: Catalog, index: PictureIndex) -> Iterator[str]:
    """Here it is better to lose a picture than to miss a copy, so one that only looks alike goes too."""
    for row, mark in with_fingerprints(catalog, "SELECT sha256, output, path FROM kept"):
        alike = (looks_alike(mark, each.fingerprint) for each in index.suspects(mark.phash, mark.size))
        if any(alike) or index.copies_of(row["sha256"], mark):
            yield row["sha256"]


def _variants(session: Session, files: Sequence[Location]) -> Iterator[str]:
    session.embed_the_rest()
    catalog = session.catalog

    def suspects() -> Iterator[Record]:
        for row in session.work("embed", ({"file": file} for file in files), len(files), "pictures"):
            near = session.vectors.neighbours(row["vector"][None], NEIGHBOURS)[0]
            yield from ({"file": str(row["file"]), "key": key} for key in suspects_among(near))

    catalog.create_table("suspected", {"file": "VARCHAR", "key": "BIGINT"}, suspects())
    rows = (
        {"file": Location.of(row["file"]), "suspects": {row["sha256"]: session.file(row)}}
        for row in catalog.rows("FROM suspected JOIN wanted USING (key) ORDER BY file")
    )
    for row in session.work("compare", rows, catalog.one("SELECT count(*) FROM suspected"), "pairs compared"):
        yield from row["others"]
