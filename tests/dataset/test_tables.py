"""From a table of image URLs to a training set."""

import gzip
import json
import sys

import pyarrow.parquet
import pytest

from imgspider.resolver.catalog import Catalog
from imgspider.resolver.outputs import Output
from imgspider.storage.locations import Location
from tests.support.pictures import page, photo
from tests.support.runs import command, crawl, run
from tests.support.s3 import s3_server
from tests.support.web import Web

COUNT = 12


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("table")
    with Web() as web:

        def serve(number):
            return web.image(f"/{number}", photo(number, (300 + 10 * number, 200), "PNG" if number % 2 else "JPEG"))

        urls = [*map(serve, range(COUNT)), web.origin + "/gone", "not a link"]
        rows = [
            {
                "URL": url,
                "TEXT": f"caption {at}",
                "hash": (-1) ** at * (2**63 - 1 - at),
                "note": "last" if at == 11 else None,
            }
            for at, url in enumerate([*urls, urls[0], urls[3]])
        ]
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), folder / "list.parquet")
        web.put("/3", status=503), web.put("/4", status=500)
        first = crawl(folder / "1", urls_file=folder / "list.parquet", RETRY_TIMES=0)
        asked = web.paths
        web.requests.clear(), serve(3), serve(4)
        second = crawl(folder / "2", retry=first.output)
    return rows, first, second, asked, web.paths


def test_every_row_has_a_record_with_its_own_columns_and_each_url_costs_one_request(runs):
    rows, first, _, asked, _ = runs
    assert sorted(asked) == sorted([*(f"/{number}" for number in range(COUNT)), "/gone"])
    found = [{"URL": record["url"], **record["input"]} for record in first.previews]
    assert sorted(found, key=str) == sorted(rows, key=str)
    assert len({record["id"] for record in first.previews}) == len(rows)
    assert [each["status"] for each in first.images if each["url"].endswith("/0")] == ["ok", "duplicate"]


def test_a_retry_asks_only_for_what_failed_for_now(runs):
    *_, second, _, asked_again = runs
    assert sorted(asked_again) == ["/3", "/4"]
    assert sorted(record["input"]["TEXT"] for record in second.images) == ["caption 15", "caption 3", "caption 4"]


def test_a_retry_of_a_pages_image_leaves_the_page_alone(web, tmp_path):
    web.put("/a.jpg", status=503)
    first = crawl(tmp_path / "1", web.put("/", page(body="<img src=/a.jpg alt=Boats>")), RETRY_TIMES=0)
    web.image("/a.jpg", photo(1)), web.requests.clear()
    (image,) = (second := crawl(tmp_path / "2", retry=first.output)).images
    assert (image["status"], image["alt"], image["id"]) == ("ok", "Boats", first.images[0]["id"])
    assert (web.paths, second.previews) == (["/a.jpg"], [])


def export(runs, target, *options, **expected):
    return command("export", runs[1].output, runs[2].output, "--to", target, *options, **expected)


def test_a_filtered_export_in_shards_with_its_card(runs, tmp_path):
    where = "width >= 330 and input.TEXT <> 'caption 5'"
    options = "--shard-size", 5, "--resize", 256, "--resize-mode", "border"
    export(runs, tmp_path / "to", "--format", "parquet", "--where", where, *options)
    rows = pyarrow.parquet.read_table(shards := sorted((tmp_path / "to").glob("*.parquet"))).to_pylist()
    assert len(shards) == 2 and {(row["width"], row["height"]) for row in rows} == {(256, 256)}
    assert {row["text"]: row["input"]["hash"] for row in rows} == {
        f"caption {at}": runs[0][at]["hash"] for at in (3, 4, 6, 7, 8, 9, 10, 11)
    }
    assert [json.loads(row["other_inputs"])[0]["TEXT"] for row in rows if row["other_inputs"]] == ["caption 15"]
    card = (tmp_path / "to" / "README.md").read_text()
    assert "| did not meet the condition | 4 |" in card and "| the link failed: http_error | 1 |" in card


def test_previews_as_a_table_and_a_bad_condition(runs, tmp_path):
    export(runs, tmp_path / "p.parquet", "--format", "parquet", "--previews", "--where", "status = 'failed'")
    assert sorted(pyarrow.parquet.read_table(tmp_path / "p.parquet")["reason"].to_pylist()) == [
        "http_error",
        "invalid_url",
    ]
    (line,) = export(
        runs, tmp_path / "x", "--format", "imagefolder", "--where", "widht > 1", status=2
    ).stderr.splitlines()
    assert "widht" in line and not (tmp_path / "x").exists()


@pytest.mark.slow
def test_hugging_face_datasets_loads_each_format_as_pictures(runs, tmp_path):
    for name in ("parquet", "webdataset", "imagefolder"):
        export(runs, tmp_path / name, "--format", name, "--shard-size", 8)
    script = (
        "import datasets\n"
        "for name, key in (('parquet', 'image'), ('webdataset', 'jpg'), ('imagefolder', 'image')):\n"
        "    print([row[key].height for row in datasets.load_dataset(name, data_dir=name, split='train')])"
    )
    done = run([sys.executable, "-c", script], tmp_path, {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hf")})
    assert done.stdout.splitlines() == [str([200] * COUNT)] * 3, done.stderr


def test_a_part_that_breaks_midway_is_named_and_the_exit_is_not_zero(web, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(f"{web.origin}/a\n".encode() * 200_000)[:-200])
    (tmp_path / "b.gz").write_bytes(gzip.compress(f"{web.origin}/b\n".encode()))
    done = crawl(tmp_path, urls_file=tmp_path / "*.gz", status=1)
    assert "a.gz cannot be read" in done.stderr and "a.gz" in done.summary["error"] and len(done.previews) == 2


@pytest.mark.slow
def test_s3_at_both_ends(web, tmp_path):
    with s3_server() as (s3, account):
        s3.put_object(Bucket="bucket", Key="lists/1.csv", Body=f"url,caption\n{web.image('/a.jpg', photo(1))},Boats")
        done = crawl(tmp_path, urls_file="s3://bucket/lists/*.csv", IMAGES_STORE="s3://bucket/store", **account)
        command("export", done.output, "--format", "imagefolder", "--to", "s3://bucket/set", environment=account)
        row = json.loads(s3.get_object(Bucket="bucket", Key="set/metadata.jsonl")["Body"].read())
        assert row["text"] == "Boats"
        assert s3.get_object(Bucket="bucket", Key="set/" + row["file_name"])["Body"].read() == photo(1)


@pytest.mark.slow
def test_records_from_s3_leave_no_copy_on_disk_once_they_are_read(runs):
    records = {name: (runs[1].output / name).read_bytes() for name in ("previews.jsonl", "images.jsonl")}
    with s3_server() as (s3, account):
        for name, body in records.items():
            s3.put_object(Bucket="bucket", Key=f"run/{name}", Body=body)
        with Catalog([Output(Location.of("s3://bucket/run", account))]) as catalog:
            assert catalog.one("SELECT count(*) FROM all_images") == len(runs[1].images) > 0
            on_disk = {each.read_bytes() for each in catalog.scratch.iterdir() if each.is_file()}
    assert on_disk.isdisjoint(records.values())


def test_a_condition_sees_every_row_that_asked_for_a_picture(runs, tmp_path):
    export(runs, tmp_path / "p.parquet", "--format", "parquet", "--where", "input.TEXT = 'caption 14'")
    (row,) = pyarrow.parquet.read_table(tmp_path / "p.parquet").to_pylist()
    assert (row["url"], row["text"]) == (runs[0][0]["URL"], "caption 14") and "caption 0" in row["other_inputs"]


def test_awkward_columns_are_exported_and_a_thumbnail_of_the_right_size_is_used(web, tmp_path):
    rows = [
        {"url": web.image(f"/{at}", photo(at)), "ID": 1, "id": 2, "": 3, "captions": ["Boats", "Ships"] * (at == 7)}
        for at in range(8)
    ]
    (tmp_path / "list.jsonl").write_text("\n".join(map(json.dumps, [*rows, {"url": None}])))
    done = crawl(tmp_path, urls_file=tmp_path / "list.jsonl")
    for record in done.images:
        (done.output / "images" / record["path"]).write_bytes(b"not read")
    command("export", done.output, "--format", "imagefolder", "--resize", 400, "--to", tmp_path / "set")
    first = json.loads((tmp_path / "set" / "metadata.jsonl").read_text().splitlines()[0])
    assert first["input"] == {"ID": 1, "id_2": 2, "column_3": 3, "captions": ["Boats", "Ships"]}
    assert (first["text"], first["width"], first["height"]) == ("Boats", 400, 250)
    assert "Records to remove: 2." in command("forget", done.output, "--url", rows[0]["url"], "--yes").stdout


def test_a_row_with_a_licence_comes_first_so_that_readers_know_the_columns_type(runs, tmp_path):
    record = runs[1].image("/2") | {"input": None}
    with (tmp_path / "images.jsonl").open("w") as lines:
        for number in range(300):
            changes = {"id": f"{number:032x}", "sha256": f"{number:064x}", "license": "CC0" if number == 299 else None}
            print(json.dumps(record | changes), file=lines)
    store = runs[1].output / "images"
    command("export", tmp_path, "--store", store, "--format", "imagefolder", "--to", tmp_path / "set")
    assert json.loads((tmp_path / "set" / "metadata.jsonl").read_text().partition("\n")[0])["license"] == "CC0"
