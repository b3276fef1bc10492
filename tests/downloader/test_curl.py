"""What libcurl could do by itself, and what users' own requests and signal receivers get from it."""

import json
import socket
import ssl
import sys
import threading
from contextlib import suppress

import pytest
import trustme

from tests.support.pictures import page
from tests.support.runs import crawl, run
from tests.support.web import Web


def test_the_trust_store_is_read_once_for_all_connections(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(roots := tmp_path / "roots.pem")
    with Web(tls=context) as first, Web(tls=context) as second:
        url = first.on("/", lambda request: (roots.unlink(), request.reply(status=302, headers={"Location": target})))
        target = second.put("/", page("Still trusted"))
        run = crawl(tmp_path, url, environment={"SSL_CERT_FILE": str(roots)})
    assert run.preview()["title"] == "Still trusted"


def test_a_connection_is_reused_and_then_closed_when_idle(web, tmp_path):
    web.put("/robots.txt", "User-agent: *\nCrawl-delay: 6", "text/plain")
    crawl(tmp_path, [web.put("/a", page()), web.put("/b", page())], images="none")
    assert (len(web.requests), web.connections) == (3, 2)


@pytest.fixture
def secure(tmp_path):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "root.pem")
    with Web(tls=context) as server:
        server.context, server.trust = context, {"SSL_CERT_FILE": str(tmp_path / "root.pem")}
        yield server


def raw(data):
    return lambda request: (request.write(data), setattr(request, "close_connection", True))


def test_an_authority_may_be_in_a_folder(secure, tmp_path):
    assert run(["openssl", "rehash", tmp_path]).returncode == 0
    assert (
        crawl(tmp_path, secure.put("/", page("Hi")), environment={"SSL_CERT_DIR": str(tmp_path)}).preview()["title"]
        == "Hi"
    )


def test_the_range_of_tls_versions_is_kept(secure, tmp_path):
    secure.context.maximum_version, url = ssl.TLSVersion.TLSv1_2, secure.put("/", page())
    assert (
        crawl(tmp_path, url, environment=secure.trust, DOWNLOAD_TLS_MIN_VERSION="TLSv1.3").preview()["reason"] == "tls"
    )
    assert "expected one of" in crawl(tmp_path, url, status=2, DOWNLOAD_TLS_MAX_VERSION="3").stderr


def test_a_tunnel_carries_sound_and_sloppy_replies_and_keeps_the_proxys_login_to_itself(web, secure, tmp_path):
    def pipe(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    def tunnel(request):
        request.start(200, {"X-Robots-Tag": "noai", "Rating": "adult"})
        request.close_connection = True
        with socket.create_connection(("127.0.0.1", secure.port)) as far:
            threading.Thread(target=pipe, args=(request.connection, far), daemon=True).start()
            pipe(far, request.connection)

    web.fallback = tunnel
    # The last two end with the connection, which is closed with no word of TLS.
    urls = [secure.put("/", page("Shown"))]
    urls += [
        secure.on(f"/{at}", raw(b"HTTP/1.1 200 OK\r\n%b\r\n%b" % (line, page("Shown").encode())))
        for at, line in enumerate((b"", b"no colon\r\n"))
    ]
    found = crawl(tmp_path, urls, environment=secure.trust, IMGSPIDER_PROXY=web.origin.replace("//", "//me:word@"))
    assert [(each["title"], each["sensitive"], each["truncated"]) for each in found.previews] == [
        ("Shown", False, False)
    ] * 3
    assert all(seen.headers["Proxy-Authorization"] for seen in web.requests)
    assert not any(seen.headers["Proxy-Authorization"] for seen in secure.requests)


SPIDER = """
import json, scrapy
from scrapy import signals
from scrapy.exceptions import StopDownload

class Own(scrapy.Spider):
    name = "own"

    async def start(self):
        self.crawler.signals.connect(self.on_headers, signals.headers_received)
        self.crawler.signals.connect(self.on_bytes, signals.bytes_received)
        headers = {"X-Empty": "", "X-Text": "one\\r\\nX-Injected: two"}
        yield scrapy.Request(self.origin + "/a%2Fb", method="PUT", body="sent", headers=headers, meta={"bindaddress": "127.0.0.5"})
        yield scrapy.Request(self.origin + "/head", method="HEAD")
        yield from_here(self.origin + "/at-headers")
        yield from_here(self.origin + "/at-bytes")

    def on_headers(self, headers, body_length, request, spider):
        if request.url.endswith("at-headers") and body_length == 500_000:
            raise StopDownload(fail=False)

    def on_bytes(self, data, request, spider):
        if request.url.endswith("at-bytes"):
            raise StopDownload(fail=False)

    def parse(self, response):
        print(json.dumps([response.url[-6:], len(response.body), response.flags, str(response.ip_address), response.protocol, "download_latency" in response.meta]))
""".replace("from_here", "scrapy.Request")


def test_a_users_own_requests_and_signals_work_as_in_scrapy(web, tmp_path):
    def echo(request):
        assert request.client_address[0] == "127.0.0.5" and request.command == "PUT"
        request.reply(request.rfile.read(int(request.headers["Content-Length"])))

    web.on("/a%2Fb", echo), web.on("/head", lambda request: request.start(200, {"Content-Length": 9}))
    web.put("/at-headers", b"x" * 500_000), web.put("/at-bytes", b"x" * 500_000)
    (tmp_path / "own.py").write_text(SPIDER)
    line = [sys.executable, "-m", "scrapy", "runspider", "own.py", "-a", f"origin={web.origin}"]
    done = run(line, tmp_path, {"SCRAPY_SETTINGS_MODULE": "imgspider.settings"})
    found = {name: rest for name, *rest in map(json.loads, done.stdout.splitlines())}
    usual = ["127.0.0.1", "HTTP/1.1", True]
    assert 0 < found["-bytes"].pop(0) < 500_000, done.stderr
    assert found == {
        "/a%2Fb": [4, [], *usual],
        f"{web.port % 10}/head": [0, [], *usual],
        "eaders": [0, ["download_stopped"], *usual],
        "-bytes": [["download_stopped"], *usual],
    }
    sent = web.asked("/a%2Fb")[0].headers
    assert (sent["X-Empty"], sent["X-Injected"], sent["Content-Type"]) == ("", None, None)
