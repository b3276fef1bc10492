"""What Ray's workers do: read a file of the list, crawl a part and commit it, and publish a part's records."""

import asyncio
import contextlib
import pickle
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import orjson

from imgspider.children import Child
from imgspider.distributed.ray.partition import Part, spill
from imgspider.reasons import SetupError
from imgspider.record_format import HELD, RECORD_FILES, SIDE_FILES
from imgspider.seeds.lists import EmptyListError, UrlList
from imgspider.storage.database import copy_database
from imgspider.storage.locations import Location

MANIFEST_VERSION = 1
LIST_ARGUMENTS = ("url", "urls_file", "url_column", "retry")


class PartError(Exception):
    pass


@dataclass(frozen=True, slots=True)
class ClusterJob:
    output: Location
    store: Location
    state: Path | None
    part_states: Path | None
    arguments: dict[str, str] = field(repr=False)
    settings: dict[str, str] = field(repr=False)
    logins: dict[str, str] = field(default_factory=dict, repr=False)
    lists_images: bool = False  # judged once, by the start of the whole list

    @property
    def work(self) -> Location:
        """Nothing in here is named like a record file."""
        return self.output / "_work"

    @property
    def held(self) -> Location:
        return self.output / f"{HELD}parts"

    @property
    def archive_index(self) -> Location:
        return self.work / "rows" / "archive-index"

    def manifest(self, part: Part) -> Location:
        return self.work / "committed" / f"{part.name}.json"

    def crawled(self, part: Part, record_type: str) -> Location:
        attempt = str(orjson.loads(self.manifest(part).read())["attempt"])
        return self.work / "crawled" / f"{part.name}-{attempt}.{record_type}"

    def published(self, part: Part, record_type: str) -> Location:
        return self.output / "parts" / part.name / RECORD_FILES[record_type]


def spill_list(job: ClusterJob, name: str, number: int) -> tuple[list[str], list[int], list[str], dict[str, str]]:
    """The chunks, the buckets' counts, the fault if the file is broken, and the links that have a login."""
    faults: list[SetupError] = []
    try:
        rows = UrlList(name, job.arguments.get("url_column"), job.settings).rows(faults.append)
    except SetupError as error:
        return [], [], [] if isinstance(error, EmptyListError) else [str(error)], {}
    chunks, counts = spill(
        ({"url": row.link, "input": row.input} for row in rows), job.work / "rows", f"list-{number}", job.logins
    )
    return chunks, counts, list(map(str, faults)), job.logins


def index_archive(job: ClusterJob, file: Location, number: int) -> tuple[Location, list[str]]:
    """Where the file's index is, and what is damaged in the file."""
    from imgspider.downloader.archives.index import ArchiveIndex  # it imports Scrapy, which the other tasks do without

    faults: list[str] = []
    with tempfile.TemporaryDirectory(prefix="imgspider-") as scratch:
        with contextlib.closing(ArchiveIndex(path := Path(scratch, "index"), file)) as index:
            index.add(file, faults.append)
        (stored := job.work / "rows" / f"archive-{number}").write(path)
    return stored, faults


def crawl_part(job: ClusterJob, part: Part, limiters: Sequence[Any]) -> dict[str, Any]:
    """Gives the manifest."""
    if job.manifest(part).is_file():  # an earlier attempt died just after its commit
        return dict(orjson.loads(job.manifest(part).read()))
    attempt = uuid.uuid4().hex[:12]
    with tempfile.TemporaryDirectory(prefix="imgspider-") as scratch:
        folder, entries, state = (Path(scratch, name) for name in ("output", "entries", "state"))
        rows = job.work / "rows" / part.name
        entries.write_bytes(rows.read() if rows.is_file() else b"")  # a piece of a cut site may have got none
        own_state = job.part_states and job.part_states / f"{part.name}.sqlite3"
        if job.state and (earlier := next((each for each in (own_state, job.state) if each and each.exists()), None)):
            copy_database(earlier, state)
        settings = job.settings | {"IMGSPIDER_OUTPUT": str(folder), "IMGSPIDER_SUMMARY": "false"}
        settings |= {"IMAGES_STORE": str(job.store), "IMGSPIDER_STATE": str(state) if job.state else ""}
        arguments = {name: value for name, value in job.arguments.items() if name not in LIST_ARGUMENTS}
        own = {"entries": entries, "logins": job.logins, "held": job.held, "listed": job.lists_images}
        own["archive_index"] = job.archive_index.fetched(Path(scratch)) if job.archive_index.is_file() else None
        # Not in the command line, where secrets could be read.
        work = pickle.dumps((settings, arguments | own))
        child = Child("imgspider.distributed.ray.part_child")
        status = asyncio.run(child.converse(work, partial(_pass_on, attempt, limiters)))
        for limiter in limiters:
            limiter.leave.remote(attempt)
        if status:
            raise PartError(f"The crawl's process ended with status {status}.")
        summary = orjson.loads((folder / "summary.json").read_bytes())
        manifest = {"manifest_version": MANIFEST_VERSION, "attempt": attempt, "summary": summary}
        shutil.copy(folder / RECORD_FILES["preview"], early := Path(scratch, "previews"))
        for record_type, name in RECORD_FILES.items():
            (job.work / "crawled" / f"{part.name}-{attempt}.{record_type}").write(folder / name)
        for name in (each for each in SIDE_FILES if (folder / each).exists()):
            (job.published(part, "preview").parent / name).write(folder / name)
        job.manifest(part).write(orjson.dumps(manifest))
        job.published(part, "preview").write(early)
        # After the commit: a state that ran ahead of it would call unchanged what nobody was given.
        if own_state:
            copy_database(state, finished := Path(scratch, "finished"))
            Location.of(own_state).write(finished)
    return manifest


async def _pass_on(attempt: str, limiters: Sequence[Any], message: bytes) -> bytes:
    """The crawl says its reports on hosts, and is given its grants; or it says why it has failed."""
    if not isinstance(reports := pickle.loads(message), dict):
        raise PartError(reports)
    shares: dict[int, dict[str, object]] = {}
    for host, report in reports.items():
        shares.setdefault(zlib.crc32(host.encode()) % len(limiters), {})[host] = report
    replies = await asyncio.gather(
        *(limiters[number].exchange.remote(attempt, each) for number, each in shares.items())
    )
    return pickle.dumps({host: grant for reply in replies for host, grant in reply.items()})


def publish(job: ClusterJob, part: Part) -> None:
    """Put the part's records where the driver settles them. Gives the same files however often it is run."""
    for record_type in RECORD_FILES:
        job.published(part, record_type).write(job.crawled(part, record_type).read())
