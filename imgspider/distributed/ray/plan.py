"""What a cluster run is to do. It is made once and stored, so that the same command can go on from where it stopped."""

import contextlib
import hashlib
import math
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import orjson
import ray

from imgspider.config.arguments import Arguments, Expect
from imgspider.config.model import Config
from imgspider.distributed.ray import tasks
from imgspider.distributed.ray.partition import (
    Part,
    entries_in_version_2,
    first_links,
    plan_parts,
    spill,
    split,
    without_login,
)
from imgspider.distributed.ray.tasks import ClusterJob
from imgspider.downloader.archives.index import ArchiveIndex
from imgspider.reasons import SetupError
from imgspider.seeds.links import FIRST_ROWS, lists_images, saved_pages
from imgspider.seeds.lists import Row, UrlList
from imgspider.seeds.retries import Failures
from imgspider.storage.locations import Location

PLAN_VERSION = 4
_SAMPLE_BYTES = 1 << 20
_LEAST_ROWS, _MOST_ROWS, _MOST_SITES = 25, 50_000, 50


@dataclass(frozen=True, slots=True)
class Plan:
    digest: str
    crawl_id: str
    rows: int
    parts: list[Part]
    # Files of the list that could not be read to their end.
    faults: list[str] = field(default_factory=list)
    has_logins: bool = False
    lists_images: bool = False
    plan_version: int = PLAN_VERSION


def _read(file: Location) -> dict[str, Any] | None:
    stored = dict(orjson.loads(file.read())) if file.is_file() else None
    if stored and stored["plan_version"] > PLAN_VERSION:
        raise SetupError(f"{file} was written by a newer imgspider; upgrade to read it.")
    return stored and stored | {"parts": [Part(**each) for each in stored["parts"]]}


def _digest(job: ClusterJob, listed: UrlList | None) -> str:
    """Only a hash, since a link may hold a password. `ray job submit` runs each job in another folder."""
    parts = [each for each in listed.parts if each.address != "-"] if listed else []
    files = (
        [(each.name, each.size()) for each in parts],
        [each.read(0, _SAMPLE_BYTES) for each in parts[:1] if each.is_file() and each.size()],
    )
    others = sorted(pair for pair in job.arguments.items() if pair[0] != "urls_file")
    return hashlib.sha256(repr((others, files)).encode(errors="replace")).hexdigest()


def stored_plan(job: ClusterJob, listed: UrlList | None) -> Plan | None:
    if (stored := _read(job.work / "plan.json")) and stored["digest"] != _digest(job, listed):
        raise SetupError(f"{job.output} holds a run with other arguments or another list; name a new IMGSPIDER_OUTPUT.")
    if stored and stored.get("has_logins"):
        for url in chain([job.arguments.get("url", "")], listed.links() if listed else ()):
            without_login({"url": url}, job.logins)
    if not stored:
        return None
    chunks = stored.pop("chunks", None)
    return Plan(**stored) if chunks is None else _upgraded(job, Plan(**stored), chunks)


def _upgraded(job: ClusterJob, plan: Plan, chunks: list[str]) -> Plan:
    """Up to version 2, each part read its rows out of every chunk. A run that has finished has none left."""
    folder = job.work / "rows"
    if not all((folder / name).is_file() for name in chunks):
        return plan
    entries = (entry for name in chunks for entry in entries_in_version_2(folder / name))
    return _store(job, replace(plan, plan_version=PLAN_VERSION), spill(entries, folder, "upgraded", {})[0])


def _store(job: ClusterJob, plan: Plan, chunks: list[str]) -> Plan:
    split(job.work / "rows", chunks, plan.parts)
    (job.work / "plan.json").write(orjson.dumps(asdict(plan)))
    for name in chunks:
        (job.work / "rows" / name).delete()
    return plan


def make_plan(
    job: ClusterJob, listed: UrlList | None, archives: list[Location], config: Config, arguments: Arguments, slots: int
) -> Plan:
    damage: list[str] = []
    with _indexed(job, archives, damage) as index:
        saved = saved_pages(index, arguments, damage.append) if index and arguments.takes_saved_pages else ()
        chunks, counts, faults = _spill_all(job, listed, saved)
    total, harvests = sum(counts), bool(arguments.depth)
    first = first_links(job.work / "rows", chunks, FIRST_ROWS)
    # A site's cards depend on its other pages, so its pages stay together for as long as one part can hold them.
    has_only_images = (is_listed := lists_images(first, arguments)) or arguments.expect is Expect.IMAGES
    most_uncut = math.inf if harvests else 0 if has_only_images else _MOST_ROWS
    least, most = (1, _MOST_SITES) if harvests else (_LEAST_ROWS, _MOST_ROWS)
    parts = plan_parts(counts, config.part_rows or max(least, min(most, -(-total // slots))), most_uncut)
    if job.part_states:  # each part has a state of its own, so the parts of the first night are those of every night
        layout = Location.of(job.part_states / "layout.json")
        if not (stored := _read(layout)):
            layout.write(orjson.dumps({"plan_version": PLAN_VERSION, "parts": parts}))
        parts = stored["parts"] if stored else parts
    crawl_id = config.crawl_id or f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{uuid.uuid4().hex[:8]}"
    plan = Plan(
        _digest(job, listed),
        crawl_id,
        total,
        [each for each in parts if any(counts[each.first : each.end])],
        damage + faults,
        bool(job.logins),
        is_listed,
    )
    return _store(job, plan, chunks)


@contextlib.contextmanager
def _indexed(job: ClusterJob, archives: list[Location], damage: list[str]) -> Iterator[ArchiveIndex | None]:
    """A task reads each file. Every part gets the index of them all, since a page's pictures may be in any."""
    if not archives:
        yield None
        return
    index_archive = ray.remote(tasks.index_archive)
    pending = [index_archive.remote(job, each, at) for at, each in enumerate(archives)]
    with tempfile.TemporaryDirectory(prefix="imgspider-") as scratch:
        with contextlib.closing(ArchiveIndex(path := Path(scratch, "index"), archives[0])) as index:
            while pending:
                own, faults = ray.get(pending.pop(0))
                index.merge(copy := own.fetched(Path(scratch)))
                damage += faults
                own.delete()
                copy.unlink(missing_ok=True)
            index.finish()
            yield index
            index.drop_pages()
        job.archive_index.write(path)


def _spill_all(job: ClusterJob, listed: UrlList | None, saved: Iterable[Row]) -> tuple[list[str], list[int], list[str]]:
    """A list in several files is read by a task for each. One file may be on the driver's disk alone."""
    arguments, in_tasks = job.arguments, listed.parts if listed and len(listed.parts) > 1 else []
    spill_list = ray.remote(tasks.spill_list)
    pending = [
        spill_list.remote(job, str(each.local.absolute() if each.local else each), at)
        for at, each in enumerate(in_tasks)
    ]
    failures = Failures(arguments["retry"], job.settings) if arguments.get("retry") else None
    broken: list[object] = []
    rows = chain(
        listed.rows(broken.append) if listed and not in_tasks else (), failures.rows() if failures else (), saved
    )
    entries = chain[Any](
        [{"url": arguments["url"], "input": None}] if arguments.get("url") else (),
        ({"url": row.link, "input": row.input} for row in rows),
        failures.images() if failures else (),
    )
    chunks, counts = spill(entries, job.work / "rows", "given", job.logins)
    while pending:
        try:
            names, more, faults, logins = ray.get(pending.pop(0))
        except ray.exceptions.RayTaskError as error:
            raise SetupError(str(error.cause)) from None
        chunks, counts = chunks + names, [sum(pair) for pair in zip_longest(counts, more, fillvalue=0)]
        broken += faults
        job.logins.update(logins)
    return chunks, counts, list(map(str, broken))
