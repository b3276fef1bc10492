import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imgspider.urls.parsing import InvalidUrlError, host_of, parse_link, resolve, site_of, without_noise

CLEAN = "https://xn--bcher-kva.example/%C3%BC"


@pytest.mark.parametrize(
    "pasted",
    [
        "bücher.example/ü",
        " \u200bhttps://BÜCHER.example:443/ü\ufeff\n",
        "<https://bücher.example/ü>",
        '"<bücher.example/a/../ü>"',
        "HTTPS:\\\\bücher.example\\ü",
        "[a book](https://bücher.example/ü)",
        "//bücher.example/ü",
        "https://ada:pw@bücher.example/ü",
    ],
)
def test_a_pasted_link_is_the_clean_one(pasted):
    assert parse_link(pasted).url == CLEAN


@pytest.mark.parametrize(
    ("pasted", "url"),
    [
        ("localhost:8000", "http://localhost:8000/"),
        ("127.0.0.1/a", "http://127.0.0.1/a"),
        ("a.example/@ada?to=b@c", "https://a.example/@ada?to=b@c"),
        ("a.example/wiki/Boat_(ship)", "https://a.example/wiki/Boat_(ship)"),
    ],
)
def test_a_missing_scheme_is_the_one_a_browser_would_try(pasted, url):
    assert (parse_link(pasted).url, parse_link(pasted).shown) == (url, pasted)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "hello",
        "12.5",
        "ada@a.example",
        "javascript:alert(1)",
        "file:///etc/passwd",
        "http://",
        "http://a b/",
        "http://a:99999",
        "a.example/" + "x" * 9000,
    ],
)
def test_what_is_no_link_is_refused(text):
    with pytest.raises(InvalidUrlError):
        parse_link(text)


PIECES = st.sampled_from(
    [
        "http://",
        "https:",
        "//",
        "a.example",
        "ü",
        "[::1]",
        ":80",
        "@",
        "/",
        "\\",
        "?",
        "#",
        "%",
        " ",
        "..",
        "<",
        ">",
        "\0",
    ]
)
TEXTS = st.lists(PIECES | st.text(max_size=3), max_size=8).map("".join)


@given(TEXTS)
def test_any_text_is_refused_or_reads_as_a_stable_ascii_address(text):
    try:
        link = parse_link(text)
    except InvalidUrlError:
        return
    assert link.url.isascii() and "@" not in host_of(link.url)
    assert parse_link(link.url).url == link.url


@given(TEXTS)
def test_any_reference_resolves_to_a_plain_address_or_to_nothing(reference):
    url = resolve("https://a.example/b/c", reference)
    assert url is None or (resolve(url, url) == url and "#" not in url and "@" not in host_of(url))


@given(st.text("abc:/@#?% ü", min_size=0, max_size=6), st.sampled_from(["http://", "https://", "ftp://", " <http://"]))
def test_a_password_is_never_shown(tail, start):
    try:
        link = parse_link(f"{start}ada:hunter2{tail}@a.example/")
        shown = link.shown + link.url
    except InvalidUrlError as error:
        shown = error.shown + str(error)
    assert "hunter2" not in shown


def test_session_ids_and_campaign_tags_are_noise_but_other_parameters_are_not():
    assert without_noise("http://a/p;jsessionid=1?utm_source=x&id=7&PHPSESSID=ab&sid=12") == "http://a/p?id=7&sid=12"


PIECES = st.sampled_from(
    ["/", "//", ".", "..", "%2e", "a", "B", "?", "#", "'", " ", "é", "\\", ":", "@", "x.com", "xn--", "0x7f", "1"]
)


@settings(max_examples=1500)
@given(
    st.sampled_from(["", "/", "/a/", "https://", "http://a.example/", "https://a."]),
    st.lists(PIECES, min_size=1, max_size=6),
)
def test_the_quick_way_to_resolve_agrees_with_the_full_parser(start, pieces):
    reference, base = start + "".join(pieces), "https://a.example/b/c?d"
    # A leading space means nothing to the parser, and keeps the reference off the quick way.
    assert resolve(base, reference) == resolve(base, " " + reference)


NUMBERS = st.sampled_from(["0", "1", "01", "99", "255", "256", "0x1", "", "٣"])
HOSTS = st.lists(NUMBERS, min_size=3, max_size=5).map(".".join) | st.sampled_from(["a.example", "8.8.8.8"])
PORTS = st.sampled_from(["", ":", ":80", ":443", ":0443", ":8080", ":59999", ":65536"])


@settings(max_examples=1000)
@given(HOSTS, PORTS, st.lists(PIECES | st.sampled_from([")", ",", "&amp;", ";"]), max_size=3))
def test_the_quick_way_to_read_a_link_agrees_with_the_full_parser(host, port, pieces):
    def read(text):
        try:
            return parse_link(text)
        except InvalidUrlError:
            return None

    url = f"http://{host}{port}/{''.join(pieces)}"
    assert (read(url), site_of(url)) == (read(" " + url), site_of(" " + url))
