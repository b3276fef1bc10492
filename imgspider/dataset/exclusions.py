"""Leave the near copies of some other pictures, such as a benchmark's, out of an export."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import ImageOps

from imgspider.dataset.annotations.columns import Columns
from imgspider.dataset.annotations.groups import NEIGHBOURS, suspects_among
from imgspider.dataset.annotations.session import Session
from imgspider.dataset.catalog import Catalog
from imgspider.dataset.conditions import leave_out
from imgspider.dataset.near_copies import near_copies
from imgspider.dataset.output import Record, warn
from imgspider.dataset.progress import with_progress
from imgspider.imaging.copies import is_copy
from imgspider.imaging.decode import decode
from imgspider.imaging.fingerprint import Fingerprint, looks_alike
from imgspider.imaging.process import fingerprint_file
from imgspider.reasons import LinkError, SetupError
from imgspider.storage.locations import Location

_WHY = "a near copy of an excluded picture"
_MARK = {"path": "VARCHAR", "phash": "VARCHAR", "width": "BIGINT", "height": "BIGINT", "is_mirrored": "BOOLEAN"}
# The others come first, so that each pair names one of them as the picture that stays.
_BOTH = """
    SELECT '' AS id, phash, width, height, -1 AS output, path, 0 AS run, -1 - rowid AS rank FROM excluded
    UNION ALL SELECT sha256, phash, width, height, output, path, 1, place FROM kept"""


def exclude(catalog: Catalog, columns: Columns, folders: Sequence[Location]) -> None:
    def file_of(output: int, path: str) -> Location:
        return Location.of(path) if output < 0 else catalog.store_of(output, path) / path

    catalog.create_table("excluded", _MARK, (mark for each in folders for mark in _marks(each, catalog.scratch)))
    found = {own for own, other in near_copies(catalog.database, _BOTH, file_of, _are_near) if not other}
    if columns.model:
        found.update(_variants(Session(catalog, columns.model)))
    catalog.create_table("near_excluded", {"sha256": "VARCHAR"}, ({"sha256": each} for each in found))
    if columns.model:
        groups = 'SELECT "group" FROM annotated SEMI JOIN near_excluded USING (sha256)'
        catalog.all(f'INSERT INTO near_excluded SELECT sha256 FROM annotated WHERE "group" IN ({groups})')
    leave_out(catalog, "SELECT place FROM kept SEMI JOIN near_excluded USING (sha256)", _WHY)


def _are_near(first: Fingerprint, second: Fingerprint) -> bool:
    """Here it is better to lose a picture than to miss a copy."""
    return is_copy(first, second) or looks_alike(first, second)


def _marks(folder: Location, scratch: Path) -> Iterator[Record]:
    def of_both_ways(number: int) -> list[Record]:
        try:
            data, mirrored = files[number].read(), scratch / f"mirrored-{hash(folder)}-{number}.jpg"
            ImageOps.mirror(decode(data, lambda size: 256 / min(size)).pixels).save(mirrored, quality=95)
            marks = {str(files[number]): fingerprint_file(data), str(mirrored): fingerprint_file(mirrored.read_bytes())}
        except LinkError:
            return []
        return [
            {"path": path, "phash": f"{mark.phash:016x}", "is_mirrored": path == str(mirrored), **mark.size._asdict()}
            for path, mark in marks.items()
        ]

    files, unread = folder.files(), []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        marked = zip(files, pool.map(of_both_ways, range(len(files))), strict=True)
        for file, marks in with_progress(marked, len(files), "pictures to exclude"):
            unread += [file] * (not marks)
            yield from marks
    if len(unread) == len(files):
        raise SetupError(f"--exclude {folder}: there is no picture in it. Name a folder of image files.")
    if unread:
        warn(f"--exclude {folder}: {len(unread)} of its files cannot be read as pictures, such as {unread[0]}.")


def _variants(session: Session) -> Iterator[str]:
    session.embed_the_rest()
    catalog = session.catalog
    total = catalog.one("SELECT count(*) FROM excluded WHERE NOT is_mirrored")

    def suspects() -> Iterator[Record]:
        rows = catalog.rows("SELECT path FROM excluded WHERE NOT is_mirrored")
        for row in session.work("embed", ({"file": Location.of(each["path"])} for each in rows), total, "pictures"):
            near = session.vectors.neighbours(row["vector"][None], NEIGHBOURS)[0]
            yield from ({"file": str(row["file"]), "key": key} for key in suspects_among(near))

    catalog.create_table("suspected", {"file": "VARCHAR", "key": "BIGINT"}, suspects())
    rows = (
        {"file": Location.of(row["file"]), "suspects": {row["sha256"]: session.file(row)}}
        for row in catalog.rows("FROM suspected JOIN wanted USING (key) ORDER BY file")
    )
    for row in session.work("compare", rows, catalog.one("SELECT count(*) FROM suspected"), "pairs compared"):
        yield from row["others"]
