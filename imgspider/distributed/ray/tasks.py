"""Crawl one part, and commit it by writing its manifest last."""

import contextlib
import shutil
import tempfile
import uuid
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson
import ray

from imgspider.children import start_connected_child
from imgspider.distributed.ray.partition import Part, entries_of, spill
from imgspider.reasons import SetupError
from imgspider.record_format import RECORD_FILES, TRAP_LINKS_FILE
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

    @property
    def work(self) -> Location:
        """Nothing in here is named like a record file."""
        return self.output / "_work"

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


def crawl_part(job: ClusterJob, part: Part, chunks: list[str], limiters: Sequence[Any]) -> dict[str, Any]:
    """Gives the manifest."""
    if job.manifest(part).is_file():  # an earlier attempt died just after its commit
        return dict(orjson.loads(job.manifest(part).read()))
    attempt = uuid.uuid4().hex[:12]
    with tempfile.TemporaryDirectory(prefix="imgspider-") as scratch:
        folder, entries, state = (Path(scratch, name) for name in ("output", "entries", "state"))
        with entries.open("wb") as file:
            file.writelines(entries_of(part, job.work / "rows", chunks))
        own_state = job.part_states and job.part_states / f"{part.name}.sqlite3"
        if job.state and (earlier := next((each for each in (own_state, job.state) if each and each.exists()), None)):
            copy_database(earlier, state)
        settings = job.settings | {"IMGSPIDER_OUTPUT": str(folder), "IMGSPIDER_SUMMARY": "false"}
        settings |= {"IMAGES_STORE": str(job.store), "IMGSPIDER_STATE": str(state) if job.state else ""}
        arguments = {name: value for name, value in job.arguments.items() if name not in LIST_ARGUMENTS}
        _run_child((settings, arguments, entries, job.logins), attempt, limiters)
        summary = orjson.loads((folder / "summary.json").read_bytes())
        manifest = {"manifest_version": MANIFEST_VERSION, "attempt": attempt, "summary": summary}
        shutil.copy(folder / RECORD_FILES["preview"], early := Path(scratch, "previews"))
        for record_type, name in RECORD_FILES.items():
            (job.work / "crawled" / f"{part.name}-{attempt}.{record_type}").write(folder / name)
        if (dropped := folder / TRAP_LINKS_FILE).exists():
            (job.published(part, "preview").parent / TRAP_LINKS_FILE).write(dropped)
        job.manifest(part).write(orjson.dumps(manifest))
        job.published(part, "preview").write(early)
        # After the commit: a state that ran ahead of it would call unchanged what nobody was given.
        if own_state:
            copy_database(state, finished := Path(scratch, "finished"))
            Location.of(own_state).write(finished)
    return manifest


def _run_child(work: tuple[object, ...], attempt: str, limiters: Sequence[Any]) -> None:
    child, connection = start_connected_child("imgspider.distributed.ray.part_child")
    try:
        connection.send(work)
        with contextlib.suppress(EOFError, ConnectionError):
            while isinstance(reports := connection.recv(), dict):
                shares: dict[int, dict[str, object]] = {}
                for host, report in reports.items():
                    shares.setdefault(zlib.crc32(host.encode()) % len(limiters), {})[host] = report
                replies = ray.get([limiters[number].exchange.remote(attempt, each) for number, each in shares.items()])
                connection.send({host: grant for reply in replies for host, grant in reply.items()})
            raise PartError(reports)
        if child.wait():
            raise PartError(f"The crawl's process ended with status {child.returncode}.")
    finally:
        child.kill()
        child.wait()
        connection.close()
