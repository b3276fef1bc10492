"""A crawl with the user's own cookies."""

import pytest

from tests.support.pictures import links, page
from tests.support.runs import crawl

ACTIONS = [
    "/photos/7/delete?csrf=1",
    "/logout",
    "/unsubscribe",
    "/index.php?title=Special:UserLogout",
    "/p?action=trash",
]


def cookies(folder, domain="127.0.0.1", expires=0):
    (file := folder / "cookies.txt").write_text(f"{domain}\tFALSE\t/\tFALSE\t{expires}\tsession\ts3cret\n")
    return file


@pytest.mark.parametrize(("allow", "asked"), [(".", []), ("photos|how", []), ("how|unsubscribe", ["/unsubscribe"])])
def test_links_that_act_are_skipped_and_counted_unless_named(web, tmp_path, allow, asked):
    marked = '<a href="/a" data-method="delete">x</a><a href="/b">Sign out</a><a href="/delete/c.jpg">x</a>'
    home = web.put("/", page(body=links(*ACTIONS, "/how-to-delete-a-photo") + marked))
    run = crawl(tmp_path, home, depth=1, cookies=cookies(tmp_path), allow=allow)
    assert sorted(web.paths) == ["/", "/how-to-delete-a-photo", *asked]
    assert run.summary["action_links"] == {".": 7, "photos|how": 1}.get(allow, 0)


def test_a_guests_state_does_not_stand_in_for_a_members_page(web, tmp_path):
    def route(request):
        if request.headers["If-None-Match"]:
            return request.start(304)
        return request.reply(page("Member" if request.headers["Cookie"] else "Guest"))

    url, state = web.on("/", route), tmp_path / "state"
    assert crawl(tmp_path / "1", url, IMGSPIDER_STATE=state).preview()["title"] == "Guest"
    as_wget_writes = cookies(tmp_path, f"127.0.0.1:{web.port}")
    assert crawl(tmp_path / "2", url, IMGSPIDER_STATE=state, cookies=as_wget_writes).preview()["title"] == "Member"


def test_cookies_that_cannot_log_in_are_said_to_be_so(web, tmp_path):
    assert "has expired" in crawl(tmp_path, web.origin, cookies=cookies(tmp_path, expires=1), status=2).stderr
    assert "as a guest" in crawl(tmp_path, web.origin, cookies=cookies(tmp_path, "other.example")).stderr
