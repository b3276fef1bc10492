import pytest

from imgspider.scheduling.traps import Traps
from imgspider.storage.page_request import PageRequest


@pytest.mark.parametrize(("kind", "is_trap"), [("page", True), ("image", False)])
def test_a_series_of_pictures_is_no_trap_even_if_all_are_copies(kind, is_trap):
    traps = Traps(3)
    for number in range(5):
        via = traps.note(PageRequest(f"http://a/detail?id={number}", site=1), [{"kind": "page"}], [])
        traps.note(PageRequest(f"http://a/fetch?id={number}", site=1, via=via), [{"kind": kind}], [])
    assert traps.is_trap(PageRequest("http://a/fetch?id=9", site=1, via=via)) == is_trap
