import pytest

from tests.pages.cases import expected, names, results


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    return results(tmp_path_factory.mktemp("pages"), [expected(name)["preview"]["url"] for name in names()])


@pytest.mark.parametrize("name", names())
def test_a_saved_page_gives_what_is_expected(found, name):
    assert found[expected(name)["preview"]["url"]] == expected(name)
