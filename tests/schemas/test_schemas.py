import pytest

from imgspider.items import ImageItem, PreviewItem, SightingsItem
from imgspider.schemas.__main__ import schema_file
from tests.support.runs import ROOT


@pytest.mark.parametrize("item_class", [PreviewItem, ImageItem, SightingsItem])
def test_the_shipped_schema_is_that_of_the_item(item_class):
    shipped = (ROOT / "imgspider" / "schemas" / f"{item_class.type}.json").read_text("utf-8")
    assert shipped == schema_file(item_class), "Run: python -m imgspider.schemas"
