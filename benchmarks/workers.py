"""What a shared crawl costs, and whether it survives a killed worker and a restarted Redis on a real site."""

import redis

from benchmarks.generated_sites import tree_route
from benchmarks.measure import SITES, folder_route, measure, print_table, scratch, served
from tests.support.redis_server import Redis
from tests.support.runs import Run, command, crawl, crawl_command, start_crawl, wait_for

HARVEST = {"depth": 20, "render": "never", "AUTOTHROTTLE_ENABLED": False}


def costs(folder, server):
    rows, client = [], redis.Redis(port=server.port)
    sites = {"generated": (tree_route(5000), "/0")}
    sites |= {name: (folder_route(root), "/index.html") for name, root in SITES.items()}

    def used():
        info = client.info()
        return info["used_cpu_sys"] + info["used_cpu_user"], info["used_memory"]

    for name, (route, start) in sites.items():
        with served(route) as (origin,):
            before = used()
            cost = measure(crawl_command(folder / name, origin + start, REDIS_URL=server.url, **HARVEST))
        seconds, memory = (after - earlier for after, earlier in zip(used(), before, strict=True))
        summary = Run(folder / name / "output").summary
        pages, images = sum(summary["previews"].values()), sum(summary["images"].values())
        records = sum(path.stat().st_size for path in (folder / name).glob("output/*.jsonl"))
        totals = images, 1000 * cost.cpu, 1000 * seconds, memory / 1000, records / 1000
        rows.append((name, pages, *(total / pages for total in totals)))
    header = "site", "pages", "images", "worker CPU ms", "Redis CPU ms", "Redis kB", "records kB"
    print_table("A shared crawl, for each page", header, rows)


def survival(folder, server):
    with served(folder_route(SITES["python-skimage-doc"])) as (origin,):
        seed = origin + "/index.html"
        alone = crawl(folder / "alone", seed, **HARVEST)
        shared = {"REDIS_URL": server.url, "IMGSPIDER_LEASE_SECONDS": 5, **HARVEST}
        victim, *others = (start_crawl(folder / name, seed, **shared) for name in "abc")
        written = folder / "a/output/previews.jsonl"
        wait_for(lambda: written.exists() and written.stat().st_size)
        victim.kill(), server.kill(), server.start()
        for worker in others:
            errors = worker.communicate()[1]
            assert worker.returncode == 0, errors
    rows, covered = [], []
    for name, runs in {"alone": [alone], "three": [Run(folder / name / "output") for name in "abc"]}.items():
        pages = {record["id"] for run in runs for record in run.previews}
        images = {record["id"] for run in runs for record in run.images}
        covered.append((pages, images))
        command("export", *(run.output for run in runs), "--format", "imagefolder", "--to", folder / f"of-{name}")
        exported = len((folder / f"of-{name}/metadata.jsonl").read_bytes().splitlines())
        rows.append((name, len(pages), len(images), exported))
    print_table("One process, and three workers with faults", ("", "pages", "image URLs", "pictures exported"), rows)
    assert covered[0] == covered[1]


if __name__ == "__main__":
    with scratch() as folder:
        server = Redis("redis-server", folder)
        try:
            costs(folder, server)
            survival(folder, server)
        finally:
            server.kill()
