"""Scrapy's feeds, and S3."""

import csv
import json
from dataclasses import fields
from xml.etree import ElementTree

import boto3
import pytest
from moto.server import ThreadedMotoServer

from imgspider.items import ImageItem, PreviewItem
from tests.support.pictures import page, photo
from tests.support.runs import crawl, start_crawl, validator, wait_for

FORMULA = "=HYPERLINK(1)"


@pytest.fixture
def url(web):
    web.image("/a.jpg", photo(1))
    return web.put("/", page(FORMULA, '<img src="/a.jpg" alt="@SUM(1)">', og_description="a &lt;b&gt;\x0b\x01 c"))


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("item_class", [PreviewItem, ImageItem])
def test_each_schema_lists_its_items_fields(item_class):
    schema = validator(item_class.type).schema
    assert list(schema["properties"]) == [field.name for field in fields(item_class)]
    assert set(schema["required"]) <= set(schema["properties"])  # older records lack the later fields


def test_each_format_has_a_feed_for_each_item_type(url, tmp_path):
    feeds = {
        str(tmp_path / f"{item_class.type}.{name}"): {
            "format": name,
            "item_classes": [f"imgspider.items.{item_class.__name__}"],
        }
        for name in ("jsonl", "json", "xml", "csv")
        for item_class in (PreviewItem, ImageItem)
    }
    run = crawl(tmp_path, url, FEEDS=json.dumps(feeds))
    for name, records in (("preview", run.previews), ("image", run.images)):
        assert (
            json.loads((tmp_path / f"{name}.json").read_text())
            == [json.loads((tmp_path / f"{name}.jsonl").read_text())]
            == records
        )
        assert [list(row) for row in rows(tmp_path / f"{name}.csv")] == [list(records[0])]
    (row,) = rows(tmp_path / "preview.csv")
    assert (row["title"], row["author"], json.loads(row["candidates"])) == (
        "'" + FORMULA,
        "",
        run.preview()["candidates"],
    )
    assert rows(tmp_path / "image.csv")[0]["alt"] == "'@SUM(1)"
    (item,) = ElementTree.parse(tmp_path / "preview.xml").getroot()
    assert [item.findtext(name) for name in ("title", "description", "author", "candidates/value/width")] == [
        FORMULA,
        "a <b> c",
        "",
        "640",
    ]


def test_one_csv_for_both_types_keeps_every_column_and_one_header(url, tmp_path):
    for _ in range(2):
        run = crawl(tmp_path, url, options=["-o", tmp_path / "all.csv"])
    assert [(row["type"], bool(row["title"]), bool(row["sha256"])) for row in rows(tmp_path / "all.csv")] == [
        ("preview", True, False),
        ("image", False, True),
    ] * 2
    assert len(run.previews) == 2


@pytest.mark.slow
def test_feeds_and_images_go_to_s3(url, tmp_path):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        account = {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "AWS_REGION_NAME": "us-east-1"}
        account["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        s3 = boto3.client(
            "s3",
            "us-east-1",
            endpoint_url=account["AWS_ENDPOINT_URL"],
            aws_access_key_id="a",
            aws_secret_access_key="b",
        )
        s3.create_bucket(Bucket="harvest")
        run = crawl(
            tmp_path, url, options=["-O", "s3://harvest/feed.jsonl"], IMAGES_STORE="s3://harvest/images", **account
        )
        original = s3.get_object(Bucket="harvest", Key="images/" + run.images[0]["path"])
        assert (original["Body"].read(), original["ContentType"]) == (photo(1), "image/jpeg")
        assert s3.head_object(Bucket="harvest", Key="images/" + run.preview()["thumbnail_path"])["ContentLength"]
        assert (
            list(map(json.loads, s3.get_object(Bucket="harvest", Key="feed.jsonl")["Body"].iter_lines()))
            == run.previews + run.images
        )
        refused = crawl(tmp_path / "2", url, status=1, IMAGES_STORE="s3://no-such-bucket/", **account)
        assert "NoSuchBucket" in refused.stderr and refused.images == []
    finally:
        server.stop()


def test_feeds_survive_a_kill(web, tmp_path):
    urls = [web.put(f"/{number}", page(f"Page {number}")) for number in range(40)]
    web.on("/20", lambda request: request.hang())
    given = {"JOBDIR": tmp_path / "job", "options": ["-o", tmp_path / "feed.json", "-o", tmp_path / "feed.csv"]}
    with start_crawl(tmp_path, urls, **given) as process:
        wait_for(lambda: (file := tmp_path / "output/previews.jsonl").exists() and file.read_bytes().count(b"\n") == 39)
        process.kill()
    web.put("/20", page("Late"))
    (line,) = crawl(tmp_path, urls, status=2, IMGSPIDER_OUTPUT=tmp_path / "other", **given).stderr.splitlines()
    assert str(tmp_path / "output") in line
    crawl(tmp_path, urls, **given)
    for feed in (json.loads((tmp_path / "feed.json").read_text()), rows(tmp_path / "feed.csv")):
        assert sorted(record["url"] for record in feed) == sorted(urls)


@pytest.mark.parametrize("feed", ["gopher://host/feed.csv", "/dev/null/feed.csv"])
def test_a_feed_that_cannot_be_written_is_refused_before_the_first_request(web, tmp_path, feed):
    (line,) = crawl(tmp_path, web.origin, options=["-o", feed], status=2).stderr.splitlines()
    assert feed in line and web.connections == 0
