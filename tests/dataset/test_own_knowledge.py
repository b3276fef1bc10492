"""What a team brings: its own columns, its own unit for splits, and its rules for a site."""

import json

import duckdb
import pytest

from tests.support.pictures import PROSE, encode, images, page, photo, wordmark
from tests.support.runs import command, crawl, exported
from tests.support.web import Web

SPLIT = ("--split", "train=0.5,test=0.5")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Twelve products of three makers, with two views each."""
    folder = tmp_path_factory.mktemp("shop")
    with Web() as web:
        rows = ["url,maker"]
        for product in range(12):
            views = (web.image(f"/{product}-{view}.jpg", photo((product, view), (200, 150))) for view in "ab")
            rows.append(f"{web.put(f'/p{product}', page(f'Product {product}', images(*views)))},maker {product % 3}")
        return crawl(folder, rows)


def splits_by(rows, key):
    found = {}
    for row in rows:
        found.setdefault(key(row), set()).add(row["split"])
    return list(found.values())


def test_without_a_unit_views_of_a_product_part(shop):
    assert {"train", "test"} in splits_by(exported(shop.output, options=SPLIT), lambda row: row["page_url"])


@pytest.mark.parametrize(
    ("unit", "key", "count"),
    [
        ("page", lambda row: row["page_url"], 12),
        ("maker", lambda row: row["input"]["maker"], 3),
        ("site", lambda row: 0, 1),
    ],
)
def test_pictures_that_share_the_unit_share_a_split(shop, unit, key, count):
    rows = exported(shop.output, options=[*SPLIT, "--split-by", unit])
    assert len(rows) == 24 and list(map(len, splits_by(rows, key))) == [1] * count


def test_an_unknown_unit_is_named_beside_the_known(shop, tmp_path):
    options = "--format", "imagefolder", "--to", tmp_path / "set", *SPLIT, "--split-by", "makr"
    assert "input.maker" in command("export", shop.output, *options, status=2).stderr


def reviews(shop):
    first, second = shop.image("/0-a.jpg"), shop.image("/0-b.jpg")
    return [
        (first["id"], "Café kettle, from the front", "good", 0.9),
        (second["id"], "", "blurred", 0.2),
        ("0" * 32, "Gone", "good", 1),
    ]


def joined(shop, file, *options):
    rows = exported(shop.output, options=["--join", file, "--where", "score > 0", *options])
    return sorted((row["url"][-7:], row["text"], row["verdict"], row["score"]) for row in rows)


EXPECTED = [("0-a.jpg", "Café kettle, from the front", "good", 0.9), ("0-b.jpg", None, "blurred", 0.2)]


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_a_files_columns_serve_conditions_captions_and_the_output(shop, tmp_path, ending):
    table = duckdb.sql(f"FROM (VALUES {', '.join(map(repr, reviews(shop)))}) AS own(id, words, verdict, score)")
    duckdb.sql(f"COPY ({table.sql_query()}) TO '{(file := tmp_path / f'reviews.{ending}')}'")
    assert joined(shop, file, "--caption-column", "words") == EXPECTED


@pytest.mark.parametrize(
    ("encoding", "delimiter", "end"),
    [("utf-8-sig", ",", "\r\n"), ("cp1252", ";", "\r\n"), ("utf-16", "\t", "\n"), ("utf-8", ",", "\r")],
)
def test_a_table_as_a_spreadsheet_saves_it_gives_the_same(shop, tmp_path, encoding, delimiter, end):
    rows = [
        (" ID ", "Caption", "verdict", "score"),
        *((key.upper(), f'"{words}"', *rest) for key, words, *rest in reviews(shop)),
    ]
    (file := tmp_path / "reviews.csv").write_bytes(
        (end.join(delimiter.join(map(str, row)) for row in rows) + end * 2).encode(encoding)
    )
    assert joined(shop, file) == EXPECTED


def test_rows_that_match_nothing_are_counted(shop, tmp_path):
    (file := tmp_path / "reviews.csv").write_text(f"sha256,ok\n{shop.images[0]['sha256']},true\n{'0' * 64},false\n")
    said = command(
        "export", shop.output, "--format", "webdataset", "--to", tmp_path / "set", "--join", file, "--where", "ok"
    )
    assert "1 of the 2 rows" in said.stderr and "Wrote 1 " in said.stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [("id,a\n1,x\n1,y\n", "'1' 2 times"), ("url,a\n1,x\n", "no column id or sha256"), ("", "is empty")],
)
def test_a_bad_table_gets_one_line(shop, tmp_path, text, message):
    (file := tmp_path / "reviews.csv").write_text(text)
    said = command(
        "export", shop.output, "--format", "imagefolder", "--to", tmp_path / "set", "--join", file, status=2
    ).stderr
    assert message in said and said.count("\n") == 1


def test_a_site_rule_keeps_skips_and_captions(web, tmp_path):
    web.image("/mark.png", encode(wordmark((600, 210)), "PNG"))
    body = f'{PROSE}<footer class="marks"><img class="logo" src="/mark.png"></footer><div class="promo-free">{images(web.image("/offer.jpg", photo(1)))}</div>'
    body += f'<div><img src="{web.image("/quay.jpg", photo(2))}" alt="A long text that fits no picture at all"><b>The quay</b></div>'
    (rules := tmp_path / "rules.toml").write_text(
        '["127.0.0.1"]\nkeep = ".marks"\nskip = ".promo-free img"\ncaption = "b"'
    )
    rows = exported(crawl(tmp_path, web.put("/", page(body=body)), IMGSPIDER_SITE_RULES=rules).output)
    assert {row["url"].rpartition("/")[2]: row["text"] for row in rows} == {"mark.png": None, "quay.jpg": "The quay"}
    assert not web.asked("/offer.jpg")


def test_a_list_with_no_header_keeps_its_captions(web, tmp_path):
    lines = [f"A boat at {hour} o'clock\t{web.image(f'/{hour}.jpg', photo(hour))}\t{hour}" for hour in (1, 2)]
    assert sorted(row["text"] for row in exported(crawl(tmp_path, lines).output)) == [
        "A boat at 1 o'clock",
        "A boat at 2 o'clock",
    ]


def test_a_croissant_file_is_complete(web, tmp_path):
    urls = [web.image(f"/{name}", photo(name, format=name)) for name in ("BMP", "TIFF")]
    command(
        "export",
        crawl(tmp_path, urls).output,
        "--format",
        "imagefolder",
        "--to",
        target := tmp_path / "set",
        "--creator",
        "The Harbour Trust",
    )
    described = json.loads((target / "croissant.json").read_text())
    (patterns,) = (each["includes"] for each in described["distribution"] if each["name"] == "image-files")
    assert described["url"] and described["creator"]["name"] == "The Harbour Trust"
    assert sum(len(list(target.glob(each))) for each in patterns) == 2


def test_a_corrected_caption_is_a_change(web, tmp_path):
    def night(number, caption):
        figures = "".join(
            f"<figure>{images(web.image(f'/{at}.jpg', photo(at)))}<figcaption>{each}</figcaption></figure>"
            for at, each in enumerate((caption, "A red boat"))
        )
        return crawl(tmp_path / str(number), web.put("/", page(body=figures)), IMGSPIDER_CRAWL_ID=number).output

    (change,) = map(
        json.loads, command("changes", night(1, "The old quey"), night(2, "The old quay")).stdout.splitlines()
    )
    assert [change[name] for name in ("change", "old_text", "text")] == ["recaptioned", "The old quey", "The old quay"]
