"""Pictures that no <img> names: in data attributes, style sheets and scripts, or behind a page named like them."""

import re

import pytest

from tests.support.pictures import PROSE, images, links, page, photo
from tests.support.runs import crawl, exported


@pytest.fixture
def web(web):
    """Any /…/NAME.jpg is the photo NAME. It is small under "thumbs", and as wide as a number in its address says."""

    def route(request):
        if not (found := re.fullmatch(r"(?:/thumbs|/full|/css)?/(\w+)(?:/(640|1280|1920))?\.jpg", request.path)):
            return request.reply(status=404)
        width = int(found[2] or (320 if "thumbs" in request.path else 960))
        return request.reply(photo(found[1], (width, width * 5 // 8)), "image/jpeg")

    web.fallback = route
    return web


def kept(web, run):
    return {row["url"].removeprefix(web.origin) for row in exported(run.output)}


def test_a_data_attribute_counts_by_its_value(web, tmp_path):
    body = """<div data-setbg="a.jpg"></div><section data-bg="url(b.jpg)"></section>
        <div data-whatever="url('/c.jpg')"><h2>Sale</h2></div><img src="/d.jpg" data-hover="/e.jpg">
        <div data-slides='[{"src": "/f.jpg"}, {"src": "/g.jpg"}]'></div><a data-file-name="nowhere.jpg">Get</a>
        <li data-x="/full/h.jpg"><img src="/thumbs/h.jpg"></li><a data-views="/i.jpg,/j.jpg"></a>"""
    run = crawl(tmp_path, web.put("/", page(body=body)))
    assert kept(web, run) == {*(f"/{name}.jpg" for name in "abcdefgij"), "/full/h.jpg"}
    assert not [each for each in run.images if each["reason"]]


def test_a_linked_style_sheet_is_fetched_once_and_gives_the_backgrounds_that_are_in_use(web, tmp_path):
    rules = "@import 'more.css'; .hero { background: url(a.jpg) } .unused { background: url(b.jpg) }"
    web.put("/css/site.css", rules, "text/css")
    web.put("/css/more.css", "@media (min-width: 1px) { #end:after { background-image: url('/c.jpg') } }", "text/css")
    head = '<link rel="stylesheet" href="/css/site.css">'
    web.put("/2", page(body='<div id="end"></div>', head=head))
    url = web.put("/", page(body='<div class="big hero"></div>' + images("/d.jpg") + links("/2"), head=head))
    state = {"depth": 1, "IMGSPIDER_STATE": tmp_path / "state"}
    for night in ("1", "2"):
        assert kept(web, crawl(tmp_path / night, url, **state)) == {"/css/a.jpg", "/c.jpg", "/d.jpg"}
    crawl(tmp_path / "preview", url, images="best")
    assert [bool(seen.sent) for seen in web.asked("/css/site.css")] == [True, False]


@pytest.mark.parametrize("detail", ["/detail.php?media=a.jpg", "/detail.php/a.jpg"])
def test_a_link_named_like_a_picture_may_be_the_page_that_leads_to_it(web, tmp_path, detail):
    web.image("/small", photo("a", (320, 200)))
    web.put(detail, page(body=images("/a.jpg")))
    body = f'<a href="{detail}"><img src="/small"></a><a href="/full/b.jpg"><img src="/thumbs/b.jpg"></a>'
    state = {"depth": 2, "IMGSPIDER_STATE": tmp_path / "state"}
    for night in ("1", "2"):
        run = crawl(tmp_path / night, web.put("/", page(body=body)), **state)
        assert kept(web, run) == {"/a.jpg", "/full/b.jpg"} and len(run.previews) == 2


DRAW = "for (const each of list) out.append(Object.assign(new Image(), {src: %s}));"
SCRIPTS = {
    "a list": (
        'list = [{thumb: "thumbs/a.jpg", big: "full/a.jpg"}, {thumb: "thumbs/b.jpg", big: "full/b.jpg"}];'
        + DRAW % "each.thumb",
        "/full/{}.jpg",
    ),
    "two folders": (
        'list = ["a.jpg", "b.jpg"]; onclick = event => open("full/" + event.target.alt);' + DRAW % '"thumbs/" + each',
        "/full/{}.jpg",
    ),
    "a folder and a width": (
        'list = ["a", "b"]; width = [1920, 1280, 640].find(each => each < innerWidth);'
        + DRAW % "`${each}/${width}.jpg`",
        "/{}/1920.jpg",
    ),
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_gallery_that_a_script_file_builds_is_noticed_and_gives_its_largest(chromium, web, tmp_path, name):
    script, original = SCRIPTS[name]
    web.put("/site.js", script, "text/javascript")
    url = web.put("/", page(body=f'<h1>Trip</h1>{PROSE}<div id="out"></div><script src="/site.js"></script>'))
    run = crawl(tmp_path, url, depth=1)
    assert kept(web, run) == set(map(original.format, "ab"))
    assert (run.summary["rendered_on_trial"], run.summary["images_from_trials"]) == (1, 2)
    assert "were rendered in a browser, which found 2 more" in run.stderr


def site_with(web, script, body=""):
    web.put("/site.js", script, "text/javascript")
    paths = [f"/p{number}" for number in range(8)]
    for path in ("/", *paths):
        markup = f'{PROSE}{links(*paths)}<div id="out"></div>{body.format(path.strip("/"))}'
        web.put(path, page(body=markup + '<script src="/site.js"></script>'))
    return web.origin


def test_rendering_goes_on_where_it_pays_and_stops_where_it_does_not(chromium, web, tmp_path):
    run = crawl(tmp_path / "1", site_with(web, 'list = [location.pathname + "x.jpg"];' + DRAW % "each"), depth=1)
    assert len(kept(web, run)) == 9
    run = crawl(tmp_path / "2", site_with(web, "menu = 1"), depth=1)
    assert run.summary["rendered_on_trial"] == 4 and not any(each["rendered"] for each in run.previews)


def test_a_site_whose_pages_bring_pictures_gets_no_browser(web, tmp_path):
    run = crawl(tmp_path, site_with(web, "menu = 1", '<img src="/{0}a.jpg"><img src="/{0}b.jpg">'), depth=1)
    assert len(kept(web, run)) == 18 and not web.asked("/site.js")


def test_addresses_that_give_no_good_picture_do_not_keep_the_browser_going(chromium, web, tmp_path):
    script = 'new Image().src = "/counter" + location.pathname + "?" + Math.random()'
    run = crawl(tmp_path, site_with(web, script), depth=1, CONCURRENT_REQUESTS=1)
    assert run.summary["rendered_on_trial"] == 4 and not run.summary["images_from_trials"]


def test_a_file_that_the_page_lists_is_kept_though_its_thumbnail_is_unlike_it(web, tmp_path):
    listed = '<script>photos = [{"thumb": "/thumbs/a.jpg", "full": "/full/b.jpg"}]</script>'
    run = crawl(tmp_path, web.put("/", page(body=images("/thumbs/a.jpg") + listed)))
    assert kept(web, run) == {"/thumbs/a.jpg", "/full/b.jpg"}
