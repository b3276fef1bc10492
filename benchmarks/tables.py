"""A table of image URLs: every row accounted for, beside img2dataset, and at millions of rows.

python -m benchmarks.tables [accounted | large | small | memory]
"""

import json
import random
import sys
import tarfile
from collections import Counter

import duckdb
import pyarrow.parquet

from benchmarks.measure import (
    Cost,
    folder_route,
    measure,
    median,
    print_costs,
    print_table,
    read_lines,
    scratch,
    served,
)
from benchmarks.peer_img2dataset import measure_img2dataset
from tests.support.pictures import photo
from tests.support.runs import crawl_command

IMGSPIDER = sys.executable, "-m", "imgspider"
ALLOWED = {"IMGSPIDER_ALLOW_NETWORKS": "127.0.0.0/24"}


def write_list(file, origins, count):
    rows = [{"url": f"{origins[at * len(origins) // count]}/{at}.jpg", "caption": f"row {at}"} for at in range(count)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return file


def accounted(folder, count=20_000):
    def route(request):
        name = request.path[1:].removesuffix(".jpg")
        if not name.isdigit() or (int(name) % 10 == 0 and not (folder / "mended").exists()):
            return request.reply(status=500 if name.isdigit() else 404)
        return request.reply(photo(name, (120 + 20 * (int(name) % 4), 90)), "image/jpeg")

    with served(route, hosts=200) as origins:
        listed = write_list(folder / "list.parquet", origins, count)
        cost = measure(crawl_command(folder / "1", urls_file=listed, RETRY_TIMES=0, **ALLOWED))
        (folder / "mended").touch()
        measure(crawl_command(folder / "2", retry=folder / "1/output", **ALLOWED))
    outputs = [folder / name / "output" for name in "12"]
    measure([*IMGSPIDER, "export", *outputs, "--format=parquet", "--where=width > 120", "--to", folder / "set.parquet"])
    rows = pyarrow.parquet.read_table(folder / "set.parquet", columns=["url", "text"]).to_pylist()
    right = sum(row["url"].endswith(f"/{row['text'].split()[1]}.jpg") for row in rows)
    records = [len(read_lines(each / "previews.jsonl")) for each in outputs]
    header = "rows", "records", "retried", "should be exported", "exported", "with their caption", "CPU ms a row"
    print_table(
        "A list with failures", header, [(count, *records, count * 3 // 4, len(rows), right, cost.cpu * 1000 / count)]
    )


def large(folder):
    beside_img2dataset(folder, 600, (1600, 1067), grain=40, hosts=6)


def small(folder):
    beside_img2dataset(folder, 20_000, (640, 480), grain=20, hosts=200)


def shard_contents(folder):
    extensions = Counter()
    for path in folder.rglob("*.tar"):
        with tarfile.open(path) as shard:
            extensions.update(name.rpartition(".")[2] for name in shard.getnames())
    return extensions


def beside_img2dataset(folder, count, size, grain, hosts):
    """Both end with WebDataset shards of 256 px pictures, and keep no originals."""
    (site := folder / "site").mkdir()
    for number in range(count):
        (site / f"{number}.jpg").write_bytes(photo(number, size, grain=grain, quality=85))

    with served(folder_route(site), hosts) as origins:

        def ours(listed, to):
            settings = {"IMAGES_THUMBS": '{"small": [256, 256]}', "IMGSPIDER_KEEP_ORIGINALS": False}
            crawl = measure(crawl_command(to, urls_file=listed, **settings, **ALLOWED))
            return crawl, measure(
                [*IMGSPIDER, "export", to / "output", "--format=webdataset", "--resize=256", "--to", to / "set"]
            )

        def theirs(listed, to):
            options = "--input_format=parquet", "--caption_col=caption", "--output_format=webdataset"
            return [measure_img2dataset(listed, to, *options)]

        def checked(run, number, rows):
            costs = run(
                write_list(folder / f"{rows}.parquet", origins, rows), to := folder / f"{run.__name__}{number}-{rows}"
            )
            assert shard_contents(to) == {"jpg": rows, "txt": rows, "json": rows}
            return costs

        def each(run, number):
            few, many = (checked(run, number, rows) for rows in (6, count))
            return [
                Cost((b.cpu - a.cpu) / (count - 6), (b.wall - a.wall) / (count - 6), b.megabytes)
                for a, b in zip(few, many, strict=True)
            ]

        rounds = [(*each(ours, number), *each(theirs, number)) for number in range(3)]
    crawl, export, other = map(median, zip(*rounds, strict=True))
    both = Cost(crawl.cpu + export.cpu, crawl.wall + export.wall, max(crawl.megabytes, export.megabytes))
    print_costs(
        f"A list of {count:,} photographs of {size[0]}×{size[1]}",
        {"crawl, with 256 px thumbnails": crawl, "crawl and export": both, "img2dataset": other},
    )


def memory(folder):
    rows = duckdb.sql(
        "SELECT 'https://site' || range % 50000 || '.example/' || md5(range::TEXT) AS url, "
        "'caption ' || range AS caption FROM range(10000000)"
    )
    pyarrow.parquet.write_table(rows.to_arrow_table(), folder / "list.parquet")  # in groups of a million
    script = f"import imgspider.spiders.preview as s; assert sum(1 for _ in s.UrlList('{folder}/list.parquet').rows()) == 10**7"
    reading = measure([sys.executable, "-c", script])
    with served(lambda request: request.reply(photo(1, (90, 60), quality=20), "image/jpeg")) as (origin,):
        measure(crawl_command(folder, origin + "/a.jpg", ROBOTSTXT_OBEY=False))
    (record,), rng = read_lines(file := folder / "output/images.jsonl"), random.Random(1)
    with file.open("w") as lines:
        for number in range(1_000_000):
            changes = {name: rng.randbytes(size).hex() for name, size in (("id", 16), ("sha256", 32), ("phash", 8))}
            print(json.dumps(record | changes | {"input": {"caption": f"row {number}"}}), file=lines)
    export = measure([*IMGSPIDER, "export", folder / "output", "--format=parquet", "--to", folder / "set.parquet"])
    rows = [
        (name, round(cost.wall), round(cost.megabytes))
        for name, cost in (("read 10 million rows", reading), ("export a million records", export))
    ]
    print_table("Memory", ("", "seconds", "peak MB"), rows)


if __name__ == "__main__":
    for task in (accounted, large, small, memory):
        if task.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with scratch() as temporary:
                task(temporary)
