"""The service under load: behind the manual's nginx, with two workers, among hostile pages, and against schemathesis.

Needs nginx, wrk, redis-server and a network namespace.
"""

import itertools
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.galleries.software import process
from benchmarks.measure import print_table, scratch, served
from benchmarks.service import ARTICLE, LEAD
from benchmarks.service import route as article_route
from benchmarks.static_site import articles
from tests.support.heavy_pages import BODIES, heavy_page
from tests.support.pictures import page
from tests.support.runs import ENVIRONMENT, ROOT

HEAVY = {f"/heavy/{name}": heavy_page(name) for name in BODIES}


def route(request):
    return request.reply(HEAVY[request.path]) if request.path in HEAVY else article_route(request)


@contextmanager
def instance(folder, port, *options, cores=None):
    command = sys.executable, "-m", "imgspider", "serve", "--port", port, "-s", f"IMGSPIDER_OUTPUT={folder}/{port}"
    command = ("taskset", "-c", ",".join(map(str, cores)), *command) if cores else command
    with process(port, *command, "-s", f"IMAGES_STORE={folder}/images", *options, env=ENVIRONMENT):
        yield


def wrk(folder, port, origin, links, seconds, connections):
    """Asks for that many links in turn. Gives answers a second, the 99th percentile, and how many requests failed."""
    (script := folder / f"{links}.lua").write_text(
        f"n = 0; request = function() n = n + 1; return wrk.format(nil, '/preview?url={origin}/{links}-' .. n % {links} .. '/') end"
    )
    command = f"wrk -t1 -c{connections} -d{seconds} --timeout 20 --latency -s {script} http://127.0.0.1:{port}"
    said = subprocess.check_output(command.split(), text=True)
    failed = sum(map(int, re.findall(r"(?:connect|read|write|timeout|responses:) (\d+)", said)))
    return float(re.search(r"Requests/sec:\s*(\S+)", said)[1]), re.search(r"99%\s+(\S+)", said)[1], failed


def behind_nginx(folder, origin, pool):
    # With two instances, and without TLS, which is not what is measured.
    block = re.sub(
        r"server 127.0.0.1:8000;",
        "server 127.0.0.1:8001; server 127.0.0.1:8002;",
        (ROOT / "deploy/nginx.conf").read_text(),
    )
    block = re.sub(r"ssl_\w+ .*;", "", block).replace("listen 443 ssl", "listen 127.0.0.1:8000")
    (folder / "nginx.conf").write_text(f"daemon off; pid {folder}/pid; events {{}} http {{ access_log off; {block} }}")
    shared = "-s", "REDIS_URL=redis://127.0.0.1:6379"
    with ExitStack() as stack, ExitStack() as first, ExitStack() as redis:
        redis.enter_context(process(6379, "redis-server", "--save", "", "--bind", "127.0.0.1"))
        first.enter_context(instance(folder, 8001, *shared)), stack.enter_context(instance(folder, 8002, *shared))
        stack.enter_context(process(8000, "nginx", "-e", "stderr", "-c", folder / "nginx.conf"))
        load = pool.submit(wrk, folder, 8000, origin, 300, 12, 16)
        time.sleep(2), first.close(), first.enter_context(instance(folder, 8001, *shared))
        (
            redis.close(),
            time.sleep(2),
            redis.enter_context(process(6379, "redis-server", "--save", "", "--bind", "127.0.0.1")),
        )
        rate, _, failed = load.result()
    return "nginx, a restart and an outage of Redis", f"{failed} failed, at {rate:.0f} a second"


def scaling(folder):
    """The last run holds one worker, with its threads and its parsers, to one core."""
    rates = []
    with articles(folder, page(body=ARTICLE, og_image="lead.jpg"), LEAD) as (origin,):
        for workers, cores in ((2, None), (1, None), (1, {0})):
            with instance(folder / f"{workers}{bool(cores)}", 8003, "--workers", workers, cores=cores):
                rates.append(wrk(folder, 8003, origin, 10**7, 20, 16)[0])
    return "uncached links a second: two workers, one, and one on one core", ", ".join(f"{rate:.0f}" for rate in rates)


def ask(origin, path):
    start = time.perf_counter()
    subprocess.run(
        ["curl", "-s", "--noproxy", "*", f"http://127.0.0.1:8003/preview?url={origin}{path}"], capture_output=True
    )
    return 1000 * (time.perf_counter() - start)


def saturated(folder, origin, pool):
    with instance(folder, 8003):
        ask(origin, "/1-0/")
        load = pool.submit(wrk, folder, 8003, origin, 10**8, 4, 64)
        slowest = wrk(folder, 8003, origin, 1, 3, 1)[1]
        load.result()
    return "cached p99 while uncached links saturate it", slowest


def among_hostile_pages(folder, origin, pool):
    with instance(folder / "hostile", 8003):
        calm = [ask(origin, f"/calm{number}") for number in range(15)]
        hostile = pool.submit(lambda: [ask(origin, path) for path in HEAVY])
        beside = [
            ask(origin, f"/beside{n}") for n in itertools.takewhile(lambda _: not hostile.done(), itertools.count())
        ]
    times = f"{statistics.median(calm):.0f} ms alone; {statistics.median(beside):.0f} beside, at most {max(beside):.0f}"
    return "an uncached answer beside hostile pages", times


def main(folder, origin, pool):
    rows = [each(folder, origin, pool) for each in (behind_nginx, saturated, among_hostile_pages)]
    print_table("The service under load", ("", "measured"), [*rows, scaling(folder)])
    with instance(folder, 8004):
        tool = Path(sys.executable).with_name("schemathesis")
        subprocess.run(
            [
                tool,
                f"--config-file={ROOT}/benchmarks/schemathesis.toml",
                "run",
                "http://127.0.0.1:8004/openapi.json",
                "--max-examples=50",
                "--seed=1",
            ],
            cwd=folder,
            env=ENVIRONMENT,
        )


if __name__ == "__main__":
    with served(route) as (address,), scratch() as temporary, ThreadPoolExecutor() as threads:
        main(temporary, address, threads)
