import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgspider import find_links

A, B = "https://example.com/a", "https://example.org/b?x=1&y=2"


@pytest.mark.parametrize(
    "message",
    [
        *("{A} {B}", "See {A}, or {B}.", "({A}) [{B}]!", "'{A}' and “{B}”…", "«{A}»,{B}؟", "{A}: <{B}>"),
        *(
            "**{A}** _{B}_",
            "~~{A}~~ |{B}|next cell|",
            '[https://example.net]({A} "Title") ![x]({B})',
            "<{A}|a label> {B}",
        ),
        *("これ{A}を見て。{B}です", "详见{A}，然后（{B}）。", "ดู{A}ครับ {B}를", "😀{A}😀 {B}", "    {A}\r\n> {B}"),
        *("{A} `https://example.net` {B}", "{A} ``a ` https://example.net`` {B}", "a ` tick {A}\n\n{B} and ` another"),
        *(
            "{A}\n```sh\ncurl https://example.net\n```\n{B}",
            "{A}\n\n    https://example.net\n\n{B}\n~~~\nhttps://example.net",
        ),
        *(
            "[quote]{A}[/quote] [url={B}]a[/url]",
            "_see {A}_ and {B},,,",
            "\u2066{A}\u2069 \u202b{B}\u200f\u202c",
            "{A}—and {B}",
        ),
        *(
            "{A}\n```\ncurl https://example.net```\n{B}",
            "{A}\n> ```\n> https://example.net\n\n{B}",
            "- a\n\n    {A}\n- {B}",
        ),
        *(
            "{A} ||https://example.net|| >!see https://example.net!< {B}",
            "{A} [spoiler]https://example.net[/spoiler] || {B}",
        ),
        "{A} web.dev@example.net ann.co+tag@example.net src/web.dev {B}",
        "{A} main.py readme.md ann@example.net @example.net ftp://example.net javascript:x() {B}",
    ],
)
def test_what_stands_around_a_link_stays_out_of_it(message):
    text = message.format(A=A, B=B)
    assert find_links(text) == [(url, text.index(url), text.index(url) + len(url)) for url in (A, B)]


@pytest.mark.parametrize(
    "url",
    [
        *(
            "https://example.com/wiki/A_(b)",
            "https://example.com/wiki/東京の歴史",
            "https://例え.example/",
            "http://[::1]:8080/a",
        ),
        *("https://my_host.example.com/a_", "https://example.com/?to=https://example.org/", "http://127.0.0.1:8000/#a"),
        *(
            "https://example.com/web/2020/https://example.org/",
            "https://ann:secret@www.example.com/?a[]=1",
            "https://example.com/wiki/となりのトトロ",
            "https://example.com/?q=site:www.example.org",
            "https://example.com/#https://example.org/",
            "https://example.com/?q=(a:(b:c))",
            "https://example.com/wiki/夏季奥运会（2000年）",
            "https://example.com/wiki/Moscow_—_Petushki",
            "https://example.com/?q=a||b||c",
        ),
    ],
)
def test_an_unusual_link_stays_whole(url):
    assert [link.url for link in find_links(f"Look (at {url}).")] == [url]


def test_a_link_with_no_scheme_gets_one():
    found = find_links("Try example.com, www.example.dev/a or example.it/b.")
    assert [link.url for link in found] == ["https://example.com", "https://www.example.dev/a", "https://example.it/b"]


def test_a_link_with_no_scheme_may_touch_japanese_words():
    assert find_links("詳しくはexample.comをご覧ください") == [("https://example.com", 4, 15)]


def test_markdowns_escapes_are_undone():
    text = r"https://example.com/a\_b and [c](https://example.com/c\_\(d\))"
    assert [link.url for link in find_links(text)] == ["https://example.com/a_b", "https://example.com/c_(d)"]


def test_a_paste_that_is_one_address_stays_whole():
    url = "https://example.com/wiki/iPhoneの歴史"
    assert [link.url for link in find_links(url + "\n")] == [url]
    assert [link.url for link in find_links("https://example.com/aを見て")] == [A]


def test_quoted_fences_by_the_thousand_hide_no_link_after_them():
    assert [link.url for link in find_links("> ```\n" * 16_000 + f"\n{A}")] == [A]


@given(
    st.lists(
        st.sampled_from([A, "www.", "example.com", *"`\n\r ()[]<>*_|を東😀", "```", "    ", "http://"]), max_size=25
    ).map("".join)
)
def test_links_are_in_order_apart_and_as_written(text):
    end = 0
    for link in find_links(text):
        assert end <= link.start < link.end and link.url.endswith(text[link.start : link.end])
        end = link.end
