import json
import sys
from pathlib import Path

import pytest
from PIL import Image

from imgspider.cli import main
from tests.support.pictures import photo

pytestmark = pytest.mark.slow


def search(capsys, *arguments):
    assert main(["search", *map(str, arguments)]) == 0
    printed = capsys.readouterr()
    return [json.loads(line) for line in printed.out.splitlines()], printed.err


def test_copies_are_found_by_hash(harvests, tmp_path, capsys):
    (query := tmp_path / "query.webp").write_bytes(photo("c", (200, 125), "WEBP", quality=40))
    (found,), _ = search(capsys, harvests[0].output, query)
    assert found["url"].endswith("/c.jpg") and found["page_url"].endswith("/1") and found["score"] > 0.9
    assert Path(found["path"]).read_bytes() == photo("c")
    query.write_bytes(photo("never harvested"))
    assert search(capsys, harvests[0].output, query)[0] == []
    query.write_text("not a picture")
    assert main(["search", str(harvests[0].output), str(query)]) == 2


def test_several_pictures_a_condition_and_a_sheet(harvests, tmp_path, capsys):
    for name in "ac":
        (tmp_path / f"{name}.jpg").write_bytes(photo(name, (400, 250)))
    queries, sheet = (tmp_path / "a.jpg", tmp_path / "c.jpg"), tmp_path / "found.png"
    results, _ = search(capsys, harvests[0].output, *queries, "--sheet", sheet)
    assert [(each["query"], each["width"]) for each in results] == [(str(queries[0]), 960), (str(queries[1]), 640)]
    with Image.open(sheet) as drawn, Image.open(queries[0]) as first:
        assert drawn.getpixel((8 + 96, 36 + 96)) == pytest.approx(first.getpixel((200, 125)), abs=25)
    assert [each["width"] for each in search(capsys, harvests[0].output, *queries, "--where", "width > 700")[0]] == [
        960
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "Say what to find"),
        (("--text", " "), "Say what to find"),
        (("--text", "boats", "--sheet", "found.pdf"), "name a .jpg or .png file"),
        (("--text", "boats", "--where", "sharpness > 0.5"), "has not been made yet. Run: imgspider annotate "),
    ],
)
def test_a_mistake_gets_one_line(harvests, capsys, arguments, message):
    assert main(["search", str(harvests[0].output), *arguments]) == 2
    assert message in (said := capsys.readouterr().err) and said.count("\n") == 1


def test_a_missing_extra_says_what_to_install(harvests, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "usearch.index", None)
    assert main(["annotate", str(harvests[0].output)]) == 2
    assert 'run: pip install ".[search]"' in capsys.readouterr().err
