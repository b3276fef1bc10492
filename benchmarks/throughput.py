"""A harvest of photographs, many slow hosts, and a cold start."""

import re
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import (
    each_apart_from_start_up,
    measure,
    median,
    print_costs,
    print_table,
    read_lines,
    scratch,
    served,
)
from benchmarks.peer_img2dataset import measure_img2dataset
from tests.support.pictures import PROSE, images, page, photo
from tests.support.runs import crawl_command

HERE = Path(__file__).parent
STOCK = [sys.executable, "-m", "scrapy", "runspider", HERE / "peers/stock_spider.py"]
PHOTOS, TO_A_PAGE = 600, 20


def harvest(folder, rounds):
    photos = [photo(number, (1600, 1067), grain=40, quality=85) for number in range(PHOTOS)]

    def route(request):
        numbers = [int(number) for number in re.findall(r"\d+", request.path)]
        if request.path.endswith(".jpg"):
            return request.reply(photos[numbers[0]], "image/jpeg")
        return request.reply(
            page(body=images(*(f"/{n}.jpg" for n in range(*numbers)))) if numbers else "",
            status=200 if numbers else 404,
        )

    def checked(count, pattern, run_in):
        cost = run_in(output := Path(tempfile.mkdtemp(dir=folder)))
        assert len(list(output.glob(pattern))) == count
        return cost

    with served(route) as (origin,):

        def pages(count):
            return [f"{origin}/{first}-{min(count, first + TO_A_PAGE)}" for first in range(0, count, TO_A_PAGE)]

        def ours(count):
            def run_in(output):
                command = crawl_command(output, pages(count), IMAGES_THUMBS='{"small": [256, 256]}')
                return measure(command, output, {"SCRAPY_SETTINGS_MODULE": "imgspider.settings"})

            return checked(count, "output/images/full/*/*", run_in)

        def stock(count):
            return checked(
                count,
                "thumbs/small/*",
                lambda output: measure(
                    [*STOCK, "-a", "urls=" + " ".join(pages(count)), "-s", f"IMAGES_STORE={output}"], output
                ),
            )

        def listed(count):
            (urls := folder / "urls.txt").write_text("".join(f"{origin}/{number}.jpg\n" for number in range(count)))
            return urls

        def floor(count):
            return checked(
                count,
                "*.jpg",
                lambda output: measure(
                    [sys.executable, HERE / "peers/floor.py", "harvest", listed(count), output], output
                ),
            )

        def img2dataset(count):
            return checked(count, "*/*.jpg", lambda output: measure_img2dataset(listed(count), output))

        costs = each_apart_from_start_up(
            {"imgspider": ours, "img2dataset": img2dataset, "stock ImagesPipeline": stock, "floor": floor},
            PHOTOS,
            rounds,
        )
    print_costs(f"Harvest of 1600 px photographs, {sum(map(len, photos)) // PHOTOS // 1000} kB each", costs)


def slow_hosts(folder, rounds):
    lead = photo("lead", (900, 600), grain=40)
    filler = "".join(f'<div class="item"><a href="/{number}">Story</a>{PROSE}</div>' for number in range(1800))

    def route(request):
        time.sleep(0.1)
        if request.path.endswith(".jpg"):
            return request.reply(lead + request.path.encode(), "image/jpeg")
        return request.reply(
            page(body=filler, og_image=request.path + ".jpg"), status=404 if "robots" in request.path else 200
        )

    with served(route, hosts=200) as origins:
        urls = [f"{origin}/{number}" for number in range(5) for origin in origins]

        def run(count):
            output = Path(tempfile.mkdtemp(dir=folder))
            cost = measure(crawl_command(output, urls[:count], images="best", IMGSPIDER_ALLOW_NETWORKS="127.0.0.0/24"))
            assert (
                sum(bool(record["thumbnail_path"]) for record in read_lines(output / "output/previews.jsonl")) == count
            )
            return cost

        costs = each_apart_from_start_up({"imgspider": run}, len(urls), rounds)
    print_costs("1,000 links on 200 hosts, each reply 100 ms late", costs)


def cold_start(folder, rounds):
    lead = photo("lead", (1200, 630))

    def route(request):
        return (
            request.reply(lead, "image/jpeg")
            if ".jpg" in request.path
            else request.reply(page(body=PROSE, og_image="/a.jpg"))
        )

    with served(route) as (origin,):
        runs = [
            (measure(crawl_command(folder, origin)), measure([*STOCK, "-a", f"urls={origin}"], cwd=folder))
            for _ in range(5 * rounds)
        ]
    ours, empty = map(median, zip(*runs, strict=True))
    rows = [
        (name, cost.cpu, cost.wall, round(cost.megabytes), cost.wall / empty.wall)
        for name, cost in (("imgspider", ours), ("empty Scrapy project", empty))
    ]
    print_table("One link, from a cold start", ("", "CPU s", "wall s", "peak MB", "wall ÷ empty"), rows)


def main(task, rounds="3"):
    with scratch() as folder:
        {"harvest": harvest, "slow-hosts": slow_hosts, "cold-start": cold_start}[task](folder, int(rounds))


if __name__ == "__main__":
    main(*sys.argv[1:])
