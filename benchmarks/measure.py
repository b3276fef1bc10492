"""What the benchmarks share: running a command under measurement, servers in other processes, and tables."""

import json
import mimetypes
import multiprocessing
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from tests.support.runs import ENVIRONMENT, ROOT
from tests.support.web import Web

SITES = {
    "python-skimage-doc": Path("/usr/share/doc/python-skimage-doc/html"),
    "gimp-help-en": Path("/usr/share/gimp/2.0/help/en"),
}


@dataclass(frozen=True)
class Cost:
    cpu: float  # seconds, children included
    wall: float
    megabytes: float  # of the largest process


def measure(command, cwd=ROOT, environment=None):
    """GNU time starts the command, so that the memory of this process is not counted as its own."""
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        timed = ["/usr/bin/time", "-f", "%U %S %M", "-o", usage.name, *map(str, command)]
        done = subprocess.run(timed, cwd=cwd, env=ENVIRONMENT | (environment or {}), capture_output=True, text=True)
        wall = time.perf_counter() - start
        if done.returncode or "Traceback" in done.stderr:
            raise SystemExit(f"{command} failed:\n{done.stderr[-3000:]}")
        user, system, kilobytes = map(float, usage.read().split())
    return Cost(user + system, wall, kilobytes / 1024)


def median(costs):
    return Cost(*(statistics.median(getattr(cost, name) for cost in costs) for name in ("cpu", "wall", "megabytes")))


def each_apart_from_start_up(contenders, count, rounds):
    """`contenders` maps a name to a function of how many items to do. They take turns, so drift hits all alike."""
    runs = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            one, many = run(1), run(count)
            runs[name].append(
                Cost((many.cpu - one.cpu) / (count - 1), (many.wall - one.wall) / (count - 1), many.megabytes)
            )
    return {name: median(costs) for name, costs in runs.items()}


def print_table(title, header, rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(
            "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row) + " |",
            flush=True,
        )


def print_costs(title, costs):
    ours = next(iter(costs.values()))
    rows = [
        (name, cost.cpu * 1000, cost.wall * 1000, round(cost.megabytes), cost.cpu / ours.cpu)
        for name, cost in costs.items()
    ]
    print_table(title, ("", "CPU ms each", "wall ms each", "peak MB", "CPU ÷ ours"), rows)


def read_lines(path):
    with Path(path).open("rb") as lines:
        return [json.loads(line) for line in lines]


@contextmanager
def served(route, hosts=1):
    """Answer every request with `route`, from another process. Gives the origins."""

    def serve(pipe):
        servers = [Web(f"127.0.0.{number + 1}", remember=False, poll=5) for number in range(hosts)]
        for server in servers:
            server.fallback = route
        pipe.send([server.origin for server in servers])
        pipe.recv()
        os._exit(0)

    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=serve, args=(theirs,), daemon=True)
    process.start()
    try:
        yield ours.recv()
    finally:
        process.kill()


def folder_route(root):
    if not root.is_dir():
        raise SystemExit(f"{root} is missing: apt install {' '.join(SITES)}")

    def route(request):
        path = root / unquote(asked := request.path.partition("?")[0]).lstrip("/")
        if path.is_dir() and not asked.endswith("/"):  # as web servers do, or relative links would miss
            return request.reply(status=301, headers={"Location": asked + "/"})
        path = path / "index.html" if path.is_dir() else path
        if path.is_file():
            return request.reply(path.read_bytes(), mimetypes.guess_type(path)[0])
        return request.reply(status=404)

    return route


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
