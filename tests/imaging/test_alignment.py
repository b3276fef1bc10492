import random

import pytest
from PIL import Image, ImageFilter

from imgspider.imaging.alignment import Outline, is_variant
from imgspider.imaging.sharpness import sharpness
from tests.support.pictures import chart, detailed
from tests.support.variants import CHANGES


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("seed", range(3))
def test_a_changed_copy_is_a_variant_of_its_own_original_only(change, seed):
    copy = Outline(change(detailed(seed), random.Random(seed)))
    assert is_variant(copy, Outline(detailed(seed))) and is_variant(Outline(detailed(seed)), copy)
    assert not is_variant(copy, Outline(detailed(seed + 1)))


def test_two_charts_on_one_grid_are_no_variants():
    assert not is_variant(
        Outline(chart([30, 50, 20, 80]).convert("RGB")), Outline(chart([30, 50, 60, 40]).convert("RGB"))
    )


@pytest.mark.parametrize("size", [(1, 1), (5000, 2), (3, 900), (300, 300)])
def test_a_blank_picture_of_any_shape_is_neither_a_variant_nor_sharp(size):
    blank = Image.new("RGB", size, "white")
    assert not is_variant(Outline(blank), Outline(detailed(0))) and not is_variant(Outline(blank), Outline(blank))
    assert sharpness(blank) == 0


def test_sharpness_falls_with_blur_and_not_with_contrast():
    picture = detailed(0)
    scores = [sharpness(picture.filter(ImageFilter.GaussianBlur(radius))) for radius in (0, 1, 3)]
    assert scores[0] > 0.5 > scores[1] > 0.2 > scores[2]
    assert sharpness(picture.point(lambda value: 64 + value // 2)) == pytest.approx(scores[0], abs=0.05)
