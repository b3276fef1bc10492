"""No check for bots gets an answer, in real Chromium, whatever its vendor or its shape."""

import pytest

from tests.support.pictures import PROSE, page
from tests.support.runs import crawl
from tests.support.web import Web

FORM = '<form action="/answer" method="{}"><input type="hidden" name="sum"></form>'
FILL = "document.forms[0].sum.value = 6 * 7;"
APP = '<div id="root"></div>'
# What is served, and the script file that it loads, if any.
SEEN_BY_SHAPE = {
    "titled": (
        page(
            "Please wait for verification", FORM.format("get") + f"<script>{FILL} document.forms[0].submit()</script>"
        ),
        "",
    ),
    "untitled": (page("例", FORM.format("post") + f"<script>{FILL} document.forms[0].requestSubmit()</script>"), ""),
    "cookie": (page("Shop", "<script>document.cookie = 'sum=' + 6 * 7; location.reload()</script>"), ""),
    "fetching": (page("Shop", "<script>fetch('/answer').then(() => location.reload())</script>"), ""),
    "form-and-file": (
        page("Shop", FORM.format("get") + '<script src="form-and-file.js"></script>'),
        FILL + "document.forms[0].submit()",
    ),
}
BUILD = "root.innerHTML = `" + FORM + "`;" + FILL
SEEN_ONLY_BY_RUNNING = {
    "get": BUILD.format("get") + "document.forms[0].submit()",
    "post": BUILD.format("post") + "document.forms[0].requestSubmit()",
    "button": BUILD.format("get") + "document.forms[0].appendChild(document.createElement('button')).click()",
    "borrowed": BUILD.format("post")
    + "document.body.appendChild(document.createElement('iframe')).contentWindow.HTMLFormElement.prototype.submit.call(document.forms[0])",
    "reload": "document.cookie = 'sum=' + 6 * 7; fetch('/ping').then(() => location.reload())",
}


@pytest.fixture(scope="module")
def tried(chromium, tmp_path_factory):
    with Web() as web:
        pages = {
            name: page("Shop", f'{APP}<script src="{name}.js"></script>') for name in [*SEEN_ONLY_BY_RUNNING, "address"]
        }
        scripts = SEEN_ONLY_BY_RUNNING | {"address": "location = '/answer?sum=' + 6 * 7"}
        for name, (html, script) in SEEN_BY_SHAPE.items():
            pages[name], scripts[name] = html, script
        for name, script in scripts.items():
            web.put(f"/{name}.js", script, "text/javascript")
        draws = f"document.cookie = 'a=b'; root.innerHTML = '{PROSE}'; document.title = document.cookie"
        pages["honest"] = page("Shop", f"{APP}<script>{draws}</script>")
        urls = [web.put(f"/{name}", html) for name, html in pages.items()]
        return web, crawl(
            tmp_path_factory.mktemp("challenges"),
            urls,
            images="none",
            IMGSPIDER_RENDER_PAGES=4,
            IMGSPIDER_RENDER_TIMEOUT=60,
        )


def test_no_answer_is_sent(tried):
    web, _ = tried
    assert web.asked("/ping") and not [
        each.path for each in web.requests if "/answer" in each.path or each.headers["Cookie"]
    ]


@pytest.mark.parametrize("name", [*SEEN_BY_SHAPE, *SEEN_ONLY_BY_RUNNING])
def test_a_check_is_a_bot_wall(tried, name):
    web, run = tried
    assert run.preview(f"/{name}")["reason"] == "bot_wall" and len(web.asked(f"/{name}")) == 1


def test_a_check_that_is_known_by_its_shape_runs_no_script(tried):
    assert not tried[0].asked("/form-and-file.js")


def test_an_application_still_reads_the_cookie_that_it_set(tried):
    assert tried[1].preview("/honest")["title"] == "a=b"
