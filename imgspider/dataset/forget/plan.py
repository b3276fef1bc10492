"""Find what a takedown has to remove from some outputs. The resolver says which picture an address is."""

import contextlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import orjson

from imgspider.dataset.forget.erasure import images_known
from imgspider.dataset.search import DISTANCE
from imgspider.imaging.fingerprint import MAX_DISTANCE, Fingerprint
from imgspider.reasons import SetupError
from imgspider.record_format import THUMBNAIL_FIELDS, hash_in, record_id
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.old_files import fingerprint_of
from imgspider.resolver.outputs import Record
from imgspider.storage.database import key_of
from imgspider.storage.image_cache import image_key
from imgspider.storage.locations import Location
from imgspider.storage.takedowns import Takedowns
from imgspider.storage.tombstones import Tombstones

# Where a takedown used to list its files until they were gone.
OLD_JOURNAL = ".forget.json"
_AMONG = "IN (SELECT unnest(?::VARCHAR[]))"
# The records at these addresses, and the same site's copies, which would otherwise take their place in an export.
_AT_ADDRESSES = f"""
    WITH named AS (SELECT DISTINCT url FROM addresses WHERE address {_AMONG}), theirs AS (
        SELECT DISTINCT picture, site_of(url) AS site FROM latest SEMI JOIN named USING (url)
        JOIN pictures USING (sha256)
    ) FROM named UNION SELECT url FROM latest JOIN pictures USING (sha256)
    WHERE (picture, site_of(url)) IN (SELECT (picture, site) FROM theirs)"""


@dataclass(slots=True)
class Plan:
    takedowns: Takedowns
    stores: set[Location]
    # The addresses of the records that go, by id.
    records: dict[str, str] = field(default_factory=dict)
    # The hashes of the files that show a forgotten picture, whichever record names them.
    pictures: set[str] = field(default_factory=set)
    # For a removed record, the duplicate with the same bytes that takes its place, and the file.
    heirs: dict[str, tuple[str, str]] = field(default_factory=dict)
    # Addresses that may go on to other pictures, since the forgotten one is known by its pixels.
    reusable: set[str] = field(default_factory=set)
    # Those at which pages showed the images of the records that go.
    other_addresses: set[str] = field(default_factory=set)
    previews_changed: int = 0
    files: set[str] = field(default_factory=set)  # by hash
    # The addresses, sites and fingerprints of the takedown that something has matched.
    matched: set[object] = field(default_factory=set)

    def covers(self, *urls: str | None) -> bool:
        if found := self.takedowns.covers(*urls):
            self.matched.update(self.takedowns.covering(*urls))
        return found

    def has_image(self, url: str | None) -> bool:
        return self.covers(url) or record_id("image", url or "") in self.records

    def is_shown_at(self, url: str) -> bool:
        return self.has_image(url) or url in self.other_addresses

    def after(self, record: Record) -> Record | None:
        """The record as the takedown leaves it."""
        if record["id"] in self.records or record.get("sha256") in self.pictures:
            return None
        if record["type"] == "image":
            heir, path = self.heirs.get(record["duplicate_of"], (None, None))
            if heir == record["id"]:
                return record | {"status": "ok", "path": path, "duplicate_of": None, "duplicate_sha256": None}
            return record | {"duplicate_of": heir} if heir else record

        def is_forgotten(url: str | None, path: str | None) -> bool:
            return self.has_image(url) or hash_in(path) in self.pictures

        candidates = [each for each in record["candidates"] if not is_forgotten(each["url"], each["thumbnail_path"])]
        if is_forgotten(record["thumbnail_url"], record["thumbnail_path"]):
            record = record | dict.fromkeys(record.keys() & THUMBNAIL_FIELDS)
        return record | {"candidates": candidates}


def make_plan(catalog: Catalog, takedowns: Takedowns, memories: Iterable[sqlite3.Connection]) -> Plan:
    """`memories` are the states and jobs, which may know of files that no record names."""
    _refuse_unfinished_runs(catalog)
    plan = Plan(takedowns, _stores(catalog))
    _add_addresses(catalog, plan)
    for picture in takedowns.pictures:
        _add_copies(catalog, plan, picture)
    shown_at = catalog.all(f"SELECT address FROM addresses WHERE url {_AMONG}", [*plan.records.values()])
    plan.other_addresses.update(address for (address,) in shown_at)
    for record in catalog.rows("SELECT id, url, final_url, kind, thumbnail_path FROM all_previews"):
        is_the_image = hash_in(record["thumbnail_path"]) in plan.pictures or plan.has_image(record["final_url"])
        if plan.covers(record["url"], record["final_url"]) or (record["kind"] == "image" and is_the_image):
            plan.records[record["id"]] = record["url"]
    for record in catalog.rows(
        "SELECT a.id, b.id AS gone, b.path FROM all_images a JOIN all_images b ON a.duplicate_of = b.id AND a.sha256 = "
        f"b.sha256 WHERE a.path IS NULL AND b.path IS NOT NULL AND b.id {_AMONG} ORDER BY a.id",
        [*plan.records],
    ):
        if record["id"] not in plan.records:
            plan.heirs.setdefault(record["gone"], (record["id"], record["path"]))
    for record in _records(catalog):
        after = plan.after(record)
        plan.files |= _hashes(record) - (_hashes(after) if after else set())
        plan.previews_changed += record["type"] == "preview" and after not in (None, record)
    # A guess that was wrong, or an image that no page had recorded yet, may have a file too.
    plan.files |= {
        row["sha256"] for row in catalog.rows("FROM downloads WHERE sha256 <> ''") if plan.has_image(row["url"])
    }
    keys = {*map(key_of, plan.records), *map(image_key, takedowns.urls)}
    plan.files |= {name for each in memories for name in images_known(each, plan.covers, keys)}
    plan.files |= plan.pictures
    for record in _records(catalog) if plan.files else ():
        plan.files -= _hashes(after) if (after := plan.after(record)) else set()
    return plan


def interrupted_files(catalog: Catalog, plan: Plan) -> set[str]:
    """The hashes of the files that an earlier takedown had announced, and whose records it had already removed."""
    hashes = {name for store in plan.stores for name in Tombstones(store).hashes(only_pending=True)}
    for journal in (file for each in catalog.outputs if (file := each.folder / OLD_JOURNAL).is_file()):
        hashes.update(orjson.loads(journal.read()))
    for record in _records(catalog) if hashes else ():
        hashes -= _hashes(record)
    return hashes


def _refuse_unfinished_runs(catalog: Catalog) -> None:
    """A cluster run that is resumed writes its records again from what it has crawled."""
    for run in {output.cluster_run for output in catalog.outputs}:
        if run and (run / "_work" / "crawled").children()[0]:
            raise SetupError(
                f"The cluster run in {run} is unfinished. Finish it, or give it up by deleting {run}/_work."
            )


def _add_addresses(catalog: Catalog, plan: Plan) -> None:
    takedowns = plan.takedowns
    plan.matched.update(
        name for (name,) in catalog.all(f"SELECT address FROM addresses WHERE address {_AMONG}", [*takedowns.urls])
    )
    urls = {url for (url,) in catalog.all(_AT_ADDRESSES, [*takedowns.urls])}
    of_sites = Takedowns(sites=takedowns.sites)
    for row in catalog.rows("SELECT DISTINCT url, page_url FROM sightings") if takedowns.sites else ():
        if of_sites.covers(row["page_url"]) and plan.covers(row["page_url"]):
            urls.add(row["url"])
    for record in catalog.rows("SELECT id, url, final_url FROM all_images"):
        if plan.covers(record["url"], record["final_url"]) or record["url"] in urls:
            plan.records[record["id"]] = record["url"]


def _add_copies(catalog: Catalog, plan: Plan, picture: Fingerprint) -> None:
    """Hashes find the suspects among image records. A preview's thumbnail has no hash, so each is looked at."""
    query = f"""
        SELECT output, coalesce(path, thumbnail_path) AS path FROM all_images WHERE {DISTANCE} <= {MAX_DISTANCE}
        UNION SELECT output, thumbnail_path FROM downloads WHERE {DISTANCE} <= {MAX_DISTANCE}
        UNION SELECT output, thumbnail_path FROM all_previews ANTI JOIN all_images USING (thumbnail_path)"""
    suspects = {row["path"]: row for row in catalog.rows(query, picture.phash, picture.phash) if row["path"]}

    def is_copy(row: Record) -> bool:
        with contextlib.suppress(SetupError):  # the file is gone already
            return Takedowns(pictures=[picture]).shows(fingerprint_of(catalog.file(row)))
        return False

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = zip(suspects, pool.map(is_copy, suspects.values()), strict=True)
        recognised = [hash_in(path) for path, matches in found if matches]
    plan.matched.update([picture] * bool(recognised))
    copies = f"SELECT sha256 FROM pictures WHERE picture IN (SELECT picture FROM pictures WHERE sha256 {_AMONG})"
    plan.pictures.update(recognised, (name for (name,) in catalog.all(copies, recognised)))
    # An address that has had other pictures keeps their records.
    for key, url, is_recognised in catalog.all(
        f"SELECT id, any_value(url), bool_and(sha256 {_AMONG}) FROM all_images GROUP BY id "
        f"HAVING bool_and(sha256 {_AMONG})",
        *(recognised, [*plan.pictures]),
    ):
        if is_recognised and key not in plan.records:
            plan.reusable.add(url)
        plan.records[key] = url


def _records(catalog: Catalog) -> Iterator[Record]:
    for table in ("all_previews", "all_images"):
        for record in catalog.rows(f"FROM {table}"):
            yield record | {"candidates": orjson.loads(record.get("candidates") or "[]")}


def _hashes(record: Record) -> set[str]:
    paths = [record.get(name) for name in ("path", "thumbnail_path", "icon_path", "sha256")]
    return {hash_in(path) for path in (*paths, *(each["thumbnail_path"] for each in record["candidates"])) if path}


def _stores(catalog: Catalog) -> set[Location]:
    """Raises SetupError if an output's images cannot be found, since they would then be left behind."""
    named = "SELECT output, thumbnail_path FROM all_images UNION ALL SELECT output, thumbnail_path FROM all_previews"
    stored = f"({named}) WHERE parse_filename(thumbnail_path, true) NOT IN (FROM tombstones)"
    samples = dict(catalog.all(f"SELECT output, min(thumbnail_path) FROM {stored} GROUP BY 1"))
    return {
        store
        for number in range(len(catalog.outputs))
        for store in (
            [catalog.store_of(number, samples[number])] if samples.get(number) else catalog.stores(number)[:2]
        )
    }
