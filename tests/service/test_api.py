import io
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock
from xml.etree import ElementTree

import jsonschema
import micawber
import openapi_spec_validator
import pytest
from PIL import Image
from prometheus_client.parser import text_string_to_metric_families

from imgspider.config.model import Config
from imgspider.service.server import routes
from tests.support import files
from tests.support.pictures import images, page, photo
from tests.support.runs import command, is_listening, wait_for
from tests.support.service import Service


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service")) as running:
        yield running


def size_at(service, href):
    return Image.open(io.BytesIO(service.get(href).body)).size


def story(web, **meta):
    for name in ("lead", "other"):
        web.image(f"/{name}.jpg", photo(name, (1200, 600)))
    return web.put(
        "/",
        page(
            body=images("/other.jpg"),
            og_title="Boats &amp; &lt;b&gt;",
            og_description="Ahoy",
            og_image="/lead.jpg",
            **meta,
        ),
    )


@pytest.mark.parametrize("body", [{}, {"url": "a.test", "duration": 10**16}, {"url": "a.test", "price": "9" * 101}])
def test_the_openapi_document_rules_out_a_link_that_the_service_refuses(service, body):
    schema = service.document["paths"]["/links"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    validator = jsonschema.Draft202012Validator(schema | {"components": service.document["components"]})
    assert service.call("POST", "/links", body).status == 400
    assert not validator.is_valid(body) and validator.is_valid({"url": "a.test", "duration": 60, "price": "9"})


def test_the_openapi_document_is_valid_and_lists_every_route(service):
    openapi_spec_validator.validate(service.document)
    served = {
        (each.method.lower(), re.sub(r"{(\w+):.*}", r"{\1}", each.path)) for each in routes(Config(), *[Mock()] * 5)
    }
    assert served == {(method, path) for path, item in service.document["paths"].items() for method in item}
    assert len({each["operationId"] for item in service.document["paths"].values() for each in item.values()}) == len(
        served
    )
    for method, path in served:
        service.call(method.upper(), path.format(id="none", name="icon.svg", path="none", token="none"))
    service.send("GET", "/no/such/route")
    families = {family.name: family for family in text_string_to_metric_families(service.get("/metrics").body.decode())}
    counted = {sample.labels["route"] for sample in families["imgspider_http_requests"].samples}
    assert counted - {"unknown"} <= set(service.document["paths"])


def test_a_preview_takes_the_page_the_picture_and_the_icon_and_then_nothing(service, web):
    url = story(web)
    first, second = service.get("/preview", url=url), service.get("/preview", url=f" <{url}> ")
    assert (first.headers["X-Cache"], second.headers["X-Cache"], second.json) == ("miss", "hit", first.json)
    assert sorted(web.paths) == ["/", "/favicon.ico", "/lead.jpg"]
    assert size_at(service, first.json["thumbnail_href"]) == (400, 200)
    assert "immutable" in service.get(first.json["thumbnail_href"]).headers["Cache-Control"]
    web.put("/", page("Changed"))
    assert (
        service.get("/preview", url=url, refresh=1).json["title"]
        == service.get("/preview", url=url).json["title"]
        == "Changed"
    )


def test_all_candidates_are_downloaded_only_on_request(service, web):
    candidates = service.get("/preview", url=story(web), candidates="all").json["candidates"]
    assert [size_at(service, "/thumbnails/" + each["thumbnail_path"]) for each in candidates] == [(400, 200)] * 2


def test_fifty_callers_cause_one_fetch(service, web):
    url = web.on("/", lambda request: (time.sleep(0.5), request.reply(page("Once"))))
    with ThreadPoolExecutor(50) as callers:
        assert set(callers.map(lambda _: service.get("/preview", url=url).json["title"], range(50))) == {"Once"}
    assert len(web.asked("/")) == 1


def test_callers_cannot_change_the_guard_or_reach_other_files(service, canary):
    reply = service.get(
        "/preview", url=canary.origin, IMGSPIDER_ALLOW_NETWORKS="127.0.0.0/8", depth=3, urls_file="/etc/passwd"
    )
    assert (reply.json["reason"], canary.connections) == ("blocked_address", 0)
    assert service.get("/preview", url="file:///etc/passwd").json["reason"] == "invalid_url"
    assert (
        service.get("/thumbnails/thumbs/../../cache.sqlite3").status
        == service.get("/static/..%2Fserver.py").status
        == 404
    )
    assert service.send("GET", "/healthz", headers={"Host": "rebound.example"}).status == 421


def test_what_a_password_opened_is_not_given_to_others(service, web):
    url = web.on(
        "/", lambda request: request.reply(page("Secret"), status=200 if request.headers["Authorization"] else 401)
    )
    reply = service.get("/preview", url=url.replace("//", "//ada:hunter2@"))
    assert reply.json["title"] == "Secret" and b"hunter2" not in reply.body
    assert service.get("/oembed", url=url).status == 401


def test_a_real_oembed_client_reads_every_kind_of_link(service, web, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    client = micawber.Provider(service.origin + "/oembed")
    link = client.request(story(web), maxwidth=100)
    assert (link["type"], link["title"], link["description"]) == ("link", "Boats & <b>", "Ahoy")
    assert (link["thumbnail_width"], link["thumbnail_height"]) == size_at(service, link["thumbnail_url"]) == (100, 50)
    video = client.request(web.put("/video", page(og_video="https://player.example/?a=1&amp;b=2")), maxheight=180)
    assert (video["type"], video["width"], video["height"]) == ("video", 320, 180)
    assert (
        'src="https://player.example/?a=1&amp;b=2" width="320" height="180"' in video["html"]
        and "thumbnail_url" not in video
    )
    whole, fitted = client.request(web.origin + "/lead.jpg"), client.request(web.origin + "/lead.jpg", maxwidth=300)
    assert (whole["type"], whole["url"], whole["width"]) == ("photo", web.origin + "/lead.jpg", 1200)
    assert (fitted["width"], fitted["height"]) == size_at(service, fitted["url"]) == (300, 150)
    assert client.request(web.put("/paper", files.pdf()))["title"] == "Tide tables"


def test_oembed_speaks_xml_and_the_specs_status_codes(service, web):
    url = story(web)
    assert service.get("/oembed", url=url).json["version"] == "1.0"
    root = ElementTree.fromstring(service.get("/oembed", url=url, format="xml").body)
    assert (root.tag, root.findtext("title"), root.findtext("thumbnail_width")) == ("oembed", "Boats & <b>", "1200")
    queries = [{"url": url, "format": "yaml"}, {"url": url + "gone"}, {"url": url, "maxwidth": "wide"}, {}]
    assert [service.get("/oembed", **query).status for query in queries] == [501, 404, 400, 400]


def test_saving_refuses_other_origins_and_pictures_that_are_not_the_pages(service, web):
    link = {"url": story(web), "image_url": web.origin + "/other.jpg"}
    assert service.call("POST", "/links", link, {"Origin": "https://evil.example"}).status == 403
    assert service.call("POST", "/links", link, {"Content-Type": "text/plain"}).status == 415
    assert service.call("POST", "/links", link | {"title": 7}).status == 400
    assert service.call("POST", "/links", link | {"image_url": "http://127.0.0.2/x.jpg"}).status == 422
    saved = service.call("POST", "/links", link, {"Origin": service.origin}).json
    assert service.call("DELETE", f"/links/{saved['id']}", headers={"Origin": "null"}).status == 403
    assert service.get("/links").json["links"] == [saved]
    assert (
        "Access-Control-Allow-Origin"
        not in service.call("GET", "/healthz", headers={"Origin": "https://app.example"}).headers
    )


@pytest.mark.slow
def test_the_cache_and_saved_links_survive_a_restart_and_failures_do_not_last(web, tmp_path):
    url = story(web)
    with Service(tmp_path, IMGSPIDER_SERVE_FAILURE_SECONDS=0) as service:
        service.get("/preview", url=url)
        saved = service.call(
            "POST", "/links", {"url": url, "title": "Mine", "image_url": web.origin + "/other.jpg"}
        ).json
        assert service.get("/preview", url=url + "later").json["http_status"] == 404
    web.put("/later", page("Mended"))
    with Service(tmp_path) as service:
        assert service.get("/preview", url=url).headers["X-Cache"] == "hit"
        assert service.get("/preview", url=url + "later").json["title"] == "Mended"
        assert service.get("/links").json["links"] == [saved]
        assert size_at(service, "/" + saved["thumbnail_href"]) == (1000, 500)


def test_the_deadline_gives_the_text_alone_and_overload_is_refused(web, tmp_path):
    hanging = web.on("/hang", lambda request: request.hang())
    settings = {
        "IMGSPIDER_SERVE_DEADLINE": 2,
        "IMGSPIDER_SERVE_MAX_ACTIVE": 2,
        "IMGSPIDER_LINK_TIMEOUT": 30,
        "DOWNLOAD_TIMEOUT": 5,
    }
    with Service(tmp_path, **settings) as service, ThreadPoolExecutor() as callers:
        late = [
            callers.submit(service.get, "/preview", url=url)
            for url in (hanging, web.put("/", page("Text", og_image=hanging)))
        ]
        wait_for(lambda: len(web.asked("/hang")) == 2)
        assert service.get("/preview", url=web.origin + "/third").status == 503
        assert late[0].result().json["reason"] == "timeout"
        assert [late[1].result().json[name] for name in ("status", "title", "thumbnail_url")] == ["ok", "Text", None]


def test_a_token_cors_and_robots_txt_are_the_operators_choice(web, tmp_path):
    web.put("/robots.txt", "User-agent: *\nDisallow: /", "text/plain")
    with Service(
        tmp_path, IMGSPIDER_SERVE_TOKEN="sesame", IMGSPIDER_SERVE_CORS="https://app.example", ROBOTSTXT_OBEY=True
    ) as service:
        assert [service.get(path).status for path in ("/preview", "/links", "/metrics", "/healthz", "/")] == [
            401,
            401,
            401,
            200,
            200,
        ]
        assert service.call("GET", "/links", headers={"Authorization": "Bearer guess"}).status == 401
        reply = service.call(
            "GET",
            "/preview",
            headers={"Authorization": "Bearer sesame", "Origin": "https://app.example"},
            url=story(web),
        )
        assert (reply.json["reason"], reply.headers["Access-Control-Allow-Origin"]) == ("robots", "https://app.example")
        assert (
            "Access-Control-Allow-Origin"
            not in service.send("OPTIONS", "/preview", headers={"Origin": "https://evil.example"}).headers
        )


def test_sigterm_finishes_what_was_begun(web, tmp_path):
    release = threading.Event()
    url = web.on(
        "/", lambda request: (release.wait(30), request.reply(page("Finished", og_image=web.image("/a.jpg", photo(1)))))
    )
    with Service(tmp_path) as service, ThreadPoolExecutor() as callers:
        pending = callers.submit(service.get, "/preview", url=url)
        wait_for(lambda: web.requests)
        service.process.terminate()
        wait_for(lambda: not is_listening(service.port))
        release.set()
        assert pending.result().json["thumbnail_path"]
        service.process.wait(30)


def test_a_port_in_use_is_one_line(web, tmp_path):
    (line,) = command("serve", "--port", web.port, cwd=tmp_path, status=2).stderr.splitlines()
    assert "already in use" in line


@pytest.mark.slow
def test_pages_that_wait_for_their_images_are_overload_and_not_a_timeout(web, tmp_path):
    large = web.put("/large", page(body=" " * 50_000, og_image=web.on("/slow.jpg", lambda request: request.hang())))
    with (
        Service(tmp_path, SCRAPER_SLOT_MAX_ACTIVE_SIZE=10_000, IMGSPIDER_SERVE_DEADLINE=3) as service,
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(service.get, "/preview", url=large)
        wait_for(lambda: web.asked("/slow.jpg"))
        assert service.get("/preview", url=web.put("/", page())).status == 503
