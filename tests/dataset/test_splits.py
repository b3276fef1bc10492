"""Splits, shuffled shards, exclusions and the files that describe an export. None of it needs a model."""

import json
import sys
import tarfile

import pytest
from PIL import Image, ImageOps

from imgspider.cli import main
from tests.support.pictures import detailed, encode
from tests.support.runs import command, crawl, exported, read_lines, run
from tests.support.web import Web

COUNT, SPLIT = 40, ("--split", "train=0.7,held_out=0.3")


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    """The first has half of the second's pictures. Only the last picture has a caption and a licence."""
    folder = tmp_path_factory.mktemp("splits")
    with Web() as web:
        rows = [f"{web.image(f'/{number}.jpg', encode(detailed(number, (240, 160))))},," for number in range(COUNT)]
        rows[-1] = rows[-1][:-1] + "Boats,CC0-1.0"
        for name, count in (("half", COUNT // 2), ("all", COUNT)):
            (folder / f"{name}.csv").write_text("\n".join(["url,caption,license", *rows[:count]]))
        return [crawl(folder / name, urls_file=folder / f"{name}.csv").output for name in ("half", "all")]


def sides(output, *options):
    return {row["url"]: row["split"] for row in exported(output, options=(*SPLIT, *options))}


def test_a_picture_keeps_its_side_as_the_harvest_grows_and_the_seed_draws_anew(outputs):
    half, whole = map(sides, outputs)
    assert half.items() < whole.items() and 20 <= list(whole.values()).count("train") <= 36
    assert sides(outputs[1], "--seed", 1) != whole


def test_shards_are_shuffled_the_same_way_each_time(outputs, tmp_path):
    def order(name, *options):
        command("export", outputs[1], "--format", "webdataset", "--to", tmp_path / name, *options)
        with tarfile.open(tmp_path / name / "000000.tar") as shard:
            urls = [json.load(shard.extractfile(each))["url"] for each in shard if each.name.endswith(".json")]
        return [int(url.rpartition("/")[2][:-4]) for url in urls]

    first = order("first")
    assert sorted(first) == list(range(COUNT)) and sum(number < COUNT / 2 for number in first[: COUNT // 2]) < 15
    assert order("again") == first != order("other", "--seed", 7)


LOAD = """
import datasets, mlcroissant
for name in ("parquet", "webdataset", "imagefolder"):
    loaded = datasets.load_dataset("./" + name)
    rows = {side: [row.get("json", row) for row in part] for side, part in loaded.items()}
    assert all(row["split"] == side for side in rows for row in rows[side])
    assert all(part[0]["jpg" if name == "webdataset" else "image"].size == (240, 160) for part in loaded.values())
    described = mlcroissant.Dataset(f"{name}/croissant.json")
    records = list(described.records("pictures"))
    print(sorted(rows), sum(map(len, rows.values())), len({each["pictures/id"] for each in records}))
    pictures = records if name == "parquet" else list(described.records("images"))
    assert [each.get("images/image", each.get("pictures/image")).size for each in pictures] == [(240, 160)] * len(records)
print(len(datasets.load_dataset("./plain")["train"]), len(list(mlcroissant.Dataset("one.parquet.croissant.json").records("pictures"))))
"""


@pytest.mark.slow
def test_splits_load_by_name_and_the_croissant_file_leads_to_every_record(outputs, tmp_path):
    for name in ("parquet", "webdataset", "imagefolder"):
        command("export", outputs[1], "--format", name, "--to", tmp_path / name, "--shard-size", 16, *SPLIT)
    command("export", outputs[1], "--format", "imagefolder", "--to", tmp_path / "plain")
    command("export", outputs[1], "--format", "parquet", "--to", tmp_path / "one.parquet", *SPLIT)
    apart = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hf"), "CROISSANT_CACHE": str(tmp_path / "cr")}
    done = run([sys.executable, "-c", LOAD], tmp_path, apart)
    assert done.stdout.splitlines() == [f"['held_out', 'train'] {COUNT} {COUNT}"] * 3 + [f"{COUNT} {COUNT}"], (
        done.stderr
    )
    listed = [row for file in tmp_path.glob("imagefolder/*/metadata.jsonl") for row in read_lines(file)]
    assert sorted(row["license"] for row in listed if row["license"] is not None) == ["CC0-1.0"]
    assert "| held_out | " in (tmp_path / "parquet/README.md").read_text()
    with Image.open(tmp_path / "parquet/.card/sample.webp") as sheet:
        assert sheet.width > 1500


def test_resized_cut_and_mirrored_copies_of_excluded_pictures_are_left_out(outputs, tmp_path):
    (tmp_path / "deeper").mkdir()
    detailed(3, (240, 160)).resize((480, 320)).save(tmp_path / "deeper/large.png")
    ImageOps.mirror(detailed(5, (240, 160))).save(tmp_path / "mirrored.webp")
    detailed(7, (240, 160)).crop((40, 0, 200, 160)).save(tmp_path / "square.jpg", quality=95)
    (tmp_path / "labels.txt").write_text("cat")
    left = {row["url"].rpartition("/")[2] for row in exported(outputs[0], options=("--exclude", tmp_path))}
    assert left == {f"{number}.jpg" for number in range(COUNT // 2)} - {"3.jpg", "5.jpg", "7.jpg"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--split", "train=0.9,test=0.2"), "add up to 1.1"),
        (("--split", "train=0.5,Train=0.5"), "expected different names"),
        (("--split", "../up=1"), "expected different names"),
        (("--exclude", "nowhere"), "there is no picture in it"),
        (("--where", "group = 'a'"), "The column group has not been made yet. Run: imgspider annotate "),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(outputs, tmp_path, capsys, options, message):
    assert main(["export", str(outputs[0]), "--format", "parquet", "--to", str(tmp_path / "set"), *options]) == 2
    assert message in capsys.readouterr().err and not list(tmp_path.iterdir())


@pytest.mark.slow
def test_no_picture_changes_sides_when_its_site_compresses_it_again(web, tmp_path):
    def night(quality):
        urls = [web.image(f"/{at}.jpg", encode(detailed(at, (240, 160)), quality=quality)) for at in range(20)]
        return sides(crawl(tmp_path / str(quality), urls).output)

    assert (first := night(90)) == night(60) and len(set(first.values())) == 2


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["imagefolder", "webdataset"])
def test_a_column_that_a_split_leaves_empty_is_null_and_has_its_type(web, tmp_path, layout):
    rows = [{"url": web.image(f"/{at}.jpg", encode(detailed(at, (240, 160))))} for at in range(20)]
    rows[0] |= {"label": 7, "nsfw": True, "boxes": [[{"x": 0.5}]], "file_name": "a"}
    (file := tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    command("export", crawl(tmp_path, urls_file=file).output, "--format", layout, "--to", tmp_path / "set", *SPLIT)
    script = """if True:
        import datasets, json
        print(json.dumps([row.get("json", row)["input"] for part in datasets.load_dataset("./set").values() for row in part]))"""
    done = run([sys.executable, "-c", script], tmp_path, {"HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "hf")})
    assert done.returncode == 0, done.stderr
    found = [
        (each["label"], each["nsfw"], each["boxes"]) for each in json.loads(done.stdout) if each and any(each.values())
    ]
    assert found == [(7, True, [[{"x": 0.5}]])] and len(json.loads(done.stdout)) == 20
