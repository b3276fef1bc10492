"""IMGSPIDER_KEEP_ORIGINALS=false."""

import hashlib
import io

import pyarrow.parquet
import pytest
from PIL import Image

from tests.support.pictures import photo
from tests.support.runs import command, crawl

SMALL = {"IMGSPIDER_KEEP_ORIGINALS": False, "IMAGES_THUMBS": '{"small": [256, 256]}'}


@pytest.fixture
def urls(web):
    return [
        web.image("/a.jpg", photo("a", (1280, 800))),
        web.image("/a-half.jpg", photo("a", (640, 400))),
        web.image("/b.png", photo("b", (600, 800), "PNG")),
    ]


def test_the_thumbnail_is_what_is_kept_exported_and_forgotten(urls, tmp_path):
    run = crawl(tmp_path, urls, **SMALL)
    assert not (run.output / "images/full").exists()
    assert (run.image("/a.jpg")["width"], run.image("/b.png")["format"]) == (1280, "png")
    for name, options, sizes in [
        ("whole", (), [(192, 256), (256, 160)]),
        ("same", ("--resize", 256), [(192, 256), (256, 160)]),
        ("less", ("--resize", 128), [(96, 128), (128, 80)]),
        ("more", ("--resize", 512), [(192, 256), (256, 160)]),
        ("square", ("--resize", 256, "--resize-mode", "border"), [(256, 256)] * 2),
    ]:
        command("export", run.output, "--format", "parquet", "--to", tmp_path / name, *options)
        rows = sorted(pyarrow.parquet.read_table(tmp_path / name).to_pylist(), key=lambda row: row["original_width"])
        assert [(row["original_width"], row["format"]) for row in rows] == [(600, "jpeg"), (1280, "jpeg")]
        assert [(row["width"], row["height"]) for row in rows] == sizes
        assert [Image.open(io.BytesIO(row["image"]["bytes"])).size for row in rows] == sizes
        assert all(hashlib.sha256(row["image"]["bytes"]).hexdigest() == row["sha256"] for row in rows)
    command("forget", run.output, "--url", urls[2], "--yes")
    assert not (run.output / "images" / run.image("/b.png")["path"]).exists()
    assert (run.output / "images" / run.image("/a.jpg")["path"]).exists()


def test_a_night_that_wants_originals_fetches_those_that_were_not_kept(urls, tmp_path):
    state = {"IMGSPIDER_STATE": tmp_path / "state"}
    nights = [
        crawl(tmp_path / str(night), urls[2:], **state, **given) for night, given in enumerate([SMALL, SMALL, {}])
    ]
    found = [(each.images[0]["status"], each.images[0]["path"].split("/")[0]) for each in nights]
    assert found == [("ok", "thumbs"), ("unchanged", "thumbs"), ("ok", "full")]


def test_an_original_is_preferred_to_another_address_of_its_thumbnail(web, urls, tmp_path):
    state = {"IMGSPIDER_STATE": tmp_path / "state"}
    small = crawl(tmp_path / "1", urls[0], **state, **SMALL)
    whole = crawl(tmp_path / "2", web.image("/again.jpg", photo("a", (1280, 800))), **state)
    assert small.summary["bytes_stored"] == 0 < whole.summary["bytes_stored"]
    command("export", small.output, whole.output, "--format", "parquet", "--to", tmp_path / "set")
    assert pyarrow.parquet.read_table(tmp_path / "set")["width"].to_pylist() == [1280]


def test_a_picture_is_never_kept_only_as_a_crop(web, tmp_path):
    (file := tmp_path / "strip.jpg").write_bytes(photo("strip", (1600, 400)))
    run = crawl(tmp_path, web.image("/strip.jpg", file.read_bytes()), max_aspect=10, **SMALL)
    assert (stored := run.output / "images" / run.images[0]["path"]).read_bytes() == file.read_bytes()
    command("forget", run.output, "--image", file, "--yes")
    assert not stored.exists()
    assert "center_crop" in crawl(tmp_path, web.origin, status=2, IMGSPIDER_THUMBNAIL_CROP=True, **SMALL).stderr
