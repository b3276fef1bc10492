"""Run the stages. Ray places and retries the tasks; the driver holds only their names and their counts."""

import contextlib
import logging
import os
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson
import ray

from imgspider.config.arguments import Arguments
from imgspider.config.model import Config
from imgspider.dataset.output import find_outputs, wanted_by, warn
from imgspider.dataset.selection import band_count
from imgspider.distributed.ray import dedupe, tasks
from imgspider.distributed.ray.limiter import Limiter
from imgspider.distributed.ray.partition import Part
from imgspider.distributed.ray.plan import Plan, make_plan, stored_plan
from imgspider.distributed.ray.tasks import ClusterJob
from imgspider.extensions import wording
from imgspider.extensions.tally import SUMMARY_VERSION, Tally
from imgspider.items import now
from imgspider.reasons import SetupError
from imgspider.runner import project_settings
from imgspider.seeds.lists import UrlList
from imgspider.storage.locations import Location
from imgspider.storage.run_notes import RunNote
from imgspider.storage.state import CrawlState, parts_folder

# A crawl of many hosts fills a core. One of a few sites mostly waits for them, so two share a core.
_CPUS_FOR_FEW_SITES = 0.5
_RETRIES: dict[str, Any] = {"max_retries": 3, "retry_exceptions": True}
_RECORDS_FOR_A_REDUCER = 250_000
_NOT_ON_A_CLUSTER = {
    "JOBDIR": "the same command resumes a run from its output folder",
    "REDIS_URL": "Ray shares the work",
    "FEEDS": "use `imgspider export` on the output",
}
_SUMMED = (
    "requests",
    "bytes_downloaded",
    "trap_links",
    "action_links",
    "images_over_limit",
    "sitemaps_failed",
    "items_dropped",
    "item_errors",
)


def run_cluster(address: str, arguments: dict[str, str], given: dict[str, str]) -> int:
    started_at, start = now(), time.monotonic()
    job, config, harvests = _checked(arguments, given)
    wanted = Arguments.parse(config.arguments | job.arguments).for_a_retry()
    listed = UrlList(name, arguments.get("url_column"), job.settings) if (name := arguments.get("urls_file")) else None
    plan = stored_plan(job, listed)
    if plan and _is_finished(job):
        warn(f"the run in {job.output} was finished already. To crawl again, name a new IMGSPIDER_OUTPUT.")
        if error := orjson.loads((job.output / "summary.json").read())["error"]:
            warn(error)
        return bool(error)
    note = RunNote(str(job.store), str(job.state) if job.state else None, arguments=wanted, unfinished="cluster")
    note.write(job.output)
    if job.state:
        with contextlib.closing(CrawlState(job.state, 0)) as state:
            state.note_place("outputs", str(job.output))
    with _connected(address):
        cpus = int(ray.cluster_resources().get("CPU", 1))
        plan = plan or make_plan(job, listed, config, int(cpus / _CPUS_FOR_FEW_SITES) if harvests else cpus, harvests)
        job = replace(job, settings=job.settings | {"IMGSPIDER_CRAWL_ID": plan.crawl_id})
        done, faults, totals = _crawl(job, plan, cpus, harvests=harvests, speaks=config.summary)
        tally = _publish(job, done, totals["records"])
    seconds, ending = time.monotonic() - start, "parts_failed" if len(done) < len(plan.parts) else "finished"
    summary = {"schema_version": SUMMARY_VERSION, "crawl_id": plan.crawl_id, "started_at": started_at}
    summary |= {"finished_at": now(), "seconds": round(seconds, 3), "finish_reason": ending}
    summary |= {"error": " ".join(faults) or None, "images_store": str(job.store)}
    summary |= {name: totals[name] for name in _SUMMED} | tally.as_dict()
    (job.output / "summary.json").write(orjson.dumps(summary, option=orjson.OPT_INDENT_2))
    if config.summary:
        where = f"{job.output}/parts/*"
        print(
            wording.summary(tally, totals["bytes_downloaded"], seconds, ending, where, str(job.store)), file=sys.stderr
        )
    for fault in faults:
        warn(fault)
    if len(done) == len(plan.parts):
        _tidy(job)
        note.finish(job.output)
    return bool(faults)


def _checked(arguments: dict[str, str], given: Mapping[str, str]) -> tuple[ClusterJob, Config, bool]:
    """Workers have another environment and another working folder, so the driver's are spelt out."""
    settings = project_settings(given, with_module=True)
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("IMGSPIDER_", "AWS_", "SCRAPY_SETTINGS_MODULE"))
    }
    for name, instead in _NOT_ON_A_CLUSTER.items():
        if settings.get(name):
            raise SetupError(f"{name} is not for a cluster: {instead}.")
    config = Config.parse(settings)
    parsed = Arguments.parse(config.arguments | arguments)
    if not (parsed.url or parsed.urls_file or parsed.retry):
        raise SetupError("Give a file of links with -a urls_file=links.parquet.")

    if parsed.retry:
        earlier = wanted_by(find_outputs([parsed.retry], settings=settings))
        arguments = {name: str(value) for name, value in earlier.items() if name not in config.arguments} | arguments

    def absolute(name: object) -> Location:
        location = Location.of(name, settings)
        return Location.of(location.local.resolve(), settings) if location.local else location

    output = absolute(settings.get("IMGSPIDER_OUTPUT") or "output")
    if (output / "previews.jsonl").is_file():
        raise SetupError(f"{output} holds the output of one process; name a new IMGSPIDER_OUTPUT.")
    store, state = absolute(settings.get("IMAGES_STORE") or output / "images"), config.state and config.state.resolve()
    if parsed.cookies:
        arguments = arguments | {"cookies": str(absolute(parsed.cookies))}
    job = ClusterJob(output, store, state, state and parts_folder(state), arguments, inherited | dict(given))
    return job, config, bool(parsed.depth)


@contextlib.contextmanager
def _connected(address: str) -> Iterator[None]:
    local: dict[str, Any] = {
        "include_dashboard": False,
        "_node_ip_address": "127.0.0.1",
        "object_store_memory": 256 << 20,
    }
    try:
        ray.init(address, logging_level=logging.ERROR, **(local if address == "local" else {}))
    except (ConnectionError, ValueError) as error:
        raise SetupError(f"--address {address}: {str(error).splitlines()[0]}") from None
    try:
        yield
    finally:
        ray.shutdown()


def _crawl(
    job: ClusterJob, plan: Plan, cpus: int, *, harvests: bool, speaks: bool
) -> tuple[list[Part], list[str], Counter[str]]:
    limiter: Any = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(Limiter)
    limiters = [limiter.remote() for _ in range(1 + cpus // 8)]
    crawl_part: Any = ray.remote(**_RETRIES)(tasks.crawl_part)
    chunks = ray.put(plan.chunks)
    pending = {}
    for part in plan.parts:
        task = crawl_part.options(num_cpus=_CPUS_FOR_FEW_SITES if harvests or part.pieces > 1 else 1)
        pending[task.remote(job, part, chunks, limiters)] = part
    done, faults, totals, is_live, spoke = [], list(plan.faults), Counter[str](), sys.stderr.isatty(), time.monotonic()
    while pending:
        for ready in ray.wait(list(pending), timeout=1)[0]:
            part = pending.pop(ready)
            try:
                summary = ray.get(ready)["summary"]
            except ray.exceptions.RayError as error:
                cause = str(getattr(error, "cause", error)).splitlines()[0]
                faults.append(f"{part.name} failed each time: {cause} The same command tries it again.")
                continue
            done.append(part)
            faults += [f"{part.name}: {summary['error']}"] if summary["error"] else []
            totals.update(
                {name: summary.get(name, 0) for name in _SUMMED}, pages=(pages := sum(summary["previews"].values()))
            )
            totals["records"] += pages + sum(summary["images"].values())
        if speaks and (is_live or time.monotonic() - spoke > 30):
            line = f"{len(done)} of {len(plan.parts)} parts, {totals['pages']} pages, from {plan.rows} rows"
            print(line, end="\r" if is_live else "\n", file=sys.stderr, flush=True)
            spoke = time.monotonic()
    return sorted(done, key=lambda part: part.name), faults, totals


def _publish(job: ClusterJob, parts: list[Part], records: int) -> Tally:
    reducers, bands = 2 + records // _RECORDS_FOR_A_REDUCER, band_count(records // 2)
    keys_of: Any = ray.remote(num_returns=reducers, **_RETRIES)(dedupe.keys_of)
    find_edits: Any = ray.remote(**_RETRIES)(dedupe.find_edits)
    publish: Any = ray.remote(**_RETRIES)(dedupe.publish)
    shares = [keys_of.remote(job, part, reducers, bands) for part in parts]
    found = [find_edits.remote(job, *each) for each in zip(*shares, strict=True)]
    # A task that waited for them would give up its core, and Ray would start another worker for it.
    ray.wait(found, num_returns=len(found), fetch_local=False)
    tally, pending = Tally(), [publish.remote(job, part, found) for part in parts]
    while pending:
        try:
            tally.merge(ray.get(pending.pop()))
        except ray.exceptions.RayError as error:
            cause = str(getattr(error, "cause", error)).splitlines()[-1]
            raise OSError(0, f"{cause} The same command goes on from here", str(job.output)) from None
    return tally


def _is_finished(job: ClusterJob) -> bool:
    summary = job.output / "summary.json"
    return summary.is_file() and orjson.loads(summary.read())["finish_reason"] == "finished"


def _tidy(job: ClusterJob) -> None:
    """The rows and the crawled records would outlive a takedown."""
    for name in ("rows", "crawled"):
        for file in (job.work / name).children()[0]:
            file.delete()
    for spool in (
        Path(job.store.local).glob(".partial-*") if job.store == job.output / "images" and job.store.local else ()
    ):
        shutil.rmtree(spool, ignore_errors=True)
