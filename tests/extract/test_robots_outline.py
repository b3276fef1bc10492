from hypothesis import example, given, settings
from hypothesis import strategies as st
from protego import Protego

from imgspider.extract.site_files.robots_outline import forbidden_starts, may_be_forbidden
from imgspider.urls.parsing import path_of

PIECES = st.lists(
    st.sampled_from(["/", "a", "B", "%61", "%2F", "*", "$", "?", ";", "é", "%C3%A9", ".", "~", "%7e", "index.html"]),
    max_size=4,
)
PATHS = PIECES.map(lambda pieces: "/" + "".join(pieces))
FIELDS = st.sampled_from(
    ["Disallow: ", "disallow:", " Disallow : ", "Disallow: ", "Allow: ", "Dissallow: ", "Disallow ", "# "]
)


@settings(max_examples=2000)
@given(st.lists(st.tuples(FIELDS, PATHS).map("".join), max_size=3), PATHS)
@example(["Disallow: /a /b"], "/b")
@example(["Disallow: //a/b"], "/b")
def test_what_the_outline_lets_pass_the_parser_allows(rules, path):
    text, url = "\n".join(["User-agent: *", *rules]), "https://harbour.example" + path
    if (starts := forbidden_starts(text)) is not None and not may_be_forbidden(path_of(url), starts):
        assert Protego.parse(text).can_fetch(url, "imgspider")


def test_a_usual_file_needs_no_parser_and_a_delay_does():
    usual = "# ours\nUser-agent: *\nDisallow: /admin/*.php\nDisallow:\n\nSitemap: https://harbour.example/s.xml"
    assert forbidden_starts(usual) == ("/admin/",) and forbidden_starts(usual + "\nCrawl-delay: 1") is None
