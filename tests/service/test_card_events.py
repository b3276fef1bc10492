"""No order of attribute changes, answers and removals makes a card show the wrong link."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from imgspider.card import card_script
from tests.conftest import program
from tests.support.browser import open_tab
from tests.support.pictures import photo
from tests.support.runs import wait_for

pytestmark = pytest.mark.slow


@contextmanager
def in_chromium(url, request, _):
    with open_tab(request.getfixturevalue("chromium")) as tab:
        tab.goto(url)
        yield


@contextmanager
def in_firefox(url, _, profile):
    # All but loopback goes to a proxy that is not there, so the browser cannot call home.
    preferences = {
        "type": 1,
        "http": "127.0.0.1",
        "http_port": 9,
        "ssl": "127.0.0.1",
        "ssl_port": 9,
        "allow_bypass": False,
    }
    (profile / "user.js").write_text(
        "".join(f'user_pref("network.proxy.{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    )
    command = [program("firefox-esr", "firefox"), "--headless", "--no-remote", "--profile", profile, url]
    with subprocess.Popen(
        command, env={"HOME": str(profile)}, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as browser:
        try:
            yield
        finally:
            browser.terminate()


@pytest.mark.parametrize("opened", [in_chromium, in_firefox])
def test_random_events_never_show_the_wrong_link(web, request, tmp_path, opened):
    web.put("/card.js", card_script(), "text/javascript; charset=utf-8")
    web.put("/events.js", Path(__file__).with_name("card_events.js").read_text(), "text/javascript")
    web.image("/a.jpg", photo(1))
    with opened(
        web.put("/", "<!doctype html><body><script src=card.js></script><script src=events.js></script>"),
        request,
        tmp_path,
    ):
        (result,) = wait_for(lambda: [path for path in web.paths if path.startswith("/result")], 120)
    assert json.loads(parse_qs(urlsplit(result).query)["json"][0]) == {"events": 4500, "problems": []}
