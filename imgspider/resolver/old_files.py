"""Fingerprint the stored files of runs that wrote no fingerprints down, as far as they may be copies of any."""

import contextlib
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from imgspider.batches import batched
from imgspider.imaging.copies import fingerprint_fields
from imgspider.imaging.fingerprint import BAND_BITS, BANDS, Fingerprint
from imgspider.imaging.process import fingerprint_file
from imgspider.imaging.size import image_format
from imgspider.reasons import LinkError, SetupError
from imgspider.record_format import original_path
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.observations import FINGERPRINT
from imgspider.resolver.outputs import Record
from imgspider.storage.locations import Location

_FORMATS = ("jpeg", "png", "webp", "avif", "gif", "svg", "tiff", "bmp", "ico", "heic", "jxl")
# One process has compared its own files, and missed only some of another size among many that look alike.
# A copy's file may be that of a run which is not being read.
_UNHASHED = f"""
    WITH stored AS (
        SELECT sha256, min(output) AS output, min(path) AS path, max(width) AS width, max(height) AS height,
            try_cast('0x' || max(phash) AS UBIGINT) AS phash
        FROM facts WHERE path IS NOT NULL AND reason IS NULL GROUP BY sha256
    ) SELECT sha256, output, path, width, height, NULL AS id FROM stored ANTI JOIN fingerprinted USING (sha256)
    WHERE (SELECT count(DISTINCT (run, output)) FROM facts) > 1 OR sha256 IN (
        SELECT sha256 FROM stored, range({BANDS}) bands(band) WINDOW alike AS (
            PARTITION BY band, (phash >> (band * {BAND_BITS})::UBIGINT) % {1 << BAND_BITS}
        ) QUALIFY min(width) OVER alike <> max(width) OVER alike
    ) UNION ALL SELECT copy_of, min(output), NULL, NULL, NULL, min(duplicate_of) FROM facts WHERE copy_of NOT IN (
        SELECT sha256 FROM facts WHERE sha256 IS NOT NULL UNION SELECT sha256 FROM fingerprinted
    ) AND regexp_full_match(copy_of, '[0-9a-f]+') GROUP BY copy_of"""


def fingerprint_of(file: Location) -> Fingerprint:
    try:
        return fingerprint_file(file.read())
    except LinkError as error:
        raise SetupError(f"{file}: {error.detail}") from None


def fingerprint_old_files(catalog: Catalog) -> None:
    """Adds `old_fingerprints`. A file that is missing or damaged is passed over, since an export names it."""

    def read(row: Record) -> Record | None:
        paths = [row["path"]] if row["path"] else (original_path(row["sha256"], name) for name in _FORMATS)
        if not (path := next((each for each in paths if catalog.find_store(row["output"], each)), None)):
            return None
        with contextlib.suppress(LinkError):
            fields = fingerprint_fields(fingerprint_file(data := catalog.file(row | {"path": path}).read()))
            if row["id"]:
                return row | fields | {"path": path, "format": image_format(data), "byte_size": len(data)}
            return fields | {name: row[name] for name in ("sha256", "width", "height")}  # it may be a thumbnail
        return None

    def rows() -> Iterator[Record]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for batch in batched(catalog.rows(_UNHASHED), 500):
                yield from filter(None, pool.map(read, batch))

    catalog.create_table("old_fingerprints", FINGERPRINT | {"output": "INTEGER"}, rows())
