import pytest
from hypothesis import given
from hypothesis import strategies as st

from imgspider.extract import extract
from imgspider.extract.images.srcset import parse_srcset
from tests.support.pictures import PROSE, page

PIXEL = "data:image/gif;base64,R0lGODlhAQABAAAAACw="


def names(body, **meta):
    return [
        each.url.rpartition("/")[2]
        for each in extract(page("Boats return", body, **meta), "https://a.example/news/boats").candidates
    ]


@pytest.mark.parametrize(
    "markup",
    [
        f'<img src="{PIXEL}" data-src="real.jpg">',
        '<img src="blur.jpg" width="1" height="1" data-lazy-src="real.jpg">',
        '<img src="small.jpg" srcset="small.jpg 300w, real.jpg 1200w,mid.jpg 600w">',
        '<img src="small.jpg" srcset="real.jpg 2x">',
        f'<img srcset="{PIXEL}" data-srcset="small.jpg 300w, real.jpg 900w">',
        '<picture><source type="image/jxl" srcset="x.jxl 3000w"><source srcset="real.jpg 1600w"><img src="small.jpg"></picture>',
        f'<img src="{PIXEL}"><noscript><img src="real.jpg"></noscript>',
        '<img data-src="real.jpg"><noscript><img src="real.jpg"></noscript>',
        '<img src="blurred.jpg"><noscript><img src="real.jpg"></noscript>',
        """<div style="color: red; BACKGROUND: #fff URL( 'real.jpg' ) no-repeat"></div>""",
        '<div style="background-image: linear-gradient(rgba(0,0,0,.5), #000), url(real.jpg)"></div>',
        '<div data-bg="real.jpg"></div>',
        '<a href="real.jpg"><img src="small.jpg"></a>',
        '<a href="/wiki/File:Other.jpg"><img src="real.jpg"></a>',
        '<video poster="real.jpg"></video>',
        '<amp-img src="real.jpg"></amp-img>',
        '<IMG SRC=" real.jpg\n"><img src="{{ template }}"><img src="t.gif" width=1 height=1><img src="">',
        '<img src="real.jpg"><noscript><img src="https://counter.example/hit?id=1"></noscript>',
    ],
)
def test_the_real_picture_is_found_once(markup):
    assert names(markup) == ["real.jpg"]


def test_a_background_in_a_style_sheet_counts_when_its_element_is_on_the_page():
    sheet = "<style>.unused { background: url(no.jpg) } @media screen { .hero, #x { background-image: url('real.jpg') } } a:::b { background: url(no.jpg) }</style>"
    assert names('<div class="hero"></div>', head=sheet) == ["real.jpg"]


@pytest.mark.parametrize(
    "distraction",
    [
        '<img src="site-logo.png">',
        '<a href="/"><img src="masthead.png"></a>',
        '<div class="author"><img src="ada.jpg"></div>',
        '<img src="ada.jpg" width="64" height="64">',
        '<div class="ad-slot"><img src="buy.jpg"></div>',
        '<div class="related-stories"><img src="other.jpg"></div>',
        '<a href="/news/other"><img src="other.jpg"></a>',
        '<aside><img src="other.jpg"></aside>',
    ],
)
def test_the_lead_picture_beats_what_comes_before_it(distraction):
    assert (
        names(
            f'<div class="has-sidebar"><h1>Boats return</h1>{distraction}<img src="lead.jpg">{PROSE}<img src="later.jpg">{PROSE}</div>'
        )[0]
        == "lead.jpg"
    )


def test_open_graph_details_belong_to_the_image_before_them():
    tags = [("og:image:alt", "stray"), ("og:image", "1.jpg"), ("og:image", "2.jpg"), ("og:image:alt", "second")]
    html = page(head="".join(f'<meta property="{name}" content="{value}">' for name, value in tags))
    assert [each.alt for each in extract(html, "https://a.example/").candidates] == [None, "second"]


ADDRESSES = st.from_regex(r"[a-z/](?:[a-z/,_.=]{0,12}[a-z])?", fullmatch=True)


@given(st.lists(st.tuples(ADDRESSES, st.integers(1, 9999)), max_size=5), st.sampled_from([",", ", ", " ,\n\t"]))
def test_a_srcset_gives_back_its_addresses_commas_and_all(entries, comma):
    assert [
        rendition[:2] for rendition in parse_srcset(comma.join(f"{url} {width}w" for url, width in entries))
    ] == entries


@given(st.text(" ,\nwx1.a", max_size=30))
def test_any_srcset_is_split_as_the_html_standard_says(srcset):
    expected, rest = [], srcset
    while rest := rest.lstrip(" ,\n"):
        url = rest.split()[0]
        rest = rest[len(url) :] if url.endswith(",") else rest[len(url) :].partition(",")[2]
        expected.append(url.rstrip(","))
    assert [rendition.url for rendition in parse_srcset(srcset)] == expected


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Pixel 9", "<h1>Pixel 9</h1><img src=pixel/real.jpg>"),
        ("Avatar", "<h1>Avatar</h1><img src=avatar/real.jpg>"),
        ("Jane Roe", "<main><img src=real.jpg class=avatar alt='Jane Roe'><h1>Jane Roe</h1>"),
        ("Mug", "<main><div class=product-gallery><img src=real.jpg><img src=back.jpg></div><h1>Mug</h1>" + PROSE),
    ],
)
def test_the_subject_of_a_page_is_not_taken_for_decoration(title, body):
    found = extract(page(title, body + PROSE + "<img src=later.jpg>"), "https://a.example/item")
    assert found.candidates[0].url.endswith("/real.jpg")
