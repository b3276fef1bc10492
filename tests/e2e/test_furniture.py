"""A harvest leaves out what both its pixels and its place show to be a site's furniture."""

import pytest

from tests.support.pictures import PROSE, encode, page, photo, wordmark
from tests.support.runs import crawl, exported

MARK = wordmark((1200, 200)).resize((600, 210))


@pytest.fixture
def shop(web):
    web.image("/mark.png", encode(MARK, "PNG"))
    web.image("/pay.png", encode(MARK.convert("L").crop((0, 0, 400, 210)), "PNG"))
    web.image("/design.png", encode(MARK.crop((100, 0, 600, 210)).rotate(180), "PNG"))
    for name, size in {"ann": (200, 200), "recent": (640, 400), "logo": (640, 400)}.items():
        web.image(f"/{name}.jpg", photo(name, size, grain=60))
    body = f"""<nav><a href="/"><img src="/mark.png"></a></nav>
        <article><h1>Our new design</h1><div class="author"><img src="/ann.jpg"></div>{PROSE * 3}
        <figure><img src="/design.png"><figcaption>The design</figcaption></figure><img src="/logo.jpg">{PROSE}</article>
        <aside><img src="/recent.jpg"></aside><footer><img src="/pay.png"></footer>"""
    return web.put("/news", page("Our new design", body))


def refused(run):
    return {each["url"].rpartition("/")[2] for each in run.images if each["reason"] == "furniture"}


def test_it_takes_both_pixels_and_place_and_no_file_is_stored(shop, tmp_path):
    run = crawl(tmp_path, shop)
    assert refused(run) == {"mark.png", "pay.png", "ann.jpg"} and run.image("mark.png")["status"] == "rejected"
    assert len(list((run.output / "images" / "full").rglob("*.*"))) == 3


@pytest.mark.slow
def test_a_later_night_may_want_it_and_the_next_not(web, shop, tmp_path):
    state = {"IMGSPIDER_STATE": tmp_path / "state", "IMAGES_STORE": tmp_path / "store"}
    wishes = ("false", "false", "true", "false")
    nights = [crawl(tmp_path / str(at), shop, furniture=wish, **state) for at, wish in enumerate(wishes)]
    assert [len(refused(night)) for night in nights] == [3, 3, 0, 3]
    assert [bool(seen.sent) for seen in web.asked("/mark.png")] == [True, False, True, False]


def test_a_row_that_asks_for_it_gets_it(web, shop, tmp_path):
    (listed := tmp_path / "list.csv").write_text(f"url,caption\n{shop},\n{web.origin}/mark.png,Our mark\n")
    run = crawl(tmp_path, urls_file=listed, CONCURRENT_REQUESTS=1)
    assert [each["reason"] for each in run.images if each["source"] == "link"] == [None]
    assert "Our mark" in [row["text"] for row in exported(run.output)]


def test_a_row_with_no_other_column_gets_it_too(web, shop, tmp_path):
    run = crawl(tmp_path, [shop, web.origin + "/mark.png"], CONCURRENT_REQUESTS=1)
    assert web.origin + "/mark.png" in [row["url"] for row in exported(run.output)]


def test_a_logo_is_still_the_thumbnail_of_a_page_that_has_nothing_else(web, shop, tmp_path):
    run = crawl(tmp_path, web.put("/bare", page(body='<img class="logo" src="/mark.png">' + PROSE)))
    assert refused(run) == {"mark.png"} and run.thumbnail().size
