"""One service with 120 saved links, and one tab, for each file."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import open_tab
from tests.support.service import Service

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("composer"), IMGSPIDER_SERVE_DEADLINE=60, RETRY_TIMES=0) as running:
        for number in range(120):
            running.call(
                "POST",
                "/links",
                {"url": f"https://example.com/{number}", "title": f"Link {number}.", "thumbnail_path": None},
            )
        yield running


@pytest.fixture(scope="module")
def open_page(chromium):
    with open_tab(chromium, permissions=["clipboard-read", "clipboard-write"]) as tab:
        yield tab


@pytest.fixture
def tab(open_page, service):
    open_page.goto(service.origin + "/healthz")
    open_page.evaluate("localStorage.clear(), sessionStorage.clear()")
    open_page.goto(service.origin)
    expect(open_page.locator("#saved li")).to_have_count(50)
    yield open_page
    open_page.unroute_all()
    assert open_page.problems == []
