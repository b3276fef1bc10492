import io

import numpy as np
import pytest
from PIL import Image, ImageChops, ImageDraw

from imgspider.imaging import classifier
from imgspider.imaging.card_layout import CardLayout, card_layout
from imgspider.imaging.focus import find_subject
from imgspider.imaging.kinds import PictureKind
from imgspider.imaging.process import process
from imgspider.imaging.renditions import resized
from imgspider.imaging.size import Size
from imgspider.imaging.thumbnails import Frame
from tests.support.pictures import chart, emblem, encode, lettering, photo, scene, thing, wave, wordmark

FIT, FILL = Frame(Size(400, 400)), Frame(Size(200, 200), crop=True)


def thumbnail(picture, frame):
    return Image.open(io.BytesIO(process(encode(picture, "PNG"), {"only": frame}).thumbnails["only"]))


def ink(picture):
    return picture.convert("L").point(lambda value: 255 * (value < 200)).getbbox()


@pytest.mark.parametrize(
    ("data", "kinds"),
    [
        (photo(1, grain=30), "photo"),
        (encode(thing()), "photo"),
        (encode(chart([10, 40, 35, 80, 60]), "PNG"), "chart"),
        (
            lettering("Boats return to the harbour", "after a winter of repairs", "and the first were out by dawn"),
            "text",
        ),
        (encode(wordmark(), "PNG"), "logo"),
        (emblem((512, 512)), "logo icon"),
        (encode(wave(), "PNG"), "decoration"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_the_kind(data, kinds):
    assert process(data, {"only": FIT}).verdict.kind in kinds.split()


def test_the_shipped_network_computes_what_the_trained_one_does(monkeypatch):
    torch = pytest.importorskip("torch")
    from training.network import Network

    square, facts = classifier.observe(scene(1, grain=60), Size(640, 400), False)
    torch.manual_seed(0)
    network = Network(len(facts))
    network(torch.randint(255, (8, *square.shape)), torch.randn(8, len(facts)))  # gives the normalisations their means
    expected = network.eval()(torch.from_numpy(square)[None], torch.from_numpy(facts)[None]).softmax(1)[0]
    monkeypatch.setattr(classifier, "_weights", network.weights)
    assert np.allclose(classifier.probabilities(square, facts), expected.detach(), atol=1e-3)


@pytest.mark.parametrize("picture", [wordmark(), chart([10, 40, 35, 80, 60]).resize((1600, 400))])
def test_wide_words_and_charts_stay_whole(picture):
    assert thumbnail(picture, FIT).size == (400, round(400 * picture.height / picture.width))
    left, top, right, bottom = ink(filled := thumbnail(picture, FILL))
    whole = ink(picture)
    assert filled.size == (200, 200)
    assert (right - left) / (bottom - top) == pytest.approx((whole[2] - whole[0]) / (whole[3] - whole[1]), rel=0.15)


def test_a_panorama_is_cut_to_a_card():
    assert thumbnail(scene(1, (2000, 400), grain=40), FIT).size == (400, 200)


@pytest.mark.parametrize("at", [(0.2, 0.5), (0.8, 0.4)])
def test_a_product_stays_whole_in_a_crop_wherever_it_stands(at):
    picture = thing((1200, 500), at, 0.7)
    assert process(encode(picture), {}).focus == pytest.approx(at, abs=0.15)
    for frame in (FILL, Frame(Size(100, 300), crop=True)):
        left, top, right, bottom = ink(thumbnail(picture, frame))
        assert right - left == pytest.approx(bottom - top, abs=3)


@pytest.mark.parametrize("skin", [(236, 188, 160), (190, 135, 100), (105, 68, 48)])
def test_a_head_counts_for_more_than_a_busy_coat(skin):
    picture = ImageChops.multiply(scene(1, (500, 1000), grain=20), Image.new("RGB", (500, 1000), (90, 170, 200)))
    picture.paste(Image.merge("RGB", [scene(2, (30, 50), 255).convert("L")] * 3).resize((300, 600)), (100, 350))
    draw = ImageDraw.Draw(picture)
    draw.ellipse((170, 90, 330, 300), skin)
    for box in ((205, 170, 235, 185), (265, 170, 295, 185), (220, 245, 280, 258)):
        draw.ellipse(box, (40, 20, 20))
    x, y = find_subject(classifier.observe(picture, Size(*picture.size), False)[0], is_read_whole=False).focus
    assert 0.34 < x < 0.66 and 0.09 < y < 0.3


def test_a_rendition_shows_what_its_thumbnail_does():
    data = encode(picture := thing((1200, 500), (0.8, 0.5), 0.7), "PNG")
    larger = Image.open(io.BytesIO(resized(data, FILL.box, Size(400, 400), "png", 10**8)))
    assert [side / 2 for side in ink(larger)] == pytest.approx(ink(thumbnail(picture, FILL)), abs=4)


@pytest.mark.parametrize(
    ("asked", "size", "kind", "layout"),
    [
        (None, (1200, 630), "photo", "large"),
        (None, (800, 800), "photo", "small"),
        (None, (600, 800), "chart", "large"),
        (None, (320, 200), "photo", "small"),
        ("small", (1200, 630), "photo", "small"),
        ("large", (800, 800), "photo", "large"),
        ("large", (150, 100), "photo", "small"),
        ("large", (1200, 630), "logo", "small"),
    ],
)
def test_the_layout(asked, size, kind, layout):
    assert card_layout(asked and CardLayout(asked), Size(*size), PictureKind(kind)) == layout
