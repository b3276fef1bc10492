"""Each fault ends with its reason, and the other links of the run are unharmed."""

import json

import pytest

from tests.support.faults import add_faults
from tests.support.pictures import page, photo
from tests.support.runs import crawl
from tests.support.web import Web


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    (folder / "sitecustomize.py").write_text(
        "import atexit, re, sys\n"
        "atexit.register(lambda: print('peak', re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1], file=sys.stderr))"
    )
    with Web() as web:
        expected = add_faults(web)
        web.image("/good.jpg", photo(1))
        good = [web.put(f"/good/{number}", page("Good", og_image="/good.jpg")) for number in range(len(expected))]
        urls = [url for pair in zip((web.origin + path for path in expected), good, strict=True) for url in pair]
        run = crawl(
            folder, urls, images="best", render="never", DOWNLOAD_TIMEOUT=8, environment={"PYTHONPATH": str(folder)}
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
    assert int(outcome[0].stderr.rpartition("peak")[2]) < 400_000
