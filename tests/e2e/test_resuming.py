"""JOBDIR after a crash or a full disk, and IMGSPIDER_STATE from night to night."""

import resource
import signal
from collections import Counter

import pytest

from tests.support.pictures import images, links, page, photo
from tests.support.runs import crawl, start_crawl, wait_for
from tests.support.sites import assert_store_is_whole, build_site

pytestmark = pytest.mark.slow


def assert_complete(run, pages, pictures):
    assert sorted(record["url"] for record in run.previews) == sorted(pages)
    assert sorted(record["url"] for record in run.images) == sorted(pictures)
    assert Counter(record["status"] for record in run.images) == {
        "ok": len(pages) + 1,
        "duplicate": len(pages),
        "failed": 1,
    }
    assert len({record["crawl_id"] for record in run.previews + run.images}) == 1
    assert_store_is_whole(run)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_a_crawl_that_is_stopped_again_and_again_loses_and_doubles_nothing(web, tmp_path, stop):
    pages, pictures = build_site(web, 150)
    job = {"depth": 9, "JOBDIR": tmp_path / "job", "IMGSPIDER_STATE": tmp_path / "state", "DOWNLOAD_DELAY": 0.004}
    for requests in (1, 12, 70, 110, 45, 90):
        goal = len(web.requests) + requests
        process = start_crawl(tmp_path, pages[0], **job)
        wait_for(lambda: len(web.requests) >= goal or process.poll() is not None)  # noqa: B023
        process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert_complete(crawl(tmp_path, pages[0], **job), pages, pictures)
    web.requests.clear()
    summary = (tmp_path / "output" / "summary.json").read_text()
    assert_complete(again := crawl(tmp_path, pages[0], **job), pages, pictures)
    assert web.requests == [] and "finished already" in again.stderr
    assert (tmp_path / "output" / "summary.json").read_text() == summary


@pytest.mark.parametrize("room", [120_000, 1_500_000])
def test_a_full_disk_stops_the_crawl_clearly_and_it_resumes_whole(web, tmp_path, room):
    pages, pictures = build_site(web, 200)
    job = {"depth": 9, "JOBDIR": tmp_path / "job"}
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))}
    stopped = crawl(tmp_path, pages[0], status=1, process=limit, **job)
    assert "cannot be written" in stopped.stderr and len(stopped.previews) < len(pages)
    assert_complete(crawl(tmp_path, pages[0], **job), pages, pictures)


def test_an_output_file_that_refuses_lines_loses_none(web, tmp_path):
    pages, pictures = build_site(web, 10)
    (tmp_path / "output").mkdir()
    (full := tmp_path / "output" / "images.jsonl").symlink_to("/dev/full")
    stopped = crawl(tmp_path, pages[0], status=1, depth=9, JOBDIR=tmp_path / "job")
    assert "No space left" in stopped.stderr and stopped.summary["finish_reason"] == "storage_error"
    full.unlink()
    assert_complete(crawl(tmp_path, pages[0], depth=9, JOBDIR=tmp_path / "job"), pages, pictures)


def test_a_job_refuses_other_arguments_and_a_second_process_but_takes_a_larger_budget(web, tmp_path):
    pages, _ = build_site(web, 10)
    job = {"depth": 9, "JOBDIR": tmp_path / "job"}
    assert len(crawl(tmp_path, pages[0], max_pages=3, **job).previews) == 3
    assert "depth=9" in crawl(tmp_path, pages[0], status=2, **job | {"depth": 2}).stderr
    assert len(crawl(tmp_path, pages[0], max_pages=7, **job).previews) == 7
    first = start_crawl(tmp_path, web.on("/hang", lambda request: request.hang()), **job)
    wait_for(lambda: web.asked("/hang"))
    assert "another crawl is using it" in crawl(tmp_path, pages[0], status=2, **job).stderr
    first.kill(), first.communicate()


def test_a_second_night_fetches_only_what_is_new(web, other_web, tmp_path):
    pages, _ = build_site(web, 20)
    web.put("/busy.jpg", status=503)
    home = web.put("/", page(body=images("/busy.jpg") + links(pages[0], "/dead")))
    night = {"depth": 9, "IMGSPIDER_STATE": tmp_path / "state", "IMAGES_STORE": tmp_path / "store"}
    first = crawl(tmp_path / "1", home, **night)
    first_bytes = sum(seen.sent for seen in web.requests)
    web.requests.clear()
    web.image("/busy.jpg", photo("back"))
    copy = other_web.image("/copy.jpg", photo(3, (240, 180)))
    web.put(
        "/p19", page("Changed", images("/19-a.jpg", "/19-b.jpg", web.image("/new.jpg", photo("new", (240, 200))), copy))
    )
    second = crawl(tmp_path / "2", home, **night)
    assert {record["id"] for record in second.previews} == {record["id"] for record in first.previews}
    assert (second.preview("/p7")["title"], second.preview("/p7")["http_status"]) == ("Page 7", 304)
    assert (tmp_path / "store" / second.preview("/p7")["thumbnail_path"]).exists()
    assert (second.preview("/p19")["title"], second.preview("/dead")["http_status"]) == ("Changed", 404)
    assert Counter(record["status"] for record in second.images) == {
        "unchanged": 41,
        "ok": 2,
        "duplicate": 1,
        "failed": 1,
    }
    assert second.image("/copy.jpg")["duplicate_of"] == first.image("/3-a.jpg")["id"]
    assert sorted(seen.path for seen in web.requests if seen.sent and ".jpg" in seen.path) == ["/busy.jpg", "/new.jpg"]
    web.requests.clear()
    crawl(tmp_path / "3", home, **night)
    assert sum(seen.sent for seen in web.requests) < 0.05 * first_bytes


def test_remembered_images_are_judged_by_tonights_filters_and_expire(web, tmp_path):
    url, state = web.put("/", page(body=images(web.image("/a.jpg", photo(1, (60, 60)))))), tmp_path / "state"
    nights = [{}, {}, {"min_area": 100}, {"min_area": 100}, {}, {"min_area": 100, "IMAGES_EXPIRES": 0}]
    statuses = [
        crawl(tmp_path / str(at), url, IMGSPIDER_STATE=state, **night).images[0]["status"]
        for at, night in enumerate(nights)
    ]
    assert statuses == ["rejected", "rejected", "ok", "unchanged", "rejected", "unchanged"]
    assert sum(bool(seen.sent) for seen in web.asked("/a.jpg")) == 3


def test_a_night_with_a_new_store_takes_over_the_files_of_the_last(web, tmp_path):
    url, state = web.put("/", page(body=images(web.image("/a.jpg", photo(1))))), tmp_path / "state"
    crawl(tmp_path / "1", url, IMGSPIDER_STATE=state)
    run = crawl(tmp_path / "2", url, IMGSPIDER_STATE=state)
    assert (run.image("/a.jpg")["status"], web.asked("/a.jpg")[1].sent) == ("unchanged", 0)
    assert (run.output / "images" / run.image("/a.jpg")["path"]).read_bytes() == photo(1)
    assert run.thumbnail().size == (400, 250)


def test_a_remembered_404_does_not_hold_for_a_link_with_a_password(web, tmp_path):
    url = web.on("/", lambda request: request.reply(page(), status=200 if request.headers["Authorization"] else 404))
    crawl(tmp_path / "1", url, IMGSPIDER_STATE=tmp_path / "state")
    assert crawl(tmp_path / "2", url.replace("//", "//me:word@"), IMGSPIDER_STATE=tmp_path / "state").preview()["title"]
