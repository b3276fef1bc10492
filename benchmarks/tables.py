"""A table of image URLs: every row accounted for, beside img2dataset, and at millions of rows.

python -m benchmarks.tables [accounted | large | small | slow | flat | memory] [--pictures=FOLDER]

With a folder of real JPEGs, the small pictures are made from those.
"""

import io
import json
import random
import sys
import tarfile
import time
from collections import Counter

import duckdb
import pyarrow.parquet
from PIL import Image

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
from benchmarks.web_pictures import write_pictures
from tests.support.pictures import photo
from tests.support.runs import crawl_command

IMGSPIDER = sys.executable, "-m", "imgspider"
THUMBNAILS_ONLY = {"IMAGES_THUMBS": '{"small": [256, 256]}', "IMGSPIDER_KEEP_ORIGINALS": False}
REAL = next((each.partition("=")[2] for each in sys.argv if each.startswith("--pictures=")), None)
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
    (site := folder / "site").mkdir()
    for number in range(1500):
        (site / f"{number}.jpg").write_bytes(photo(number, (1600, 1067), grain=40, quality=85))
    beside_img2dataset("photographs of 1,600 px", site, hosts=6)


def small(folder):
    beside_img2dataset("pictures of 300 to 1,280 px", write_pictures(folder / "site", 3000, (300, 1280), REAL), 200)


def slow(folder):
    site = write_pictures(folder / "site", 3000, (300, 1280), REAL)
    best = "--processes_count=2", "--thread_count=64", "--number_sample_per_shard=1500"
    beside_img2dataset("such pictures, each 100 ms late", site, 200, 0.1, best)


def flat(folder):
    def route(request):
        name = request.path[1:].removesuffix(".jpg")
        if not name.isdigit():
            return request.reply(status=404)
        noise = Image.frombytes("RGB", (8, 6), random.Random(name).randbytes(144))
        noise.resize((120, 90), Image.Resampling.BICUBIC).save(out := io.BytesIO(), "JPEG")
        return request.reply(out.getvalue(), "image/jpeg")

    rows = []
    with served(route, hosts=200) as origins:
        for count in (20_000, 200_000):
            listed = write_list(folder / f"{count}.parquet", origins, count)
            cost = measure(crawl_command(folder / str(count), urls_file=listed, **THUMBNAILS_ONLY, **ALLOWED))
            assert (folder / str(count) / "output/images.jsonl").read_bytes().count(b'"status":"ok"') == count
            rows.append((count, cost.cpu * 1000 / count, round(cost.megabytes)))
    print_table("Tiny pictures, start-up included", ("rows", "CPU ms a row", "peak MB"), rows)


def shard_contents(folder):
    extensions = Counter()
    for path in folder.rglob("*.tar"):
        with tarfile.open(path) as shard:
            extensions.update(name.rpartition(".")[2] for name in shard.getnames())
    return extensions


def beside_img2dataset(title, site, hosts, delay=0, peer_options=()):
    """Both end with WebDataset shards of 256 px pictures, and keep no originals."""
    folder, count, files = site.parent, len(list(site.iterdir())), folder_route(site)
    with served(lambda request: (time.sleep(delay), files(request)), hosts) as origins:

        def ours(listed, to):
            crawl = measure(crawl_command(to, urls_file=listed, **THUMBNAILS_ONLY, **ALLOWED))
            return crawl, measure(
                [*IMGSPIDER, "export", to / "output", "--format=webdataset", "--resize=256", "--to", to / "set"]
            )

        def theirs(listed, to):
            options = "--input_format=parquet", "--caption_col=caption", "--output_format=webdataset"
            return [measure_img2dataset(listed, to, *options, *peer_options)]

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
        f"A list of {count:,} {title}",
        {"crawl, with 256 px thumbnails": crawl, "crawl and export": both, "img2dataset": other},
    )


def memory(folder):
    rows = duckdb.sql(
        "SELECT 'https://site' || range % 50000 || '.example/' || md5(range::TEXT) AS url, "
        "'caption ' || range AS caption FROM range(10000000)"
    )
    pyarrow.parquet.write_table(rows.to_arrow_table(), folder / "list.parquet")  # in groups of a million
    script = (
        f"import imgspider.seeds.lists as s; assert sum(1 for _ in s.UrlList('{folder}/list.parquet').rows()) == 10**7"
    )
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
    named = [each for each in sys.argv[1:] if not each.startswith("--")]
    for task in (accounted, large, small, slow, flat, memory):
        if task.__name__ in named or not named:
            with scratch() as temporary:
                task(temporary)
