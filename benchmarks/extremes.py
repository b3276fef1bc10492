"""Inputs at the far end of what users bring. Use a namespace, since the report is opened in Chromium."""

import json
import re
import shutil
import sys
import time

from PIL import ImageDraw

from benchmarks.measure import measure, print_table, read_lines, scratch
from tests.support import files
from tests.support.browser import open_tab
from tests.support.pictures import encode, photo, scene
from tests.support.runs import crawl_command
from tests.support.web import Web

IMGSPIDER = sys.executable, "-m", "imgspider"


def videos(folder, web):
    for index_first in (True, False):
        data = memoryview(files.video(index_first, seconds=18_000, size=(320, 180)))

        def route(request, data=data):
            asked = re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers["Range"] or "")
            part = data[int(asked[1]) : int(asked[2]) + 1] if asked else data
            where = asked and f"bytes {asked[1]}-{int(asked[1]) + len(part) - 1}/{len(data)}"
            request.start(206 if asked else 200, {"Content-Length": len(part), "Content-Range": where})
            for start in range(0, len(part), 1 << 16):
                request.write(part[start : start + (1 << 16)])

        measure(crawl_command(to := folder / str(index_first), web.on("/film.mp4", route), images="best"))
        assert read_lines(to / "output/previews.jsonl")[0]["thumbnail_path"]
        taken = json.loads((to / "output/summary.json").read_text())["bytes_downloaded"]
        yield (
            f"A frame of a {len(data) / 1e6:.0f} MB video, index {'first' if index_first else 'last'}",
            f"{taken / 1e6:.1f} MB",
        )


def bad_lists(folder, web):
    start_up = measure(crawl_command(folder / "one", ["no link"])).wall
    for name, lines in (("invalid", [f"no link {n}" for n in range(20_000)]), ("repeated", [web.origin] * 20_000)):
        yield (
            f"20,000 {name} lines, past start-up",
            f"{measure(crawl_command(folder / name, lines)).wall - start_up:.1f} s",
        )


def similar_pictures(folder, web):
    def alike(number):
        ImageDraw.Draw(picture := scene(1)).rectangle(
            (x := number % 20 * 30, y := number // 20 * 25, x + 24, y + 20), "white"
        )
        return encode(picture, "JPEG")

    for name, make in (("similar", alike), ("unlike", photo)):
        for half in (0, 1):  # two runs, which have not compared their pictures
            urls = [web.image(f"/{name}{n}", make(n)) for n in range(half, 300, 2)]
            measure(crawl_command(folder / name / str(half), urls))
        cost = measure([*IMGSPIDER, "export", folder / name, "--format=imagefolder", "--to", folder / f"{name}-set"])
        yield f"An export of 300 {name} pictures", f"{cost.wall:.1f} s"


def many_records(folder, web):
    measure(crawl_command(folder, web.image("/a.jpg", photo(1, (90, 60), quality=20))))
    (record,) = read_lines(file := folder / "output/images.jsonl")

    def write(count):
        changes = ({"id": f"{n:032x}", "sha256": f"{n:064x}", "alt": f"boat {n}."} for n in range(count))
        file.write_text("".join(json.dumps(record | each) + "\n" for each in changes))

    write(200_000)
    yield "A report of 200,000 records: writing it", f"{measure([*IMGSPIDER, 'report', file.parent]).wall:.1f} s"
    with open_tab(shutil.which("chromium")) as tab:
        start = time.perf_counter()
        tab.goto((file.parent / "report.html").as_uri())
        tab.get_by_role("button", name="Kept images").click()
        yield "opening it", f"{(opened := time.perf_counter()) - start:.1f} s"
        tab.get_by_label("Filter").fill("boat 199999.")
        tab.locator("#rows li").get_by_text("boat 199999.").wait_for()
        yield "filtering it", f"{time.perf_counter() - opened:.1f} s"
    write(30_000)
    with file.open("a") as lines:
        print(json.dumps(record | {"license": "CC0"}), file=lines)
    measure([*IMGSPIDER, "export", file.parent, "--format=imagefolder", "--to", folder / "set"])
    load = f"import datasets; assert datasets.load_dataset('imagefolder', data_dir='{folder}/set')['train'].num_rows == 30_001"
    cost = measure([sys.executable, "-c", load], folder, {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "hf")})
    yield "`datasets` loads an imagefolder with 30,000 null licences and one other", f"{cost.wall:.0f} s"


if __name__ == "__main__":
    rows = []
    for task in (videos, bad_lists, similar_pictures, many_records):
        if task.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with scratch() as temporary, Web() as server:
                rows += task(temporary, server)
    print_table("Extremes", ("", "measured"), rows)
