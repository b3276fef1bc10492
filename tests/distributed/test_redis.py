"""Several workers on one real Redis."""

import pytest

from tests.support.pictures import links, page
from tests.support.runs import Run, crawl, free_port, start_crawl, wait_for
from tests.support.sites import build_site

pytestmark = pytest.mark.slow


def finish(workers):
    for worker in workers:
        errors = worker.communicate(timeout=120)[1]
        assert (worker.returncode, "Traceback" in errors) == (0, False), errors


def test_three_workers_one_killed_and_redis_restarted_cover_what_one_process_does(redis, web, tmp_path):
    pages, _ = build_site(web, 200)
    alone = crawl(tmp_path / "alone", pages[0], depth=4)
    web.requests.clear()
    shared = {"depth": 4, "REDIS_URL": redis.url, "IMGSPIDER_LEASE_SECONDS": 3, "DOWNLOAD_DELAY": 0.015}
    workers = [start_crawl(tmp_path / name, pages[0], **shared) for name in "abc"]
    written = tmp_path / "a" / "output" / "previews.jsonl"
    wait_for(lambda: written.exists() and written.stat().st_size)
    workers[0].kill(), workers[0].communicate()
    assert len(web.requests) < 300
    redis.kill(), redis.start()
    finish(workers[1:])
    runs = [Run(tmp_path / name / "output") for name in "abc"]
    previews, images = ([record for run in runs for record in getattr(run, kind)] for kind in ("previews", "images"))
    assert {record["id"] for record in previews} == {record["id"] for record in alone.previews}
    assert {record["id"] for record in images} == {record["id"] for record in alone.images}
    assert {record["sha256"] for record in images if record["path"]} == {
        record["sha256"] for record in alone.images if record["path"]
    }
    assert len({record["crawl_id"] for record in previews}) == 1


def test_workers_share_the_budget_the_duplicate_check_and_a_hosts_delay(redis, web, tmp_path):
    pages, _ = build_site(web, 40)
    web.put("/robots.txt", "User-agent: *\nCrawl-delay: 0.1", "text/plain")
    shared = {"depth": 9, "max_pages": 15, "REDIS_URL": redis.url, "IMGSPIDER_OUTPUT": tmp_path / "together"}
    finish([start_crawl(tmp_path, pages[0], **shared) for _ in range(3)])
    run = Run(tmp_path / "together")
    assert len(run.previews) == len({record["id"] for record in run.previews}) == 15
    kept = [record["sha256"] for record in run.images if record["status"] == "ok"]
    assert len(kept) == len(set(kept)) == 16
    times = [seen.at for seen in web.requests if seen.path in web.paths]
    assert times[-1] - times[0] > 0.095 * (len(times) - 1)
    assert "just been finished" in crawl(tmp_path, pages[0], **shared).stderr
    assert len(Run(tmp_path / "together").previews) == 15


def test_a_shorter_way_to_a_page_opens_its_links_too(redis, web, tmp_path):
    for name, children in {
        "": "long short",
        "long": "longer",
        "longer": "meet",
        "short": "meet",
        "meet": "end",
        "end": "",
    }.items():
        web.put(f"/{name}", page(body=links(*children.split())))
    run = crawl(tmp_path, web.origin, depth=3, order="depth", CONCURRENT_REQUESTS=1, REDIS_URL=redis.url)
    assert web.paths == ["/", "/long", "/longer", "/meet", "/short", "/end"]
    assert run.preview("/end")["depth"] == 3


def test_an_unreachable_redis_is_one_line(web, tmp_path):
    (line,) = crawl(
        tmp_path, web.origin, status=2, REDIS_URL=f"redis://:secret@127.0.0.1:{free_port()}"
    ).stderr.splitlines()
    assert "REDIS_URL" in line and "secret" not in line
