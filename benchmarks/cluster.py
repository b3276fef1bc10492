"""`imgspider cluster` on a head and two nodes, with a node and then the driver killed; and its speed. Use a namespace.

python -m benchmarks.cluster [faults | nights | speed [LINKS] | driver_memory]
"""

import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

from benchmarks.measure import measure, print_table, read_lines, scratch, served
from benchmarks.static_site import articles
from tests.support.pictures import PROSE, images, links, page, photo
from tests.support.runs import ENVIRONMENT, ROOT, crawl_command, is_listening, wait_for
from tests.support.web import Web

ALLOWED = {"IMGSPIDER_ALLOW_NETWORKS": "127.0.0.0/24"}
RAY = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "1"}
DIES = """
import os, pathlib

class Dies:
    def process_request(self, request):
        if "//127.0.0.3:" in request.url and pathlib.Path(__file__).with_name("broken").exists():
            os._exit(9)
"""


def cluster_command(address, folder, urls, **given):
    options = crawl_command(folder, urls, **given)[5:]
    return [sys.executable, "-m", "imgspider", "cluster", "--address", address, *options]


def node(stack, *options):
    command = [Path(sys.executable).with_name("ray"), "start", "--block", "--node-ip-address=127.0.0.1"]
    command += ["--object-store-memory=100000000", *options]
    process = subprocess.Popen(
        command, env=ENVIRONMENT | RAY, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    )
    stack.callback(kill, process)
    return process


def kill(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def records(output):
    found = (
        record
        for name in ("previews", "images")
        for file in output.rglob(f"{name}.jsonl")
        for record in read_lines(file)
    )
    return sorted((each["id"], each["status"], each.get("title"), each.get("sha256")) for each in found)


def faults(folder):
    with ExitStack() as stack:
        cdn, running, most = stack.enter_context(Web()), [], [0]

        def picture(request):
            running.append(1), most.append(len(running)), time.sleep(0.05), running.pop()
            request.reply(photo(request.path, (120, 90)), status=200 if ".jpg" in request.path else 404)

        def route(request):
            request.reply(page(request.path, images(f"{cdn.origin}{request.path}.jpg", f"{cdn.origin}/shared.jpg")))

        cdn.fallback = picture
        origins = stack.enter_context(served(route, hosts=25))[1:]
        urls = [f"{origin}/{at}-{number}" for at, origin in enumerate(origins) for number in range(25)]
        given = ALLOWED | {"CONCURRENT_REQUESTS_PER_DOMAIN": 3}
        measure(crawl_command(folder / "one", urls, **given))
        node(stack, "--head", "--port=6390", "--num-cpus=0", "--include-dashboard=false")
        wait_for(lambda: is_listening(6390))
        for _ in range(2):
            time.sleep(4)  # nodes that start together on one machine choose the same socket names
            doomed = node(stack, "--address=127.0.0.1:6390", "--num-cpus=1")
        command = cluster_command("127.0.0.1:6390", folder / "ray", urls, IMGSPIDER_PART_ROWS=75, **given)
        cdn.requests.clear()
        with subprocess.Popen(command, env=ENVIRONMENT | RAY) as driver:
            wait_for(lambda: len(cdn.requests) > 120, 120)
            kill(doomed)
            wait_for(lambda: len(list(folder.glob("ray/output/_work/committed/*"))) >= 3, 120)
            driver.kill()
        subprocess.run(command, env=ENVIRONMENT | RAY, check=True)
    one, many = records(folder / "one/output"), records(folder / "ray/output")
    header = "records", "equal to one process's", "most requests at once to the shared host, of 3"
    print_table("A node killed, then the driver", header, [(len(many), one == many, max(most))])


def nights(folder):
    """A harvest whose part for one site always dies, the same command once that is mended, and a second night."""
    (folder / "dies.py").write_text(DIES)
    (broken := folder / "broken").touch()

    def route(request):
        if request.path.endswith(".jpg"):
            return request.reply(photo(request.headers["Host"] + request.path, (120, 90)), "image/jpeg")
        if not (number := request.path[1:]).isdigit():
            return request.reply(status=404)
        return request.reply(page(number, images(f"/{number}.jpg") + links(f"/{(int(number) + 1) % 5}")))

    def night(name, **more):
        command = cluster_command("local", folder / name, seeds, IMGSPIDER_STATE=folder / "state", **given, **more)
        environment = ENVIRONMENT | {"PYTHONPATH": f"{folder}:{ROOT}"}
        done = subprocess.run(command, env=environment, stderr=subprocess.PIPE, text=True)
        found = records(folder / name / "output")
        statuses = dict(Counter(status for _, status, *_ in found))
        return done.returncode, done.stderr.count("failed each time"), statuses, found == records(folder / "one/output")

    with served(route, hosts=4) as origins:
        seeds, given = [f"{origin}/0" for origin in origins], ALLOWED | {"depth": 9}
        measure(crawl_command(folder / "one", seeds, **given))
        given["DOWNLOADER_MIDDLEWARES"] = '{"dies.Dies": 1}'
        rows = [("a part always dies", *night("first"))]
        broken.unlink()
        rows.append(("the same command, mended", *night("first")))
        rows.append(("the next night, asked for other parts", *night("second", IMGSPIDER_PART_ROWS=4)))
    print_table(
        "A harvest of 40 records", ("", "exit status", "parts named", "records", "equal to one process's"), rows
    )


def speed(folder, count="20000"):
    html = page(body=PROSE * 20, og_image="lead.jpg")
    with articles(folder, html, photo(1, (300, 200)), hosts=50) as origins:
        urls = [f"{origins[number % 50]}/{number}/" for number in range(int(count))]
        one = measure(crawl_command(folder / "one", urls, images="best", **ALLOWED))
        many = measure(cluster_command("local", folder / "ray", urls, images="best", **ALLOWED))
    print_table(
        f"{count} links",
        ("one process, s", "its CPU ms a link", "cores that it used", "cluster, s", "ratio"),
        [(one.wall, one.cpu * 1000 / len(urls), one.cpu / one.wall, many.wall, one.wall / many.wall)],
    )


def driver_memory(folder):
    """Until the list is split and the first part is being crawled. Nothing listens at these addresses."""
    rows = []
    for count in (100_000, 1_000_000):
        urls = [f"http://127.0.0.{number % 200 + 3}:9/{number}" for number in range(count)]
        with subprocess.Popen(
            cluster_command("local", folder / str(count), urls, **ALLOWED), env=ENVIRONMENT
        ) as driver:
            wait_for((folder / str(count) / "output/_work/plan.json").exists, 200), time.sleep(2)
            peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{driver.pid}/status").read_text())
            driver.send_signal(signal.SIGINT)
        rows.append((count, int(peak[1]) // 1024))
    print_table("The driver", ("rows", "peak MB"), rows)


if __name__ == "__main__":
    for task in (faults, nights, speed, driver_memory):
        if sys.argv[1:2] in ([], [task.__name__]):
            with scratch() as temporary:
                task(temporary, *sys.argv[2:])
