import hashlib
import io
import json
import shutil
import sys

import pyarrow.parquet
import pytest
from PIL import Image

from imgspider.cli import main
from tests.support.pictures import images, page, photo
from tests.support.runs import command, crawl

LARGEST = [(300, 200), (640, 400), (960, 600), (1280, 800)]


def export(harvests, target, *options):
    return command("export", *(run.output for run in harvests), "--to", target, *options).stdout


def test_parquet_holds_the_largest_copy_of_each_picture(harvests, tmp_path):
    assert "4 pictures" in export(harvests, tmp_path / "all.parquet", "--format", "parquet")
    table = pyarrow.parquet.read_table(tmp_path / "all.parquet")
    assert str(table.schema.field("license").type) == "string"  # though every value is null
    rows = table.to_pylist()
    assert sorted((row["original_width"], row["original_height"]) for row in rows) == LARGEST
    for row in rows:
        assert hashlib.sha256(row["image"]["bytes"]).hexdigest() == row["sha256"]
        assert Image.open(io.BytesIO(row["image"]["bytes"])).size == (row["width"], row["height"])
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        f"all.parquet{ending}" for ending in ("", ".README.md", ".croissant.json", ".sample.webp")
    ]


@pytest.mark.slow
def test_webdataset_reads_the_resized_shards(harvests, tmp_path):
    export(harvests, tmp_path / "shards", "--format", "webdataset", "--resize", 128, "--shard-size", 3)
    shards = sorted(map(str, (tmp_path / "shards").glob("*.tar")))
    import webdataset  # it brings PyTorch, which every worker would load as it collects the tests

    samples = list(webdataset.WebDataset(shards, shardshuffle=False).decode("pil").to_tuple("jpg", "json", "txt"))
    assert (len(shards), len(samples)) == (2, 4)
    assert all(
        picture.width == metadata["width"] == 128 and text == (metadata["alt"] or "")
        for picture, metadata, text in samples
    )


def test_an_image_folder_is_the_same_when_records_are_repeated(harvests, tmp_path):
    export(harvests * 2, tmp_path / "folder", "--format", "imagefolder")
    rows = [json.loads(line) for line in (tmp_path / "folder" / "metadata.jsonl").read_text().splitlines()]
    assert len(rows) == 4
    assert {path.name for path in (tmp_path / "folder").iterdir()} == {
        "metadata.jsonl",
        *("README.md", "croissant.json", ".card"),
        *(row["file_name"] for row in rows),
    }


@pytest.mark.parametrize(
    ("damage", "status", "message"),
    [
        (lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"), 0, ""),
        (lambda text: text + text[:40], 0, "unfinished"),
        (lambda text: "oops\n" + text, 2, "line 1"),
        (lambda text: text.replace('"schema_version":1', '"schema_version":99'), 2, "newer imgspider"),
        (lambda text: text.replace('"full/', '"../../'), 2, "outside the image store"),
        (lambda text: text.replace('"id":"', '"id":"../'), 2, "damaged id"),
        (lambda text: text.replace('"full/', '"moved/'), 2, "is missing"),
    ],
)
def test_damaged_output_is_read_or_named_and_leaves_nothing_half_made(
    harvests, tmp_path, capsys, damage, status, message
):
    records = shutil.copytree(harvests[0].output, tmp_path / "output") / "images.jsonl"
    records.write_bytes(damage(records.read_text()).encode())
    assert main(["export", str(records.parent), "--format", "imagefolder", "--to", str(tmp_path / "to")]) == status
    printed = capsys.readouterr()
    assert message in printed.err and ("4 pictures" in printed.out) == (status == 0)
    assert {path.name for path in tmp_path.iterdir()} == ({"output"} if status else {"output", "to"})


def test_a_missing_extra_says_what_to_install_and_nothing_is_overwritten(harvests, tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    arguments = ["export", str(harvests[0].output), "--format", "parquet", "--to"]
    assert main([*arguments, str(tmp_path / "x")]) == main([*arguments, str(harvests[1].output)]) == 2
    assert [
        'pip install ".[parquet]"' in line or "exists already" in line for line in capsys.readouterr().err.splitlines()
    ] == [True] * 2


def test_a_picture_that_has_since_opted_out_is_left_out(web, tmp_path):
    body = images(web.image("/a.jpg", photo(1)))
    for head in ("", "<meta name=robots content=noai>"):
        run = crawl(tmp_path, web.put("/", page(body=body, head=head)))
    assert [record["status"] for record in run.images] == ["ok", "rejected"]
    assert "Wrote 0" in command("export", run.output, "--format", "imagefolder", "--to", tmp_path / "to").stdout
