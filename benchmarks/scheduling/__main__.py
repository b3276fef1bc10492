"""`yield` against breadth-first, each site judged with the tuning that did best on all the others.

python -m benchmarks.scheduling [FOLDER [live]]     FOLDER keeps sites and recordings; `live` also runs the real command
"""

import json
import random
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean

from benchmarks.measure import print_table, scratch
from benchmarks.scheduling import recording
from benchmarks.scheduling.replay import replay
from imgspider.scheduling.learner import Learner, Tuning

SHARES = (0.03, 0.1, 0.25)
CHOICES = ((1.5, 3, 5), (1, 2, 3), (1, 2, 4), (0.2, 0.6, 1.2), (0.1, 0.4, 0.8), (0, 0.5, 1, 2))


def recorded(folder, name):
    if not (file := folder / f"{name}.json").exists():
        with recording.site(folder, name) as seed:
            file.write_text(json.dumps(recording.record(seed)))
    return json.loads(file.read_text())


def found(site, order):
    budgets = [max(3, int(share * len(site["pages"]))) for share in SHARES]
    curve = replay(site, order, budgets[-1])
    return [curve[:budget][-1] for budget in budgets]


def ratio(ours, theirs):
    """One is added to both, so that a site where breadth-first finds nothing still counts."""
    return (ours + 1) / (theirs + 1)


def study(site, tunings):
    return found(site, None), [found(site, Learner(tuning)) for tuning in tunings]


def merit(studies, number):
    """Falling behind counts three times."""
    ratios = [ratio(*pair) for breadth, ours in studies for pair in zip(ours[number], breadth, strict=True)]
    return geometric_mean(each if each >= 1 else each**3 for each in ratios)


def live(folder, name, budget):
    with recording.site(folder, name) as seed:
        runs = (recording.crawl(seed, order=order, max_pages=budget)[1] for order in ("breadth", "yield"))
        return [len({each for each, good in recording.pictures_by_url(run).values() if good}) for run in runs]


def main(keep=None, is_live=False):
    rng = random.Random(1)
    tunings = [Tuning(*map(rng.choice, CHOICES)) for _ in range(60)]
    kinds = {name: kind for kind, names in recording.KINDS.items() for name in names}
    with scratch() as temporary, ProcessPoolExecutor() as pool:
        folder = Path(keep or temporary)
        sites = {name: recorded(folder, name) for name in kinds}
        studies = dict(zip(sites, pool.map(study, sites.values(), [tunings] * len(sites)), strict=True))
        rows = []
        for name, (breadth, ours) in studies.items():
            others = [each for other, each in studies.items() if other != name]
            best = ours[max(range(len(tunings)), key=lambda number: merit(others, number))]
            rows.append((name, kinds[name], len(sites[name]["pages"]), breadth[1], best[1], *map(ratio, best, breadth)))
        # A ratio to nothing says little, and a generated site says what its author expected.
        real = [row for row in rows if row[3] and row[0] != "shop" and not row[0].startswith("generated ")]
        rows.append(("real sites", *[""] * 4, *(geometric_mean(row[at] for row in real) for at in (5, 6, 7))))
        header = "site", "kind", "pages", "breadth at 10%", "yield at 10%", *(f"ratio at {each:.0%}" for each in SHARES)
        print_table("Each site left out", header, rows)
        print("\nBest on all:", tunings[max(range(len(tunings)), key=lambda number: merit(studies.values(), number))])
        if is_live:
            counts = {name: live(folder, name, len(site["pages"]) // 10) for name, site in sites.items()}
            rows = [(name, breadth, ours, ratio(ours, breadth)) for name, (breadth, ours) in counts.items()]
            rows.append(("geometric mean", "", "", geometric_mean(row[3] for row in rows)))
            print_table("The real command, as shipped, at 10%", ("site", "breadth", "yield", "ratio"), rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
