"""Walls, empty pages and slips of today's web, on hand-built pages."""

import json

import pytest

from imgspider.extract import extract
from imgspider.extract.fields.embeds import Embed, start_asked_by
from imgspider.extract.files import file_name
from imgspider.extract.site_rules.tables import parse_rules
from imgspider.imaging.rank import rank
from imgspider.previews.parsed_page import ParseOptions, RawPage, parse_page
from tests.support.pictures import PROSE, page

URL = "https://example.com/r/sailing/comments/1/my_boat/"


def parsed(html, url=URL):
    return parse_page(RawPage(url, URL, 200, {}, html), ParseOptions("imgspider"))


def meta(**values):
    return "".join(f'<meta property="og:{name}" content="{value}">' for name, value in values.items())


@pytest.mark.parametrize(("path", "title"), [("/over18?dest=1", "Example"), ("/gate", "Are you over 18?")])
def test_a_redirect_to_an_age_gate_is_a_consent_wall(path, title):
    assert parsed(page(title, "<button>Yes</button>"), "https://example.com" + path).wall.reason == "consent_wall"


@pytest.mark.parametrize(
    ("html", "retryable"),
    [
        (page("Example", "<h1>Something went wrong</h1><p>Try again.</p>"), True),
        ("<body>Oops! Something went wrong. Please try again later.</body>", True),
        (page("Your browser is not supported", "<p>Get a newer one.</p>"), False),
        (page("Example", "<h1>Uw browser is verouderd</h1>"), False),
    ],
)
def test_a_notice_is_no_card(html, retryable):
    found = parsed(html)
    assert (found.notice.reason, found.notice.retryable, found.page.title) == ("no_content", retryable, None)


@pytest.mark.parametrize(
    "title", ["Something went wrong", "Your browser is not supported", "Are you over 18?", "Just a moment"]
)
def test_an_article_may_have_the_title_of_a_notice(title):
    found = parsed(page(title, f"<h1>{title}</h1>{PROSE * 20}"))
    assert (found.wall, found.notice, found.page.title) == (None, None, title)


@pytest.mark.parametrize(
    "body",
    [
        '<div id="app"></div><script>navigator.serviceWorker.oncontrollerchange = () => location.reload()</script>',
        "<script>document.cookie = 'language=en'; location = '/en/'</script>",
        '<form><input type="hidden" name="token"><input name="q"></form><script>onchange = () => forms[0].submit()</script>',
    ],
)
def test_an_application_a_language_switch_and_a_search_form_are_no_checks(body):
    assert parsed(page("Example", body)).wall is None


def test_a_plea_for_javascript_is_no_title():
    assert extract("<noscript><h1>JavaScript is not available.</h1></noscript><script></script>", URL).title is None


@pytest.mark.parametrize(
    "html",
    [
        meta(
            title="Boats",
            type="video.other",
            site_name="ClipTube",
            description="Partagez vos vidéos avec vos amis et le monde entier sur ClipTube.",
        ),
        "<title>Boats at dawn | Example</title>" + meta(description="Boats at dawn | Example", site_name="Example"),
    ],
)
def test_a_slogan_or_the_title_again_is_no_description(html):
    assert extract(html, "https://example.com/watch?v=1").description is None


@pytest.mark.parametrize(
    ("html", "title"),
    [
        (
            '<title>She said "no" to the port | Example</title>'
            + meta(title='She said "no" to the port', site_name="Example"),
            'She said "no" to the port',
        ),
        (
            "<title>My boat : r/sailing</title>" + meta(title="Example - The heart of it all", site_name="Example"),
            "My boat",
        ),
        ("<title>My boat : r/sailing</title>" + meta(title="The heart of the internet"), "My boat"),
    ],
)
def test_the_headline_beats_a_broken_or_a_site_wide_title(html, title):
    assert extract(html, URL).title == title


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (
            "## Knots ![a](a.png) **Tie** a [bowline](https://example.com/a_(b)) with `rope`.",
            "Knots Tie a bowline with rope.",
        ),
        ("[vc_row][vc_column width='1/2']Tie it.[/vc_column] [gallery ids='1,2", "Tie it."),
        ("[PDF] 2 * 3 * 4 [sic], __init__ and C# [1]", "[PDF] 2 * 3 * 4 [sic], __init__ and C# [1]"),
    ],
)
def test_a_description_is_plain_words(written, read):
    assert extract(meta(title="A", description=written), URL).description == read


def test_a_notice_about_an_old_browser_is_no_opening():
    notice = "<p>U gebruikt een verouderde browser. Werk uw browser bij om deze site goed te kunnen bekijken.</p>"
    assert extract(page("Haven", notice + PROSE), URL).description.startswith("The harbour reopened")


def test_a_formula_is_read_once():
    formula = '<span><span><math><semantics><mi>x</mi><annotation>\\chi</annotation></semantics></math></span><span aria-hidden="true">x</span></span>'
    assert (
        extract(page("A", f"<p>Let {formula} be the length of the rope.</p>"), URL).description
        == "Let x be the length of the rope."
    )


def test_a_sale_price_beats_the_regular_one_before_it():
    prices = [
        {"price": price, "priceType": f"https://schema.org/{kind}"}
        for price, kind in ((30, "RegularPrice"), (20, "SalePrice"))
    ]
    data = {"@type": "Product", "name": "Kettle", "offers": {"priceCurrency": "EUR", "priceSpecification": prices}}
    assert (
        extract(
            page("Kettle", f'<h1>Kettle</h1><script type="application/ld+json">{json.dumps(data)}</script>'), URL
        ).price
        == "20"
    )


@pytest.mark.parametrize(
    "zoom", ['data-old-hires="/large.jpg"', """data-sizes='{"/medium.jpg":[400,400],"/large.jpg":[900,900]}'"""]
)
def test_a_shops_zoomable_photo_beats_the_picture_under_the_headline(zoom):
    body = f'<img src="/banner.jpg"><div><img src="/small.jpg" {zoom}></div><img src="/b.jpg"><div><h1>Kettle</h1><img src="/offer.jpg"></div>'
    assert extract(page("Kettle", body), URL).candidates[0].url.endswith("/large.jpg")


@pytest.mark.parametrize("box", ['class="newsletter-popup" hidden', 'class="modal" style="display: none"'])
def test_a_pop_ups_picture_is_no_thumbnail(box):
    body = f'<h1>Harbour</h1>{PROSE}<div {box}><img src="/join.jpg"><input type="email"></div>'
    assert [each.score for each in rank(extract(page("Harbour", body), URL).candidates)] == [0]


@pytest.mark.parametrize(
    ("stated", "shown"),
    [("Bericht%20M%C3%A4rz.pdf", "Bericht März.pdf"), ("100%ab.pdf", "100%ab.pdf"), ("..%2Fa.pdf", "a.pdf")],
)
def test_a_plain_file_name_is_decoded_as_in_a_browser(stated, shown):
    assert file_name(URL, f'attachment; filename="{stated}"') == shown


@pytest.mark.parametrize(
    ("tail", "seconds"),
    [("?t=204", 204), ("?v=1&t=1h2m3s", 3723), ("#t=90s", 90), ("?t=Xy12", None), ("?t=1700000000", None)],
)
def test_a_link_says_where_the_player_starts(tail, seconds):
    assert start_asked_by(URL + tail) == seconds


def test_an_unknown_player_is_told_by_a_media_fragment():
    assert Embed("https://example.com/p?a=1", None, None, "oembed").starting_at(204, None).url.endswith("?a=1#t=204")


def test_a_pattern_that_would_backtrack_for_years_ends():
    rule = parse_rules("['example.com']\nrewrite = ['/(\\w+-?)+/amp$', '/']").of(URL)
    assert rule.rewritten(url := "https://example.com/" + "a" * 5000 + "!") == url


def test_a_pattern_that_cannot_run_in_linear_time_is_refused():
    with pytest.raises(ValueError, match="no look-around"):
        parse_rules("['example.com']\nrewrite = ['a(?=b)', 'c']")
