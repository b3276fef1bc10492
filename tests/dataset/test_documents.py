"""Interleaved documents, from a crawl to an export."""

import json
import shutil
from pathlib import Path

import duckdb
import pytest

from tests.support.pictures import PROSE, encode, images, links, page, photo, wordmark
from tests.support.runs import command, crawl, exported
from tests.support.web import Web

OPENING = PROSE[3:-4]
CLOSING = "By noon the market had sold the whole catch, and the quay was quiet again."


def story(title, *figures):
    shown = "".join(f"<figure>{images(url)}<figcaption>{caption}</figcaption></figure>" for url, caption in figures)
    return page(
        title,
        f'<nav><img src="/logo.png">{links("/other", "/noai", "/reserved/text")}</nav><h1>{title}</h1>{PROSE}{shown}<p>{CLOSING}</p>',
    )


@pytest.fixture(scope="module")
def harvested(tmp_path_factory):
    with Web() as web:
        web.image("/logo.png", encode(wordmark((600, 210)), "PNG"))
        web.image("/quay-300x200.jpg", photo("quay", (300, 200)))
        web.image("/quay.jpg", photo("quay", (900, 600)))
        web.image("/private.jpg", photo("private"))
        web.image("/boat.jpg", photo("boat"))
        web.put(
            "/.well-known/tdmrep.json",
            json.dumps([{"location": "/reserved/", "tdm-reservation": 1}]),
            "application/json",
        )
        web.put("/", story("Repairs", ("/quay-300x200.jpg", "The new quay"), ("/private.jpg", "A secret garden")))
        web.put("/other", story("Boats", ("/boat.jpg", "A red boat")))
        web.put("/noai", page("Mine", PROSE + images("/private.jpg"), '<meta name="robots" content="noai">'))
        web.put("/reserved/text", page("Reserved", PROSE))
        return web.origin, crawl(tmp_path_factory.mktemp("documents"), web.origin, depth=1, documents=True).output


def documents(output, target, *options):
    command("export", output, "--documents", "--to", target, *options)
    rows = duckdb.sql(f"SELECT general_metadata, images, texts, metadata FROM '{target}'").fetchall()
    return {json.loads(general)["title"]: (images, texts, json.loads(more)) for general, images, texts, more in rows}


def test_a_document_has_the_original_in_place_and_no_trace_of_what_opted_out(harvested, tmp_path):
    origin, output = harvested
    found = documents(output, tmp_path / "all.parquet")
    shown, texts, metadata = found["Repairs"]
    assert sorted(found) == ["Boats", "Repairs"] and shown == [None, origin + "/quay.jpg", None]
    assert texts == [f"Repairs\n\n{OPENING}", None, f"The new quay\n\n{CLOSING}"]
    assert Path(metadata[1]["path"]).read_bytes() == photo("quay", (900, 600)) and metadata[0] is None


def test_a_condition_takes_pictures_out_and_leaves_their_pages(harvested, tmp_path):
    found = documents(harvested[1], tmp_path / "large.parquet", "--where", "width > 800")
    assert found["Boats"][:2] == ([None], [f"Boats\n\n{OPENING}\n\n{CLOSING}"])


@pytest.mark.slow
def test_hugging_face_datasets_loads_a_split_folder(harvested, tmp_path):
    import datasets

    command("export", harvested[1], "--documents", "--to", tmp_path / "set", "--split", "train=1", "--shard-size", 1)
    rows = datasets.load_dataset(str(tmp_path / "set"), split="train", cache_dir=tmp_path / "cache")
    assert len(rows) == 2 and set(rows.column_names) == {"images", "texts", "metadata", "general_metadata"}
    assert all(
        (image is None) != (text is None)
        for row in rows
        for image, text in zip(row["images"], row["texts"], strict=True)
    )


def test_forget_reaches_the_stored_text(harvested, tmp_path):
    origin, output = (
        harvested[0],
        shutil.copytree(harvested[1], tmp_path / "output", ignore=shutil.ignore_patterns(".runs")),
    )
    command("forget", output, "--url", origin + "/quay.jpg", "--url", origin + "/other", "--yes")
    stored = (output / "documents.jsonl").read_text()
    assert not [words for words in ("quay-300", "The new quay", "Boats") if words in stored]
    assert documents(output, tmp_path / "after.parquet")["Repairs"][1] == [f"Repairs\n\n{OPENING}\n\n{CLOSING}"]


def test_pictures_are_exported_with_their_context(harvested):
    (boat,) = (row for row in exported(harvested[1]) if row["url"].endswith("/boat.jpg"))
    assert [boat[name] for name in ("text", "page_title", "heading", "context")] == [
        "A red boat",
        "Boats",
        "Boats",
        f"{OPENING}\n\n{CLOSING}",
    ]


def test_a_page_that_opts_out_on_a_later_night_loses_its_document(web, tmp_path):
    first = crawl(tmp_path / "1", url := web.put("/", page("Repairs", PROSE)), documents=True).output
    web.put("/", page("Repairs", PROSE), headers={"X-Robots-Tag": "noai"})
    later = crawl(tmp_path / "2", url, IMGSPIDER_CRAWL_ID="z").output
    assert "Wrote 1 " in command("export", first, "--documents", "--to", tmp_path / "a.parquet").stdout
    assert "Wrote 0 " in command("export", first, later, "--documents", "--to", tmp_path / "b.parquet").stdout
