"""Work is counted in calls, not seconds. What happens inside the HTML parser is bounded by its process instead."""

import cProfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imgspider.previews.parsed_page import ParseOptions, RawPage, parse_page
from tests.support.heavy_pages import BODIES, heavy_page

OPTIONS = ParseOptions("imgspider", all_images=True, harvests=True, links=True, image_fragments=True)


def calls(name, count):
    with cProfile.Profile() as profile:
        parse_page(RawPage("https://example.com/a", "https://example.com/a", 200, {}, heavy_page(name, count)), OPTIONS)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize("name", BODIES)
@settings(max_examples=3)
@given(count=st.integers(90, 150))
def test_work_grows_no_faster_than_the_page(name, count):
    assert calls(name, 4 * count) < 5 * calls(name, count)
