"""Crawls that write archives."""

import gzip
import json
import sys
import urllib.request

import pytest

from tests.conftest import program
from tests.support.archives import JPEG, archive, capture, holds, stored
from tests.support.pictures import PROSE, encode, images, links, page, photo, scene
from tests.support.results import differences, result_of
from tests.support.runs import ROOT, command, crawl, free_port, run, serving, start_crawl, wait_for
from tests.support.web import Web

NO_AI = '<meta name="robots" content="noai">'
NO_MINING = b"<rdf:RDF><plus:DataMining>http://ns.useplus.org/ldf/vocab/DMI-PROHIBITED</plus:DataMining></rdf:RDF>"


def middle(data):
    return data[len(data) // 2 :][:200]


def test_a_replay_gives_the_same_records_and_the_same_export(tmp_path):
    with Web() as web:
        shown = images(
            "/1.jpg", "/moved.jpg", "/thin.jpg", "/lost.jpg", "/mine.jpg", f"http://127.0.0.1:{free_port()}/x.jpg"
        )
        web.put("/", page("Home", shown + links("/old", "/packed", "/long", "/private", "/busy") + PROSE))
        web.put("/robots.txt", "User-agent: *\nDisallow: /private", "text/plain")
        web.redirect("/old", "/new"), web.redirect("/moved.jpg", "/2.jpg")
        web.put("/new", page("New", images("/small.jpg")))
        web.put("/packed", gzip.compress(page("Packed", PROSE).encode()), headers={"Content-Encoding": "gzip"})
        web.put("/long", page("Long", PROSE * 3000))
        web.put("/busy", status=500)
        for name, data in {"1": photo(1), "2": photo(2), "small": photo(1, (320, 200))}.items():
            web.image(f"/{name}.jpg", data)
        web.image("/thin.jpg", photo(3, (4000, 300), grain=200, quality=95))
        web.image("/mine.jpg", photo(4), headers={"X-Robots-Tag": "noai"})
        given = {"depth": 2, "IMGSPIDER_MAX_HTML_BYTES": 100_000, "RETRY_ENABLED": False}
        live = crawl(tmp_path / "live", web.origin, record=tmp_path / "warc", **given)
    replayed = crawl(tmp_path / "replayed", web.origin, archive=tmp_path / "warc", **given)
    assert (len(live.previews), len(live.images), live.preview("/long")["truncated"]) == (6, 7, True)
    assert not differences(result_of(replayed.output), result_of(live.output))
    cut = {
        fields["WARC-Target-URI"] for fields, _ in stored(tmp_path / "warc") if fields.get("WARC-Truncated") == "length"
    }
    assert cut == {f"{web.origin}/long", f"{web.origin}/thin.jpg"}


def test_one_links_card_is_recorded_and_replayed(tmp_path):
    with Web() as web:
        url = web.put(
            "/", page("Home", PROSE + images(*(web.image(f"/{n}.jpg", photo(n, grain=90)) for n in range(4))))
        )
        live = json.loads(command(url, "-a", "record=warc", cwd=tmp_path).stdout)
    replayed = json.loads(command(url, "-a", "archive=warc", cwd=tmp_path).stdout)
    assert {name for name in live if live[name] != replayed[name]} <= {"crawl_id", "fetched_at"}
    assert (
        live["thumbnail_url"]
        and run([sys.executable, "-m", "warcio.cli", "check", *(tmp_path / "warc").iterdir()]).returncode == 0
    )


@pytest.mark.slow
def test_pywb_replays_a_recording(tmp_path, web):
    manager, wayback = (program(ROOT / ".venv" / "pywb" / "bin" / name, name) for name in ("wb-manager", "wayback"))
    url = web.put("/", page("Café", images(web.image("/1.jpg", photo(1)))))
    crawl(tmp_path, url, record=tmp_path / "warc")
    for step in (["init", "own"], ["add", "own", *(tmp_path / "warc").iterdir()]):
        assert run([manager, *step], cwd=tmp_path).returncode == 0
    with serving([wayback, "-b", "127.0.0.1", "-p", port := free_port()], port, cwd=tmp_path):
        saved = lambda url: urllib.request.urlopen(f"http://127.0.0.1:{port}/own/id_/{url}").read()  # noqa: E731
        assert "<title>Café" in saved(url).decode() and saved(f"{web.origin}/1.jpg") == photo(1)


def test_a_rendered_page_replays_without_a_browser(tmp_path, chromium):
    script = '<div id=root></div><script>root.innerHTML = `<h1>Drawn</h1><img src="/1.jpg">%s`</script>'
    with Web() as web:
        web.image("/1.jpg", photo(1))
        url = web.put("/", page("", script % PROSE))
        live = crawl(tmp_path / "live", url, record=tmp_path / "warc")
    replayed = crawl(tmp_path / "replayed", url, archive=tmp_path / "warc", IMGSPIDER_CHROMIUM="/nowhere")
    assert (live.preview()["title"], live.preview()["rendered"]) == ("Drawn", True)
    assert not differences(result_of(replayed.output), result_of(live.output))


def test_no_secret_is_written(tmp_path, web):
    web.redirect("/", f"http://me:hush1@127.0.0.1:{web.port}/in", **{"Set-Cookie": "id=hush2"})
    web.put("/in", page("In", PROSE), headers={"Signature": "hush3", "X-Auth-Token": "hush4"})
    own = json.dumps({"127.0.0.1": {"X-Key": "hush5"}})
    crawl(tmp_path, web.origin.replace("//", "//me:hush6@"), record=tmp_path / "warc", IMGSPIDER_SITE_HEADERS=own)
    sent = web.asked("/in")[0].headers
    assert sent["Cookie"] and sent["X-Key"] and holds(tmp_path / "warc", b"<title>In")
    written = b"".join(gzip.decompress(each.read_bytes()) for each in (tmp_path / "warc").iterdir())
    assert b"hush" not in written and sent["Authorization"].encode() not in written


@pytest.mark.parametrize("mode", ["all", "best"])
def test_no_body_of_an_opted_out_picture_is_written(tmp_path, web, mode):
    files = {name: photo(name) for name in ("free", "header", "page", "site")} | {
        "file": encode(scene(9), xmp=NO_MINING)
    }
    for name, data in files.items():
        web.image(f"/{name}.jpg", data, headers={"X-Robots-Tag": "noai"} if name == "header" else {})
        web.put(f"/{name}", page(name, PROSE, NO_AI * (name == "page"), og_image=f"/{name}.jpg"))
    web.put("/.well-known/tdmrep.json", json.dumps([{"location": "/site*", "tdm-reservation": 1}]))
    rows = [*(f"{web.origin}/{name}" for name in files), f"{web.origin}/site.jpg"]
    crawl(tmp_path, rows, images=mode, record=tmp_path / "warc")
    assert [name for name, data in files.items() if holds(tmp_path / "warc", middle(data))] == ["free"]


def test_a_picture_that_a_later_page_opts_out_leaves_the_recording_with_its_copies(tmp_path, web):
    files = {"1": photo(1), "copy": photo(1, (400, 250)), "2": photo(2)}
    shown = [web.image(f"/{name}.jpg", data) for name, data in files.items()]
    web.put("/", page("Index", images(*shown) + links("/a")))
    web.put("/a", page("Between", links("/own") + PROSE))
    web.on(
        "/own",
        lambda request: wait_for(lambda: web.asked("/1.jpg")) and request.reply(page("Own", images("/1.jpg"), NO_AI)),
    )
    crawl(tmp_path / "live", web.origin, depth=2, record=tmp_path / "warc")
    assert [name for name, data in files.items() if holds(tmp_path / "warc", middle(data))] == ["2"]
    assert crawl(tmp_path / "again", shown[1], archive=tmp_path / "warc").preview()["reason"] == "opted_out"


def test_a_recording_with_a_state_is_whole_by_itself(tmp_path, web):
    url = web.put("/", page("Home", images(web.image("/1.jpg", photo(1), headers={"Cache-Control": "max-age=9999"}))))
    memory = {"IMGSPIDER_STATE": tmp_path / "state", "IMAGES_STORE": tmp_path / "images"}
    crawl(tmp_path / "first", url, **memory)
    assert crawl(tmp_path / "second", url, record=tmp_path / "warc", **memory).image("/1.jpg")["status"] == "unchanged"
    assert crawl(tmp_path / "replayed", archive=tmp_path / "warc").image("/1.jpg")["status"] == "ok"


def test_a_killed_crawl_leaves_whole_records(tmp_path, web):
    large = photo(1, (2000, 1500), grain=250, quality=95)
    web.fallback = lambda request: request.reply(
        large + request.path.encode(), JPEG, 200 if ".jpg" in request.path else 404
    )
    crawling = start_crawl(tmp_path, [f"{web.origin}/{number}.jpg" for number in range(300)], record=tmp_path / "warc")
    wait_for(lambda: sum(each.stat().st_size for each in tmp_path.glob("warc/*.gz")) > 3 * len(large))
    crawling.kill(), crawling.communicate()
    wait_for(lambda: not list(tmp_path.glob("warc/.*.open")))
    assert holds(tmp_path / "warc", large) and all(
        gzip.decompress(each.read_bytes()) for each in tmp_path.glob("warc/*")
    )


@pytest.mark.parametrize("by", ["--url", "--image"])
def test_forget_takes_a_picture_out_of_a_recording(tmp_path, web, by):
    url = web.put("/", page("Home", images(*(web.image(f"/{number}.jpg", photo(number)) for number in (1, 2)))))
    output = crawl(tmp_path, url, record=tmp_path / "warc").output
    (tmp_path / "copy.jpg").write_bytes(photo(1, (320, 200)))
    command("forget", output, by, f"{web.origin}/1.jpg" if by == "--url" else tmp_path / "copy.jpg", "--yes")
    assert not holds(tmp_path / "warc", middle(photo(1)))
    again = crawl(tmp_path / "again", archive=tmp_path / "warc", missing="fetch")
    assert (again.image("/1.jpg")["reason"], again.image("/2.jpg")["status"]) == ("opted_out", "ok")


def test_forget_names_another_tools_archive_that_holds_the_picture(tmp_path):
    site = "https://example.com"
    archive(tmp_path / "saved" / "pages.warc.gz", capture(site, page("Home", images("/1.jpg"))))
    holder = archive(tmp_path / "saved" / "pictures.warc.gz", before := capture(f"{site}/1.jpg", photo(1), JPEG))
    output = crawl(tmp_path, archive=tmp_path / "saved").output
    said = command("forget", output, "--url", f"{site}/1.jpg", "--yes", status=1).stderr
    assert f"{holder} may still hold it" in said and "pages.warc" not in said and holder.read_bytes() == before
