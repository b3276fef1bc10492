import pytest

from imgspider.imaging.decode import decode
from imgspider.reasons import LinkError
from tests.support import files

HTML = 'xmlns="http://www.w3.org/1999/xhtml"'
SQUARE = 'width="300" height="200"'


def drawn(drawing):
    return decode(files.svg(drawing), lambda size: 1).pixels.resize((300, 200))


def ink(drawing):
    return drawn(drawing).convert("L").point(lambda value: 255 * (value < 128)).getbbox()


@pytest.mark.parametrize(
    "font", ["", "sans-serif", "serif", "monospace", "cursive", "No Such Font", "Inter, system-ui"]
)
def test_words_are_drawn_in_a_font_that_is_there(font):
    left, top, right, bottom = ink(f'<text x="20" y="100" font-size="40" font-family="{font}">Harbour</text>')
    assert right - left > 100 and bottom - top > 20


def test_words_are_drawn_on_a_machine_with_no_fonts(monkeypatch, tmp_path):
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{tmp_path}</dir></fontconfig>")
    for name, value in {
        "FONTCONFIG_FILE": tmp_path / "fonts.conf",
        "XDG_DATA_DIRS": tmp_path,
        "HOME": tmp_path,
    }.items():
        monkeypatch.setenv(name, str(value))
    left, _, right, _ = ink('<text x="20" y="100" font-size="40" font-family="sans-serif">Harbour</text>')
    assert right - left > 100


def test_a_label_in_html_is_drawn_in_its_box():
    label = f'<div {HTML} style="display:table-cell;white-space:nowrap"><span>Load the<br/>harbour</span></div>'
    left, top, right, bottom = ink(
        f'<g transform="translate(150,100)"><foreignObject width="90" height="48">{label}</foreignObject></g>'
    )
    assert 150 < left < 175 < 215 < right < 240 and 100 < top < 115 < 135 < bottom < 150


def test_the_authors_substitute_for_a_label_is_drawn_once():
    text = '<text x="20" y="100" font-size="30">Harbour</text>'
    assert ink(f"<switch><foreignObject {SQUARE}><div {HTML}>Harbour</div></foreignObject>{text}</switch>") == ink(text)


@pytest.mark.parametrize(
    "drawing",
    [
        f"<style>:root {{--x: #f00}} rect {{fill: var(--x)}}</style><rect {SQUARE}/>",
        f'<g style="--a: red; --x: var(--a)"><rect {SQUARE} fill="var(--x, blue)"/></g>',
        f'<rect {SQUARE} style="fill: var(--unset, rgb(255, 0, 0))"/>',
        f'<style>.a {{--x: red}} .b {{--x: blue}} rect {{fill: var(--x)}}</style><g class="a"><rect {SQUARE}/></g><g class="b"/>',
        f'<style>svg {{--x: red}} @media (prefers-color-scheme: dark) {{svg {{--x: blue}}}}</style><rect {SQUARE} fill="var(--x)"/>',
        f'<style>svg {{--x: red}}</style><linearGradient id="g"><stop stop-color="var(--x)"/></linearGradient><rect {SQUARE} fill="url(#g)"/>',
        f'<rect {SQUARE} style="fill: light-dark(red, blue)"/>',
        f'<rect {SQUARE} fill="rgb(255 0 0 / 100%)"/>',
    ],
)
def test_a_colour_is_the_one_that_css_works_out(drawing):
    assert drawn(drawing).getpixel((150, 100)) == (255, 0, 0)


@pytest.mark.parametrize(
    ("drawing", "why"),
    [
        (f'<rect {SQUARE} fill="var(--of-the-page)"/>', "variables"),
        (f'<rect {SQUARE} style="--a: var(--b); --b: var(--a); fill: var(--a)"/>', "variables"),
        (f'<rect {SQUARE} fill="color-mix(in srgb, red, blue)"/>', "kind of colour"),
        (f"<foreignObject {SQUARE}><table {HTML}><tr><td>1</td></tr></table></foreignObject>", "more than a label"),
        ('<text y="99">\U00030000\U00030001\U00030002</text>', "no installed font"),
    ],
)
def test_what_would_be_black_or_wordless_is_refused(drawing, why):
    with pytest.raises(LinkError, match=why):
        drawn(drawing)
