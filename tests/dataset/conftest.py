import pytest

from tests.support import files
from tests.support.pictures import images, links, page, photo
from tests.support.runs import crawl
from tests.support.web import Web


@pytest.fixture(scope="package")
def harvests(tmp_path_factory):
    """Two runs that know nothing of each other. Between them they hold four pictures."""
    folder = tmp_path_factory.mktemp("harvests")
    with Web() as web:
        for name, data in {
            "a-small.jpg": photo("a", (320, 200)),
            "a-large.png": photo("a", (960, 600), "PNG"),
            "b-small.jpg": photo("b", (320, 200)),
            "b-large.jpg": photo("b", (1280, 800)),
            "c.jpg": photo("c"),
            "c-again.jpg": photo("c"),
            "d.svg": files.svg('<rect width="200" height="200" fill="teal"/>'),
            "tiny.jpg": photo("tiny", (20, 20)),
        }.items():
            web.image(f"/{name}", data)
        captioned = '<img src="/c.jpg" alt="&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;">'
        web.put(
            "/1",
            page(
                "&lt;script&gt;alert(1)&lt;/script&gt;",
                images("/a-small.jpg", "/b-small.jpg", "/tiny.jpg") + captioned + links("/deeper", "/gone"),
            ),
        )
        web.put("/deeper", page("Deeper", images("/a-large.png", "/d.svg")))
        web.put("/2", page(body=images("/b-large.jpg", "/c-again.jpg", "/a-small.jpg")))
        return crawl(folder / "1", web.origin + "/1", depth=1), crawl(
            folder / "2", web.origin + "/2", IMAGES_STORE=folder / "elsewhere"
        )
