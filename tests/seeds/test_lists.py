import csv
import gzip
import io
import json
from datetime import UTC, date, datetime

import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgspider.reasons import SetupError
from imgspider.seeds.lists import UrlList
from imgspider.seeds.lists.text import text_rows

A, B = "https://a.example/bücher?ids=1,2;3", "https://b.example/"


def read(text, wanted=None):
    return list(text_rows(io.BytesIO(text if isinstance(text, bytes) else text.encode()), wanted, print))


def parse_links(data):
    return [row.link for row in read(data)]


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
        f'{{"url": "{A}", "score": NaN}}\n{{"url": "{B}", "score": -Infinity, "note": "\\ud83d"}}',
        f'{{"images": ["{A}", "{B}"], "count": 2}}',
        f'{{\n"licenses": [{{"url": "{B}by"}}],\n"data": {{"items": [{{"src": "{A}"}},\n{{"src": "{B}"}}]}}}}',
        f'<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n<DT><A HREF="{A}" ADD_DATE="1">Books, old</A>\n<DT><H3>More</H3><DL><DT><A HREF="{B}">B</A>',
        f'## Links\n- [Books, old]({A}) - a note, and more\n* [x] [{B}]({B} "B"): another',
        f"Books: {A}\n- {B} - a note",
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
        (json.dumps({"new": [A], "old": [B]}).encode(), "'new' and 'old'"),
        (json.dumps({"images": [{"coco_url": A, "flickr_url": B}]}).encode(), "'coco_url' and 'flickr_url'"),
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


def test_a_list_with_no_links_is_refused(tmp_path):
    (tmp_path / "list").write_text("\n\nurl\n")
    with pytest.raises(SetupError, match="no links"):
        UrlList(str(tmp_path / "list"))


def test_a_title_above_the_header_is_named_once(tmp_path, caplog):
    (tmp_path / "list").write_text(f"Spring shoot,\nurl,caption\n{B},Boats\n")
    assert len(list(UrlList(str(tmp_path / "list")).rows())) == 1
    assert ["Spring shoot" in message for message in caplog.messages] == [True]


CAPTIONS = st.sampled_from(
    [
        '"Never give up',
        'a ruler of 12"',
        '"Hello" she said',
        '"Hello"',
        "# 1 fan",
        "// so",
        "#tag",
        "{x}",
        "<a b",
        "a, b",
        "é",
    ]
)


def table(captions, link_first):
    rows = [(f"{B}{number}.jpg", caption) for number, caption in enumerate(captions)]
    return rows, [row if link_first else row[::-1] for row in [("url", "caption"), *rows]]


@given(st.lists(CAPTIONS, min_size=1, max_size=12), st.integers(0, 250), st.booleans(), st.booleans())
def test_a_tsv_file_without_quoting_gives_each_caption_as_written(captions, plain, link_first, has_header):
    rows, lines = table([*captions[:3], *["plain"] * plain, *captions[3:]], link_first)
    found = read("\n".join(map("\t".join, lines[not has_header :])))
    assert [(row.link, *row.input.values()) for row in found] == rows


@given(
    st.lists(
        CAPTIONS | st.sampled_from(["two\n# lines", "a\ttab", f"see\n{B}, it is good", "\n".join("x" * 600)]),
        min_size=1,
        max_size=12,
    ),
    st.integers(0, 250),
    st.booleans(),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_is_read_back(captions, plain, link_first, delimiter, quoting):
    rows, lines = table([*captions[:3], *["plain"] * plain, *captions[3:]], link_first)
    csv.writer(text := io.StringIO(), delimiter=delimiter, quoting=quoting).writerows(lines)
    assert [(row.link, row.input["caption"]) for row in read(text.getvalue())] == rows


@pytest.mark.parametrize("delimiter", ",\t")
def test_stray_quotes_cost_no_row_beside_cells_that_are_really_quoted(delimiter):
    captions = ["a", f'"two{delimiter}\nlines"', '"Never give up', *"bcde", 'a ruler of 12"', '"say ""hi"""']
    found = read("\n".join(map(delimiter.join, table(captions, True)[1])))
    assert [row.input["caption"] for row in found] == ["a", f"two{delimiter}\nlines", *captions[2:-1], 'say "hi"']


def test_long_numbers_in_json_keep_their_digits():
    (row,) = read(f'{{"url": "{B}", "a": {2**64 - 1}, "b": {2**80}}}')
    assert row.input == {"a": 2**64 - 1, "b": str(2**80)}


def test_parquet_keeps_times_that_python_cannot_hold_and_may_have_its_links_as_bytes(tmp_path):
    fine, moment = pyarrow.timestamp("ns"), datetime(2024, 3, 7, 10, 30, 0, 5000, UTC)
    columns = {
        "url": pyarrow.array([B.encode()]),
        "fine": pyarrow.array([1_700_000_000_000_000_001], fine),
        "zero": pyarrow.array([-62_167_219_200_000], pyarrow.timestamp("ms")),
        "usual": pyarrow.array([moment], pyarrow.timestamp("ms", "UTC")),
        "day": pyarrow.array([date(2024, 3, 7)]),
        "inner": pyarrow.array([{"at": [1], "n": 2}], pyarrow.struct([("at", pyarrow.list_(fine)), ("n", "int8")])),
        "map": pyarrow.array([[("a b", 0)]], pyarrow.map_(pyarrow.string(), fine)),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    (row,) = UrlList(str(tmp_path / "a.parquet")).rows()
    assert row.link == B and row.input == {
        "fine": "2023-11-14T22:13:20.000000001",
        "zero": "0000-01-01T00:00:00",
        "usual": moment.isoformat(),
        "day": "2024-03-07",
        "inner": {"at": ["1970-01-01T00:00:00.000000001"], "n": 2},
        "map": [["a b", "1970-01-01T00:00:00"]],
    }


@pytest.mark.parametrize(
    "text",
    [
        *(
            f'url,name\n"https://a.test/1.jpg?v=1{between}https://a.test/2.jpg",Kettle\n'
            for between in (",", ", ", "|", " ", "\n", "; ")
        ),
        '{"urls": ["https://a.test/1.jpg?v=1", "https://a.test/2.jpg"], "name": "Kettle"}\n' * 2,
        """url\tname\n['https://a.test/1.jpg?v=1', 'https://a.test/2.jpg']\tKettle\n""",
    ],
)
def test_several_addresses_in_one_cell_are_a_row_each(tmp_path, text):
    (file := tmp_path / "list").write_text(text)
    assert list(UrlList(str(file)).rows())[:2] == [
        (f"https://a.test/{name}", {"name": "Kettle"}) for name in ("1.jpg?v=1", "2.jpg")
    ]


def test_an_address_that_holds_others_stays_whole(tmp_path):
    (file := tmp_path / "list").write_text(
        f'url,name\n"{(url := "https://a.test/join?of=https://a.test/1,https://a.test/2")}",a\n'
    )
    assert [row.link for row in UrlList(str(file)).rows()] == [url]
