"""`annotate`, and what search, export, report and forget make of it. In this process, since torch is slow to import."""

import json
import random
import shutil
import sys

import pyarrow.parquet
import pytest
from PIL import ImageFilter

from imgspider.cli import main
from imgspider.dataset.annotations import annotator, session
from imgspider.dataset.text_choice import md5_of
from tests.support import models
from tests.support.browser import open_tab
from tests.support.namespace import ran_in_a_namespace
from tests.support.pictures import detailed, encode, images, page, photo
from tests.support.runs import crawl, read_lines, run
from tests.support.variants import mirrored, off_centre, shifted
from tests.support.web import Web

pytestmark = [models.needs_torch, pytest.mark.slow]
RNG = random.Random(0)
PICTURES = {
    "a": detailed("a"),
    "a-mirrored": mirrored(detailed("a"), RNG),
    "a-cropped": off_centre(detailed("a"), RNG),
    "b": detailed("b"),
    "b-shifted": shifted(detailed("b"), RNG),
    "blurred": detailed("c").filter(ImageFilter.GaussianBlur(4)),
}
CAPTIONS = {"a": "red boats", "b": "a kettle"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return models.image_text_model(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crawled")
    with Web() as web:
        rows = [
            f"{web.image(f'/{name}.jpg', encode(each))},{CAPTIONS.get(name, '')}" for name, each in PICTURES.items()
        ]
        (folder / "list.csv").write_text("\n".join(["url,caption", *rows, f"{web.origin}/a.jpg,a harbour"]))
        return crawl(folder, urls_file=folder / "list.csv").output


@pytest.fixture
def output(crawled, tmp_path):
    """Without the notes that would lead `forget` to the first store."""
    return shutil.copytree(crawled, tmp_path / "output", ignore=shutil.ignore_patterns(".runs"))


@pytest.fixture
def say(capsys):
    def say(*arguments, status=0):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == status, capsys.readouterr().err
        return capsys.readouterr()

    return say


@pytest.fixture
def rows(say, tmp_path):
    def rows(*arguments):
        (target := tmp_path / "rows.parquet").unlink(missing_ok=True)
        say("export", *arguments, "--format", "parquet", "--to", target)
        return {row["url"].rpartition("/")[2][:-4]: row for row in pyarrow.parquet.read_table(target).to_pylist()}

    return rows


@pytest.fixture
def work(monkeypatch):
    """The method of each row that is worked on."""
    done, do = [], annotator.Annotator.do
    monkeypatch.setattr(
        annotator.Annotator, "do", lambda self, task: done.extend([task.method] * len(task.rows)) or do(self, task)
    )
    return done


def groups(rows):
    return {frozenset(name for name in rows if rows[name]["group"] == row["group"]) for row in rows.values()}


GROUPS = set(map(frozenset, (["a", "a-mirrored", "a-cropped"], ["b", "b-shifted"], ["blurred"])))


def cosine(model, picture, text):
    """By the library's own way."""
    import transformers

    pixels = transformers.SiglipImageProcessor.from_pretrained(model)(picture, return_tensors="pt").pixel_values
    tokens = transformers.AutoTokenizer.from_pretrained(model)(
        text, padding="max_length", max_length=8, return_tensors="pt"
    )
    found = transformers.AutoModel.from_pretrained(model)(input_ids=tokens.input_ids, pixel_values=pixels)
    return pytest.approx((found.image_embeds @ found.text_embeds.T).item(), abs=0.01)


def test_the_columns_are_exported_and_filtered_on(say, rows, output, model):
    assert say("annotate", output, "--model", model).out == "Annotated 6 pictures, 6 of them new, in 3 groups.\n"
    every = rows(output)
    assert groups(every) == GROUPS and every["blurred"]["text_score"] is None
    assert every["a"]["text_score"] == cosine(model, PICTURES["a"], "red boats")
    assert set(rows(output, "--where", "sharpness < 0.25")) == {"blurred"}
    assert set(rows(output, "--where", f"'é' <> '' and group = '{every['b']['group']}'")) == {"b", "b-shifted"}
    (other,) = rows(output, "--where", "input.caption = 'a harbour' and text_score is not null").values()
    assert other["text_score"] == cosine(model, PICTURES["a"], "a harbour")
    assert other["text_score"] != every["a"]["text_score"]


def test_a_group_stays_on_one_side_and_is_excluded_whole(say, rows, output, model, tmp_path):
    say("annotate", output, "--model", model)
    drawn = [rows(output, "--split", "x=50,y=50", "--seed", seed) for seed in range(4)]
    assert all(len({each[name]["split"] for name in group}) == 1 for each in drawn for group in GROUPS)
    assert {row["split"] for each in drawn for row in each.values()} == {"x", "y"}
    (tmp_path / "benchmark").mkdir()
    PICTURES["a"].crop((70, 0, 480, 260)).save(tmp_path / "benchmark/1.png")
    assert set(rows(output, "--exclude", tmp_path / "benchmark")) == {"b", "b-shifted", "blurred"}
    assert "| a near copy of an excluded picture | 3 |" in (tmp_path / "rows.parquet.README.md").read_text()


def test_words_are_searched_for_in_the_same_index(say, output, model, work):
    say("annotate", output, "--model", model)
    work.clear()
    printed = say(
        "search", output, "--text", "red boats", "--text", "A kettle", "--where", "sharpness > 0.25", "--limit", 9
    )
    results = list(map(json.loads, printed.out.splitlines()))
    assert [each["query"] for each in results] == ["red boats"] * 5 + ["A kettle"] * 5 and not (work or printed.err)
    assert [each["score"] for each in results[5:]] == sorted((each["score"] for each in results[5:]), reverse=True)
    assert results[5]["score"] == cosine(model, PICTURES[results[5]["url"].rpartition("/")[2][:-4]], "a kettle")


def test_a_classifier_adds_its_scores_and_is_remembered(say, rows, output, model, tmp_path, work):
    say(
        "annotate",
        output,
        "--model",
        model,
        "--classifier",
        f"mark={models.classifier(tmp_path / 'm', ['plain', 'it is', 'Plain'])}",
    )
    every = rows(output)
    for row in every.values():
        assert list(row["mark"]) == ["plain", "it is", "Plain_3"] and sum(row["mark"].values()) == pytest.approx(
            1, abs=0.01
        )
        assert row["mark_label"] == max(row["mark"], key=row["mark"].get).removesuffix("_3")
    least = min(every, key=lambda name: every[name]["mark"]["it is"])
    assert (
        least in (chosen := rows(output, "--where", f'mark."it is" <= {every[least]["mark"]["it is"]}'))
        and len(chosen) < 6
    )
    work.clear()
    say("annotate", output)
    assert not work and rows(output) == every


def test_it_goes_on_from_where_it_was_killed(say, rows, output, model, monkeypatch, work):
    with monkeypatch.context() as patch:
        do, save = annotator.Annotator.do, session.Session.save
        patch.setattr(annotator, "BATCH", 2)
        patch.setattr(session, "_SAVE_SECONDS", 0)
        patch.setattr(session, "_WORK_FOR_A_SAVE", 0)
        patch.setattr(annotator.Annotator, "do", lambda self, task: sys.exit() if len(work) == 4 else do(self, task))
        # A kill leaves no time for a last save.
        patch.setattr(session.Session, "save", lambda self: sys.exception() or save(self))
        with pytest.raises(SystemExit):
            say("annotate", output, "--model", model)
    work.clear()
    say("annotate", output)
    assert work.count("describe") == 2 and groups(rows(output)) == GROUPS


def test_the_next_night_does_what_is_new_and_moves_nothing(say, rows, web, model, tmp_path, work):
    wide = detailed("wide", (720, 320))
    shown = {"left": wide.crop((0, 0, 400, 320)), "right": wide.crop((320, 0, 720, 320)), "b": PICTURES["b"]}

    def night(name):
        url = web.put("/", page(body=images(*(web.image(f"/{key}.jpg", encode(each)) for key, each in shown.items()))))
        return crawl(tmp_path / name, url, IMGSPIDER_STATE=tmp_path / "state", IMAGES_STORE=tmp_path / "store").output

    say("annotate", first := night("1"), "--model", model)
    draws = {seed: rows(first, "--split", "x=0.5,y=0.5", "--seed", seed) for seed in range(5)}
    seed, before = next(each for each in draws.items() if each[1]["left"]["split"] != each[1]["right"]["split"])
    shown |= {"wide": wide, "b-shifted": PICTURES["b-shifted"]}
    second = night("2")
    where = ("--format", "parquet", "--to", tmp_path / "no", "--where", "sharpness > 0")
    assert "more pictures annotated. Run: imgspider annotate" in say("export", first, second, *where, status=2).err
    work.clear()
    say("annotate", second)
    assert work.count("describe") == work.count("compare") == 2
    shutil.rmtree(first)
    assert groups(rows(second)) == {frozenset(["left", "right", "wide"]), frozenset(["b", "b-shifted"])}
    after = rows(second, "--split", "x=0.5,y=0.5", "--seed", seed)
    # The wide one shows that two pictures on different sides belong together, so one of them has to go.
    assert len(after) == 4 and all(
        after[name]["split"] == before[name]["split"] for name in after.keys() & before.keys()
    )
    assert len({after[name]["split"] for name in after.keys() - {"b", "b-shifted"}}) == 1


def test_a_picture_that_comes_back_is_compared_with_those_that_came_meanwhile(say, rows, web, model, tmp_path):
    state = {"IMGSPIDER_STATE": tmp_path / "state", "IMAGES_STORE": tmp_path / "store"}
    for night, names in enumerate((["b"], ["b-shifted"], ["b", "b-shifted"])):
        url = web.put("/", page(body=images(*(web.image(f"/{name}.jpg", encode(PICTURES[name])) for name in names))))
        say("annotate", output := crawl(tmp_path / str(night), url, **state).output, "--model", model)
    assert groups(rows(output)) == {frozenset(["b", "b-shifted"])}


def test_another_runs_larger_copy_keeps_the_group_and_its_crops_text_is_scored(say, rows, web, model, tmp_path):
    def harvest(name, picture, alt):
        web.image(f"/{name}.jpg", encode(picture))
        url = web.put("/" + name, page(body=f'<img src="/{name}.jpg" alt="{alt}">'))
        return crawl(tmp_path / "runs" / name, url).output

    say("annotate", small := harvest("small", PICTURES["a"], "boats"), "--model", model)
    (
        harvest("large", PICTURES["a"].resize((960, 640)), ""),
        harvest("cut", PICTURES["a"].crop((80, 0, 400, 320)), "red boats in a harbour"),
    )
    say("annotate", tmp_path / "runs")
    (row,) = rows(tmp_path / "runs", "--where", "text_score > -1").values()
    assert (row["width"], row["text"], row["group"]) == (960, "red boats in a harbour", rows(small)["small"]["group"])


def test_outputs_that_were_annotated_apart_are_compared_before_a_split(say, rows, output, model, web, tmp_path):
    other = crawl(tmp_path / "other", web.image("/b-mirrored.jpg", encode(mirrored(PICTURES["b"], RNG)))).output
    for each in (output, other):
        say("annotate", each, "--model", model)
    refusal = say("export", output, other, "--format", "parquet", "--to", tmp_path / "no", "--split", "a=1", status=2)
    assert "annotated together" in refusal.err
    say("annotate", output, other)
    assert {"b", "b-shifted", "b-mirrored"} in groups(rows(output, other, "--split", "a=1"))


def test_forget_leaves_no_trace_of_a_picture(say, rows, output, model, tmp_path):
    from usearch.index import Index

    say("annotate", output, "--model", model, "--classifier", f"mark={models.classifier(tmp_path / 'm', 'xy')}")
    gone = next(each for each in read_lines(output / "images.jsonl") if each["url"].endswith("/b.jpg"))

    def traces():
        stored = [str(pyarrow.parquet.read_table(file).to_pylist()) for file in output.glob("annotations/*.parquet")]
        indexed = [int(gone["sha256"][:15], 16) in Index.restore(file) for file in output.glob("search/*")]
        return sum(gone["sha256"] in each for each in stored) + sum(indexed)

    assert traces() == 6
    say("forget", output, "--url", gone["url"], "--yes")
    assert not traces() and len(rows(output, "--where", "sharpness > 0 and mark.x > 0")) == 5
    assert "0 of them new" in say("annotate", output).out


def test_the_report_shows_the_columns_and_a_pictures_group(say, output, model, chromium):
    say("annotate", output, "--model", model)
    say("report", output)
    with open_tab(chromium) as tab:
        tab.goto((output / "report.html").as_uri() + "#view=kept")
        own = tab.locator("li", has_text="/b.jpg").first
        assert "sharpness 0." in own.inner_text() and "text score" in own.inner_text()
        own.get_by_text("its near copies").click()
        tab.get_by_text("1–2 of 2").wait_for()
        assert not tab.problems


def test_a_damaged_picture_is_named_and_the_rest_is_done(say, rows, output, model):
    record = next(each for each in read_lines(output / "images.jsonl") if each["url"].endswith("/blurred.jpg"))
    (output / "images" / record["path"]).write_bytes(bytes(record["byte_size"]))
    assert record["sha256"] in say("annotate", output, "--model", model, status=1).err
    assert len(rows(output, "--where", "sharpness > 0")) == 5


def test_a_model_that_does_not_serve_gets_one_line(say, output, model, tmp_path):
    (tmp_path / "empty").mkdir()
    for options, message in {
        ("--model", tmp_path / "empty"): "cannot be loaded",
        ("--model", models.image_model(tmp_path / "pictures")): "reads no text",
        ("--classifier", f"x={tmp_path / 'pictures'}"): "has no trained classifier",
        ("--classifier", f"width={model}"): "there is such a column already",
    }.items():
        assert message in (said := say("annotate", output, *options, status=2).err) and said.count("\n") == 1
    assert not (output / "annotations").exists()


def test_similar_embeds_only_what_is_new(say, harvests, tmp_path):
    (query := tmp_path / "query.jpg").write_bytes(photo("c", (400, 250)))
    output = shutil.copytree(harvests[0].output, tmp_path / "output")
    search = "search", output, query, "--model", models.image_model(tmp_path / "model"), "--limit", 3
    lines = (output / "images.jsonl").read_text().splitlines(keepends=True)
    (output / "images.jsonl").write_text("".join(line for line in lines if "/c.jpg" not in line))
    assert "indexing 3 new" in say(*search).err
    (output / "images.jsonl").write_text("".join(lines))
    printed = say(*search)
    results = list(map(json.loads, printed.out.splitlines()))
    assert "indexing 1 new" in printed.err and len(results) == 3 and not say(*search).err
    assert results[0]["url"].endswith("/c.jpg") and results[0]["score"] > results[1]["score"]


def test_on_ray_the_columns_are_the_same(request, say, rows, output, model, tmp_path):
    if ran_in_a_namespace(request):
        return
    here = shutil.copytree(output, tmp_path / "here")
    say("annotate", here, "--model", model)
    done = run(
        [sys.executable, "-m", "imgspider", "annotate", "output", "--model", model, "--address", "local"], tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert rows(output) == rows(here)


def test_only_the_pictures_that_meet_a_condition_are_annotated(say, rows, output, model, tmp_path):
    only_a = "url like '%/a%'"
    assert "Annotated 3 " in say("annotate", output, "--model", model, "--where", only_a).out
    assert len(rows(output, "--where", f"{only_a} and sharpness >= 0", "--split", "train=1")) == 3
    refused = say(
        "export", output, "--format", "parquet", "--to", tmp_path / "no", "--where", "sharpness >= 0", status=2
    )
    assert "needs 3 more" in refused.err
    assert (
        "Annotated 5 pictures, 2 of them new, in 2 groups"
        in say("annotate", output, "--where", "url similar to '.*/b[.-].*'").out
    )


def test_the_text_that_fits_best_is_the_text(say, rows, web, model, tmp_path):
    said = {"alt": "red boats", "title": "a kettle", "aria-label": "a harbour"}
    shown = " ".join(f'{name}="{text}"' for name, text in said.items())
    output = crawl(tmp_path, web.put("/", page(body=f'<img src="{web.image("/a.jpg", photo(1))}" {shown}>'))).output
    say("annotate", output, "--model", model)
    (table,) = (output / "annotations").glob("texts.*")
    scores = pyarrow.parquet.read_table(table).to_pylist()
    by_text = {
        text: next(each["text_score"] for each in scores if each["text_md5"] == md5_of(text)) for text in said.values()
    }
    assert (rows(output)["a"]["text"], rows(output)["a"]["text_score"]) == max(
        by_text.items(), key=lambda each: each[1]
    )
