"""What a product that depends on the service relies on."""

import http.client
import io
import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from PIL import Image

from imgspider.service.admission import Admission, OverloadedError
from tests.support.pictures import encode, page, photo, scene
from tests.support.runs import command, wait_for
from tests.support.s3 import s3_server
from tests.support.service import Service

pytestmark = pytest.mark.slow

BLOCKED = "blocked.example"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    headers = json.dumps({"localhost": {"X-Key": "secret"}})
    settings = {"IMGSPIDER_BLOCK_DOMAINS": BLOCKED, "IMGSPIDER_SITE_HEADERS": headers, "RETRY_TIMES": 0}
    with Service(
        folder := tmp_path_factory.mktemp("operations"), "-a", "deny=/denied", warns="pause", **settings
    ) as running:
        running.store = folder / "output" / "images"
        yield running


def story(web, path="/", size=(2000, 1000)):
    return web.put(path, page("Boats", og_image=web.image(f"{path}.jpg", photo(web.origin + path, size))))


def picture(service, href, **query):
    return Image.open(io.BytesIO(service.get(href, **query).body))


def test_a_batch_streams_each_record_as_it_is_ready(service, web):
    release = threading.Event()
    slow = web.on("/slow", lambda request: (release.wait(30), request.reply(page("Slow"))))
    with closing(http.client.HTTPConnection("127.0.0.1", service.port, timeout=60)) as connection:
        body = json.dumps({"urls": [slow, "no link", story(web)]})
        connection.request("POST", "/previews", body, {"Content-Type": "application/json"})
        lines = connection.getresponse()
        assert {json.loads(lines.readline())["title"] for _ in range(2)} == {None, "Boats"}
        release.set()
        assert [json.loads(line)["title"] for line in lines] == ["Slow"]
    assert service.call("POST", "/previews", {"urls": [slow] * 101}).status == 400


def test_a_thumbnail_comes_at_any_width_and_keeps_its_shape_and_transparency(service, web):
    href = service.get("/preview", url=story(web)).json["thumbnail_href"]
    assert [picture(service, href, width=width).size for width in (100, 1200, 5000)] == [
        (100, 50),
        (1200, 600),
        (1600, 800),
    ]
    clear = encode(scene(1).convert("RGBA").rotate(30), "PNG")
    web.put("/favicon.ico", clear)
    record = service.get(
        "/preview", url=web.put("/2", page(og_image=web.image("/c.png", clear), head="<link rel=icon href=/c.png>"))
    ).json
    for name in ("webp", "avif"):
        made = picture(service, record["thumbnail_href"], width=1600, format=name)
        assert (made.format, made.size, made.getpixel((0, 0))[3]) == (name.upper(), (640, 400), 0)
    assert picture(service, record["icon_href"]).format == "PNG"


def test_tracking_and_fragments_cost_no_fetch_but_a_language_and_a_purge_do(service, web):
    web.image("/a.jpg", photo(1)), web.image("/b.jpg", photo(2))
    body = "<h2 id=intro>Boats</h2><img src=/a.jpg><figure id=second><img src=/b.jpg></figure>"
    url = web.on(
        "/", lambda request: request.reply(page(request.headers["Accept-Language"][:2], body, og_image="/a.jpg"))
    )
    for ending in ("?utm_source=x", "#intro", "?fbclid=1#top"):
        assert service.get("/preview", url=url + ending).json["url"] == url + ending
    assert len(web.asked("/")) == 1
    assert service.get("/preview", url=url + "#second").json["thumbnail_url"].endswith("/b.jpg")
    assert [service.get("/preview", url=url, language=each).json["title"] for each in ("de", "")] == ["de", "en"]
    assert service.call("DELETE", "/preview", url=url).status == 204
    assert service.get("/preview", url=url, language="de").headers["X-Cache"] == "miss"


def test_blocked_domains_and_a_sites_headers_hold_on_every_hop(service, web):
    for url in (f"http://www.{BLOCKED}/", web.redirect("/1", f"https://a.{BLOCKED}./"), web.redirect("/2", "/denied")):
        assert service.get("/preview", url=url).json["reason"] == "blocked_address"
    candidates = service.get("/preview", url=web.put("/3", page(og_image=f"http://{BLOCKED}/a.jpg"))).json["candidates"]
    assert "IMGSPIDER_BLOCK_DOMAINS" in candidates[0]["why"]
    service.get("/preview", url=web.redirect("/4", story(web)).replace("127.0.0.1", "localhost"))
    assert [web.asked(path)[0].headers["X-Key"] for path in ("/4", "/")] == ["secret", None]


def test_a_failed_refresh_keeps_the_entry_and_a_deleted_thumbnail_is_made_again(service, web):
    path = service.get("/preview", url=(url := story(web))).json["thumbnail_path"]
    web.put("/", status=500)
    assert service.get("/oembed", url=url, refresh=1).status == 503
    assert "og:image" in service.get("/preview", url=url, explain=1).json["explanation"]
    story(web), (service.store / path).unlink()
    assert service.get(service.get("/preview", url=url).json["thumbnail_href"]).status == 200
    assert b'imgspider_lost_thumbnails_total{cause="deleted"} 1' in service.get("/metrics").body


def test_a_long_retry_after_is_logged_and_each_look_up_is_a_line_without_secrets(service, web):
    url = web.origin + "/busy"
    web.fallback = lambda request: request.reply(status=429, headers={"Retry-After": "3600"})
    service.call(
        "GET",
        "/preview",
        headers={"X-Request-Id": "abc-1"},
        url=url.replace("//", "//ada:pw@") + ";jsessionid=1?key=k3y",
    )
    for _ in range(2):  # a link that was not tried is not cached as failed
        reply = service.get("/preview", url=story(web))
        assert "asks for a pause" in reply.json["detail"] and reply.headers["X-Cache"] == "miss"
    (line,) = wait_for(lambda: [each for each in service.process.stdout.read_text().splitlines() if "abc-1" in each])
    assert line.endswith(url) and "http_error" in line


def test_an_expired_entry_is_given_at_once_and_renewed_conditionally(web, tmp_path):
    url = story(web)
    with Service(tmp_path, IMGSPIDER_SERVE_CACHE_SECONDS=0.001, IMGSPIDER_SERVE_CACHE_SIZE=2) as service:
        service.get("/preview", url=(other := story(web, "/other"))), service.get("/preview", url=url)
        web.put("/", page("Changed"))
        assert service.get("/preview", url=url).json["title"] == "Boats"
        wait_for(lambda: service.get("/preview", url=url).json["title"] == "Changed")
        assert web.asked("/")[1].headers["If-None-Match"]
        for _ in range(3):  # writes do not push out other entries
            service.get("/preview", url=url, refresh=1)
        assert service.get("/preview", url=other).headers["X-Cache"] == "stale"


def test_the_store_has_a_limit_and_a_failed_write_costs_one_picture(web, tmp_path):
    with Service(tmp_path, warns="could not be stored", IMGSPIDER_SERVE_STORE_BYTES=150_000) as service:
        hrefs = [service.get("/preview", url=story(web, f"/{number}")).json["thumbnail_href"] for number in range(4)]
        oldest = tmp_path / "output" / "images" / hrefs[0].partition("/thumbnails/")[2]
        wait_for(lambda: not oldest.exists())
        assert [service.get(href).status for href in (hrefs[0], hrefs[-1])] == [404, 200]
        shutil.rmtree(thumbs := tmp_path / "output" / "images" / "thumbs"), thumbs.touch()
        record = service.get("/preview", url=story(web, "/lost")).json
        assert (record["title"], record["thumbnail_href"]) == ("Boats", None)
        thumbs.unlink()
        assert service.get("/preview", url=story(web, "/again")).json["thumbnail_href"]


def test_instances_share_one_fetch_and_their_thumbnails_and_outlive_redis(web, redis, tmp_path):
    url = web.on("/", lambda request: (time.sleep(3.5), request.reply(page(og_image=web.image("/a.jpg", photo(1))))))
    with s3_server() as (_, account):
        shared = {"REDIS_URL": redis.url, "IMAGES_STORE": "s3://bucket/served", "warns": "Redis", **account}
        with (
            Service(tmp_path, IMGSPIDER_OUTPUT="1", **shared) as first,
            Service(tmp_path, IMGSPIDER_OUTPUT="2", **shared) as second,
            ThreadPoolExecutor() as callers,
        ):
            records = list(callers.map(lambda each: each.get("/preview", url=url).json, (first, second) * 2))
            assert len(web.asked("/")) == 1
            for each in (first, second):
                assert picture(each, "/thumbnails/" + records[0]["thumbnail_path"], width=500).width == 500
            second.call("DELETE", "/preview", url=url), web.put("/", page("Redacted"))
            redis.kill()
            assert first.get("/preview", url=url).json["title"] == "Redacted"
            assert [each.get("/preview", url=story(web, "/later")).json["title"] for each in (first, second)] == [
                "Boats"
            ] * 2


def test_a_worker_that_dies_is_replaced_and_its_link_is_not_lost(web, tmp_path):
    release = threading.Event()
    url = web.on("/", lambda request: (release.wait(30), request.reply(page("Kept"))))
    with (
        Service(tmp_path, "--workers", 2, warns="being replaced", IMGSPIDER_SERVE_DEADLINE=60) as service,
        ThreadPoolExecutor() as callers,
    ):
        pending = callers.submit(service.get, "/preview", url=url)
        wait_for(lambda: web.requests)
        for pid in subprocess.check_output(["pgrep", "-P", str(service.process.pid)]).split():
            os.kill(int(pid), signal.SIGKILL)
        release.set()
        assert pending.result().json["title"] == "Kept"


def test_tokens_from_a_settings_module_and_a_file_also_in_the_query(web, tmp_path):
    (tmp_path / "mine.py").write_text("IMGSPIDER_SERVE_TOKEN = 'one\\n'\nIMGSPIDER_SERVE_TOKEN_FILE = 'tokens'\n")
    (tmp_path / "tokens").write_text("\ufeff# ours\r\ntwo \r\n")
    with Service(tmp_path, environment={"SCRAPY_SETTINGS_MODULE": "mine"}) as service:
        assert [service.get("/oembed", url=story(web), token=each).status for each in ("one", "two", "3", "")] == [
            200,
            200,
            401,
            401,
        ]
        (tmp_path / "tokens").write_text("3")
        wait_for(lambda: service.get("/links", token="3").status == 200)
        assert service.get("/links", token="two").status == 401


@pytest.mark.parametrize(
    ("name", "said"), [("IMGSPIDER_SERVE_TOKN", "Did you mean"), ("IMGSPIDER_SERVE_PUBLIC_URL", "scheme")]
)
def test_a_slip_in_the_environment_stops_the_start(tmp_path, name, said):
    (line,) = command("serve", "--port", 0, cwd=tmp_path, environment={name: "a.example"}, status=2).stderr.splitlines()
    assert name in line and said in line


@pytest.mark.parametrize("greedy", [lambda number: ("one caller", number), lambda number: (number, "one host")])
def test_room_is_left_for_others(greedy):
    admission = Admission(64)
    with pytest.raises(OverloadedError), ExitStack() as held:
        for number in range(64):
            with admission.admitted("another", "elsewhere"):
                pass
            last = number
            held.enter_context(admission.admitted(*greedy(number)))
    assert 32 < last < 63


def test_a_batch_on_one_host_is_not_timed_while_it_waits_and_a_stream_waits_for_pictures(web, tmp_path):
    web.fallback = lambda request: (time.sleep(0.25), request.reply(page("Boats")))
    late = web.on("/a.jpg", lambda request: (time.sleep(2.2), request.reply(photo(1), "image/jpeg")))
    with Service(tmp_path, IMGSPIDER_SERVE_DEADLINE=2, CONCURRENT_REQUESTS_PER_DOMAIN=2) as service:
        body = service.call("POST", "/previews", {"urls": [f"{web.origin}/{number}" for number in range(20)]}).body
        assert [json.loads(line)["title"] for line in body.splitlines()] == ["Boats"] * 20
        lines = service.get("/preview", url=web.put("/", page(og_image=late)), stream=1).body.splitlines()
        assert json.loads(lines[-1])["thumbnail_href"]


def test_a_purge_holds_against_a_fetch_that_is_under_way(service, web):
    release = threading.Event()
    url = web.on("/", lambda request: (release.wait(30), request.reply(page("Secret"))))
    with ThreadPoolExecutor() as callers:
        pending = callers.submit(service.get, "/preview", url=url)
        wait_for(lambda: web.requests)
        service.call("DELETE", "/preview", url=url), web.put("/", page("Redacted"))
        assert service.get("/preview", url=url).json["title"] == "Redacted"
        release.set(), pending.result()
    assert service.get("/preview", url=url, refresh=0).json["title"] == "Redacted"


def test_a_newly_blocked_domain_is_not_served_from_the_cache(web, tmp_path):
    moved = web.redirect("/moved.jpg", web.image("/a.jpg", photo(1)).replace("127.0.0.1", "localhost"))
    url = web.put("/", page(og_image=moved))
    for blocked, has_picture in ((BLOCKED, True), ("localhost", False)):
        with Service(tmp_path, IMGSPIDER_BLOCK_DOMAINS=blocked) as service:
            assert bool(service.get("/preview", url=url).json["thumbnail_href"]) == has_picture


def test_a_thumbnail_answers_conditions_and_ranges(service, web):
    whole = service.get(href := service.get("/preview", url=story(web)).json["thumbnail_href"])
    assert service.send("GET", href, headers={"If-None-Match": whole.headers["ETag"]}).status == 304
    part = service.send("GET", href, headers={"Range": "bytes=10-19"})
    assert (part.status, part.body) == (206, whole.body[10:20])


def test_a_burst_past_one_hosts_share_waits_for_its_turn(web, tmp_path):
    web.fallback = lambda request: (time.sleep(0.2), request.reply(page("Boats")))
    with Service(tmp_path, IMGSPIDER_SERVE_MAX_ACTIVE=6) as service, ThreadPoolExecutor(6) as callers:
        replies = callers.map(lambda number: service.get("/preview", url=f"{web.origin}/{number}"), range(6))
        assert [reply.status for reply in replies] == [200] * 6


def test_a_client_that_sends_half_a_request_is_hung_up_on(tmp_path):
    halves = b"", b"GET /healthz HT", b"POST /links HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 50\r\n\r\n{"
    with Service(tmp_path, IMGSPIDER_SERVE_DEADLINE=0.5) as service, ExitStack() as stack:
        clients = [stack.enter_context(socket.create_connection(("127.0.0.1", service.port), 30)) for _ in halves]
        for client, half in zip(clients, halves, strict=True):
            client.sendall(half)
        assert [client.makefile("rb").read()[:12] for client in clients] == [b"", b"", b"HTTP/1.1 408"]


def test_a_service_that_meets_a_full_disk_at_once_still_answers(web, tmp_path):
    with Service(tmp_path, warns="The cache cannot be") as service:
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (4000, resource.RLIM_INFINITY))  # room for the log
        assert service.get("/preview", url=web.put("/", page("Boats"))).json["title"] == "Boats"


def test_saving_on_a_full_disk_says_so_and_works_once_there_is_room(web, tmp_path):
    url, unlimited = web.put("/", page("Boats")), resource.RLIM_INFINITY
    with Service(tmp_path) as service:
        service.get("/preview", url=url, candidates="all")  # as saving does, so only the link is left to write
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (0, unlimited))
        refused = service.call("POST", "/links", {"url": url})
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))
        assert refused.status == 507 and "not saved" in refused.json["error"]
        assert service.call("POST", "/links", {"url": url}).json["title"] == "Boats"
