"""Large crawls, a second night, and a soak among faults."""

import json
import random
import sys
from collections import Counter

from benchmarks.generated_sites import tree_route
from benchmarks.measure import SITES, folder_route, measure, print_table, read_lines, scratch, served
from tests.support.faults import add_faults
from tests.support.pictures import PROSE, page, photo
from tests.support.runs import crawl_command, peak_memory, reporting_memory


def scale(folder):
    rows = []
    for count in (5_000, 50_000):
        with served(tree_route(count)) as (origin,):
            run = folder / str(count)
            cost = measure(crawl_command(run, origin + "/0", depth=9, JOBDIR=run / "job", AUTOTHROTTLE_ENABLED=False))
        summary = json.loads((run / "output/summary.json").read_text())
        assert summary["previews"]["ok"] == summary["images"]["ok"] == count, summary
        job, records = (
            sum(path.stat().st_size for path in run.glob(pattern)) / count / 1000
            for pattern in ("job/*", "output/*.jsonl")
        )
        rows.append((count, 1000 * cost.cpu / count, 1000 * cost.wall / count, round(cost.megabytes), job, records))
    print_table(
        "Pages with one image each, with JOBDIR",
        ("pages", "CPU ms each", "wall ms each", "peak MB", "job kB each", "records kB each"),
        rows,
    )


def nightly(folder):
    rows = []
    for name, root in SITES.items():
        with served(folder_route(root)) as (origin,):
            for night in "12":
                measure(
                    crawl_command(
                        folder / name / night,
                        origin + "/index.html",
                        depth=20,
                        render="never",
                        IMGSPIDER_STATE=folder / name / "state",
                    )
                )
        first, second = (json.loads((folder / name / night / "output/summary.json").read_text()) for night in "12")
        # Bodies are counted exactly; the headers of a request and its reply are taken as 600 bytes.
        moved = (
            first["bytes_downloaded"] + 600 * first["requests"],
            second["bytes_downloaded"] + 600 * second["requests"],
        )
        rows.append((name, moved[0] / 1e6, moved[1] / 1e6, f"{moved[1] / moved[0]:.1%}", second["images"]["unchanged"]))
    print_table("A second night", ("site", "first, MB", "second, MB", "share", "unchanged images"), rows)


class Routes(dict):
    def on(self, path, route):
        self[path] = route
        return path


def soak(folder, count=20_000):
    """Faults that cost seconds of CPU by design (the slow PDF) are drawn as often as any other."""
    expected, lead = add_faults(routes := Routes()), photo("lead")

    def route(request):
        path = request.path.partition("?")[0]
        if path in routes:
            return routes[path](request)
        if path.startswith("/good"):
            return (
                request.reply(lead, "image/jpeg")
                if ".jpg" in path
                else request.reply(page("Good", PROSE, og_image=path + ".jpg"))
            )
        return request.reply(status=404)

    rng = random.Random(1)
    paths = [rng.choice(list(expected)) if number % 5 == 0 else f"/good{number}" for number in range(count)]
    with served(route, hosts=20) as origins:
        urls = {f"{rng.choice(origins)}{path}?{number}": path for number, path in enumerate(paths)}
        command = crawl_command(
            folder, list(urls), images="best", render="never", IMGSPIDER_ALLOW_NETWORKS="127.0.0.0/24"
        )
        cost = measure(command, environment=reporting_memory(folder))
    records = read_lines(folder / "output/previews.jsonl")
    assert sorted(record["url"] for record in records) == sorted(urls)
    good = {"title": "Good", "thumbnail_width": 640}
    surprises = Counter(
        f"{urls[record['url']].rstrip('0123456789')}: {record['reason']}"
        for record in records
        if not expected.get(urls[record["url"]], good).items() <= record.items()
    )
    internal = sum(record["reason"] == "internal" for record in records)
    row = (
        len(records),
        internal,
        dict(surprises) or 0,
        round(cost.wall),
        peak_memory(folder) // 1024,
        round(cost.megabytes),
    )
    print_table(
        "Soak, a fifth of the links faulty",
        ("records", "internal", "not as expected", "seconds", "peak MB", "largest process, MB"),
        [row],
    )


if __name__ == "__main__":
    with scratch() as folder:
        {"scale": scale, "nightly": nightly, "soak": soak}[sys.argv[1]](folder, *map(int, sys.argv[2:]))
