"""What each release has stored still opens, whole."""

import io
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from PIL import Image

from imgspider.resolver.outputs import find_outputs
from imgspider.resolver.verdicts import resolved
from imgspider.storage.feed_journal import JOURNAL_FILE
from tests.formats.samples import PAGES, SHARED, SITE, SPLIT, build_site
from tests.support.pictures import images, page, photo
from tests.support.runs import Run, command, crawl, exported, read_lines
from tests.support.service import Service


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v[0-9]*")), ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_records_and_their_store_are_exported_reported_and_searched(stored, tmp_path):
    kept = Run(stored / "harvest").images
    command("export", stored / "harvest", "--format", "imagefolder", "--to", tmp_path / "export")
    exported = map(json.loads, (tmp_path / "export" / "metadata.jsonl").read_text().splitlines())
    assert {row["sha256"] for row in exported} == {record["sha256"] for record in kept} and len(kept) == 2
    command("report", stored / "harvest")
    assert kept[0]["thumbnail_path"] in (stored / "harvest" / "report.html").read_text()
    (query := tmp_path / "query.jpg").write_bytes(photo(1, (480, 360)))
    assert json.loads(command("search", stored / "harvest", query).stdout.splitlines()[0])["url"] == f"{SITE}/1.jpg"


def test_a_half_done_job_resumes(stored, web):
    build_site(web)
    job = {"JOBDIR": stored / "job", "IMGSPIDER_OUTPUT": stored / "harvest", "IMGSPIDER_PROXY": web.origin}
    run = crawl(stored, PAGES[0], depth=2, order="breadth", **job)
    assert sorted(record["url"] for record in run.previews) == PAGES
    assert [record["status"] for record in run.images] == ["ok"] * 4
    assert not web.asked(PAGES[0]) and len({record["crawl_id"] for record in run.previews}) == 1


def test_a_state_knows_its_pages_its_images_and_resized_copies_of_them(stored, web, tmp_path, request):
    build_site(web)
    web.image(f"{SITE}/copy.jpg", photo(1, (200, 150), quality=60))
    web.put(f"{SITE}/new", page(body=images("/copy.jpg")))
    memory = {"IMGSPIDER_STATE": stored / "state.sqlite3", "IMAGES_STORE": stored / "harvest" / "images"}
    run = crawl(tmp_path, [PAGES[0], f"{SITE}/new"], IMAGES_EXPIRES=100_000, IMGSPIDER_PROXY=web.origin, **memory)
    before = Run(stored / "harvest")
    assert run.preview("/p0")["id"] == before.preview("/p0")["id"]
    # From version 2 on a page has its date, and a sample's is soon over a week old.
    assert run.preview("/p0")["http_status"] == 304 or request.node.callspec.id != "v1"
    assert run.preview("/p0")["title"] == "Café 0"
    assert (run.image("/0.jpg")["status"], run.image("/0.jpg")["path"]) == ("unchanged", before.image("/0.jpg")["path"])
    assert run.image("/copy.jpg")["duplicate_of"] == before.image("/1.jpg")["id"]


def test_the_service_keeps_its_saved_links_and_its_cache(stored, web):
    with Service(stored, IMGSPIDER_OUTPUT=stored / "service", IMGSPIDER_PROXY=web.origin) as service:
        (link,) = service.get("/links").json["links"]
        assert (link["url"], link["title"]) == (PAGES[0], "Edited")
        assert Image.open(io.BytesIO(service.get("/" + link["thumbnail_href"]).body)).size == (240, 180)
        assert service.get("/preview", url=PAGES[0], candidates="all").json["title"] == "Café 0"
    assert web.requests == []


def test_a_file_from_a_newer_release_is_refused(stored, web):
    with closing(sqlite3.connect(stored / "state.sqlite3")) as state:
        state.execute("PRAGMA user_version = 1000")
    assert "newer imgspider" in crawl(stored, web.origin, status=2, IMGSPIDER_STATE=stored / "state.sqlite3").stderr


def test_a_shared_crawl_is_finished_by_a_new_worker(stored, web, redis, tmp_path):
    for key, dump in json.loads((stored / "shared" / "redis.json").read_text()).items():
        redis.client.restore(key, 0, bytes.fromhex(dump))
    build_site(web)
    run = crawl(tmp_path, PAGES[0], REDIS_URL=redis.url, IMGSPIDER_PROXY=web.origin, **SHARED)
    assert sorted(record["url"] for record in run.previews) == PAGES[2:]
    assert [record["status"] for record in run.images] == ["ok"] * 2


def test_a_takedown_holds_in_an_output_and_its_state(stored, web, tmp_path):
    state = stored / "state.sqlite3"
    command("forget", stored / "harvest", "--url", f"{SITE}/0.jpg", "--state", state, "--yes")
    assert [record["url"] for record in Run(stored / "harvest").images] == [f"{SITE}/1.jpg"]
    build_site(web)
    run = crawl(tmp_path, PAGES[0], IMGSPIDER_STATE=state, IMGSPIDER_PROXY=web.origin)
    assert run.image("/0.jpg")["reason"] == "opted_out"


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v*/disputed")), ids=lambda path: path.parent.name)
def disputed(request, tmp_path):
    return shutil.copytree(request.param.parent, tmp_path / "stored") / "disputed"


def test_an_output_is_judged_by_all_that_its_pages_said(disputed):
    found = {row["url"].removeprefix(SITE): row for row in exported(disputed)}
    assert {path.rpartition("/")[2] for path in found} == {"reserved.jpg", "free.jpg", "large.jpg", "diagram.png"}
    assert (found["/reserved.jpg"]["license"], found["/free.jpg"]["license_id"]) == (None, "CC-BY-4.0")
    assert all(row["sharpness"] is not None for path, row in found.items() if "diagram" not in path)
    command("forget", disputed, "--url", f"{SITE}/small.jpg", "--yes")
    assert len(exported(disputed)) == 3


def test_pictures_stay_on_their_sides(disputed):
    shutil.rmtree(disputed / "annotations")
    before = json.loads((disputed.parent / "splits.json").read_text())
    after = {row["url"]: row["split"] for row in exported(disputed, options=SPLIT)}
    assert len(before.keys() & after.keys()) >= 3 and all(before.get(url, side) == side for url, side in after.items())


def test_failures_say_whether_to_try_again(disputed):
    with resolved(find_outputs([disputed])) as catalog:
        found = dict(catalog.all("SELECT url, retryable FROM images"))
    assert (found[f"{SITE}/busy.jpg"], found[f"{SITE}/private.jpg"]) == (True, False)


@pytest.mark.parametrize(
    "stored",
    sorted(each.parents[1] for each in Path(__file__).parent.glob(f"v*/job/{JOURNAL_FILE}")),
    indirect=True,
    ids=lambda path: path.name,
)
def test_a_takedown_reaches_the_items_that_a_job_owes_its_feeds(stored, web):
    build_site(web)
    job = {"JOBDIR": stored / "job", "IMGSPIDER_OUTPUT": stored / "harvest", "IMGSPIDER_PROXY": web.origin}
    # One more page, so that the output learns where its job has been moved to.
    crawl(stored, PAGES[0], depth=2, order="breadth", max_pages=3, options=("-O", stored / "feed.jsonl"), **job)
    options = "--url", f"{SITE}/0.jpg", "--state", stored / "state.sqlite3", "--yes"
    assert "feed.jsonl may still hold it" in command("forget", stored / "harvest", *options, status=1).stderr
    crawl(stored, PAGES[0], depth=2, order="breadth", options=("-O", stored / "feed.jsonl"), **job)
    fed = [item["url"] for item in read_lines(stored / "feed.jsonl") if item["type"] == "image"]
    assert sorted(fed) == [f"{SITE}/{number}.jpg" for number in (1, 2, 3)]


@pytest.mark.parametrize(
    "output", sorted(Path(__file__).parent.glob("v*/documents")), ids=lambda path: path.parent.name
)
def test_stored_documents_are_exported(output, tmp_path):
    copy = shutil.copytree(output, tmp_path / "documents")
    command("export", copy, "--documents", "--to", table := tmp_path / "documents.parquet")
    ((pictures, texts),) = duckdb.sql(f"SELECT images, texts FROM '{table}'").fetchall()
    assert pictures == [None, f"{SITE}/0.jpg", None]
    assert texts[0] == "Story" and texts[2].startswith("The quay at dawn\n\n")
