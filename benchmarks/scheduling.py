"""Distinct good images found within a page budget, for each order, through the real command.

python -m benchmarks.scheduling [NAME=FOLDER ...]     further sites, each a folder with an index.html
"""

import statistics
import sys
import tempfile
from collections import Counter
from itertools import accumulate
from pathlib import Path

from benchmarks import generated_sites
from benchmarks.measure import SITES, folder_route, measure, print_table, read_lines, scratch, served
from tests.support.runs import ROOT, crawl_command

ORDERS = ("breadth", "depth", "deep", "yield")
ROUNDS = 3  # pages are fetched side by side, so no two crawls are quite the same


def crawl(folder, seed, **arguments):
    output = Path(tempfile.mkdtemp(dir=folder))
    measure(crawl_command(output, seed, depth=20, render="never", AUTOTHROTTLE_ENABLED=False, **arguments))
    return read_lines(output / "output/previews.jsonl"), read_lines(output / "output/images.jsonl")


def curve(previews, images):
    """Good images so far, after each page."""
    good = Counter(
        record["page_url"]
        for record in images
        if record["status"] == "ok" and not record["duplicate_of"]
        if (sides := sorted((record["width"], record["height"])))[0] >= 200 and sides[1] <= 2 * sides[0]
    )
    return list(accumulate(good.pop(record["final_url"], 0) for record in previews))


def study(folder, route, start):
    """The site's size, and each order's median curve over its first quarter."""
    with served(route) as (origin,):
        size = sum(record["status"] == "ok" for record in crawl(folder, origin + start, images="none")[0])
        curves = {}
        for order in ORDERS:
            runs = [
                curve(*crawl(folder, origin + start, order=order, max_pages=size // 4))
                for _ in range(ROUNDS if order == "yield" else 1)
            ]
            curves[order] = [statistics.median_low(points) for points in zip(*runs, strict=True)]
    return size, curves


def report(title, studies):
    """Where breadth-first finds nothing there is no ratio, and the site is left out of the mean."""
    rows, ratios = [], {10: [], 25: []}
    for name, (size, curves) in studies.items():
        for percent in ratios:
            found = [curves[order][size * percent // 100 - 1] for order in ORDERS]
            ratios[percent] += [found[-1] / found[0]] if found[0] else []
            rows.append((name, f"{size * percent // 100} of {size}", *found, ratios[percent][-1] if found[0] else "–"))
    print_table(title, ("site", "pages", *ORDERS, "yield ÷ breadth"), rows)
    for percent, each in ratios.items():
        if each and min(each) > 0:
            print(f"\nAt {percent}%: geometric mean {statistics.geometric_mean(each):.2f}, least {min(each):.2f}")


def plot(studies, file):
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(rows := -(-len(studies) // 3), 3, figsize=(11, 3 * rows), layout="constrained")
    for panel, (name, (size, curves)) in zip(axes.flat, studies.items(), strict=False):
        for order, points in curves.items():
            panel.plot(
                [100 * (at + 1) / size for at in range(len(points))],
                points,
                label=order,
                linewidth=2.4 if order == "yield" else 1.3,
            )
        panel.set(title=name, xlabel="% of the site's pages", ylabel="good images")
    for panel in axes.flat[len(studies) :]:
        panel.set_axis_off()
    axes.flat[0].legend()
    figure.savefig(file, dpi=80)


def main(*more):
    sites = SITES | {name: Path(root) for name, _, root in (each.partition("=") for each in more)}
    with scratch() as folder:
        real = {name: study(folder, folder_route(root), "/index.html") for name, root in sites.items()}
        report("Real sites", real)
        makers = generated_sites.gallery, generated_sites.shop, generated_sites.blog
        made = {
            f"generated {make.__name__}": study(folder, generated_sites.generated_route(make), "/") for make in makers
        }
        report("Generated sites", made)
    plot(real | made, ROOT / "docs" / "scheduling.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
