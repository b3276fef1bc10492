"""Whether a replay gives what the live crawl gave, and what reading an archive costs.

python -m benchmarks.archives replays PICTURES [FOLDER [NAME...]]     FOLDER keeps the built sites
python -m benchmarks.archives speed CORPUS
"""

import gzip
import shutil
import sys
from pathlib import Path

from benchmarks.galleries.sites import SITES, built
from benchmarks.measure import measure, print_table, read_lines, scratch
from tests.support.archives import capture
from tests.support.results import differences, result_of
from tests.support.runs import crawl_command
from tests.support.web import Web

HERE = Path(__file__).parent
ONE_CORE = ["taskset", "--cpu-list", "0"]
PEER = [HERE / ".peers/trafilatura/bin/python", HERE / "peers/with_fastwarc.py"]


def replays(pictures, keep=None, *names):
    rows = []
    with scratch() as folder:
        for name in names or SITES:
            runs, given = folder / f"{name}-runs", {"depth": 4, "AUTOTHROTTLE_ENABLED": False}
            with built(Path(keep or folder), name, Path(pictures)) as (_, route, start), Web() as web:
                web.fallback = route
                live = measure(crawl_command(runs / "live", web.origin + start, record=runs / "warc", **given))
            again = measure(crawl_command(runs / "again", web.origin + start, archive=runs / "warc", **given))
            first, second = (result_of(runs / each / "output") for each in ("live", "again"))
            for each in (found := differences(first, second)).items():
                print(*each, file=sys.stderr)
            rows.append((name, len(first), len(found), live.wall, again.wall))
            shutil.rmtree(runs)
    print_table("Replays", ("site", "records and exported files", "that differ", "live, s", "replay, s"), rows)


def _common_crawl(path, corpus, cases, copies):
    """Pages without their pictures. Each copy is on hosts of its own."""
    with path.open("wb") as file:
        for copy in range(copies):
            for case in cases:
                url = case["url"].replace("://", f"://copy{copy}.", 1)
                file.write(capture(url, gzip.decompress((corpus / case["file"]).read_bytes()), case["content_type"]))
    return path


def speed(corpus):
    cases, rows, memory = read_lines((corpus := Path(corpus)) / "cases.jsonl"), [], []
    with scratch() as folder:
        small, large = (_common_crawl(folder / f"{copies}.warc.gz", corpus, cases, copies) for copies in (1, 10))
        for work, given in (("cards", {"images": "none"}), ("documents", {"documents": True})):
            ours = [
                measure([*ONE_CORE, *crawl_command(folder / f"{work}-{file.name}", archive=file, **given)])
                for file in (small, large)
            ]
            theirs = [measure([*ONE_CORE, *PEER, work, small, count]) for count in (1, len(cases))]
            pages = 9 * len(cases) / (ours[1].wall - ours[0].wall), (len(cases) - 1) / (theirs[1].wall - theirs[0].wall)
            rows.append((work, *map(round, pages)))
            memory.append((work, *(round(each.megabytes) for each in ours)))
        sizes = [f"{round(file.stat().st_size / 1e6)} MB" for file in (small, large)]
        (whole := folder / "whole.warc.gz").write_bytes(large.read_bytes() * (10**9 // large.stat().st_size + 1))
        skipping = measure([*ONE_CORE, *crawl_command(folder / "skipped", archive=whole, allow="copy0.www.bbc")])
    print_table("Pages a second on one core", ("work", "imgspider", "FastWARC with trafilatura"), rows)
    print_table("Peak megabytes", ("work", *sizes), memory)
    print(f"\nPassing over a gigabyte takes {skipping.wall:.0f} s and {skipping.megabytes:.0f} MB.")


if __name__ == "__main__":
    {"replays": replays, "speed": speed}[sys.argv[1]](*sys.argv[2:])
