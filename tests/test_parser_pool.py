import asyncio

from imgspider.previews import parser_pool
from imgspider.previews.parsed_page import ParseOptions, RawPage

URL = "https://site.example/"
LONG = RawPage(URL, URL, 200, {"content-type": ["text/html"]}, b"<title>Boats</title>" + b"<p>Rope</p>" * 3000)


def test_waiting_pages_are_parsed_though_a_dead_process_could_not_be_replaced_at_once(monkeypatch):
    real, children = parser_pool.start_connected_child, []

    def start(*arguments, **options):
        children.append(None if len(children) == 1 else real(*arguments, **options))
        if not children[-1]:
            raise BlockingIOError
        return children[-1]

    async def parse_all():
        pool, options = parser_pool.ParserPool(), ParseOptions("imgspider")
        try:
            await pool.parse(LONG, options)
            children[0][0].kill()
            return await asyncio.wait_for(asyncio.gather(*(pool.parse(LONG, options) for _ in range(4))), 60)
        finally:
            pool.close()

    monkeypatch.setattr(parser_pool, "start_connected_child", start)
    assert [each.page.title for each in asyncio.run(parse_all())] == ["Boats"] * 4
