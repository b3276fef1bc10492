"""A takedown: find what has to go from some outputs, and then remove it.

Records go before files, and the files are first listed in a journal. So an interruption leaves no record without its
file, and the next takedown in that folder finishes the job.
"""

import contextlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from imgspider.dataset.catalog import Catalog
from imgspider.dataset.near_copies import DISTANCE, fingerprint_of
from imgspider.dataset.output import Record
from imgspider.imaging.fingerprint import MAX_DISTANCE
from imgspider.reasons import SetupError
from imgspider.record_format import COVERAGE_FILE, RECORD_FILES, SIDE_FILES, record_id
from imgspider.storage.database import key_of
from imgspider.storage.erasure import journal_after, pictures_known
from imgspider.storage.feed_journal import JOURNAL_FILE
from imgspider.storage.image_cache import image_key
from imgspider.storage.locations import Location
from imgspider.storage.takedowns import Takedowns
from imgspider.storage.withdrawals import hash_in, remove_files, withdrawn_from
from imgspider.urls.parsing import site_of

_BOM = b"\xef\xbb\xbf"
_JOURNAL = ".forget.json"
_AMONG = "IN (SELECT unnest(?::VARCHAR[]))"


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
    # Addresses that may go on to other pictures, since the forgotten one is known by its looks.
    reusable: set[str] = field(default_factory=set)
    previews_changed: int = 0
    files: set[str] = field(default_factory=set)  # by hash


def make_plan(catalog: Catalog, takedowns: Takedowns, memories: Iterable[sqlite3.Connection]) -> Plan:
    """`memories` are the states and jobs, which may know of files that no record names."""
    _refuse_unfinished_runs(catalog)
    plan = Plan(takedowns, _stores(catalog))
    for record in catalog.rows("SELECT id, url, final_url, page_url FROM all_images"):
        on_site = Takedowns(sites=takedowns.sites).covers(record["page_url"])
        if on_site or takedowns.covers(record["url"], record["final_url"]):
            plan.records[record["id"]] = record["url"]
    _add_renditions(catalog, plan)
    if takedowns.pictures:
        _add_copies(catalog, plan)
    for record in catalog.rows("SELECT id, url, final_url, kind, thumbnail_path FROM all_previews"):
        is_the_picture = record["kind"] == "image" and hash_in(record["thumbnail_path"]) in plan.pictures
        if is_the_picture or takedowns.covers(record["url"], record["final_url"]):
            plan.records[record["id"]] = record["url"]
    for record in catalog.rows(
        "SELECT a.id, b.id AS gone, b.path FROM all_images a JOIN all_images b ON a.duplicate_of = b.id AND a.sha256 = "
        f"b.sha256 WHERE a.path IS NULL AND b.path IS NOT NULL AND b.id {_AMONG} ORDER BY a.rowid",
        [*plan.records],
    ):
        if record["id"] not in plan.records:
            plan.heirs.setdefault(record["gone"], (record["id"], record["path"]))
    for table in ("all_previews", "all_images"):
        for record in _records(catalog, table):
            after = _after(record, plan)
            plan.files |= _hashes(record) - (_hashes(after) if after else set())
            plan.previews_changed += table == "all_previews" and after not in (None, record)
    keys = {*map(key_of, plan.records), *map(image_key, takedowns.urls)}
    plan.files |= {name for each in memories for name in pictures_known(each, takedowns, keys)}
    plan.files |= plan.pictures
    plan.files |= {name for output in catalog.outputs for name in _journal(output.folder / _JOURNAL)}
    for table in ("all_previews", "all_images") if plan.files else ():
        for record in _records(catalog, table):
            plan.files -= _hashes(after) if (after := _after(record, plan)) else set()
    return plan


def _refuse_unfinished_runs(catalog: Catalog) -> None:
    """A cluster run that is resumed writes its records again from what it has crawled."""
    for run in {output.cluster_run for output in catalog.outputs}:
        if run and (run / "_work" / "crawled").children()[0]:
            raise SetupError(
                f"The cluster run in {run} is unfinished. Finish it, or give it up by deleting {run}/_work."
            )


def _add_renditions(catalog: Catalog, plan: Plan) -> None:
    """The same site's other sizes of a picture would otherwise take its place in the next export."""
    for record in catalog.rows(
        "SELECT a.id, a.url, b.url AS named FROM all_images a JOIN all_images b ON coalesce(a.duplicate_of, a.id) IN "
        f"(b.id, b.duplicate_of) AND a.sha256 <> b.sha256 WHERE b.id {_AMONG}",
        [key for key, url in plan.records.items() if url in plan.takedowns.urls],
    ):
        if site_of(record["url"]) == site_of(record["named"]):
            plan.records[record["id"]] = record["url"]


def _add_copies(catalog: Catalog, plan: Plan) -> None:
    """Hashes find the suspects among image records. A preview's thumbnail has no hash, so each is looked at."""
    queries = [
        (
            f"SELECT output, coalesce(path, thumbnail_path) AS path FROM all_images WHERE {DISTANCE} <= ?",
            mark.phash,
            MAX_DISTANCE,
        )
        for mark in plan.takedowns.pictures
    ]
    suspects = {row["path"]: row for query in queries for row in catalog.rows(*query) if row["path"]}
    unhashed = "SELECT output, thumbnail_path AS path FROM all_previews ANTI JOIN all_images USING (thumbnail_path)"
    suspects |= {row["path"]: row for row in catalog.rows(unhashed) if row["path"]}

    def is_copy(row: Record) -> bool:
        with contextlib.suppress(SetupError):  # the file is gone already
            return plan.takedowns.shows(fingerprint_of(catalog.file(row)))
        return False

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = zip(suspects, pool.map(is_copy, suspects.values()), strict=True)
        plan.pictures = {hash_in(path) for path, matches in found if matches}
    recognised = [*plan.pictures]
    # And all that the crawl found to be copies or crops of those. Older records name only the other's address.
    links = catalog.all(
        "SELECT DISTINCT a.sha256, coalesce(a.duplicate_sha256, b.sha256) AS other FROM all_images a LEFT JOIN "
        "all_images b ON b.id = a.duplicate_of AND a.duplicate_sha256 IS NULL WHERE a.sha256 <> other"
    )
    while more := {name for pair in links if plan.pictures & set(pair) for name in pair} - plan.pictures:
        plan.pictures |= more
    # An address that has had other pictures keeps their records.
    for key, url, is_recognised in catalog.all(
        f"SELECT id, any_value(url), bool_and(sha256 {_AMONG}) FROM all_images GROUP BY id "
        f"HAVING bool_and(sha256 {_AMONG})",
        *(recognised, [*plan.pictures]),
    ):
        if is_recognised and key not in plan.records:
            plan.reusable.add(url)
        plan.records[key] = url


def _records(catalog: Catalog, table: str) -> Iterator[Record]:
    for record in catalog.rows(f"SELECT * FROM {table}"):
        yield record | {"candidates": orjson.loads(record.get("candidates") or "[]")}


def _after(record: Record, plan: Plan) -> Record | None:
    """The record as the takedown leaves it."""
    if record["id"] in plan.records or record.get("sha256") in plan.pictures:
        return None
    if record["type"] == "image":
        heir, path = plan.heirs.get(record["duplicate_of"], (None, None))
        if heir == record["id"]:
            return record | {"status": "ok", "path": path, "duplicate_of": None, "duplicate_sha256": None}
        return record | {"duplicate_of": heir} if heir else record

    def is_forgotten(url: str | None, path: str | None) -> bool:
        return (
            plan.takedowns.covers(url)
            or hash_in(path) in plan.pictures
            or record_id("image", url or "") in plan.records
        )

    candidates = [each for each in record["candidates"] if not is_forgotten(each["url"], each["thumbnail_path"])]
    after = record | {"candidates": candidates}
    if is_forgotten(record["thumbnail_url"], record["thumbnail_path"]):
        after |= {name: None for name in record if name.startswith("thumbnail_") or name == "layout"}
    return after


def _hashes(record: Record) -> set[str]:
    paths = [record.get(name) for name in ("path", "thumbnail_path", "icon_path")]
    return {hash_in(path) for path in (*paths, *(each["thumbnail_path"] for each in record["candidates"])) if path}


def _journal(file: Location) -> list[str]:
    return list(orjson.loads(file.read())) if file.is_file() else []


def carry_out(catalog: Catalog, plan: Plan, jobs: Iterable[Path]) -> None:
    def rewrite(file: Location, lines: Iterable[bytes]) -> None:
        with (rewritten := catalog.scratch / "rewritten").open("wb") as target:
            target.writelines(lines)
            target.flush()
            os.fsync(target.fileno())
        file.write(rewritten)

    for output in catalog.outputs:
        (output.folder / _JOURNAL).write(orjson.dumps(sorted(plan.files)))
    # The jobs' journals first: once the records are gone, nothing would tell what to change in them.
    changes: dict[str, Record | None] = dict.fromkeys(plan.records)
    files = [
        file for each in catalog.outputs for name in RECORD_FILES.values() if (file := each.folder / name).is_file()
    ]
    journals = [job for job in jobs if (job / JOURNAL_FILE).is_file()]
    for file in files if journals else ():
        with file.open() as lines:
            for line in lines:
                if line.endswith(b"}\n") and (after := _rewritten(line, plan)) != line:
                    changes[orjson.loads(line.removeprefix(_BOM))["id"]] = orjson.loads(after or "null")
    for job in journals:
        rewrite(Location.of(job / JOURNAL_FILE), journal_after(job, changes))
    for file in files:
        with file.open() as lines:
            rewrite(file, (_rewritten(line, plan) for line in lines))
    for file in (each.folder / name for each in catalog.outputs for name in SIDE_FILES if name != COVERAGE_FILE):
        if file.is_file():
            with file.open() as lines:
                rewrite(file, (_side_line_after(line, plan) for line in lines if line.endswith(b"}\n")))
    for store in plan.stores:
        remove_files(store, plan.files)


def _side_line_after(line: bytes, plan: Plan) -> bytes:
    """A trap's link, or a page's sightings."""
    page = orjson.loads(line.removeprefix(_BOM))
    if page["id"] in plan.records or plan.takedowns.covers(page["url"]):
        return b""
    if "pictures" in page:
        page["pictures"] = [
            each
            for each in page["pictures"]
            if not (
                record_id("image", each["url"]) in plan.records or plan.takedowns.covers(each["url"], each["shown_url"])
            )
        ]
    return orjson.dumps(page, option=orjson.OPT_APPEND_NEWLINE)


def _stores(catalog: Catalog) -> set[Location]:
    """Raises SetupError if an output's pictures cannot be found, since they would then be left behind."""
    named = "SELECT output, thumbnail_path FROM all_images UNION ALL SELECT output, thumbnail_path FROM all_previews"
    withdrawn = [
        name for at in range(len(catalog.outputs)) for each in catalog.stores(at) for name in withdrawn_from(each)
    ]
    stored = f"({named}) WHERE parse_filename(thumbnail_path, true) NOT {_AMONG}"
    samples = dict(catalog.all(f"SELECT output, min(thumbnail_path) FROM {stored} GROUP BY 1", withdrawn))
    return {
        store
        for number in range(len(catalog.outputs))
        for store in (
            [catalog.store_of(number, samples[number])] if samples.get(number) else catalog.stores(number)[:2]
        )
    }


def finish(catalog: Catalog) -> None:
    for output in catalog.outputs:
        (output.folder / _JOURNAL).delete()


def _rewritten(line: bytes, plan: Plan) -> bytes:
    try:
        record = orjson.loads(line.removeprefix(_BOM))
    except ValueError:  # blank, or the unfinished last line
        return b""
    after = _after(record, plan)
    return line if after == record else orjson.dumps(after, option=orjson.OPT_APPEND_NEWLINE) if after else b""
