"""Documents, headings and context, on hand-built pages."""

import pytest

from imgspider.extract.html.document import Document
from imgspider.extract.html.layout import Layout
from imgspider.extract.page import read_page
from imgspider.extract.site_rules.tables import parse_rules
from tests.support.pictures import page

URL = "https://example.com/2026/05/repairs"
FIRST = "The harbour reopened on Monday after a winter of repairs to the quay."
SECOND = "The first boats were out by dawn, and the market opened soon after."
FRAME = '<nav><a href="/">Home</a> <img src="/logo.png"></nav>{}<aside><p>{}</p></aside><div class="comments"><p>{}</p></div>'


def read(body, rule=""):
    html = page(
        "Repairs",
        FRAME.format(
            body,
            "Sign up for the weekly letter from the harbour master.",
            "What a fine piece of news this is, thank you.",
        ),
    )
    own = parse_rules(f'["example.com"]\n{rule}').of(URL)
    return read_page(Layout(Document(html, URL), rule=own), True, True, document=True)


def flow(body):
    return [part.text or part.image.rpartition("/")[2] for part in read(body).parts]


def by_name(found):
    return {each.url.rpartition("/")[2]: each for each in found.candidates}


def test_the_main_text_has_its_images_in_place_and_nothing_of_the_frame():
    body = f'<article><h1>Repairs</h1><p>{FIRST}</p><img src="/a.jpg"><h2>Dawn</h2><p>{SECOND}</p><a href="/next">Next post</a></article>'
    assert flow(body) == ["Repairs", FIRST, "a.jpg", "Dawn", SECOND]


def test_text_between_line_breaks_makes_paragraphs_too():
    assert flow(f'<div><h1>Repairs</h1>{FIRST}<br><br>{SECOND}<img src="/a.jpg"></div>') == [
        "Repairs",
        FIRST,
        SECOND,
        "a.jpg",
    ]


def test_lists_tables_and_code_stay_whole():
    body = f"<h1>Repairs</h1><p>{FIRST}</p><ul><li>Rope</li><li>Tar</li></ul><table><tr><td>Quay</td><td>May</td></tr></table><pre>a\n  b</pre><p>{SECOND}</p>"
    assert flow(body)[2:-1] == ["Rope", "Tar", "Quay | May", "a\n  b"]


def test_a_footer_that_nothing_marks_is_known_by_its_copyright():
    footer = "<div><p>Harbour Ropes has served the town since 1901.</p><p>© 2026 Harbour Ropes</p></div>"
    assert flow(f"<div><h1>Repairs</h1><p>{FIRST}</p><p>{SECOND} {FIRST}</p></div>{footer}")[-1] == f"{SECOND} {FIRST}"


def test_a_caption_names_its_image_and_is_nobodys_context():
    found = read(
        f'<h1>Repairs</h1><figure><img src="/a.jpg"><figcaption>{SECOND}</figcaption></figure><img src="/b.jpg"><p>{FIRST}</p>'
    )
    assert [part.of for part in found.parts if part.text == SECOND] == [("https://example.com/a.jpg",)]
    assert by_name(found)["b.jpg"].context == FIRST


def test_context_stops_at_a_heading():
    image = by_name(read(f'<h1>Repairs</h1><p>{FIRST}</p><h2>Dawn</h2><img src="/a.jpg"><p>{SECOND}</p>'))["a.jpg"]
    assert (image.heading, image.context) == ("Dawn", SECOND)


@pytest.mark.parametrize(
    "card",
    ['<div><img src="/{0}.jpg"><h3>{0}</h3><p>{1}</p></div>', '<li><h3>{0}</h3><p>{1}</p><img src="/{0}.jpg"></li>'],
)
def test_a_cards_image_has_its_own_heading_and_text(card):
    found = by_name(
        read("<h1>Repairs</h1>" + card.format("quay", FIRST) + card.format("boats", SECOND) + '<img src="/after.jpg">')
    )
    said = {name: (found[f"{name}.jpg"].heading, found[f"{name}.jpg"].context) for name in ("quay", "boats", "after")}
    assert said == {"quay": ("quay", FIRST), "boats": ("boats", SECOND), "after": ("Repairs", None)}


def test_a_drop_down_beside_an_image_is_no_text():
    body = '<ul><li><img src="/a.jpg"><select class="name"><option>Small</option><option>Extra large</option></select></li><li><img src="/b.jpg"></li></ul>'
    assert by_name(read(body))["a.jpg"].all_texts == []


@pytest.mark.parametrize(
    ("said", "credit"), [("The boats leave the quay at dawn", None), ("Ann Example", "Ann Example")]
)
def test_only_a_name_in_a_photographers_box_is_a_credit(said, credit):
    assert (
        by_name(read(f'<div><img src="/a.jpg"><div class="photographer-box">{said}</div></div>'))["a.jpg"].credit
        == credit
    )


def test_a_site_rule_says_where_each_caption_is():
    cell = '<div><img src="/{0}.jpg" alt="A long alt text that says little"></div><div><b>{0} at dawn</b></div>'
    found = by_name(read(cell.format("quay") + cell.format("boats"), 'caption = "b"'))
    assert [found[f"{name}.jpg"].caption for name in ("quay", "boats")] == ["quay at dawn", "boats at dawn"]


@pytest.mark.parametrize("name", ["food-menu", "sidebar-left"])
def test_content_in_a_misleadingly_named_element_stays(name):
    assert flow(f'<div class="{name}"><p>{FIRST} {SECOND}</p><p>{SECOND} {FIRST}</p></div>')[0] == f"{FIRST} {SECOND}"


STORY = [f"{FIRST} {SECOND} It is the {each} report." for each in ("first", "second", "third", "fourth")]
PARAGRAPHS = "".join(f"<p>{each}</p>" for each in STORY)
OTHER = '<a href="/2026/04/nets">How the nets were mended last winter</a>'


@pytest.mark.parametrize(
    "teaser",
    [
        f"<p>{OTHER}</p>",
        f"<h4>Most read</h4><ul><li>{OTHER}</li><li>{OTHER}</li></ul>",
        f'<div><a href="/2026/04/nets"><img src="/n.jpg"></a><h3>{OTHER}</h3><p>Twine ran short, and prices rose.</p></div>',
        f'<a href="/2026/04/nets"><img src="/n.jpg"></a><div>{OTHER}</div>',
        "<div>Advertisement</div><div>0:00 / 3:12</div>",
    ],
)
def test_what_leads_to_other_pages_is_left_out_of_a_story(teaser):
    assert flow(f"<div><h1>Repairs</h1>{PARAGRAPHS}{teaser}<p>{FIRST}</p></div>") == ["Repairs", *STORY, FIRST]


@pytest.mark.parametrize(
    "links",
    [
        f"<p>The council has published these on the matter:</p><ul><li>{OTHER}</li></ul>",
        f"<h2>Sources</h2><ul><li>{OTHER.replace('/2026', 'https://example.org/2026')}</li></ul>",
    ],
)
def test_links_that_the_text_offers_stay(links):
    assert "How the nets were mended last winter" in flow(f"<h1>Repairs</h1>{PARAGRAPHS}{links}<p>{FIRST}</p>")


def test_a_page_of_nothing_but_teasers_keeps_them():
    cards = "".join(f"<div><h3>{OTHER}</h3><p>{each}</p></div>" for each in STORY)
    assert set(STORY) <= set(flow(f"<h1>Repairs</h1>{cards}"))


def test_a_story_has_the_picture_above_its_headline_but_not_what_follows_it():
    story = f'<div><img src="/a.jpg"></div><div><h1>Repairs</h1></div><div>{PARAGRAPHS * 2}</div>'
    after = f"<div><p>Harbour News is written by its readers. {'Join us on the quay. ' * 12}</p></div>"
    typed = '<meta property="og:type" content="article">'
    assert flow(f"{typed}<div>{story}</div>{after}") == ["a.jpg", "Repairs", *STORY * 2]


def test_a_story_that_is_served_in_a_paywalls_element_is_read():
    long = [f"{each} {SECOND}" for each in STORY]
    body = "".join(f"<p>{each}</p>" for each in long)
    assert flow(f'<article><h1>Repairs</h1><p>{FIRST}</p><div class="paywall">{body}</div></article>')[2:] == long


def test_a_short_dish_on_a_menu_is_no_navigation():
    assert "Chips" in flow(f'<h1>Repairs</h1><p>{FIRST}</p><div class="menu"><h4>Chips</h4><p>{SECOND}</p></div>')
