"""The resolver's rules, on observations that no crawl made."""

import pytest
from PIL import Image, ImageOps

from imgspider.resolver.outputs import find_outputs
from imgspider.resolver.verdicts import resolved
from tests.support.observed import SITE, Observed, seen, verdicts
from tests.support.pictures import detailed, encode

BY = {"license": "CC BY 4.0", "license_id": "CC-BY-4.0", "license_source": "page"}
ZERO = {"license": "CC0", "license_id": "CC0-1.0"}
FLAT = {"style": "flat", "picture_kind": "logo", "furniture": 0.99}


@pytest.fixture
def run(tmp_path):
    return Observed(tmp_path / "1")


def reasons(*nights):
    return {path: row["reason"] or row["status"] for path, row in verdicts(*nights).items()}


def test_furniture_is_what_no_page_treats_as_content(run):
    run.page("/list", seen("/a", "avatar"), seen("/b", "avatar")).page("/other", seen("/a", "avatar"))
    run.page("/own", seen("/b", "subject")).file("/a", **FLAT).file("/b", **FLAT)
    found = verdicts(run)
    assert (found["/a"]["reason"], found["/b"]["reason"], found["/b"]["page_url"]) == ("furniture", None, SITE + "/own")


@pytest.mark.parametrize(("clues", "expected"), [((), ["placeholder"] * 4), (("subject",), ["duplicate"] * 3 + ["ok"])])
def test_a_flat_graphic_at_many_addresses_is_a_placeholder_unless_it_is_a_subject(run, clues, expected):
    for number in range(4):
        run.page(f"/p{number}", seen(f"/{number}", *clues[:number])).file(f"/{number}", "same", style="flat")
    assert sorted(reasons(run).values()) == expected


def test_one_opt_out_holds_for_every_address_and_copy(run):
    run.page("/index", seen("/a"), seen("/copy"), seen("/moved"), seen("/free"))
    run.page("/own", seen("/a"), opted_out="The page says noai.")
    run.file("/a", "a").file("/copy", "a").file("/moved", "again", redirects=[SITE + "/a"]).file("/free")
    assert reasons(run) == dict.fromkeys(("/a", "/copy", "/moved"), "opted_out") | {"/free": "ok"}


@pytest.mark.parametrize(
    ("other_page", "file", "expected"),
    [
        (seen("/a"), {}, "CC-BY-4.0"),
        (seen("/a"), ZERO, "CC0-1.0"),
        (seen("/a", **ZERO, license_source="caption"), {}, "CC0-1.0"),
        (seen("/a", **ZERO, license_source="page"), {}, None),
        (seen("/a", caption="Boats. All rights reserved."), ZERO, None),
        (seen("/a", alt="Boats (Photo: Getty Images)"), {}, None),
        (seen("/a"), {"reserves_rights": True}, None),
    ],
)
def test_the_most_specific_licence_holds_and_a_reservation_overrules(run, other_page, file, expected):
    run.page("/", seen("/a", **BY)).page("/other", other_page).file("/a", **file)
    assert verdicts(run)["/a"]["license_id"] == expected


def test_the_copy_that_shows_most_is_kept_and_then_the_largest(run):
    whole = detailed(1, (900, 600))
    sizes = {"/small": whole.resize((450, 300)), "/whole": whole, "/other": detailed(2, (900, 600))}
    for path, image in (sizes | {"/crop": ImageOps.fit(whole, (800, 800), Image.Resampling.LANCZOS)}).items():
        run.page(f"/of{path}", seen(path)).file(path, data=encode(image))
    found = verdicts(run)
    assert {path for path, row in found.items() if row["is_kept"]} == {"/whole", "/other"}
    assert found["/crop"]["duplicate_of"] == found["/small"]["duplicate_of"] == found["/whole"]["id"]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ({}, "removed"),
        ({"http_status": 404}, "removed"),
        ({"is_whole": False, "unread": ["style_sheet"]}, "removed"),
        ({"http_status": 500}, "ok"),
        ({"is_whole": False, "unread": ["rendering"]}, "ok"),
    ],
)
def test_an_image_is_gone_only_on_evidence(run, tmp_path, page, expected):
    run.page("/", seen("/stays")).page("/p", seen("/a")).file("/a").file("/stays")
    later = Observed(tmp_path / "2", night=2).page("/", seen("/stays")).page("/p", **page).file("/stays")
    assert reasons(run, later)["/a"] == expected


@pytest.mark.parametrize(
    ("failure", "expected"),
    [({"reason": "not_image"}, "ok"), ({"reason": "http_error", "http_status": 410}, "http_error")],
)
def test_what_was_had_outlasts_a_failure_that_may_pass(run, tmp_path, failure, expected):
    later = Observed(tmp_path / "2", night=2).page("/", seen("/a")).file("/a", **failure)
    assert reasons(run.page("/", seen("/a")).file("/a"), later) == {"/a": expected}


def test_an_image_is_at_every_address_that_led_to_it(run):
    run.page("/", seen("/large", shown_url=SITE + "/src", aliases=[SITE + "/2x"]))
    run.file("/large", final_url=SITE + "/cdn", redirects=[SITE + "/hop"])
    with resolved(find_outputs([run.write()])) as catalog:
        found = catalog.all("SELECT address FROM addresses WHERE url = ? ORDER BY 1", SITE + "/large")
    assert [url.removeprefix(SITE) for (url,) in found] == ["/2x", "/cdn", "/hop", "/large", "/src"]


@pytest.mark.parametrize("shared", ["nothing", "file", "address"])
def test_ten_times_the_records_make_ten_times_the_rows(tmp_path, shared):
    def rows_for(count):
        run = Observed(tmp_path / str(count))
        for number in range(count):
            run.page(f"/p{number}", seen(f"/{number}", **BY), seen("/everywhere"))
            fields = {"final_url": SITE + "/one"} if shared == "address" else {}
            run.file(f"/{number}", None if shared == "nothing" else "same", **fields)
        with resolved(find_outputs([run.file("/everywhere").write()])) as catalog:
            return catalog.one("SELECT sum(estimated_size) FROM duckdb_tables()")

    assert 9 < rows_for(1000) / rows_for(100) < 11
