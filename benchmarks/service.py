"""The service's latency, its behaviour among hanging hosts, and its memory."""

import asyncio
import re
import statistics
import subprocess
import time
import timeit
from functools import partial
from pathlib import Path

import aiohttp

import imgspider
from benchmarks.measure import print_table, scratch, served
from tests.support.pictures import PROSE, page, photo
from tests.support.service import Service

LEAD = photo("lead", (1200, 630), grain=30)
ARTICLE = "<h1>A page</h1>" + PROSE * 500


def route(request):
    if request.path.startswith("/hang"):
        return request.hang()
    if request.path.endswith(".jpg"):
        return request.reply(LEAD + request.path.encode(), "image/jpeg")
    return request.reply(page(body=ARTICLE, og_image=request.path + ".jpg"))


async def study(service, good, hanging):
    async with aiohttp.ClientSession(service.origin, connector=aiohttp.TCPConnector(limit=0)) as session:

        async def ask(url):
            start = time.perf_counter()
            async with session.get("/preview", params={"url": url}) as response:
                record = await response.json()
            return time.perf_counter() - start, record

        async def fill(numbers):
            for number in numbers:
                assert (await ask(f"{good}/{number}"))[1]["thumbnail_path"]

        def megabytes():
            pids = subprocess.check_output(["pgrep", "-f", "imgspider.(serve|lookup.worker|process_pool)"], text=True)
            statuses = (Path(f"/proc/{pid}/status").read_text() for pid in pids.split())
            return sum(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) for status in statuses) // 1024

        rows = []
        for name in ("uncached", "cached"):
            seconds = [(await ask(f"{good}/latency{number}"))[0] for number in range(300)]
            rows.append((f"{name} preview, median", f"{1000 * statistics.median(seconds):.1f} ms"))
            rows.append(("its 95th percentile", f"{1000 * statistics.quantiles(seconds, n=20)[-1]:.1f} ms"))
        with imgspider.Previewer({"IMGSPIDER_ALLOW_NETWORKS": "127.0.0.0/24"}) as previewer:
            seconds = [
                timeit.timeit(partial(previewer.preview, f"{good}/api{number}"), number=1) for number in range(300)
            ]
        rows.append(("the same from a Previewer, median", f"{1000 * statistics.median(seconds):.1f} ms"))
        crowd = await asyncio.gather(*(ask(f"{good}/crowd{n}" if n % 10 else f"{hanging}/hang{n}") for n in range(200)))
        for reason, label in ((None, "with a preview"), ("timeout", "timed out")):
            seconds = [took for took, record in crowd if record["reason"] == reason]
            rows.append((f"200 callers at once: {len(seconds)} {label}, slowest", f"{max(seconds):.2f} s"))
        for first, last in ((0, 2_000), (2_000, 20_000)):
            numbers = iter(range(first, last))
            await asyncio.gather(*(fill(numbers) for _ in range(8)))
            rows.append((f"memory of all its processes after {last:,} distinct URLs", f"{megabytes()} MB"))
        print_table("The service", ("", "measured"), rows)


if __name__ == "__main__":
    with (
        served(route, hosts=2) as origins,
        scratch() as folder,
        # With an environment it is not forked, so its memory is what a user's would be.
        Service(folder, environment={}, IMGSPIDER_ALLOW_NETWORKS="127.0.0.0/24") as running,
    ):
        asyncio.run(study(running, *origins))
