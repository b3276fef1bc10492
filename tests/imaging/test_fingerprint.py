import pytest
from PIL import Image

from imgspider.imaging.fingerprint import same_picture
from imgspider.imaging.process import process
from tests.support.pictures import chart, encode, lettering, scene

VALUES = [10, 40, 30, 80, 60]


def are_same(first, second):
    return same_picture(process(first, {}).fingerprint, process(second, {}).fingerprint)


@pytest.mark.parametrize("picture", [scene(1, (900, 600), grain=30), chart(VALUES)], ids=["photo", "chart"])
@pytest.mark.parametrize(
    ("scale", "format", "quality"),
    [(1, "JPEG", 40), (1, "WEBP", 60), (0.5, "JPEG", 80), (0.3, "PNG", 0), (1.5, "JPEG", 85)],
)
def test_a_resized_or_recompressed_copy_is_the_same_picture(picture, scale, format, quality):
    copy = picture.resize([round(side * scale) for side in picture.size], Image.Resampling.LANCZOS)
    assert are_same(encode(picture, "PNG"), encode(copy, format, quality=quality))


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
@pytest.mark.parametrize("other", [chart([10, 40, 34, 80, 60]), chart(VALUES, "Costs")], ids=["a point", "the title"])
def test_charts_that_differ_a_little_are_different_pictures(other, format):
    assert not are_same(encode(chart(VALUES), format), encode(other, format))


def test_another_word_another_colour_or_a_crop_is_another_picture():
    assert not are_same(lettering("Step 1 of 3"), lettering("Step 2 of 3"))
    assert not are_same(encode(scene(1)), encode(scene(1).convert("L")))
    assert not are_same(encode(scene(1)), encode(scene(1).crop((0, 0, 560, 400))))
