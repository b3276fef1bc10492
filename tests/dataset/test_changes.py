"""What `changes` refuses, and what its check says, on outputs that no crawl made."""

import pytest

from tests.support.observed import Observed, seen
from tests.support.runs import command


@pytest.fixture
def night(tmp_path):
    def write(number, pictures=5):
        paths = [f"/{at}.jpg" for at in range(pictures)]
        run = Observed(tmp_path / str(number), number).page("/", *map(seen, paths))
        for path in paths:
            run.file(path)
        (run.write() / "summary.json").write_text('{"finish_reason": "finished"}')
        return run.folder

    return write


def test_the_check_passes_a_night_like_the_last(night):
    assert command("changes", night(1), night(2), "--check").stdout == ""


def test_the_check_names_a_site_whose_yield_has_collapsed(night):
    said = command("changes", night(1), night(2, pictures=0), "--check", status=1).stderr
    assert "harbour.example gave 0 pictures, down from 5." in said


def test_the_check_fails_a_second_night_with_no_pictures(night):
    assert "has no pictures" in command("changes", night(1, 0), night(2, 0), "--check", status=1).stderr


def test_nights_in_the_wrong_order_are_refused(night):
    assert "later than NEW" in command("changes", night(2), night(1), status=2).stderr


def test_one_night_twice_is_refused(night):
    assert "same output" in command("changes", night(1), night(1), status=2).stderr
