"""Whether two orders of a crawl give one result, and what settling costs.

python -m benchmarks.settling sites SITES
python -m benchmarks.settling galleries PICTURES [FOLDER [NAME...]]     FOLDER keeps the built sites
python -m benchmarks.settling growth
"""

import sys
import time
from pathlib import Path

from benchmarks.cards import load_scorer
from benchmarks.galleries.sites import SITES, built
from benchmarks.measure import measure, print_table, read_lines, scratch
from imgspider.resolver.outputs import find_outputs
from imgspider.resolver.verdicts import resolved
from imgspider.storage.locations import Location
from tests.support.observed import SITE, Observed, seen
from tests.support.pictures import photo
from tests.support.results import differences, result_of
from tests.support.runs import crawl_command
from tests.support.web import Web

ORDERS = ({"order": "breadth"}, {"order": "depth", "CONCURRENT_REQUESTS": 1})
HEADER = "site", "records and exported files", "that differ", "crawl, s", "resolver, s"


def in_two_orders(folder, seeds, **given):
    given |= {"AUTOTHROTTLE_ENABLED": False, "IMGSPIDER_ALLOW_NETWORKS": "127.0.0.0/8"}
    costs = [
        measure(crawl_command(folder / str(step), seeds[::step], **given, **order))
        for step, order in zip((1, -1), ORDERS, strict=True)
    ]
    first, second = (result_of(folder / name / "output") for name in ("1", "-1"))
    for each in (found := differences(first, second)).items():
        print(*each, file=sys.stderr)
    start = time.perf_counter()
    with resolved(find_outputs([folder / "1/output"])):
        return len(first), len(found), costs[0].wall, time.perf_counter() - start


def sites(corpus):
    scorer, cases = load_scorer(corpus := Path(corpus).resolve()), read_lines(corpus / "cases.jsonl")
    with scorer.replay(corpus, cases) as served, scratch() as folder:
        found = in_two_orders(folder, [scorer.url_of(case, served) for case in cases], depth=2, max_images=1000)
    print_table("Two orders", HEADER, [(f"{len(served)} real sites", *found)])


def galleries(pictures, keep=None, *names):
    rows = []
    with scratch() as folder:
        for name in names or SITES:
            with built(Path(keep or folder), name, Path(pictures)) as (_, route, start), Web() as web:
                web.fallback = route
                rows.append((name, *in_two_orders(folder / f"{name}-runs", [web.origin + start], depth=4)))
    print_table("Two orders", HEADER, rows)


def _night(folder, night, count, shared):
    run, data = Observed(folder / str(night), night), photo(1)
    for number in range(count):
        run.page(f"/p{number}", seen(f"/{number}", alt=f"Boat {number}"))
        fields = {"final_url": SITE + "/one"} if shared == "address" else {}
        run.file(f"/{number}", None if shared == "nothing" else "same", byte_size=len(data), **fields)
    Location.of(run.folder / "images" / run.lines["images"][0]["path"]).write(data)
    return run.write()


def growth():
    rows = []
    for shared in ("nothing", "file", "address"):
        for count in (10_000, 100_000):
            with scratch() as folder:
                nights, program = (
                    [_night(folder, each, count, shared) for each in (1, 2)],
                    [sys.executable, "-m", "imgspider"],
                )
                export = ["export", nights[0], "--format", "parquet", "--to", folder / "out.parquet"]
                costs = [
                    measure([*program, *each])
                    for each in ([*export, "--previews"] if shared == "nothing" else export, ["changes", *nights])
                ]
            rows.append((shared, count, *(cost.wall for cost in costs), round(max(cost.megabytes for cost in costs))))
    print_table("Growth", ("what the images share", "pages", "export, s", "changes, s", "peak MB"), rows)


if __name__ == "__main__":
    {"sites": sites, "galleries": galleries, "growth": growth}[sys.argv[1]](*sys.argv[2:])
