"""What is endless is given up, and what is only long is not."""

import pytest

from tests.support.pictures import images, links, page, photo
from tests.support.runs import crawl

QUICK = {"depth": 500, "IMGSPIDER_TRAP_PAGES": 10, "AUTOTHROTTLE_ENABLED": False, "RETRY_TIMES": 0}


def number(request):
    return int(request.path.rpartition("=")[2])


@pytest.mark.parametrize("wanted", ["all", "none"])
def test_a_finite_list_is_read_to_its_end(web, tmp_path, wanted):
    web.image("/a.jpg", photo(1))
    web.on("/item", lambda request: request.reply(page("Item", images("/a.jpg") * (number(request) == 55))))
    run = crawl(tmp_path, web.put("/", page(body=links(*(f"/item?id={n}" for n in range(60))))), images=wanted, **QUICK)
    assert (len(run.previews), run.summary["trap_links"]) == (61, 0)


def test_pages_whose_pictures_fail_for_now_are_no_trap(web, tmp_path):
    web.put("/a.jpg", status=500)
    web.on(
        "/item",
        lambda r: r.reply(page("Item", images(f"/a.jpg?n={number(r)}") + links(f"/item?id={min(40, number(r) + 1)}"))),
    )
    assert len(crawl(tmp_path, web.origin + "/item?id=1", **QUICK).previews) == 40


@pytest.mark.slow
def test_a_calendar_with_an_address_for_each_banner_is_a_trap_every_night_and_can_be_retried(web, tmp_path):
    web.image("/banner.jpg", photo(1))
    web.on(
        "/cal",
        lambda r: r.reply(
            page(f"Month {number(r)}", images(f"/banner.jpg?m={number(r)}") + links(f"/cal?m={number(r) + 1}"))
        ),
    )
    first, second = (
        crawl(tmp_path / name, web.origin + "/cal?m=1", IMGSPIDER_STATE=tmp_path / "state", **QUICK) for name in "12"
    )
    assert len(first.previews) == len(second.previews) == 11
    assert crawl(tmp_path / "3", retry=second.output).preview()["url"].endswith("m=12")


def test_facets_in_the_path_are_a_trap(web, tmp_path):
    facets = ["red", "blue", "wool", "silk", "sale", "new", "large", "small"]
    web.fallback = lambda r: r.reply(
        page("Shop", links(*(f"{r.path}{each}/" for each in facets if each not in r.path)))
    )
    run = crawl(tmp_path, web.origin + "/shop/", max_pages=1500, **QUICK)
    assert len(run.previews) < 400 and run.summary["trap_links"]
