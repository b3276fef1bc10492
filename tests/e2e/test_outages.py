"""A site that goes down in the middle of a harvest."""

from collections import Counter

import pytest

from tests.support.pictures import links, page
from tests.support.runs import crawl

pytestmark = pytest.mark.slow

PATHS = [f"/{number}" for number in range(60)]


def statuses(run):
    return Counter(record["status"] for record in run.previews)


def test_the_queue_waits_for_a_site_that_restarts(web, tmp_path):
    web.put("/robots.txt", status=404)
    web.fallback = lambda request: request.reply(page(), status=502 if 10 < len(web.paths) < 60 else 200)
    assert statuses(crawl(tmp_path, web.put("/", page(body=links(*PATHS))), depth=1)) == {"ok": 61}


def test_a_resumed_job_waits_for_a_robots_txt_that_fails(web, tmp_path):
    web.fallback = lambda request: request.reply(page())
    url, job = web.put("/", page(body=links(*PATHS))), {"depth": 1, "JOBDIR": tmp_path / "job", "RETRY_TIMES": 0}
    crawl(tmp_path, url, max_pages=1, **job)
    web.on("/robots.txt", lambda request: request.reply(status=503 if len(web.asked("/robots.txt")) == 2 else 404))
    assert statuses(crawl(tmp_path, url, **job)) == {"ok": 61}
    assert len(web.asked("/robots.txt")) == 3


def test_a_site_that_stays_down_fails_its_pages_and_the_run_ends(web, tmp_path):
    web.put("/robots.txt", status=404)
    web.fallback = lambda request: request.reply(status=503)
    run = crawl(tmp_path, web.put("/", page(body=links(*PATHS))), depth=1, RETRY_TIMES=0, IMGSPIDER_OUTAGE_SECONDS=2)
    assert statuses(run) == {"ok": 1, "failed": 60}
