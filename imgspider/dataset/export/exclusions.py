"""Leave the near copies of some other pictures, such as a benchmark's, out of an export."""

import contextlib
import os
import sqlite3
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from PIL import ImageOps

from imgspider.batches import batched
from imgspider.dataset.annotations.columns import Columns
from imgspider.dataset.annotations.groups import NEIGHBOURS, suspects_among
from imgspider.dataset.annotations.session import Session
from imgspider.dataset.conditions import leave_out
from imgspider.dataset.progress import with_progress
from imgspider.imaging.decode import decode
from imgspider.imaging.fingerprint import Fingerprint, fingerprint, looks_alike
from imgspider.imaging.process import fingerprint_file
from imgspider.reasons import LinkError, SetupError
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.old_files import fingerprint_of
from imgspider.resolver.outputs import Record, warn
from imgspider.storage.image_index import SCHEMA, ImageIndex, Kept
from imgspider.storage.locations import Location

_WHY = "a near copy of an excluded picture"


def exclude(catalog: Catalog, columns: Columns, folders: Sequence[Location]) -> None:
    with contextlib.closing(sqlite3.connect("")) as database, ThreadPoolExecutor(os.cpu_count()) as pool:
        database.executescript(SCHEMA)
        index = ImageIndex(database)
        files = [file for folder in folders for file in _add_images(index, folder, pool)]
        found = set(_copies(catalog, index, pool))
    if columns.model:
        found.update(_variants(Session(catalog, columns.model), files))
    catalog.create_table("near_excluded", {"sha256": "VARCHAR"}, ({"sha256": each} for each in found))
    if columns.model:
        groups = 'SELECT "group" FROM annotated SEMI JOIN near_excluded USING (sha256)'
        catalog.all(f'INSERT INTO near_excluded SELECT sha256 FROM annotated WHERE "group" IN ({groups})')
    leave_out(catalog, "SELECT place FROM kept SEMI JOIN near_excluded USING (sha256)", _WHY)


def _add_images(index: ImageIndex, folder: Location, pool: ThreadPoolExecutor) -> list[Location]:
    """Each as it is, and mirrored. Gives the files that are pictures."""

    def fingerprints_of(file: Location) -> list[Fingerprint]:
        try:
            decoded = decode(data := file.read(), lambda size: 256 / min(size))
        except LinkError:
            return []
        return [fingerprint_file(data), fingerprint(ImageOps.mirror(decoded.pixels), decoded.size, "jpeg")]

    files, pictures, unread = folder.files(), list[Location](), list[Location]()
    for file, fingerprints in with_progress(
        zip(files, pool.map(fingerprints_of, files), strict=True), len(files), "to exclude"
    ):
        (pictures if fingerprints else unread).append(file)
        for each in fingerprints:
            index.add(Kept(name := uuid.uuid4().hex, name, each))
    if not pictures:
        raise SetupError(f"--exclude {folder}: there is no picture in it. Name a folder of image files.")
    if unread:
        warn(f"--exclude {folder}: {len(unread)} of its files cannot be read as pictures, such as {unread[0]}.")
    return pictures


def _copies(catalog: Catalog, index: ImageIndex, pool: ThreadPoolExecutor) -> Iterator[str]:
    """Here it is better to lose a picture than to miss a copy, so one that only looks alike goes too."""

    def read(row: Record) -> Fingerprint | None:
        with contextlib.suppress(SetupError):  # the export names a damaged file
            return fingerprint_of(catalog.file(row))
        return None

    for batch in batched(catalog.rows("SELECT sha256, output, path FROM kept"), 500):
        for row, own in zip(batch, pool.map(read, batch), strict=True):
            alike = (looks_alike(own, each.fingerprint) for each in index.suspects(own.phash, own.size)) if own else ()
            if any(alike) or (own and index.copies_of(row["sha256"], own)):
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
