"""Bring a catalog's records in line with the store: which of them has a file that may be used."""

import contextlib
import hashlib

from imgspider.dataset.catalog import Catalog
from imgspider.imaging.process import fingerprint_file
from imgspider.imaging.size import image_format
from imgspider.reasons import LinkError, SetupError
from imgspider.storage.locations import Location
from imgspider.storage.withdrawals import hash_in, withdrawn_from

_AMONG = "IN (SELECT unnest(?::VARCHAR[]))"


def settle_files(catalog: Catalog) -> None:
    _adopt_files(catalog)
    # A host's stand-in is known only once it has come from several addresses, and by then the first is stored.
    _reject(catalog, "placeholder", "sha256 IN (SELECT sha256 FROM all_images WHERE reason = 'placeholder')")
    stores = {store for number in range(len(catalog.outputs)) for store in catalog.stores(number)}
    withdrawn = [name for store in stores for name in withdrawn_from(store)]
    query = f"SELECT output, path, sha256 FROM images WHERE path IS NOT NULL AND sha256 {_AMONG}"
    gone = [row["sha256"] for row in catalog.rows(query, withdrawn) if not catalog.has_file(row)]
    _reject(catalog, "opted_out", f"sha256 {_AMONG}", gone)


def _reject(catalog: Catalog, reason: str, condition: str, *values: object) -> None:
    catalog.all(
        f"UPDATE all_images SET status = 'rejected', reason = '{reason}', path = NULL, thumbnail_path = NULL, "
        f"duplicate_of = NULL WHERE reason IS NULL AND {condition}",
        *values,
    )


def _adopt_files(catalog: Catalog) -> None:
    """A duplicate takes over the file of the record that it copies, where that is absent or has changed its picture."""
    orphans = catalog.rows(
        "SELECT place, output, sha256, duplicate_sha256, thumbnail_path FROM images WHERE path IS NULL AND "
        "duplicate_sha256 NOT IN (SELECT sha256 FROM images WHERE path IS NOT NULL) AND duplicate_sha256 IS NOT NULL "
        "AND (sha256 = duplicate_sha256 OR duplicate_of NOT IN (SELECT id FROM images WHERE reason = 'opted_out')) "
        "QUALIFY row_number() OVER (PARTITION BY duplicate_sha256 ORDER BY sha256 <> duplicate_sha256, place) = 1"
    )
    for row in list(orphans):
        name = row["duplicate_sha256"]
        folders = (store / "full" / name[:2] for store in catalog.stores(row["output"]) if name.isalnum())
        file = next((each for folder in folders for each in folder.children()[0] if hash_in(each.name) == name), None)
        changes: dict[str, object] = {"path": f"full/{name[:2]}/{file.name}" if file else None}
        if file and name != row["sha256"]:
            with contextlib.suppress(LinkError):
                changes |= _measured(file)
        elif not file:  # a run that kept thumbnails alone
            with contextlib.suppress(SetupError):
                has_thumbnail = row["thumbnail_path"] and name == row["sha256"] and catalog.file(row, "thumbnail_path")
                changes["path"] = row["thumbnail_path"] if has_thumbnail else None
        if changes["path"]:
            assignments = ", ".join(f"{field} = ?" for field in changes)
            catalog.all(f"UPDATE all_images SET {assignments} WHERE rowid = ?", *changes.values(), row["place"])


def _measured(file: Location) -> dict[str, object]:
    mark = fingerprint_file(data := file.read())
    content = {"sha256": hashlib.sha256(data).hexdigest(), "byte_size": len(data), "format": image_format(data)}
    return content | mark.size._asdict() | {"phash": f"{mark.phash:016x}", "thumbnail_path": None}
