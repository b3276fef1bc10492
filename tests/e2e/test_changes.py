"""What `changes` says of two nights, and what an export of both leaves out."""

import json

import pytest

from tests.support.pictures import images, links, page, photo
from tests.support.runs import command, crawl, exported


class Nights:
    """An index and two albums. The picture `both` is in either."""

    def __init__(self, web, folder):
        self.web, self.folder, self.outputs = web, folder, []
        for name in ("cover", "a1", "a2", "b1", "both", "new"):
            web.image(f"/{name}.jpg", photo(name))
        self.show("/", "cover", to=("/a", "/b"))
        self.show("/a", "a1", "a2", "both")
        self.show("/b", "b1", "both")

    def show(self, path, *names, to=(), head=""):
        self.web.put(path, page(f"Album {path}", images(*(f"/{name}.jpg" for name in names)) + links(*to), head))

    def run(self, start="/", **given):
        given = {"depth": 3, "RETRY_TIMES": 0, "IMAGES_STORE": self.folder / "store"} | given
        self.outputs.append(crawl(self.folder / str(len(self.outputs)), self.web.origin + start, **given).output)
        return self

    def changes(self):
        lines = map(json.loads, command("changes", *self.outputs[-2:]).stdout.splitlines())
        return {line["url"].rpartition("/")[2].removesuffix(".jpg"): line["change"] for line in lines}

    def kept(self):
        return {row["url"].rpartition("/")[2].removesuffix(".jpg") for row in exported(*self.outputs)}


@pytest.fixture
def nights(web, tmp_path):
    return Nights(web, tmp_path)


@pytest.mark.parametrize("has_state", [False, True])
def test_each_kind_of_change_is_told_and_the_export_follows(nights, web, tmp_path, has_state):
    state = {"IMGSPIDER_STATE": tmp_path / "state"} if has_state else {}
    nights.run(**state)
    nights.show("/a", "a2", "new")
    web.image("/a2.jpg", photo("another"))
    web.image("/b1.jpg", photo("b1"), headers={"X-Robots-Tag": "noai", "Cache-Control": "no-cache"}, status=203)
    assert nights.run(**state).changes() == {"new": "added", "a2": "replaced", "a1": "removed", "b1": "opted_out"}
    assert nights.kept() == {"cover", "a2", "both", "new"}
    assert nights.run(**state).changes() == {}


def test_a_page_that_is_gone_or_no_longer_linked_takes_its_pictures_along(nights, web):
    nights.run()
    web.put("/a", status=404)
    nights.show("/", "cover", to=["/a"])
    assert nights.run().changes() == dict.fromkeys(("a1", "a2", "b1", "both"), "removed")


def test_a_picture_that_moves_has_not_changed(nights, web):
    nights.run()
    web.image("/moved.jpg", photo("a1"))
    nights.show("/a", "a2", "both"), nights.show("/b", "b1", "moved")
    assert nights.run().changes() == {} and nights.kept() == {"cover", "a2", "b1", "both", "moved"}


def test_a_page_that_robots_txt_comes_to_forbid_opts_its_pictures_out(nights, web):
    nights.run()
    web.put("/robots.txt", "User-agent: *\nDisallow: /b$", "text/plain")
    assert nights.run().changes() == {"b1": "opted_out"}


def notice(request):
    request.reply(page("Back soon"))


@pytest.mark.parametrize(
    ("routes", "given"),
    [
        ({"/a": lambda request: request.reply(status=500)}, {}),
        ({"/": lambda request: request.reply(status=403)}, {}),
        ({"/": notice, "/a": notice, "/b": notice}, {}),
        ({"/a1.jpg": lambda request: request.reply(status=500)}, {}),
        ({}, {"max_pages": 1}),
        ({}, {"max_images": 1}),
        ({}, {"depth": 0}),
        ({}, {"deny": "/a"}),
        ({}, {"start": "/b"}),
        ({}, {"images": "best"}),
        ({}, {"min_side": 2000}),
    ],
)
def test_nothing_is_removed_without_evidence(nights, web, routes, given):
    nights.run()
    web.routes |= routes
    assert nights.run(**given).changes() == {}
    assert "min_side" in given or len(nights.kept()) == 5


def test_a_page_that_has_gone_says_nothing_of_those_below_it(nights, web):
    nights.show("/a", "a1", to=["/c"]), nights.show("/c", "a2")
    nights.run()
    web.put("/a", status=404)
    assert nights.run().changes() == {"a1": "removed"}


def test_a_style_sheet_that_fails_takes_no_background_away(nights, web):
    web.put("/site.css", "body { background: url(new.jpg) }", "text/css")
    nights.show("/b", "b1", head='<link rel="stylesheet" href="/site.css">')
    assert "new" in nights.run().kept()
    web.put("/site.css", status=500)
    assert nights.run().changes() == {}
    web.put("/site.css", "body { color: red }", "text/css")
    assert "new" not in nights.run().kept()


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


def test_the_check_fails_when_a_yield_collapses_and_says_where(nights, web):
    command("changes", *nights.run().run().outputs, "--check")
    nights.show("/")
    said = command("changes", *nights.run().outputs[-2:], "--check", status=1).stderr
    assert f"127.0.0.1:{web.port} gave 0 pictures, down from 5." in said
    assert "has no pictures" in command("changes", *nights.run().outputs[-2:], "--check", status=1).stderr


def test_nights_in_the_wrong_order_or_one_night_twice_are_refused(nights):
    first, second = nights.run().outputs[0], nights.run(DOWNLOAD_DELAY=0.5).run().outputs[2]
    assert "later than NEW" in command("changes", second, first, status=2).stderr
    assert "same output" in command("changes", first, first, status=2).stderr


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
    assert nights.run().changes() == {"new": "added"} and "a1" in nights.kept()
    assert "1 more could not be told" in command("changes", *nights.outputs).stderr


def test_a_style_sheet_that_always_fails_hides_no_removal(nights, web):
    font = f'<link rel="stylesheet" href="{web.put("/font.css", status=500)}">'
    nights.show("/a", "a1", "a2", "both", head=font), nights.run()
    nights.show("/a", "a2", "both", head=font)
    assert nights.run().changes() == {"a1": "removed"}


def test_a_picture_that_moves_and_is_compressed_again_has_not_changed(nights, web):
    nights.run()
    web.image("/moved.jpg", photo("a1", quality=50))
    nights.show("/a", "moved", "a2", "both")
    assert nights.run().changes() == {}
