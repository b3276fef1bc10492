import csv
import gzip
import json

import pyarrow.parquet
import pytest

from imgspider.reasons import SetupError
from imgspider.url_list import UrlList, parse_links

A, B = "https://a.example/bücher?ids=1,2;3", "https://b.example/"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        f"{A}\n{B}",
        f"# my links\r\n\r\n{A}\r\n  \r\n{B}\r\n",
        f"```text\n// exported today\n{A}\n{B}\n```",
        f"- {A}\n2. {B}",
        f"{A}\n{B}\n# done",
        f'#,URL\n#1,"{A}"\n#2,{B}',
        f'note,url\n"two\n# lines","{A}"\none,{B}',
        f"URL\r{A}\r{B}\r",
        f'name,url\n"Smith, Ada","{A}"\n,\nBob,{B}\n',
        f'Links für März;;\n;;\nNr;Link;Bild\n1;"{A}";https://x.example/1.jpg\n2;{B};https://x.example/2.jpg\n',
        f'sep=;\nurl;note\n"{A}";"two\nlines"\n{B};5" wide\n'.replace('5" wide', "wide"),
        f"{A}\tfirst\n{B}\tsecond\n",
        f'Seite;Adresse\nEins;"{A}"\nZwei;{B}\n',
        f'#,site,url\n1,a.example,"{A}"\n2,b.example,{B}\n',
        f'url,note\n"{A}",x\n{B},"unclosed\n',
        f'link\n"=HYPERLINK(""{A}"",""here"")"\n{B}\n'.replace("link\n", "link,\n"),
        f'{{"url": "{A}", "n": 1}}\n\n{{"Link": "{B}"}}\n',
        f'[\n "{A}",\n {{"url": "{B}"}}\n]',
    ],
)
def test_a_list_as_people_save_it_is_the_clean_list(text, encoding):
    assert parse_links(text.encode(encoding)) == [A, B]


def test_links_on_one_line_are_parted_but_a_space_in_a_path_is_kept():
    assert parse_links(f"{B}a b.jpg {B}".encode()) == [B + "a b.jpg", B]


def test_commas_inside_every_link_do_not_make_a_table():
    links = ["https://a.example/0,1518,7.html", "https://a.example/@48.1,11.5"]
    assert parse_links("\n".join(links).encode()) == links


@pytest.mark.parametrize(
    ("text", "bad"),
    [
        (f"{A}\nnot a link\n{B}", "not a link"),
        (f'name,url\nx,"{A}"\nAda,\ny,{B}', "Ada"),
        (f'{{"url": "{A}"}}\n{{broken\n{{"url": "{B}"}}', "{broken"),
    ],
)
def test_a_bad_line_is_kept_so_that_it_gets_a_record(text, bad):
    assert parse_links(text.encode()) == [A, bad, B]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\n\nurl\n", "no links"),
        (b"PK\x03\x04rest", "spreadsheet"),
        (B.encode("utf-16-le"), "UTF-16"),
        (f"from,to\n{B},{B}\n".encode(), "columns 1 and 2"),
        (b'{"name": "Ada"}', '"url" key'),
    ],
)
def test_what_cannot_be_read_names_its_cause(data, cause):
    with pytest.raises(ValueError, match=cause):
        parse_links(data)


ROWS = [{"id": 1, "IMG": A, "caption": "#two\n\n# lines"}, {"id": 2, "IMG": B, "caption": "é"}]


def test_parts_of_every_kind_keep_their_columns(tmp_path):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "a.parquet")
    (tmp_path / "b.jsonl").write_text("".join(json.dumps(row) + ",\n" for row in ROWS))
    with gzip.open(tmp_path / "c.csv.gz", "wt", newline="") as file:
        csv.writer(file).writerows(
            [["caption", "IMG", "id"], *([row["caption"], row["IMG"], row["id"]] for row in ROWS)]
        )
    (tmp_path / "_SUCCESS").touch()
    for name in (tmp_path, tmp_path / "[abc].*"):
        rows = [(row.link, int(row.input["id"]), row.input["caption"]) for row in UrlList(str(name), "IMG").rows()]
        assert rows == [(row["IMG"], row["id"], row["caption"]) for row in ROWS] * 3
    with pytest.raises(SetupError, match=r"a\.parquet has no column 'link'; it has 'id', 'IMG'"):
        UrlList(str(tmp_path), "link")
    (tmp_path / "d.parquet").write_bytes(b"PAR1 cut short")
    with pytest.raises(SetupError, match=r"d\.parquet is no readable Parquet"):
        UrlList(str(tmp_path), "IMG")


def test_a_line_of_json_among_plain_links_is_read():
    assert parse_links(f'{A}\n{{"url": "{B}"}},'.encode()) == [A, B]


def test_another_cell_does_not_stand_in_for_an_empty_link():
    assert parse_links(b"url,file\nhttps://a.example/1,one.jpg\n,two.jpg\n") == ["https://a.example/1", ""]
