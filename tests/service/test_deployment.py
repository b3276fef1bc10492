"""The shipped nginx file and systemd unit, and what Misskey and Synapse need."""

import re
import urllib.error
import urllib.request
from urllib.parse import urlencode

import pytest

from tests.conftest import program
from tests.support.pictures import PROSE, page, photo
from tests.support.runs import ROOT, free_port, serving
from tests.support.service import Service

PUBLIC = "https://previews.example.com"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    settings = {"IMGSPIDER_SERVE_PUBLIC_URL": PUBLIC, "IMGSPIDER_SERVE_DEADLINE": 900, "RETRY_TIMES": 0}
    with Service(tmp_path_factory.mktemp("service"), **settings) as running:
        yield running


def status_of(url):
    try:
        return urllib.request.urlopen(url).status
    except urllib.error.HTTPError as error:
        return error.code


@pytest.mark.slow
def test_a_link_that_fails_takes_no_instance_out_of_nginx(service, web, tmp_path):
    with Service(tmp_path, RETRY_TIMES=0) as second:
        servers, port = "".join(f"server 127.0.0.1:{each.port};" for each in (service, second)), free_port()
        shipped = re.sub(r"ssl_\w+ .*;", "", (ROOT / "deploy/nginx.conf").read_text()).replace(
            "server 127.0.0.1:8000;", servers
        )
        shipped = shipped.replace("listen 443 ssl", f"listen 127.0.0.1:{port}").replace(
            "listen 80", f"listen 127.0.0.1:{free_port()}"
        )
        folders = "".join(
            f"{name}_temp_path {tmp_path};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (file := tmp_path / "nginx.conf").write_text(
            f"daemon off; pid {tmp_path}/pid; events {{}} http {{ access_log off; {folders} {shipped} }}"
        )
        with serving([program("nginx"), "-e", "stderr", "-c", file], port):
            failing = "/summaly?" + urlencode({"url": web.put("/", status=500)})
            statuses = [status_of(f"http://127.0.0.1:{port}{path}") for path in (failing, failing, "/healthz")]
    assert statuses == [503, 503, 200]


def test_the_systemd_unit_leaves_a_link_local_resolver_within_reach():
    settings = [line.partition("=")[0] for line in (ROOT / "deploy/imgspider.service").read_text().splitlines()]
    assert "ExecStart" in settings and "IPAddressDeny" not in settings


def test_misskey_gets_the_text_without_waiting_for_a_slow_picture(service, web):
    url = web.put("/", page("Boats", PROSE, og_image=web.on("/a.jpg", lambda asked: asked.hang())))
    assert service.get("/summaly", url=url).json["title"] == "Boats"


def test_synapse_gets_a_direct_picture_from_the_address_that_it_asked(service, web):
    reply = service.call(
        "GET", "/oembed", headers={"User-Agent": "Synapse/1.120"}, url=web.image("/a.jpg", photo(1))
    ).json
    assert reply["type"] == "photo" and reply["url"].startswith(service.origin)
    assert service.get(reply["url"]).headers["Content-Type"] == "image/jpeg"


def test_other_callers_get_pictures_at_the_public_address(service, web):
    assert service.get("/oembed", url=web.image("/a.jpg", photo(1))).json["thumbnail_url"].startswith(PUBLIC)
