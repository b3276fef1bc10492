import asyncio
from dataclasses import replace

import pytest

from imgspider import process_pool
from imgspider.children import Child
from imgspider.previews import parser_pool
from imgspider.previews.parsed_page import ParseOptions, RawPage

URL = "https://site.example/"
LONG = RawPage(URL, URL, 200, {"content-type": ["text/html"]}, b"<title>Boats</title>" + b"<p>Rope</p>" * 3000)
OPTIONS = ParseOptions("imgspider")


@pytest.fixture
def children(monkeypatch):
    """Those that were started. A None that is put at its end makes the next start fail."""

    def start(*arguments, **options):
        if started and started[-1] is None:
            started[-1] = "failed"
            raise BlockingIOError
        started.append(Child(*arguments, **options))
        return started[-1]

    started = []
    monkeypatch.setattr(process_pool, "Child", start)
    return started


def with_pool(work):
    async def main():
        pool = parser_pool.ParserPool()
        try:
            return await asyncio.wait_for(work(pool), 60)
        finally:
            pool.close()

    return asyncio.run(main())


@pytest.mark.parametrize("next_start_fails", [False, True])
def test_a_parser_that_was_killed_while_idle_costs_no_page(children, next_start_fails):
    async def work(pool):
        await pool.parse(LONG, OPTIONS)
        children[0].process.kill(), children[0].process.wait()
        children.extend([None] * next_start_fails)
        return await asyncio.gather(*(pool.parse(LONG, OPTIONS) for _ in range(4)))

    assert [(each.page.title, each.truncated) for each in with_pool(work)] == [("Boats", False)] * 4


def test_hosts_take_turns():
    async def work(pool):
        async def parse(host):
            await pool.parse(replace(LONG, url=f"https://{host}.example/"), OPTIONS)
            order.append(host)

        await asyncio.gather(*map(parse, ["costly"] * 40 + ["good"]))

    order = []
    with_pool(work)
    assert order.index("good") < 20
