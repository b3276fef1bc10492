"""Carry a takedown out in outputs and feed journals.

The files are announced in their stores' logs first, and deleted last. So an interruption leaves no record without its
file, and the next takedown finishes the job.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import orjson

from imgspider.dataset.forget.plan import OLD_JOURNAL, Plan
from imgspider.items import SightingsItem, as_item
from imgspider.record_format import COVERAGE_FILE, RECORD_FILES, SIDE_FILES
from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Record
from imgspider.storage.feed_journal import JOURNAL_FILE, entries, entry_for, item_in
from imgspider.storage.locations import Location
from imgspider.storage.tombstones import Tombstones

_BOM = b"\xef\xbb\xbf"


def carry_out(catalog: Catalog, plan: Plan, jobs: Iterable[Path]) -> None:
    def rewrite(file: Location, lines: Iterable[bytes]) -> None:
        with (rewritten := catalog.scratch / "rewritten").open("wb") as target:
            target.writelines(lines)
            target.flush()
            os.fsync(target.fileno())
        file.write(rewritten)

    def files(names: Iterable[str]) -> list[Location]:
        return [file for name in names for each in catalog.outputs if (file := each.folder / name).is_file()]

    logs = [Tombstones(store) for store in plan.stores if any(store.children())]
    for log in logs:
        log.announce(plan.files)
    # The records go last: once they are gone, nothing would tell what to change in the others.
    if journals := [job / JOURNAL_FILE for job in jobs if (job / JOURNAL_FILE).is_file()]:
        records = (record for file in files(RECORD_FILES.values()) for record, _ in _lines(file))
        changed = {record["id"]: after for record in records if (after := plan.after(record)) != record}
        for journal in journals:
            rewrite(Location.of(journal), _journal_after(journal, plan, changed))
    for file in files(name for name in SIDE_FILES if name != COVERAGE_FILE):
        rewrite(file, _after(file, lambda line: _observation_after(line, plan)))
    for file in files(RECORD_FILES.values()):
        rewrite(file, _after(file, plan.after))
    for log in logs:
        log.remove(plan.files)
    for output in catalog.outputs:
        Tombstones(output.home).remove(plan.files)  # what a run with a store in S3 still holds
        (output.folder / OLD_JOURNAL).delete()


def _lines(file: Location) -> Iterator[tuple[Record, bytes]]:
    with file.open() as lines:
        for line in lines:
            try:
                yield orjson.loads(line.removeprefix(_BOM)), line
            except orjson.JSONDecodeError:  # blank, or the unfinished last line
                continue


def _after(file: Location, change: Callable[[Record], Record | None]) -> Iterator[bytes]:
    for before, line in _lines(file):
        if after := change(before):
            yield line if after == before else orjson.dumps(after, option=orjson.OPT_APPEND_NEWLINE)


def _observation_after(line: Record, plan: Plan) -> Record | None:
    """A link that is broken or a trap's, a page's sightings or its document, a download, a fingerprint or an edit."""
    is_a_page = "pictures" in line or "parts" in line or "input" in line
    if line.get("id") in plan.records or (plan.covers if is_a_page else plan.has_image)(line.get("url")):
        return None
    if line.get("sha256") in plan.files or plan.covers(line.get("final_url"), line.get("found_on")):
        return None
    if "parts" in line:
        return line | {"parts": [each for each in line["parts"] if not any(map(plan.is_shown_at, _images_of(each)))]}
    if "pictures" not in line:
        return line
    cut_off = {"cut_off": [url for url in line["cut_off"] if not plan.is_shown_at(url)]} if line.get("cut_off") else {}
    return line | cut_off | {"pictures": [each for each in line["pictures"] if _is_still_shown(each, plan)]}


def _images_of(part: Record) -> list[str]:
    return [part["image"]] if "image" in part else list(part.get("of", ()))


def _is_still_shown(sighting: Record, plan: Plan) -> bool:
    return not (plan.has_image(sighting["url"]) or plan.covers(sighting["shown_url"]))


def _journal_after(journal: Path, plan: Plan, changed: dict[str, Record | None]) -> Iterator[bytes]:
    """Only sightings are unpickled, since they hold no class of the job's own project."""
    gone = set(plan.records.values())
    for entry in entries(journal):
        if entry["id"] in plan.records or (entry["type"] == "image" and entry["url"] in gone):
            continue
        if entry["type"] == SightingsItem.type:
            item = item_in(entry)
            item.pictures = [each for each in item.pictures if _is_still_shown(vars(each), plan)]
            yield entry_for(item)
        elif entry["id"] not in changed:
            yield orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)
        elif record := changed[entry["id"]]:
            yield entry_for(as_item(record))
