"""The address guard, TLS, proxies and secrets."""

import base64
import ssl
import subprocess
import sys
from datetime import datetime
from itertools import chain, repeat

import pytest
import trustme

from tests.support.dns import name_server
from tests.support.pictures import images, page, photo
from tests.support.runs import ENVIRONMENT, Run, crawl, free_port
from tests.support.web import Web


def test_no_route_leads_to_a_blocked_address(web, other_web, canary, tmp_path):
    target = canary.origin + "/secret"
    spellings = ["127.0.0.2", "2130706434", "0x7f000002", "0177.0.0.2", "127.2", "[::ffff:127.0.0.2]", "127.0.0.2."]
    direct = [f"http://{host}:{canary.port}/{number}" for number, host in enumerate(spellings)]
    direct += [
        web.redirect("/redirect", target),
        web.put("/refresh", page(head=f'<meta http-equiv=refresh content="0;url={target}">')),
    ]
    web.redirect("/image.jpg", target)
    oembed = f'<link rel=alternate type=application/json+oembed href="{target}">'
    web.put("/page", page("Kept", images("/image.jpg", "file:///etc/hostname"), oembed, og_image=target))
    other_web.redirect("/robots.txt", target)
    run = crawl(tmp_path, [*direct, web.origin + "/page", other_web.put("/robots-redirects", page())])
    assert canary.connections == 0
    assert {run.preview(url)["reason"] for url in direct} == {"blocked_address"}
    assert "127.0.0.2/32 to IMGSPIDER_ALLOW_NETWORKS" in run.preview("/redirect")["detail"]
    assert run.preview("/page")["title"] == "Kept"
    assert [record["reason"] for record in run.images] == ["blocked_address"] * 2
    assert len(web.asked("/redirect")) == 1


def test_loopback_is_blocked_unless_it_is_allowed(web, tmp_path):
    assert (
        crawl(tmp_path, web.origin, environment={"IMGSPIDER_ALLOW_NETWORKS": ""}).preview()["reason"]
        == "blocked_address"
    )
    assert web.connections == 0


@pytest.mark.parametrize("cache", [True, False])
def test_a_name_that_changes_its_answer_does_not_get_through(web, tmp_path, cache):
    answers = chain(["127.0.0.1"], repeat("127.0.0.2"))
    web.put("/", status=302, headers={"Location": "/next", "Connection": "close"}), web.put("/next", page("Allowed"))
    with (
        Web("127.0.0.2", port=web.port) as canary,
        name_server(tmp_path, lambda _, version: [next(answers) if version == 4 else "127.0.0.1"]) as environment,
    ):
        url = f"http://rebind.test:{web.port}/"
        run = crawl(tmp_path, url, environment=environment, DNSCACHE_ENABLED=cache, ROBOTSTXT_OBEY=False)
        assert canary.connections == 0
    assert run.preview()["reason"] == (None if cache else "blocked_address")


def test_a_failed_look_up_is_tried_again_by_the_next_run(web, tmp_path):
    url, known = web.put("/", page()).replace("127.0.0.1", "bücher.test"), {}
    with name_server(tmp_path, lambda name, _: known.get(name, [])) as environment:
        given = {"environment": environment, "IMGSPIDER_STATE": tmp_path / "state"}
        assert crawl(tmp_path / "1", url, **given).preview()["reason"] == "dns"
        known["xn--bcher-kva.test"] = ["127.0.0.1"]
        assert crawl(tmp_path / "2", url, **given).preview()["status"] == "ok"


def test_the_guard_holds_under_a_runner_which_installs_no_resolver(web, canary, tmp_path):
    script = f"""
from scrapy.utils.reactor import install_reactor
from scrapy.settings import Settings
settings = Settings(); settings.setmodule("imgspider.settings")
install_reactor(settings["TWISTED_REACTOR"], settings["ASYNCIO_EVENT_LOOP"])
from scrapy.crawler import CrawlerRunner
from twisted.internet import task
task.react(lambda _: CrawlerRunner(settings).crawl("preview", url="{web.redirect("/", canary.origin)}"))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    assert (Run(tmp_path / "output").preview()["reason"], canary.connections) == ("blocked_address", 0)


def test_certificates_are_verified(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    def server(certificate):
        certificate.configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
        return Web(tls=context)

    with (
        server(authority.issue_cert("127.0.0.1")) as good,
        server(authority.issue_cert("other.test")) as misnamed,
        server(authority.issue_cert("127.0.0.1", not_after=datetime(2020, 1, 1))) as expired,
        server(trustme.CA().issue_cert("127.0.0.1")) as unknown,
        Web() as plain,
    ):
        urls = [web.put("/", page()) for web in (good, misnamed, expired, unknown)] + [
            f"https://127.0.0.1:{plain.port}/"
        ]
        run = crawl(tmp_path, urls, environment={"SSL_CERT_FILE": str(tmp_path / "ca.pem")}, DOWNLOAD_TIMEOUT=5)
        assert [run.preview(url)["reason"] for url in urls[:4]] == [None, "tls", "tls", "tls"]
        assert run.preview(urls[4])["reason"] in ("tls", "timeout")  # the plain server may wait for a line break
        assert not misnamed.requests + expired.requests + unknown.requests
        relaxed = crawl(tmp_path / "relaxed", urls[:4], DOWNLOAD_VERIFY_CERTIFICATES=False)
        assert {record["status"] for record in relaxed.previews} == {"ok"}


def test_secrets_reach_no_other_host_log_or_record(web, other_web, tmp_path):
    login = "Basic " + base64.b64encode(b"ada:hunter2").decode()
    elsewhere = other_web.origin.replace("127.0.0.1", "localhost")
    other_web.image("/theirs.jpg", photo(1))
    other_web.put("/landed", page())
    web.image("/ours.jpg", photo(2))
    web.put(
        "/page",
        page(body=images("/ours.jpg", elsewhere.replace("//", "//bob:hunter2@") + "/theirs.jpg")),
        headers={"Set-Cookie": "session=biscuit"},
    )
    web.redirect("/away", elsewhere + "/landed", **{"Set-Cookie": "session=biscuit"})
    urls = [web.origin.replace("//", "//ada:hunter2@") + path for path in ("/page", "/away")]
    urls += [
        web.put("/stranger", page()),
        "http://ada:hunter2@bad host/",
        "ftp://ada:hunter2@127.0.0.1/",
        "http://ada:hun/ter2@127.0.0.1/",
    ]
    run = crawl(
        tmp_path,
        urls,
        LOG_LEVEL="DEBUG",
        JOBDIR=tmp_path / "output" / "job",
        IMGSPIDER_STATE=tmp_path / "output" / "state",
    )
    assert web.asked("/page")[0].headers["Authorization"] == web.asked("/ours.jpg")[0].headers["Authorization"] == login
    assert web.asked("/ours.jpg")[0].headers["Cookie"] == "session=biscuit"
    assert sorted(other_web.paths) == ["/landed", "/theirs.jpg"]
    for seen in other_web.requests + web.asked("/stranger"):
        assert not seen.headers["Authorization"] and not seen.headers["Cookie"] and "ter2" not in str(seen.headers)
    written = run.stderr.encode() + b"".join(path.read_bytes() for path in run.output.rglob("*") if path.is_file())
    assert not any(secret in written for secret in (b"ter2", b"biscuit", login[6:].encode()))


def test_a_proxy_is_used_only_when_asked_for_and_the_guard_still_checks(web, other_web, canary, tmp_path):
    url = web.put("/", page("Direct"))
    other_web.put(url, page("Proxied"))
    assert crawl(tmp_path / "1", url, environment={"http_proxy": other_web.origin}).preview()["title"] == "Direct"
    run = crawl(tmp_path / "2", [url, canary.origin], IMGSPIDER_PROXY=other_web.origin.replace("//", "//user:word@"))
    assert (run.preview(url)["title"], run.preview(canary.origin)["reason"]) == ("Proxied", "blocked_address")
    assert other_web.asked(url)[0].headers["Proxy-Authorization"] == "Basic dXNlcjp3b3Jk"
    assert not any("127.0.0.2" in seen.path for seen in other_web.requests)


def test_a_closed_port_is_a_connection_failure(tmp_path):
    assert crawl(tmp_path, f"http://127.0.0.1:{free_port()}/").preview()["reason"] == "connection"
