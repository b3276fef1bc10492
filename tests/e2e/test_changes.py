"""What `changes` says of two nights, and what an export of both leaves out."""

import json
from contextlib import ExitStack

import pytest

from tests.support.pictures import images, links, page, photo
from tests.support.runs import command, crawl, exported
from tests.support.web import Web


class Nights:
    """An index and two albums. The picture `both` is in either."""

    def __init__(self, web, folder, seed=""):
        self.web, self.folder, self.outputs, self._seed = web, folder, [], seed
        for name in ("cover", "a1", "a2", "b1", "both", "new"):
            web.image(f"/{name}.jpg", self.photo(name))
        self.show("/", "cover", to=("/a", "/b"))
        self.show("/a", "a1", "a2", "both")
        self.show("/b", "b1", "both")

    def photo(self, name, **options):
        return photo(self._seed + name, **options)

    def show(self, path, *names, to=(), head=""):
        self.web.put(path, page(f"Album {path}", images(*(f"/{name}.jpg" for name in names)) + links(*to), head))

    def run(self, start="/", **given):
        given = {"depth": 3, "RETRY_TIMES": 0, "IMAGES_STORE": self.folder / "store"} | given
        self.outputs.append(crawl(self.folder / str(len(self.outputs)), self.web.origin + start, **given).output)
        return self

    def changes(self):
        return changes_on(self.web, command("changes", *self.outputs[-2:]).stdout)

    def kept(self):
        return kept_on(self.web, exported(*self.outputs))


def name_of(url):
    return url.rpartition("/")[2].removesuffix(".jpg")


def changes_on(web, printed):
    lines = map(json.loads, printed.splitlines())
    return {name_of(line["url"]): line["change"] for line in lines if line["url"].startswith(web.origin + "/")}


def kept_on(web, rows):
    return {name_of(row["url"]) for row in rows if row["url"].startswith(web.origin + "/")}


@pytest.fixture
def nights(web, tmp_path):
    return Nights(web, tmp_path)


@pytest.mark.parametrize("has_state", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_each_kind_of_change_is_told_and_the_export_follows(nights, web, tmp_path, has_state):
    state = {"IMGSPIDER_STATE": tmp_path / "state"} if has_state else {}
    nights.run(**state)
    nights.show("/a", "a2", "new")
    web.image("/a2.jpg", photo("another"))
    web.image("/b1.jpg", photo("b1"), headers={"X-Robots-Tag": "noai", "Cache-Control": "no-cache"}, status=203)
    assert nights.run(**state).changes() == {"new": "added", "a2": "replaced", "a1": "removed", "b1": "opted_out"}
    assert nights.kept() == {"cover", "a2", "both", "new"}
    assert nights.run(**state).changes() == {}


def notice(request):
    request.reply(page("Back soon"))


ALL = {"cover", "a1", "a2", "b1", "both"}
# Each is a generator: it sets a site up for the first night, changes it for the second, and says what to expect.
STORIES = []


def story(function):
    STORIES.append(function)


@story
def a_page_that_is_gone_or_unlinked_takes_its_pictures_along(site):
    yield
    site.web.put("/a", status=404)
    site.show("/", "cover", to=["/a"])
    yield dict.fromkeys(("a1", "a2", "b1", "both"), "removed"), {"cover"}


@story
def a_picture_that_moves_has_not_changed(site):
    yield
    site.web.image("/moved.jpg", site.photo("a1"))
    site.show("/a", "a2", "both"), site.show("/b", "b1", "moved")
    yield {}, ALL - {"a1"} | {"moved"}


@story
def a_picture_that_is_compressed_again_as_it_moves_has_not_changed(site):
    yield
    site.web.image("/moved.jpg", site.photo("a1", quality=50))
    site.show("/a", "moved", "a2", "both")
    yield {}, ALL - {"a1"} | {"moved"}


@story
def a_page_that_robots_txt_comes_to_forbid_opts_its_pictures_out(site):
    yield
    site.web.put("/robots.txt", "User-agent: *\nDisallow: /b$", "text/plain")
    yield {"b1": "opted_out"}, ALL - {"b1"}


@story
def a_page_that_fails_is_no_evidence(site):
    yield
    site.web.put("/a", status=500)
    yield {}, ALL


@story
def a_home_page_that_refuses_is_no_evidence(site):
    yield
    site.web.put("/", status=403)
    yield {}, ALL


@story
def one_notice_on_every_page_is_no_evidence(site):
    yield
    site.web.routes |= dict.fromkeys(("/", "/a", "/b"), notice)
    yield {}, ALL


@story
def a_picture_that_fails_is_no_evidence(site):
    yield
    site.web.put("/a1.jpg", status=500)
    yield {}, ALL


@story
def a_page_that_has_gone_says_nothing_of_those_below_it(site):
    site.show("/a", "a1", to=["/c"]), site.show("/c", "a2")
    yield
    site.web.put("/a", status=404)
    yield {"a1": "removed"}, ALL - {"a1"}


@story
def a_style_sheet_that_always_fails_hides_no_removal(site):
    font = f'<link rel="stylesheet" href="{site.web.put("/font.css", status=500)}">'
    site.show("/a", "a1", "a2", "both", head=font)
    yield
    site.show("/a", "a2", "both", head=font)
    yield {"a1": "removed"}, ALL - {"a1"}


@pytest.fixture(scope="module")
def two_nights(tmp_path_factory):
    """Each story has a site of its own, and all are crawled together. Gives what was found and what was expected."""
    folder = tmp_path_factory.mktemp("stories")
    with ExitStack() as stack:
        webs = [stack.enter_context(Web()) for _ in STORIES]
        under_way = [each(Nights(web, folder, each.__name__)) for each, web in zip(STORIES, webs, strict=True)]
        seeds, outputs = [web.origin + "/" for web in webs], []
        for night in "12":
            expected = list(map(next, under_way))
            outputs.append(crawl(folder / night, seeds, depth=3, RETRY_TIMES=0, IMAGES_STORE=folder / "store").output)
    printed, rows = command("changes", *outputs).stdout, exported(*outputs)
    return [((changes_on(web, printed), kept_on(web, rows)), each) for web, each in zip(webs, expected, strict=True)]


@pytest.mark.parametrize("number", range(len(STORIES)), ids=[each.__name__ for each in STORIES])
def test_story(two_nights, number):
    found, expected = two_nights[number]
    assert found == expected


@pytest.fixture(scope="module")
def first_night(tmp_path_factory):
    with Web() as web:
        yield Nights(web, tmp_path_factory.mktemp("limits")).run()


@pytest.mark.parametrize(
    "given",
    [
        *({"max_pages": 1}, {"max_images": 1}, {"depth": 0}, {"deny": "/a"}),
        *({"start": "/b"}, {"images": "best"}, {"min_side": 2000}),
    ],
    ids=lambda given: next(iter(given)),
)
def test_what_a_crawl_was_told_to_leave_out_is_not_removed(first_night, given):
    outputs = first_night.outputs[0], first_night.run(**given).outputs[-1]
    assert command("changes", *outputs).stdout == ""
    assert "min_side" in given or len(exported(*outputs)) == 5


@pytest.mark.slow
def test_a_style_sheet_that_fails_takes_no_background_away(nights, web):
    web.put("/site.css", "body { background: url(new.jpg) }", "text/css")
    nights.show("/b", "b1", head='<link rel="stylesheet" href="/site.css">')
    assert "new" in nights.run().kept()
    web.put("/site.css", status=500)
    assert nights.run().changes() == {}
    web.put("/site.css", "body { color: red }", "text/css")
    assert "new" not in nights.run().kept()


@pytest.mark.slow
def test_a_picture_on_every_page_is_exported_with_fifty_of_them_and_goes_only_with_the_last(nights, web):
    paths = [f"/{number}" for number in range(70)]
    nights.show("/", "cover", to=paths)
    for path in paths:
        nights.show(path, "both")
    (row,) = (each for each in exported(*nights.run().outputs) if "both" in each["url"])
    assert len(row["pages"]) == 50
    for path in paths:
        nights.show(path) if web.origin + path in row["pages"] else web.put(path, status=500)
    assert nights.run().changes() == {}
    for path in paths:
        nights.show(path)
    assert "both" not in nights.run().kept()


@pytest.mark.slow
@pytest.mark.parametrize("has_state", [False, True])
def test_an_image_hosts_night_of_maintenance_changes_nothing(nights, web, tmp_path, has_state):
    state = {"IMGSPIDER_STATE": tmp_path / "state"} if has_state else {}
    nights.run(**state)
    web.on("/a1.jpg", notice)
    assert nights.run(**state).changes() == {} and "a1" in nights.kept()
    web.image("/a1.jpg", photo("a1")), web.requests.clear()
    nights.run(**state)
    # Only a state knows of the nights before the two that are compared.
    assert web.asked("/a1.jpg") and nights.changes() == ({} if has_state else {"a1": "added"})


def test_a_picture_pushed_to_a_page_that_fails_is_not_removed(nights, web):
    nights.run()
    nights.show("/a", "new", "a2", "both", to=["/a/page/2"])
    web.put("/a/page/2", status=500)
    done = command("changes", *nights.run().outputs)
    assert changes_on(web, done.stdout) == {"new": "added"} and "a1" in nights.kept()
    assert "1 more could not be told" in done.stderr
