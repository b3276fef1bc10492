"""Whole sites: scope, orders, duplicates, sitemaps and traps."""

import gzip
import json
import re

import pytest

from imgspider.settings import ITEM_PIPELINES
from tests.support.pictures import chart, encode, images, lettering, links, page, photo
from tests.support.runs import ROOT, crawl


def pages(run):
    return sorted(record["url"].split("/", 3)[3] for record in run.previews)


@pytest.mark.parametrize(
    ("order", "expected"),
    [("breadth", "a b a1 a2 b1 a1x"), ("depth", "a a1 a1x a2 b b1"), ("deep", "a a1 a2 a1x b b1")],
)
def test_the_fixed_orders(web, tmp_path, order, expected):
    tree = {"": "a b", "a": "a1 a2", "b": "b1", "a1": "a1x", "a2": "", "b1": "", "a1x": ""}
    for name, children in tree.items():
        web.put(f"/{name}", page(body=links(*children.split())))
    crawl(tmp_path, web.origin, depth=5, order=order, CONCURRENT_REQUESTS=1)
    assert web.paths == ["/", *(f"/{name}" for name in expected.split())]


def test_yield_learns_which_links_bring_images(web, tmp_path):
    for number in range(30):
        web.put(f"/x/{number}", page())
        web.put(f"/y/{number}", page(body=images(web.image(f"/{number}.jpg", photo(number, (300, 240))))))
    web.put("/", page(body=links(*(f"/{folder}/{number}" for folder in "xy" for number in range(30)))))
    run = crawl(tmp_path, web.origin, depth=1, max_pages=25)
    assert len(run.previews) == 25
    assert len(run.images) >= 18  # breadth-first finds none


def test_scope_allow_deny_depth_and_budget(web, other_web, tmp_path):
    outside = other_web.put("/outside", page())
    web.put(
        "/",
        page(
            body=links("/a#top", "/a?utm_source=x", "/b", "/private/c", "/manual.pdf", outside, "mailto:a@b.example")
            + '<a rel="nofollow" href="/no">x</a>'
        ),
    )
    web.put("/a", page(body=links("/deeper", "/")))
    web.put("/b", page(body=links("/unfollowed"), head='<meta name="robots" content="nofollow">'))
    assert pages(crawl(tmp_path / "1", web.origin + "/", depth=1, deny="private")) == ["", "a", "b"]
    assert pages(crawl(tmp_path / "2", web.origin + "/", depth=3, scope="any", allow="/[ab]$|er$|side|unf")) == [
        "",
        "a",
        "b",
        "deeper",
        "outside",
    ]
    other_web.put("/", page(body=links("/outside", "/more", "/most")))
    budgeted = crawl(tmp_path / "3", [web.origin + "/", other_web.origin + "/"], depth=3, max_pages=2)
    assert [site["previews"]["ok"] + site["previews"]["failed"] for site in budgeted.summary["sites"].values()] == [
        2,
        2,
    ]


def test_the_best_copy_is_kept_once(web, tmp_path):
    for name, data in {
        "small": photo("a", (320, 200)), "large": photo("a", (1280, 800)), "again": photo("a", (1280, 800)),
        "early": photo("b", (320, 200)), "later": photo("b", (1280, 800), "PNG"), "recompressed": photo("b", (1280, 800), quality=40),
        "thumb": photo("c", (160, 100)), "original": photo("c", (1600, 1000)), "shown": photo("d"), "linked": photo("e"),
        "chart1": encode(chart([10, 40, 30, 80]), "PNG"), "chart2": encode(chart([10, 40, 34, 80]), "PNG"),
    }.items():  # fmt: skip
        web.image(f"/{name}.jpg", data)
    figure = """<figure><a href="/original.jpg"><img src="/thumb.jpg" alt="A boat"></a>
        <figcaption>At dawn <a rel="license" href="https://licence.example/by">CC</a></figcaption></figure>
        <a href="/lost.jpg"><img src="/shown.jpg"></a><a href="/linked.jpg">full size</a>"""
    web.put(
        "/",
        page(
            body=images("/small.jpg", "/large.jpg", "/early.jpg", "/chart1.jpg", "/chart2.jpg") + figure + links("/2")
        ),
    )
    web.put("/2", page(body=images("/large.jpg", "/later.jpg", "/again.jpg") + links("/3")))
    web.put("/3", page(body=images("/recompressed.jpg"), og_image="/large.jpg"))
    run = crawl(tmp_path, web.origin, depth=2)
    names = {record["id"]: record["url"].rpartition("/")[2][:-4] for record in run.images}
    assert {names[record["id"]]: (record["status"], names.get(record["duplicate_of"])) for record in run.images} == {
        "large": ("ok", None), "small": ("duplicate", "large"), "again": ("duplicate", "large"),
        "early": ("duplicate", "later"), "later": ("ok", None), "recompressed": ("duplicate", "later"),
        "original": ("ok", None), "lost": ("ok", None), "linked": ("ok", None), "chart1": ("ok", None), "chart2": ("ok", None),
    }  # fmt: skip
    original = run.image("/original.jpg")
    assert (original["alt"], original["caption"], original["license"]) == (
        "A boat",
        "At dawn CC",
        "https://licence.example/by",
    )
    assert run.image("/lost.jpg")["final_url"].endswith("/shown.jpg")
    assert len(web.paths) == len(set(web.paths)) and "/thumb.jpg" not in web.paths
    assert run.thumbnail("/3").size == (400, 250)


def test_a_hosts_stand_in_is_a_placeholder_but_a_repeated_photo_is_a_duplicate(web, tmp_path):
    notice = lettering("This image", "was removed", size=(500, 300), background="grey")
    gone = [web.image(f"/gone{number}.png", notice) for number in range(5)]
    same = [web.image(f"/same{number}.jpg", photo(1)) for number in range(5)]
    moved = web.redirect("/moved.jpg", web.image("/removed.png", photo(2)))
    run = crawl(tmp_path, web.put("/", page(body=images(*gone, *same, moved))))
    assert {run.image(url)["reason"] for url in (*gone, moved)} == {"placeholder"}
    assert [run.image(url)["status"] for url in same] == ["ok"] + ["duplicate"] * 4


def test_sitemaps_bring_unlinked_pages_and_their_images(web, tmp_path):
    def entry(path, image):
        return f"<url><loc>{web.origin}{path}</loc><i:image><i:loc>{web.image(image, photo(image))}</i:loc><i:caption>Listed</i:caption></i:image></url>"

    namespaces = (
        'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="http://www.google.com/schemas/sitemap-image/1.1"'
    )
    web.put("/robots.txt", f"Sitemap: {web.origin}/index.xml", "text/plain")
    web.put(
        "/index.xml",
        f"<sitemapindex {namespaces}><sitemap><loc>{web.origin}/pages.xml.gz</loc></sitemap></sitemapindex>",
    )
    web.put(
        "/pages.xml.gz",
        gzip.compress(
            f"<urlset {namespaces}>{entry('/', '/home.jpg')}{entry('/unlinked', '/listed.jpg')}</urlset>".encode()
        ),
    )
    web.put("/", page()), web.put("/unlinked", page())
    run = crawl(tmp_path, web.origin + "/", depth=1, sitemaps="true", max_pages=2)
    assert pages(run) == ["", "unlinked"]
    assert [(record["source"], record["caption"], record["status"]) for record in run.images] == [
        ("sitemap", "Listed", "ok")
    ] * 2


def test_a_run_ends_by_itself_among_traps(web, tmp_path):
    def endless(request):
        number = int(re.findall(r"\d+", request.path)[-1])
        request.reply(page(body=links(*(re.sub(r"\d+$", str(2 * number + step), request.path) for step in (0, 1)))))

    web.on("/calendar", endless)
    web.on(
        "/shop",
        lambda request: request.reply(
            page(body=links(f"/shop?PHPSESSID={len(web.requests)}", f"/shop;jsessionid={len(web.requests)}"))
        ),
    )
    web.put("/", page(body=links("/calendar?month=1", "/shop")))
    run = crawl(tmp_path, web.origin, depth=100, IMGSPIDER_TRAP_PAGES=20)
    assert len(run.previews) < 40 and len(web.asked("/shop")) == 1
    assert run.summary["trap_links"] > 0 and "IMGSPIDER_TRAP_PAGES" in run.stderr


def test_an_image_that_failed_is_not_stored_later_without_a_record(web, tmp_path):
    web.on("/x.jpg", lambda request: request.reply(photo(1), status=200 if len(web.asked("/x.jpg")) > 1 else 500))
    web.put("/3", page(body=images(web.image("/y.jpg", photo(1)))))
    web.put("/2", page(body=images("/x.jpg") + links("/3")))
    run = crawl(tmp_path, web.put("/", page(body=images("/x.jpg") + links("/2"))), depth=2, RETRY_TIMES=0)
    assert (run.image("/x.jpg")["status"], run.image("/y.jpg")["status"]) == ("failed", "ok")


def test_a_dead_rendition_gives_way_to_the_plain_source(web, tmp_path):
    web.image("/a.jpg", photo(1)), web.image("/b.jpg", photo(2))
    body = '<img src=/a.jpg srcset="/a2.jpg 2x"><picture><source srcset=/b.webp><img src=/b.jpg></picture>'
    run = crawl(tmp_path, url := web.put("/", page(body=body)))
    assert {record["final_url"] for record in run.images if record["path"]} == {url + "a.jpg", url + "b.jpg"}
    assert crawl(tmp_path / "2", url, images="best").preview()["thumbnail_url"] == url + "a.jpg"


def test_a_sitemap_may_be_served_from_another_host(web, other_web, tmp_path):
    listed = f"<urlset><url><loc>{web.put('/unlinked', page())}</loc></url></urlset>"
    web.redirect("/sitemap.xml", other_web.put("/map.xml", listed, "application/xml"))
    assert crawl(tmp_path, web.put("/", page()), depth=1, sitemaps=True).preview("/unlinked")["status"] == "ok"


def test_a_pipeline_of_the_users_may_replace_items(web, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import dataclasses\nclass Copy:\n def process_item(self, item): return dataclasses.replace(item, detail='Mine')"
    )
    pipelines = json.dumps(ITEM_PIPELINES | {"mine.Copy": 500})
    urls = [web.put(f"/{number}", page()) for number in range(20)]
    run = crawl(tmp_path, urls, ITEM_PIPELINES=pipelines, environment={"PYTHONPATH": f"{tmp_path}:{ROOT}"})
    assert [record["detail"] for record in run.previews] == ["Mine"] * 20
