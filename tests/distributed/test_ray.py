"""One small run on Ray. `benchmarks/cluster.py` has several nodes, and kills them."""

import json
import sys
import threading
import time
from contextlib import ExitStack, suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgspider.distributed.ray.limiter import Limiter, Report
from imgspider.distributed.ray.partition import plan_parts, spill, split
from imgspider.distributed.ray.plan import _digest, stored_plan
from imgspider.distributed.ray.tasks import ClusterJob
from imgspider.storage.locations import Location
from tests.support.archives import JPEG, archive, capture, holds
from tests.support.namespace import ran_in_a_namespace
from tests.support.pictures import images, page, photo
from tests.support.results import differences, result_of
from tests.support.runs import command, crawl, read_lines, read_records, run, wait_for
from tests.support.web import Web

pytestmark = pytest.mark.slow


def test_the_records_are_those_of_one_process_and_a_shared_host_sees_one_limit(request, tmp_path):
    if ran_in_a_namespace(request):
        return
    with ExitStack() as stack:
        cdn, canary, *sites = (stack.enter_context(Web(f"127.0.0.{number}")) for number in (1, 2, 4, 5, 6))
        lock, overlaps, asked_alone = threading.Lock(), [], -1

        def picture(asked):
            overlaps.append(lock.locked())
            with lock:
                # The cluster's first request lasts until a second part has had the time to send its own.
                if len(overlaps) == asked_alone + 1:
                    with suppress(AssertionError):  # with one core, no second part starts
                        wait_for(lambda: sum(len(site.asked("/")) > 1 for site in sites) > 1, 10)
                    time.sleep(1)
                time.sleep(0.03)
            name, _, width = asked.path.removeprefix("/.well-").partition("-")
            asked.reply(photo(name, (int(width), int(width) * 5 // 8)) if width else b"", status=200 if width else 404)

        cdn.fallback = picture
        names = lambda at: ["/shared-640", f"/resized-{400 + 80 * at}", f"/own{at}-640"]  # noqa: E731
        urls = [
            site.put(
                "/",
                page(f"Site {at}", images(*(cdn.origin + name for name in names(at)), site.image("/same", photo(1)))),
            )
            for at, site in enumerate(sites)
        ] + [canary.origin, "no link"]
        urls[0] = urls[0].replace("//", "//me:hush@")
        settings = {"IMGSPIDER_ALLOW_NETWORKS": "127.0.0.1/32,127.0.0.4/30", "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
        alone = crawl(tmp_path, urls, **settings)
        cdn.requests.clear()
        asked_alone = len(overlaps)
        settings |= {
            "IMGSPIDER_PART_ROWS": 1,
            "DOWNLOAD_DELAY": 0.1,
            "IMGSPIDER_STATE": "state",
            "IMGSPIDER_OUTPUT": "out",
        }
        options = [part for name, value in settings.items() for part in ("-s", f"{name}={value}")]
        arguments = "cluster", "--address", "local", "-a", "urls_file=links.txt", *options
        command(*arguments, cwd=tmp_path)
        asked = len(cdn.requests)
        assert [bool(seen.headers["Authorization"]) for seen in sites[0].asked("/")] == [True, True]
        assert "finished already" in command(*arguments, cwd=tmp_path).stderr and len(cdn.requests) == asked
    previews, pictures = (
        [record for file in (tmp_path / "out").rglob(name) for record in read_records(file)]
        for name in ("previews.jsonl", "images.jsonl")
    )
    assert sorted((each["id"], each["title"] or each["reason"]) for each in previews) == sorted(
        (each["id"], each["title"] or each["reason"]) for each in alone.previews
    )
    assert sorted(each["id"] for each in pictures) == sorted(each["id"] for each in alone.images)
    assert sorted(each["width"] for each in pictures if each["status"] == "ok") == [560] + [640] * 5
    assert not any(overlaps) and canary.connections == 0
    assert min(later.at - earlier.at for earlier, later in pairwise(cdn.requests)) > 0.03
    assert json.loads((tmp_path / "out" / "summary.json").read_text())["images"]["ok"] == 6
    assert "6 pictures" in command("export", "out", "--format", "imagefolder", "--to", "set", cwd=tmp_path).stdout


def test_a_cluster_shares_archives_out_and_gives_the_records_of_one_process(request, tmp_path):
    if ran_in_a_namespace(request):
        return
    with Web() as cdn:
        live = cdn.image("/live.jpg", photo("live"))
        for at, site in enumerate(sites := [f"http://127.0.0.{number}:9" for number in (4, 5, 6)]):
            pages = capture(site, page(f"Site {at}", images("/saved.jpg", live)))
            archive(tmp_path / "saved" / f"{at}.warc.gz", pages, capture(f"{sites[at - 1]}/saved.jpg", photo(at), JPEG))
        alone = crawl(tmp_path / "alone", archive=tmp_path / "saved", missing="fetch")
        options = "-a", "archive=saved", "-a", "missing=fetch", "-a", "record=again", "-s", "IMGSPIDER_PART_ROWS=1"
        command("cluster", "--address", "local", *options, cwd=tmp_path)
    assert len(list((tmp_path / "output" / "parts").iterdir())) > 1
    assert [each["status"] for each in alone.images] == ["ok"] * 4
    assert not differences(result_of(tmp_path / "output"), result_of(alone.output))
    assert holds(tmp_path / "again", photo("live"))


def test_each_row_is_in_one_part_and_only_a_large_site_is_cut(tmp_path):
    urls = [f"https://{name}.site{number}.example/" for number in range(50) for name in "ab"]
    urls += [f"https://huge.example/{number}" for number in range(200)]
    given, logins = [urls[0].replace("//", "//me:hush@"), *urls[1:]], {}
    chunks, counts = spill(({"url": url} for url in given), folder := Location.of(tmp_path), "rows", logins)
    assert logins == {urls[0]: given[0]} and b"hush" not in (folder / chunks[0]).read()
    split(folder, chunks, planned := plan_parts(counts, 20, 0))
    parts = [[row["url"] for row in read_lines(tmp_path / part.name)] for part in planned]
    assert all(part == sorted(part, key=urls.index) for part in parts)
    assert sorted(url for part in parts for url in part) == sorted(urls) and max(map(len, parts)) < 40
    assert all(url.replace("//a.", "//b.") in part for part in parts for url in part)


def test_the_plan_of_an_unfinished_run_of_version_2_is_upgraded(tmp_path):
    job = ClusterJob(Location.of(tmp_path), Location.of(tmp_path), None, None, {}, {})
    (job.work / "rows" / "given-0").write(bytes(8 * 4097) + b'7 {"url":"https://a.example/","input":{"n":1}}\n')
    stored = {"digest": _digest(job, None), "crawl_id": "c", "rows": 1, "chunks": ["given-0"], "plan_version": 2}
    (job.work / "plan.json").write(json.dumps(stored | {"parts": [{"first": 0, "end": 4096}]}).encode())
    (part,) = stored_plan(job, None).parts
    assert read_lines(tmp_path / "_work" / "rows" / part.name) == [{"url": "https://a.example/", "input": {"n": 1}}]
    assert stored_plan(job, None).plan_version == 4


@given(st.lists(st.tuples(st.sampled_from("abcd"), st.booleans())))
def test_quotas_never_add_up_to_more_than_the_limit(turns):
    limiter, quotas = Limiter(), {}
    for crawl_name, wants in turns:
        report = Report(quotas.get(crawl_name, 0) * wants, wants, 3, 0, False, 0)
        quotas[crawl_name] = limiter.exchange(crawl_name, {"host": report})["host"].quota
        assert sum(quotas.values()) <= 3


def test_a_crawl_that_has_ended_leaves_its_quota_to_the_others():
    limiter, wanted = Limiter(), {"host": Report(0, True, 1, 0, False, 0)}
    assert [limiter.exchange(name, wanted)["host"].quota for name in "ab"] == [1, 0]
    limiter.leave("a")
    assert limiter.exchange("b", wanted)["host"].quota == 1


def test_what_runs_in_rays_workers_does_not_import_scrapy():
    code = (
        "import sys, imgspider.distributed.ray.tasks, imgspider.distributed.ray.limiter; print('scrapy' in sys.modules)"
    )
    assert run([sys.executable, "-c", code]).stdout == "False\n"


def test_equal_sites_are_shared_out_evenly():
    counts = [400, 0, 0] * 50
    assert [sum(counts[part.first : part.end]) for part in plan_parts(counts, 10_000, 0)] == [10_000, 10_000]
