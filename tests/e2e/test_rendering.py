"""JavaScript pages, in real Chromium."""

import contextlib
import os
import signal
import subprocess

from tests.support.pictures import PROSE, page, photo
from tests.support.runs import Run, crawl, start_crawl, wait_for


def shell(script):
    return page("App", f'<div id="root"></div><script>{script}</script>')


DRAW = f"document.title = 'Drawn'; root.innerHTML = '<h1>Drawn</h1><img src=/late.jpg>{PROSE}';"


def test_auto_renders_only_an_empty_shell(chromium, web, tmp_path):
    web.image("/late.jpg", photo(1))
    web.put("/data", "{}", "application/json")
    urls = [
        web.put("/shell", shell(f"fetch('/data').then(() => {{ {DRAW} }})")),
        web.put("/moves", shell("location.replace('/article')")),
        web.put("/article", page("Served", PROSE * 3 + "<script>fetch('/ran')</script>")),
    ]
    run = crawl(tmp_path, urls)
    assert [(run.preview(url)["title"], run.preview(url)["rendered"]) for url in urls] == [
        ("Drawn", True),
        ("Served", True),
        ("Served", False),
    ]
    assert run.preview("/shell")["thumbnail_url"].endswith("/late.jpg")
    assert len(web.asked("/late.jpg")) == 1


def test_always_scrolls_so_that_lazy_images_load_and_stops_on_an_endless_page(chromium, web, tmp_path):
    web.image("/late.jpg", photo(1))
    script = """new IntersectionObserver(seen => { if (seen[0].isIntersecting) lazy.src = '/late.jpg' }).observe(lazy);
        onscroll = () => document.body.style.height = document.body.scrollHeight + 2000 + 'px'"""
    url = web.put(
        "/",
        page(body=f'{PROSE}<div style="height: 4000px"></div><img id=lazy width=9 height=9><script>{script}</script>'),
    )
    assert crawl(tmp_path, url, render="always").image("/late.jpg")["status"] == "ok"


def test_a_rendered_page_cannot_reach_a_blocked_address(chromium, web, other_web, canary, tmp_path):
    def attempts(origin, name):
        web.redirect(f"/{name}-bounce", origin + "/redirect")
        web.put(f"/{name}-worker.js", f"fetch('{origin}/worker')", "text/javascript")
        return f"""
            fetch('{origin}/fetch'); fetch('/{name}-bounce'); navigator.sendBeacon('{origin}/beacon');
            document.body.append(Object.assign(document.createElement('iframe'), {{src: '{origin}/frame'}}));
            new WebSocket('{origin.replace("http", "ws")}/socket'); open('{origin}/popup'); new Worker('/{name}-worker.js');
        """

    urls = [
        web.put("/tries", shell(DRAW + attempts(canary.origin, "canary") + attempts(other_web.origin, "control"))),
        web.put("/leaves", shell(f"location = '{canary.origin}/navigation'")),
    ]
    run = crawl(tmp_path, urls, images="none")
    assert run.preview("/tries")["title"] == "Drawn"
    # The same attempts do reach an allowed host, so it is the guard that stopped the others.
    assert set(other_web.paths) >= {"/fetch", "/redirect", "/beacon", "/frame", "/socket", "/popup", "/worker"}
    assert canary.connections == 0
    assert "127.0.0.2" not in run.preview("/leaves")["final_url"]


def test_a_page_that_never_yields_keeps_its_static_preview(chromium, web, tmp_path):
    urls = [web.put("/spins", shell("while (true) {}")), web.put("/shell", shell(DRAW))]
    run = crawl(tmp_path, urls, images="none", IMGSPIDER_RENDER_TIMEOUT=8, IMGSPIDER_RENDER_PAGES=1)
    assert [run.preview(url)["title"] for url in urls] == ["App", "Drawn"]


def descendants(pid):
    children = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, text=True).stdout.split()
    return [each for child in map(int, children) for each in (child, *descendants(child))]


def test_the_crawl_goes_on_after_the_browser_dies(chromium, web, tmp_path):
    web.on("/hang", lambda request: request.hang())
    urls = [
        web.put("/first", page("App", "<div id=root></div><script src=/hang></script>")),
        web.put("/second", shell(DRAW)),
    ]
    process = start_crawl(tmp_path, urls, images="none", CONCURRENT_REQUESTS=1)
    wait_for(lambda: web.asked("/hang"))
    _driver, *browser = descendants(process.pid)
    for pid in browser:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    assert "Traceback" not in process.communicate(timeout=90)[1]
    run = Run(tmp_path / "output")
    assert [run.preview(url)["title"] for url in urls] == ["App", "Drawn"]


def test_without_a_browser_there_is_a_static_preview_and_one_warning(web, tmp_path):
    run = crawl(
        tmp_path, [web.put(f"/{number}", shell(DRAW)) for number in range(3)], IMGSPIDER_CHROMIUM="/no/such/browser"
    )
    assert [(record["title"], record["rendered"]) for record in run.previews] == [("App", False)] * 3
    assert run.stderr.count("WARNING") == run.stderr.count("apt install chromium") == 1


def test_a_run_that_needs_no_browser_does_not_even_import_one(web, tmp_path):
    run = crawl(tmp_path, web.put("/", page(body=PROSE)), environment={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "selectolax" in run.stderr
    assert not any(heavy in run.stderr for heavy in ("playwright", "redis", "micawber", "pypdfium2"))


def test_an_apps_route_is_kept_and_its_noscript_redirect_is_not_followed(chromium, web, tmp_path):
    script = "document.title = 'Route ' + location.hash.slice(2); root.innerHTML = '" + PROSE + "'"
    url = web.put("/", "<noscript><meta http-equiv=refresh content='0;url=/nojs'></noscript>" + shell(script))
    run = crawl(tmp_path, [url + "#/one", url + "#/two"])
    assert (run.preview("one")["title"], run.preview("two")["title"]) == ("Route one", "Route two")
