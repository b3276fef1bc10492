"""Each fault ends with its reason, and the other links of the run are unharmed."""

import json
import time

import pytest

from tests.support.faults import add_faults
from tests.support.pictures import images, page, photo
from tests.support.runs import crawl, peak_memory, reporting_memory, usual_memory
from tests.support.web import Web


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    with Web() as web:
        expected = add_faults(web)
        web.image("/good.jpg", photo(1))
        good = [web.put(f"/good/{number}", page("Good", og_image="/good.jpg")) for number in range(len(expected))]
        urls = [url for pair in zip((web.origin + path for path in expected), good, strict=True) for url in pair]
        run = crawl(
            folder, urls, images="best", render="never", DOWNLOAD_TIMEOUT=8, environment=reporting_memory(folder)
        )
    return run, expected


def test_each_fault_ends_as_expected(outcome):
    run, expected = outcome
    got = {path: {name: run.preview(path)[name] for name in fields} for path, fields in expected.items()}
    assert got == expected, json.dumps(
        {path: run.preview(path)["detail"] for path in got if got[path] != expected[path]}
    )


def test_the_other_links_are_unharmed(outcome):
    run, expected = outcome
    assert len(run.previews) == 2 * len(expected)
    assert sum(record["title"] == "Good" and bool(record["thumbnail_path"]) for record in run.previews) == len(expected)


def test_memory_stays_bounded(outcome):
    assert peak_memory(outcome[0].output.parent) < 2 * usual_memory()


@pytest.mark.slow
def test_abandoned_downloads_do_not_pile_up_and_a_gigabyte_is_left_at_once(web, tmp_path):
    web.on("/endless.jpg", lambda request: request.stream(photo(1), bytes(65536), "image/jpeg"))
    web.on("/disc.iso", lambda request: request.stream(b"", bytes(65536), None, {"Content-Length": 1 << 30}))
    limits = {"CONCURRENT_REQUESTS": 1, "IMGSPIDER_MAX_IMAGE_BYTES": 17_000_000, "DOWNLOAD_DELAY": 0.1}

    def peak(name, urls):
        assert len(crawl(tmp_path / name, urls, environment=reporting_memory(tmp_path), **limits).previews) == len(urls)
        return peak_memory(tmp_path)

    endless = [f"{web.origin}/endless.jpg?{number}" for number in range(12)]
    # If they piled up, ten more bodies would be held. Half of that leaves room for the allocator.
    assert peak("many", [web.origin + "/disc.iso", *endless]) - peak("few", endless[:2]) < 5 * 17_000


@pytest.mark.slow
def test_many_large_files_at_once_all_arrive_within_bounded_memory(web, tmp_path):
    padding = bytes(1 << 20)

    def large(request):
        start = photo(request.path)
        request.start(200, {"Content-Length": len(start) + 24 * len(padding)})
        for part in (start, *[padding] * 24):
            request.write(part)
            time.sleep(0.02)

    url = web.put("/", page(body=images(*(web.on(f"/{number}.jpg", large) for number in range(20)))))
    run = crawl(tmp_path, url, CONCURRENT_REQUESTS_PER_DOMAIN=20, environment=reporting_memory(tmp_path))
    assert [record["status"] for record in run.images] == ["ok"] * 20
    assert (peak_memory(tmp_path) - usual_memory()) * 1024 < 20 * 24 * len(padding) / 6
