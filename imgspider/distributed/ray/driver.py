"""Run the stages. Ray places and retries the tasks; the driver holds only their names and their counts."""

import contextlib
import os
import shutil
import sys
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import ray

from imgspider.config.arguments import Arguments
from imgspider.config.model import ASK_FOR_A_CONTACT, Config
from imgspider.distributed.ray import tasks
from imgspider.distributed.ray.connection import connected
from imgspider.distributed.ray.limiter import Limiter
from imgspider.distributed.ray.partition import Part
from imgspider.distributed.ray.plan import Plan, make_plan, stored_plan
from imgspider.distributed.ray.tasks import ClusterJob
from imgspider.downloader.archives.removal import remove_opted_out
from imgspider.downloader.archives.replay import checked_archives
from imgspider.extensions import wording
from imgspider.extensions.summary import COUNTERS, Summary, finished_summary
from imgspider.reasons import SetupError
from imgspider.record_format import HELD
from imgspider.resolver import settling
from imgspider.resolver.outputs import Output, find_outputs, wanted_by, warn
from imgspider.resolver.verdicts import resolved
from imgspider.runner import project_settings
from imgspider.seeds.lists import UrlList
from imgspider.storage.locations import Location
from imgspider.storage.manifests import RunManifest, relative_to
from imgspider.storage.output_folder import archives_of
from imgspider.storage.state import CrawlState, parts_folder

# A crawl of many hosts fills a core. One of a few sites mostly waits for them, so two share a core.
_CPUS_FOR_FEW_SITES = 0.5
_RETRIES: dict[str, Any] = {"max_retries": 3, "retry_exceptions": True}
_NOT_ON_A_CLUSTER = {
    "JOBDIR": "the same command resumes a run from its output folder",
    "REDIS_URL": "Ray shares the work",
    "FEEDS": "use `imgspider export` on the output",
}


def run_cluster(address: str, arguments: dict[str, str], given: dict[str, str]) -> int:
    summary = Summary()
    job, config, harvests = _checked(arguments, given)
    parsed = Arguments.parse(config.arguments | job.arguments)
    listed = UrlList(name, arguments.get("url_column"), job.settings) if (name := arguments.get("urls_file")) else None
    archives = checked_archives(parsed.archive, job.settings) if parsed.archive else []
    plan = stored_plan(job, listed)
    if plan and (finished := finished_summary(job.output)):
        warn(f"the run in {job.output} was finished already. To crawl again, name a new IMGSPIDER_OUTPUT.")
        if error := finished["error"]:
            warn(error)
        return bool(error)
    if not config.is_reachable:
        warn(ASK_FOR_A_CONTACT)
    manifest = RunManifest(
        str(job.store),
        relative_to(job.output, str(job.store)),
        str(job.state) if job.state else None,
        archives=archives_of(parsed),
        arguments=parsed.for_a_retry(),
        unfinished="cluster",
    )
    manifest.write(job.output)
    if job.state:
        with contextlib.closing(CrawlState(job.state, 0)) as state:
            state.note_place("outputs", str(job.output))
    with connected(address):
        cpus = int(ray.cluster_resources().get("CPU", 1))
        plan = plan or make_plan(
            job, listed, archives, config, parsed, int(cpus / _CPUS_FOR_FEW_SITES) if harvests else cpus
        )
        job = replace(
            job, settings=job.settings | {"IMGSPIDER_CRAWL_ID": plan.crawl_id}, lists_images=plan.lists_images
        )
        done, faults = _crawl(job, plan, cpus, summary, harvests=harvests, speaks=config.summary)
        _publish(job, done)
    if done:
        _settle(job, done, plan.crawl_id, summary, is_whole=len(done) == len(plan.parts))
    ending = "parts_failed" if len(done) < len(plan.parts) else "finished"
    summary.write(job.output, plan.crawl_id, ending, " ".join(faults) or None, str(job.store))
    if config.summary:
        print(wording.closing_words(summary, ending, f"{job.output}/parts/*", str(job.store)), file=sys.stderr)
    for fault in faults:
        warn(fault)
    if len(done) == len(plan.parts):
        _tidy(job)
        manifest.finish(job.output)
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
    if not (parsed.url or parsed.urls_file or parsed.retry or parsed.archive):
        raise SetupError("Give a file of links with -a urls_file=links.parquet.")

    if parsed.retry:
        earlier = wanted_by(find_outputs([parsed.retry], settings=settings))
        arguments = {name: str(value) for name, value in earlier.items() if name not in config.arguments} | arguments

    def absolute(name: object) -> Location:
        return Location.of(name, settings).absolute()

    output = absolute(settings.get("IMGSPIDER_OUTPUT") or "output")
    if (output / "previews.jsonl").is_file():
        raise SetupError(f"{output} holds the output of one process; name a new IMGSPIDER_OUTPUT.")
    store, state = absolute(settings.get("IMAGES_STORE") or output / "images"), config.state and config.state.resolve()
    paths = {name: getattr(parsed, name) for name in ("cookies", "archive", "record")}
    arguments = arguments | {name: str(absolute(path)) for name, path in paths.items() if path}
    if parsed.archive:  # a part cannot tell where its links came from
        arguments["max_images"] = str(Arguments.parse(config.arguments | arguments).candidate_limit)
    spelt_out = inherited | dict(given)
    if rules := settings.get("IMGSPIDER_SITE_RULES"):
        spelt_out["IMGSPIDER_SITE_RULES"] = str(absolute(rules))
    job = ClusterJob(output, store, state, state and parts_folder(state), arguments, spelt_out)
    return job, config, bool(parsed.depth)


def _crawl(
    job: ClusterJob, plan: Plan, cpus: int, summary: Summary, *, harvests: bool, speaks: bool
) -> tuple[list[Part], list[str]]:
    limiter: Any = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(Limiter)
    limiters = [limiter.remote() for _ in range(1 + cpus // 8)]
    crawl_part: Any = ray.remote(**_RETRIES)(tasks.crawl_part)
    pending = {}
    for part in plan.parts:
        task = crawl_part.options(num_cpus=_CPUS_FOR_FEW_SITES if harvests or part.pieces > 1 else 1)
        pending[task.remote(job, part, limiters)] = part
    done, faults, pages, is_live, spoke = [], list(plan.faults), 0, sys.stderr.isatty(), time.monotonic()
    while pending:
        for ready in ray.wait(list(pending), timeout=1)[0]:
            part = pending.pop(ready)
            try:
                own = ray.get(ready)["summary"]
            except ray.exceptions.RayError as error:
                cause = str(getattr(error, "cause", error)).splitlines()[0]
                faults.append(f"{part.name} failed each time: {cause} The same command tries it again.")
                continue
            done.append(part)
            faults += [f"{part.name}: {own['error']}"] if own["error"] else []
            summary.counters.update({name: own.get(name, 0) for name in COUNTERS})
            pages += sum(own["previews"].values())
        if speaks and (is_live or time.monotonic() - spoke > 30):
            line = f"{len(done)} of {len(plan.parts)} parts, {pages} pages, from {plan.rows} rows"
            print(line, end="\r" if is_live else "\n", file=sys.stderr, flush=True)
            spoke = time.monotonic()
    return sorted(done, key=lambda part: part.name), faults


def _publish(job: ClusterJob, parts: list[Part]) -> None:
    publish: Any = ray.remote(**_RETRIES)(tasks.publish)
    pending = [publish.remote(job, part) for part in parts]
    while pending:
        try:
            ray.get(pending.pop())
        except ray.exceptions.RayError as error:
            cause = str(getattr(error, "cause", error)).splitlines()[-1]
            raise OSError(0, f"{cause} The same command goes on from here", str(job.output)) from None


def _settle(job: ClusterJob, parts: list[Part], crawl_id: str, summary: Summary, *, is_whole: bool) -> None:
    """As one process does it. A part's state may name any file that the part kept, so with a state those stay."""
    outputs = [Output(job.published(part, "image").parent, job.store, job.held) for part in parts]
    with resolved(outputs, crawl_id) as catalog:
        for path, _ in settling.held_files(catalog):
            (job.store / path).write((file := job.held / path).local or file.read())
        settling.rewrite_records(catalog)
        settling.tidy_store(
            catalog, job.store, is_its_own=is_whole and not job.state and job.store.parent == job.output
        )
        summary.recount(catalog)
        if folder := job.arguments.get("record"):
            remove_opted_out(Path(folder), settling.opted_out_addresses(catalog), settling.opted_out_files(catalog))


def _tidy(job: ClusterJob) -> None:
    """The rows and the crawled records would outlive a takedown."""
    for folder in (job.work / "rows", job.work / "crawled", job.held):
        for file in folder.files():
            file.delete()
    left = [job.held.local] if job.held.local else []
    if job.store.local and job.store.parent == job.output:  # by attempts that died
        left += [*job.store.local.glob(".partial-*"), *job.store.local.glob(f"{HELD}*")]
    for each in left:
        shutil.rmtree(each, ignore_errors=True)
