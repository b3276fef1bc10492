from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageChops

from imgspider.imaging.resample import resized

SIDES = st.integers(1, 300)
SHARES = st.floats(0, 0.6)


@given(st.tuples(SIDES, SIDES), st.tuples(SIDES, SIDES), SHARES, SHARES)
def test_any_part_at_any_size_looks_as_pillow_would_make_it(held, size, left, top):
    bands = Image.linear_gradient("L"), Image.radial_gradient("L"), Image.linear_gradient("L").rotate(90)
    pixels = Image.merge("RGB", bands).resize(held)
    box = left * held[0], top * held[1], *held
    difference = ImageChops.difference(resized(pixels, size, box), pixels.resize(size, Image.Resampling.BICUBIC, box))
    assert difference.size == size
    assert max(difference.tobytes()) <= 2


def test_a_crop_that_is_enlarged_from_between_two_pixels():
    box = 156.07142857142858, 0, 258.92857142857144, 540
    assert resized(Image.new("RGB", (415, 540), "red"), (120, 630), box).getcolors() == [(120 * 630, (255, 0, 0))]
