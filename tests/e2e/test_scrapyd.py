"""Deploy the checkout to a real scrapyd, and run jobs from the egg."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support import files
from tests.support.foreign_project import OUTCOMES, product_page, start_project
from tests.support.pictures import images, links, page, photo
from tests.support.runs import (
    ENVIRONMENT,
    ROOT,
    Run,
    command,
    copy_checkout,
    exported,
    free_port,
    is_listening,
    read_lines,
    read_records,
    run,
    wait_for,
)
from tests.support.sites import build_site

pytestmark = pytest.mark.slow

PROGRAMS = Path(sys.executable).parent


class Scrapyd:
    def __init__(self, folder, port):
        self.folder, self.origin = folder, f"http://127.0.0.1:{port}/"

    def call(self, name, of="imgspider", about=None, **form):
        data = urlencode({"project": of} | ({"job": about} if about else {}) | form, doseq=True)
        request = (f"{self.origin}{name}.json", data.encode()) if form else (f"{self.origin}{name}.json?{data}",)
        with build_opener(ProxyHandler({})).open(*request) as response:
            reply = json.load(response)
        assert reply["status"] == "ok", reply
        return reply

    def schedule(self, **arguments):
        return self.call("schedule", spider="preview", **arguments)["jobid"]

    def finished(self, job):
        wait_for(lambda: job in [each["id"] for each in self.call("listjobs")["finished"]])
        log = (self.folder / "logs" / "imgspider" / "preview" / f"{job}.log").read_text()
        assert "Traceback" not in log, log
        return Run(self.folder / "output" / job, stderr=log)


@pytest.fixture(scope="module")
def scrapyd(tmp_path_factory):
    folder, checkout, port = tmp_path_factory.mktemp("scrapyd"), tmp_path_factory.mktemp("checkout"), free_port()
    (folder / "scrapyd.conf").write_text(
        f"[scrapyd]\nhttp_port = {port}\nitems_dir = items\npoll_interval = 0.1\nmax_proc = 4\n"
    )
    copy_checkout(checkout)
    (checkout / "scrapy.cfg").write_text(
        (ROOT / "scrapy.cfg").read_text().replace("localhost:6800", f"127.0.0.1:{port}")
    )
    with (checkout / "imgspider" / "__init__.py").open("a") as package:
        package.write('__version__ = "99.0"\n')  # shows which copy runs
    environment = ENVIRONMENT | {"PYTHONPATH": ""}
    daemon = subprocess.Popen(
        [PROGRAMS / "scrapyd", "--pidfile=", "--logfile=scrapyd.log"], cwd=folder, env=environment
    )
    try:
        wait_for(lambda: is_listening(port))
        deployed = subprocess.run(
            [PROGRAMS / "scrapyd-deploy"], cwd=checkout, env=environment, capture_output=True, text=True
        )
        assert '"spiders": 1' in deployed.stdout, deployed
        shutil.rmtree(checkout)
        yield Scrapyd(folder, port)
    finally:
        daemon.terminate()
        daemon.wait()


def test_two_jobs_at_once_each_have_their_own_output(scrapyd, web, other_web, canary):
    pages, pictures = build_site(web, 12)
    drawing = other_web.put("/a.svg", files.svg('<circle r="150" fill="red"/>'))
    url = other_web.put("/", page(body=images(drawing, canary.origin + "/a.jpg")))
    jobs = scrapyd.schedule(url=pages[0], depth=5), scrapyd.schedule(url=url)
    site, single = map(scrapyd.finished, jobs)
    assert (len(site.previews), len(site.images)) == (len(pages), len(pictures))
    assert [(record["status"], record["reason"]) for record in single.images] == [
        ("ok", None),
        ("failed", "blocked_address"),
    ]
    assert canary.connections == 0 and web.requests[0].headers["User-Agent"].startswith("imgspider/99.0")
    assert len(read_records(scrapyd.folder / "items" / "imgspider" / "preview" / f"{jobs[1]}.jl")) == 3
    summary = site.summary
    assert (summary["crawl_id"], summary["finish_reason"], summary["reasons"]) == (
        jobs[0],
        "finished",
        {"http_error": 1},
    )
    assert summary["images"] == {"ok": 13, "rejected": 0, "duplicate": 12, "unchanged": 0, "failed": 1}
    assert summary["sites"][web.origin.removeprefix("http://")]["previews"] == {"ok": 12, "failed": 0}
    assert summary["bytes_downloaded"] > summary["bytes_stored"] > 0


def test_a_cancelled_job_logs_its_progress_and_leaves_whole_records(scrapyd, web):
    web.fallback = lambda request: request.reply(page(body=links(f"/{len(web.requests)}")))
    job = scrapyd.schedule(url=web.origin, depth=10**6, setting=["LOGSTATS_INTERVAL=0.2", "DOWNLOAD_DELAY=0.05"])
    wait_for(lambda: len(web.requests) > 20)
    scrapyd.call("cancel", job=job)
    run = scrapyd.finished(job)
    assert run.summary["finish_reason"] == "shutdown" and len(run.previews) == run.summary["previews"]["ok"] > 10
    assert "images kept" in run.stderr and "pages/s" in run.stderr


def test_five_nights_give_exactly_the_true_changes_though_one_has_an_outage(scrapyd, web):
    albums = {"/a": ["a1", "a2", "shared"], "/b": ["b1", "b2", "shared"], "/c": ["c1"]}
    web.fallback = lambda request: request.reply(
        photo(request.path), "image/jpeg", 200 if ".jpg" in request.path else 404
    )
    settings = [f"IMGSPIDER_STATE={scrapyd.folder}/state", f"IMAGES_STORE={scrapyd.folder}/images", "RETRY_TIMES=0"]
    outputs = []

    def night(down=(), status=0):
        web.put("/", page(body=links(*albums)))
        for path, names in albums.items():
            web.put(path, page(body=images(*(f"/{name}.jpg" for name in names))), status=500 if path in down else 200)
        outputs.append(scrapyd.finished(scrapyd.schedule(url=web.origin, depth=5, setting=settings)).output)
        said = command("changes", *outputs[-2:], "--check", status=status).stdout if len(outputs) > 1 else ""
        return {line["url"].rpartition("/")[2][:-4]: line["change"] for line in map(json.loads, said.splitlines())}

    night()
    albums["/a"] = ["a1", "a3"]
    web.image("/b1.jpg", photo("another"))
    assert night() == {"a2": "removed", "a3": "added", "b1": "replaced"}
    assert night(down=albums, status=1) == {}
    albums["/b"] = ["b1", "b2", "b3"]
    assert night() == {"shared": "removed", "b3": "added"}
    del albums["/c"]
    web.put("/robots.txt", "User-agent: *\nDisallow: /b2.jpg", "text/plain")
    assert night() == {"c1": "removed", "b2": "opted_out"}
    assert sorted(row["url"][-6:-4] for row in exported(*outputs)) == ["a1", "a3", "b1", "b3"]
    assert sum(bool(seen.sent) for seen in web.asked("/a1.jpg")) == 1


def test_a_project_with_the_add_on_gets_thumbnails(scrapyd, web, canary, tmp_path):
    project = start_project(tmp_path / "shop")
    (project / "scrapy.cfg").write_text(
        f"[settings]\ndefault = shop.settings\n[deploy]\nproject = shop\nurl = {scrapyd.origin}"
    )
    assert '"spiders": 1' in run([PROGRAMS / "scrapyd-deploy"], cwd=project).stdout
    job = scrapyd.call("schedule", project="shop", spider="shop", url=product_page(web, web, canary))["jobid"]
    wait_for(lambda: scrapyd.call("status", "shop", job)["currstate"] == "finished")
    product, preview = sorted(read_lines(scrapyd.folder / "items" / "shop" / "shop" / f"{job}.jl"), key=len)
    assert (scrapyd.folder / "output" / job / "images" / preview["thumbnail_path"]).exists()
    assert [image["reason"] or image["status"] for image in product["images"]] == OUTCOMES
