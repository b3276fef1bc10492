"""The Python API, in this process and under real servers."""

import asyncio
import io
import json
import logging
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, build_opener

import pytest
from PIL import Image

import imgspider
from tests.support.pictures import page, photo
from tests.support.runs import ENVIRONMENT, copy_checkout, free_port, is_listening, run, wait_for

ALLOWED = {"IMGSPIDER_ALLOW_NETWORKS": "127.0.0.1/32"}


@pytest.fixture
def url(web):
    return web.put("/", page("Boats", og_image=web.image("/a.jpg", photo(1))))


def engines():
    found = subprocess.run(
        ["pgrep", "-P", str(os.getpid()), "-f", "imgspider.lookup.worker"], capture_output=True, text=True
    )
    return [int(pid) for pid in found.stdout.split()]


def host_state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD)]
    return handlers, logging.root.handlers[:], logging.root.level, engines()


def test_one_preview_leaves_nothing_behind(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = host_state()
    card = imgspider.preview(url, settings=ALLOWED, render="never")
    assert isinstance(card, imgspider.PreviewItem) and (card.title, card.thumbnail_path) == ("Boats", None)
    assert Image.open(io.BytesIO(pickle.loads(pickle.dumps(card)).thumbnail_bytes())).size == (400, 250)
    assert host_state() == before and list(tmp_path.iterdir()) == []
    assert "imgspider" not in [thread.name for thread in threading.enumerate()]


@pytest.fixture(scope="class")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("store")


@pytest.fixture(scope="class")
def previewer(store):
    with imgspider.Previewer(settings=ALLOWED | {"IMAGES_STORE": store}) as started:
        yield started
    assert engines() == []
    with pytest.raises(RuntimeError, match="closed"):
        started.preview("https://example.invalid/")


class TestOnePreviewer:
    def test_a_list_has_a_card_for_each_link_in_its_order(self, previewer, url, web, canary):
        cards = previewer.preview_many([url, canary.origin, "no link", web.origin + "/gone", url])
        assert [card.reason for card in cards] == [None, "blocked_address", "invalid_url", "http_error", None]
        assert canary.connections == 0

    def test_a_thumbnail_is_in_the_store(self, previewer, url, store):
        card = previewer.preview(url)
        assert (store / card.thumbnail_path).read_bytes() == card.thumbnail_bytes()

    def test_a_call_has_arguments_of_its_own(self, previewer, url):
        assert previewer.preview(url, images="none").thumbnail_bytes() is None

    def test_threads_share_it(self, previewer, url):
        with ThreadPoolExecutor(8) as threads:
            urls = [f"{url}?{number}" for number in range(40)]
            assert [card.url for card in threads.map(previewer.preview, urls)] == urls

    def test_a_forked_child_uses_it_without_harm_to_its_parent(self, previewer, url):
        child = multiprocessing.get_context("fork").Process(
            target=lambda: (card := previewer.preview(url), previewer.close(), sys.exit(card.title != "Boats"))
        )
        child.start(), child.join()
        assert child.exitcode == 0 and previewer.preview(url).title == "Boats"

    def test_it_outlives_its_engine(self, previewer, url, web):
        deadly = web.on("/deadly", lambda request: (os.kill(*engines(), signal.SIGKILL), request.hang()))
        assert previewer.preview(deadly).reason == "internal" and previewer.preview(url).title == "Boats"


def test_inside_a_running_loop_a_cancelled_call_harms_no_other(url, web):
    async def main():
        async with imgspider.AsyncPreviewer(settings=ALLOWED) as previewer:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(previewer.preview(web.on("/hang", lambda request: request.hang())), 0.1)
            return await previewer.preview_many([url, url])

    assert [card.title for card in asyncio.run(main())] == ["Boats"] * 2 and engines() == []


def test_bad_arguments_and_settings_raise(url):
    with pytest.raises(imgspider.SetupError, match="Did you mean render"):
        imgspider.preview(url, rendr="never")
    with pytest.raises(imgspider.SetupError, match="IMGSPIDER_LINK_TIMEOUT='soon'"):
        imgspider.preview(url, settings={"IMGSPIDER_LINK_TIMEOUT": "soon"})
    assert engines() == []


def test_extraction_does_not_import_scrapy():
    assert (
        run([sys.executable, "-c", "import sys, imgspider.extract; sys.exit('scrapy' in sys.modules)"]).returncode == 0
    )


APPLICATION = """
import json, os, imgspider
previewer, async_previewer = imgspider.Previewer(), imgspider.AsyncPreviewer()
if os.environ.get("BEFORE_FORK"):
    previewer.preview(os.environ["LINK"])

def reply(card):
    return json.dumps([card.title, len(card.thumbnail_bytes()) > 0, imgspider.__file__]).encode()

def wsgi(environ, start_response):
    start_response("200 OK", [])
    return [reply(previewer.preview(os.environ["LINK"]))]

async def asgi(scope, receive, send):
    body = reply(await async_previewer.preview(os.environ["LINK"]))
    await send({"type": "http.response.start", "status": 200})
    await send({"type": "http.response.body", "body": body})
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The wheel, outside the checkout."""
    folder = tmp_path_factory.mktemp("wheel")
    copy_checkout(folder / "checkout")
    options = "--no-deps", "--no-build-isolation", "--no-index", "--no-compile", "--target", folder / "site"
    done = run([sys.executable, "-m", "pip", "install", *options, folder / "checkout"])
    assert done.returncode == 0, done.stderr
    return folder / "site"


@pytest.mark.slow
@pytest.mark.parametrize(
    "server",
    [
        "gunicorn --preload --workers 2 --threads 2 --env BEFORE_FORK=1 --bind 127.0.0.1:{port} application:wsgi",
        "uvicorn --workers 2 --lifespan off --port {port} application:asgi",
    ],
    ids=["gunicorn", "uvicorn"],
)
def test_under_a_real_server_from_a_wheel(server, installed, url, tmp_path):
    (tmp_path / "application.py").write_text(APPLICATION)
    command = [sys.executable, "-m", *server.format(port=(port := free_port())).split()]
    environment = ENVIRONMENT | {"PYTHONPATH": str(installed), "LINK": url, "HOME": str(tmp_path)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(lambda: is_listening(port))
            with ThreadPoolExecutor(4) as threads:
                replies = list(threads.map(build_opener(ProxyHandler({})).open, [f"http://127.0.0.1:{port}"] * 12))
            answers = {tuple(json.load(reply)) for reply in replies}
        finally:
            process.terminate()
        # The engines share this pipe, so it ends only when none is left.
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert answers == {("Boats", True, str(installed / "imgspider" / "__init__.py"))}


@pytest.mark.slow
def test_a_wheel_crawls_from_any_folder(installed, url, tmp_path):
    command = [sys.executable, "-m", "imgspider", "crawl", "-a", f"url={url}"]
    assert run(command, cwd=tmp_path, environment={"PYTHONPATH": str(installed)}).returncode == 0
    assert json.loads((tmp_path / "output" / "previews.jsonl").read_text())["title"] == "Boats"


def test_a_pipelines_dict_keeps_its_picture_and_a_cancelled_list_is_not_fetched(url, web, capfd):
    settings = {"ITEM_PIPELINES": {"tests.support.user_components.AwkwardFields": 950}, "CONCURRENT_REQUESTS": 1}
    release = threading.Event()
    web.fallback = lambda request: (release.wait(20), request.reply(status=404))

    async def main():
        async with imgspider.AsyncPreviewer(settings=ALLOWED | settings, icons=False) as previewer:
            listed = asyncio.ensure_future(previewer.preview_many([f"{url}{number}" for number in range(5)]))
            await asyncio.to_thread(wait_for, lambda: web.requests)
            listed.cancel(), await asyncio.wait([listed]), release.set()
            with pytest.raises(imgspider.SetupError, match="cookies"):
                await previewer.preview(url, cookies="cookies.txt")
            return await previewer.preview(url)

    card = asyncio.run(main())
    assert card.thumbnail_bytes() and "Boats" in card["selector"] and web.paths == ["/0", "/", "/a.jpg"]
    assert capfd.readouterr().err == ""


def test_a_question_and_an_answer_may_be_larger_than_a_sockets_buffer(web):
    url = web.image("/large.jpg", photo(1, (2400, 1600), grain=60))
    settings = ALLOWED | {"IMAGES_THUMBS": {"large": (2400, 2400)}}

    async def main():
        async with imgspider.AsyncPreviewer(settings=settings) as previewer:
            return await asyncio.wait_for(previewer.preview_many([url, "no link " * 200_000]), 30)

    picture, nonsense = asyncio.run(main())
    assert len(picture.thumbnail_bytes()) > 500_000 and nonsense.reason == "invalid_url"


def test_a_long_list_for_a_slow_host_holds_up_no_other_and_can_be_taken_back(url, other_web):
    release = threading.Event()
    other_web.fallback = lambda request: (release.wait(60), request.reply(status=404))

    async def main():
        async with imgspider.AsyncPreviewer(settings=ALLOWED, icons=False) as previewer:
            listed = asyncio.ensure_future(previewer.preview_many([f"{other_web.origin}/{at}" for at in range(400)]))
            await asyncio.to_thread(wait_for, lambda: other_web.requests)
            assert (await previewer.preview(url)).title == "Boats" and not listed.done()
            listed.cancel(), await previewer.preview(url)
            asked = len(other_web.requests)
            release.set(), await previewer.preview(other_web.origin + "/last")
            assert asked <= 8 and other_web.paths[asked:] == ["/last"]

    asyncio.run(main())


def test_a_message_is_unfurled_and_previews_come_as_they_are_ready(url, web):
    release = threading.Event()
    slow = web.on("/slow", lambda asked: (release.wait(30), asked.reply(page("Slow"))))
    text = f"({slow}) `{url}code` {url}, {slow}"
    with imgspider.Previewer(ALLOWED) as previewer:
        ready = previewer.as_completed([slow, url])
        assert next(ready).url == url
        release.set()
        assert [each.title for each in ready] == ["Slow"]
        cards = previewer.unfurl(text)
    assert [(text[each.start : each.end], each.url) for each in cards] == [(slow, slow), (url, url), (slow, slow)]
    assert cards[1].thumbnail_bytes()

    async def main():
        async with imgspider.AsyncPreviewer(ALLOWED) as previewer:
            return [each.url for each in await previewer.unfurl(text)], {
                each.url async for each in previewer.as_completed([slow, url])
            }

    assert asyncio.run(main()) == ([slow, url, slow], {slow, url})


def test_a_link_that_is_not_found_is_tried_again_with_its_full_stop(web, monkeypatch):
    monkeypatch.setenv("IMGSPIDER_ALLOW_NETWORKS", "127.0.0.1/32")
    band, plain = web.put("/wiki/R.O.W.", page("A band")), web.put("/wiki/Harbour", page("Harbour"))
    with imgspider.Previewer() as previewer:
        cards = previewer.unfurl(text := f"See {band} And {plain}. Not {web.origin}/gone.")
    assert [(text[card["start"] : card["end"]], card.title) for card in cards] == [
        (band, "A band"),
        (plain, "Harbour"),
        (web.origin + "/gone", None),
    ]
    assert not web.asked("/wiki/Harbour.")
